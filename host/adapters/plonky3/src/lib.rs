//! Plonky3 on a GPU. The proof has the same bytes, so the verifier does not change.
//!
//! [`Prover`] makes a whole `p3-uni-stark` proof on the device:
//!
//! ```
//! # use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
//! # use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16 as permutation};
//! # use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
//! # struct Counter;
//! # impl BaseAir<BabyBear> for Counter {
//! #     fn width(&self) -> usize { 1 }
//! # }
//! # impl<AB: AirBuilder<F = BabyBear>> Air<AB> for Counter {
//! #     fn eval(&self, builder: &mut AB) {
//! #         let (now, next) = (builder.main().current_slice()[0], builder.main().next_slice()[0]);
//! #         builder.when_transition().assert_eq(next, now + BabyBear::new(1));
//! #     }
//! # }
//! # type Challenge = p3_field::extension::BinomialExtensionField<BabyBear, 4>;
//! # let sponge = PaddingFreeSponge::<_, 16, 8, 8>::new(permutation());
//! # let compress = TruncatedPermutation::<_, 2, 8, 16>::new(permutation());
//! # let mmcs = p3_merkle_tree::MerkleTreeMmcs::<BabyBear, BabyBear, _, _, 2, 8>::new(sponge, compress, 0);
//! # let fri = p3_fri::FriParameters::new_testing(p3_commit::ExtensionMmcs::<_, Challenge, _>::new(mmcs.clone()), 0);
//! # let pcs = p3_fri::TwoAdicFriPcs::<BabyBear, _, _, _>::new(p3_dft::Radix2Dit::default(), mmcs, fri.clone());
//! # let challenger = p3_challenger::DuplexChallenger::<BabyBear, _, 16, 8>::new(permutation());
//! # let config = p3_uni_stark::StarkConfig::<_, Challenge, _>::new(pcs, challenger);
//! # let (air, public_values) = (Counter, []);
//! # let trace = p3_matrix::dense::RowMajorMatrix::new_col((0..256).map(BabyBear::new).collect());
//! use hashgrove_plonky3::Prover;
//! use hashgrove_plonky3::hashgrove::{Device, Hash};
//!
//! let gpu = Prover::new(&Device::auto(), &config, &fri, &air, Hash::POSEIDON2_BABYBEAR_16)?;
//! let proof = gpu.prove(&trace, &public_values)?;
//! assert!(p3_uni_stark::verify(&config, &air, &proof, &public_values).is_ok());
//! # Ok::<(), hashgrove::Error>(())
//! ```
//!
//! [`BatchProver`] does the same for `p3-batch-stark`. Both make hiding proofs if the config has a `HidingFriPcs`.
//! [`GpuConfig`] makes them cheaply, for AIRs that change from proof to proof. A prover that they do not cover can still take
//! parts:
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

pub use hashgrove::{self, MemoryPlan, Place, ProofCounts, ProofReport, Reason};
#[cfg(feature = "v0_8")]
pub use v0_8::*;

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
