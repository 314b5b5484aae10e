//! Winterfell's commitments and grinding on a GPU. The proof has the same bytes, so the verifier
//! does not change.
//!
//! In an implementation of `Prover`, swap four types. Their constructors take what the stock ones do.
//!
//! | associated type | stock | here |
//! |---|---|---|
//! | `VC` | `MerkleTree<H>` | [`GpuTree<H>`] |
//! | `RandomCoin` | `DefaultRandomCoin<H>` | [`GpuCoin<H>`] |
//! | `TraceLde<E>` | `DefaultTraceLde<E, H, VC>` | [`GpuTraceLde<E, H>`] |
//! | `ConstraintCommitment<E>` | `DefaultConstraintCommitment<E, H, VC>` | [`GpuConstraints<E, H>`] |
//!
//! `H` is any [`GpuHasher`]. Work runs on [`device()`]; if that fails, it is finished on the CPU with
//! a warning. The GPU needs the `cuda` feature.

#![warn(missing_debug_implementations)]

mod coin;
mod constraints;
mod device;
mod hasher;
mod lde;
mod opening;
mod trace;
mod tree;

pub use coin::GpuCoin;
pub use constraints::GpuConstraints;
pub use device::{device, set_device};
pub use hasher::GpuHasher;
pub use hashgrove;
pub use trace::GpuTraceLde;
pub use tree::GpuTree;
