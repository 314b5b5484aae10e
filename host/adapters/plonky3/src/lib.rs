//! Plonky3 on a GPU. The proof has the same bytes, so the verifier does not change.
//!
//! [`Prover`] makes a whole `p3-uni-stark` proof on the device. The package's README has the whole program:
//!
//! ```text
//! let gpu = Prover::new(&Device::auto(), &config, &fri, &air, Hash::POSEIDON2_BABYBEAR_16)?;
//! let proof = gpu.prove(&trace, &public_values)?;
//! ```
//!
//! [`BatchProver`] does the same for `p3-batch-stark`. Both make hiding proofs if the config has a `HidingFriPcs`.
//! [`GpuConfig`] makes them cheaply, for AIRs that change from proof to proof. In place of a trace they take one of the
//! [`fillers`] with its inputs, or a [`PinnedTrace`]. A prover that they do not cover can still take parts:
//!
//! | stock | here |
//! |---|---|
//! | `TwoAdicFriPcs` | [`GpuPcs`], around it |
//! | `Radix2DitParallel` | [`GpuDft`] |
//! | `MerkleTreeMmcs` | [`GpuMmcs`], around it |
//! | `DuplexChallenger`, or a `SerializingChallenger32` or `64` | [`GpuChallenger`], around it |
//!
//! Each that hashes is told which [`hashgrove::Hash`] the stock type computes, and checks that when it is made. If
//! the device fails later, the work is finished on the CPU with a warning. The GPU needs the `cuda` feature.
//!
//! Each release of Plonky3 has a feature and a module, with the same items.
//!
//! | feature | Plonky3 | module |
//! |---|---|---|
//! | `v0_8`, the default | 0.8 | `v0_8`, and also the crate's root |
//! | `v0_9` | 0.9.0-rc.2 | `v0_9` |

#![warn(missing_debug_implementations)]
#![cfg_attr(
    all(feature = "v0_8", feature = "v0_9"),
    expect(clippy::duplicate_mod, reason = "`shared` is compiled once for each release, against its types")
)]

#[cfg(feature = "v0_8")]
pub mod v0_8;
#[cfg(feature = "v0_9")]
pub mod v0_9;

use std::sync::OnceLock;

pub use hashgrove::{self, FilledBy, MemoryPlan, Place, ProofCounts, ProofReport, Reason};
#[cfg(feature = "v0_8")]
pub use v0_8::*;

#[cfg(all(doctest, feature = "v0_8"))]
#[doc = include_str!("../../../../docs/plonky3.md")]
struct Manual;

/// Returns [`hashgrove::Error::Invalid`] with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(hashgrove::Error::Invalid(format!($($message)+)));
        }
    };
}
use require;

/// The value in `cell`. It is made outside the cell, because a rayon thread that waits for it may start another proof.
fn get_or_make<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    cell.get().map_or_else(|| make().map(|value| cell.get_or_init(|| value)), Ok)
}
