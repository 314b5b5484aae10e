//! Miden VM's proofs on a GPU. The proof has the same bytes, so the verifier does not change.
//!
//! A program changes one line:
//!
//! ```
//! use hashgrove_miden::Prover; // in place of `miden_prover::Prover`
//! ```
//!
//! Each release of Miden has a feature and a module, with the same items. The manual's page on Miden has a whole program.
//!
//! | feature | Miden | module |
//! |---|---|---|
//! | `v0_36`, the default | 0.36 | `v0_36`, and also the crate's root |
//! | `tx` | `miden-tx` 0.18, on 0.36 | `LocalTransactionProver`, in the same places |
//! | `v1` | 1.0.0-rc.0 | `v1` |
//!
//! The GPU needs the feature `cuda`.

#![warn(missing_debug_implementations)]
#![cfg_attr(
    all(feature = "v0_36", feature = "v1"),
    expect(clippy::duplicate_mod, reason = "`shared` is compiled once for each release, against its types")
)]

#[cfg(feature = "v0_36")]
pub mod v0_36;
#[cfg(feature = "v1")]
pub mod v1;

pub use hashgrove;
#[cfg(feature = "v0_36")]
pub use v0_36::*;

#[cfg(all(doctest, feature = "v0_36"))]
#[doc = include_str!("../../../../docs/miden.md")]
struct Manual;
