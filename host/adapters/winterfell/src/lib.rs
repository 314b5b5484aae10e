//! Winterfell on a GPU. The proof has the same bytes, so the verifier does not change.
//!
//! [`prove`] makes the whole proof on the device, with no change to the AIR or to the `impl Prover`:
//!
//! ```
//! use hashgrove_winterfell::GpuProver;
//! use winter_prover::{Proof, ProverError};
//!
//! fn make_proof<P: GpuProver>(prover: &P, trace: P::Trace) -> Result<Proof, ProverError> {
//!     // In place of `prover.prove(trace)`.
//!     hashgrove_winterfell::prove(prover, trace)
//! }
//! ```
//!
//! A [`Prover`] does the same on a device of its own. It returns hashgrove's errors, and reports where each proof was made.
//!
//! To move only the commitments and the grinding, swap four types in the `impl Prover`. Their constructors take what
//! the stock ones do.
//!
//! | associated type | stock | here |
//! |---|---|---|
//! | `VC` | `MerkleTree<H>` | [`GpuTree<H>`] |
//! | `RandomCoin` | `DefaultRandomCoin<H>` | [`GpuCoin<H>`] |
//! | `TraceLde<E>` | `DefaultTraceLde<E, H, VC>` | [`GpuTraceLde<E, H>`] |
//! | `ConstraintCommitment<E>` | `DefaultConstraintCommitment<E, H, VC>` | [`GpuConstraints<E, H>`] |
//!
//! `H` is any [`GpuHasher`]. These types work on [`device()`]; if that fails, they finish on the CPU with
//! a warning. The GPU needs the `cuda` feature.

#![warn(missing_debug_implementations)]

// Each module imports only from those declared before it.

mod convert;

mod air;

mod process;

mod coin;

mod parts;

mod whole;

pub use coin::GpuCoin;
pub use convert::hasher::GpuHasher;
pub use hashgrove::{self, MemoryPlan, Place, ProofCounts, ProofReport, Reason};
pub use parts::{GpuConstraints, GpuTraceLde, GpuTree};
pub use process::{counts, device, release_memory, set_device};
pub use whole::{GpuProver, Prover, memory_needed, prove};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/winterfell.md")]
struct Manual;
