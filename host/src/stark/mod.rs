//! The steps that every STARK prover shares, for writing an adapter. This module may change in any release.
//!
//! An adapter keeps what is its prover's own: the transcript, the proof's types and reading the AIR. It describes one
//! proof as a [`Statement`], and gives that to a [`Runner`]. The runner chooses the memory plan, falls back after a
//! failure, and reports what it did. The statement calls the steps of an [`Attempt`] in its prover's order, and draws the
//! challenges between them.
//!
//! | step | gives |
//! |---|---|
//! | [`fill_traces`] | the traces of any fillers, with their counts in the lookup tables |
//! | [`Attempt::commit`] | a [`Commitment`] to the low-degree extensions (LDEs) of some matrices |
//! | [`Attempt::quotient`] | the constraints over the vanishing polynomial, on each of some cosets |
//! | [`Attempt::evaluate`] | the committed columns' values at points outside the domain |
//! | [`Attempt::deep`] | one column for each height, which has a low degree if those values are true |
//! | [`Attempt::fri`] | FRI's layers and its final polynomial |
//! | [`Attempt::answer`] | the rows and nodes that the queries ask for |
//!
//! After [`Attempt::hide`], the same steps make a hiding proof.
//!
//! An LDE is stored in bit-reversed order, which makes it a sequence of *cosets*. Each coset has as many rows as the
//! polynomials have coefficients, and determines them. Only a commitment and its queries need every coset.
//!
//! This tests that one column has a low degree, with constants in place of a transcript:
//!
//! ```
//! use hashgrove::stark::{Attempt, Claim, FriRules, Scalars, Source, Spec, Trace, TreeRules, Weights};
//! use hashgrove::{Device, Domain, Encoding, Extension, Field, Hash, RowOrder, Rows};
//!
//! let (field, extension) = (Field::Goldilocks, Extension::Goldilocks2);
//! let roots = Domain::plonky3(field, 32)?;
//! let spec = Spec { extension, roots, shift: 7, is_lifted: false, log_blowup: 1, encoding: Encoding::Canonical };
//! let trees = TreeRules::new(Hash::BLAKE3, RowOrder::BitReversed);
//! let rules = FriRules { trees: trees.clone(), shift: 1, log_arities: vec![2], degree: 2 };
//! let scalar = |number| Scalars::new(extension, vec![number, 1]);
//! let column: Vec<u64> = (0..8).collect();
//!
//! Attempt::run(&Device::auto(), spec, |attempt| {
//!     let trace = Trace::Rows(Rows::row_major(field, &column, 8, 1));
//!     let commitment = attempt.commit(&trees, vec![Source::Trace(trace)])?;
//!     let opened = attempt.evaluate(vec![Claim { commitment: &commitment, points: vec![scalar(5)] }])?;
//!     let deep = attempt.deep(opened, vec![Weights { columns: scalar(6), points: scalar(7) }])?;
//!     let fri = attempt.fri(&rules, deep, |_cap| Ok(scalar(8)))?;
//!     assert_eq!(fri.final_polynomial().len(), 2);
//!     let siblings = attempt.answer(&fri, &[3], |inputs, _layers| inputs[0].siblings().count())?;
//!     assert_eq!(siblings, 4);
//!     Ok(())
//! })?;
//! # Ok::<(), hashgrove::Error>(())
//! ```
//!
//! # Errors
//!
//! Every step can end in an [error of the device](crate#errors), in [`Cancelled`](crate::Error::Cancelled), or in
//! [`Invalid`](crate::Error::Invalid) if its arguments do not fit each other.

#![expect(clippy::missing_errors_doc, reason = "the steps share their errors, which the module's page lists")]

mod answer;
mod attempt;
mod check;
mod chunks;
mod columns;
mod commitment;
mod deep;
mod fri;
mod gather;
mod grinder;
mod hiding;
mod masks;
mod parts;
mod polynomials;
mod queries;
mod quotient;
mod report;
mod runner;
mod scalars;
mod spec;
mod trace;
mod tree;

pub use answer::{Answer, Row, siblings};
pub use attempt::{Attempt, MemoryPlan};
pub use columns::Columns;
pub use commitment::Commitment;
pub use deep::{Claim, Deep, Opened, Weights};
pub use fri::{Fri, FriRules};
pub use grinder::{Grinder, permute_in_vectors};
pub use masks::{Draw, FreshMasks, Mask, Masks};
pub use parts::{RebuildableTree, finish};
pub use polynomials::{Polynomials, Source};
pub use quotient::{Input, Quotient};
pub use report::{Evaluator, FilledBy, Place, ProofCounts, ProofReport, Reason};
pub use runner::{Outcome, Runner, Statement, blame_input};
pub use scalars::Scalars;
pub use spec::{Spec, TreeRules};
pub use trace::{Trace, blank_rows, fill_traces};

pub use crate::backend::reverse_bits;
