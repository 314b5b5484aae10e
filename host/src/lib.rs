//! Hashing and Merkle trees on NVIDIA GPUs, with a CPU back end that gives the same bytes.
//!
//! ```
//! use hashgrove::{Device, Hash, Messages};
//!
//! let device = Device::auto();
//! let records = vec![7u8; 1000 * 256];
//! let tree = device.commit(Hash::BLAKE3, Messages::fixed(&records, 256))?;
//! assert_eq!(tree.leaf_count(), 1000);
//! println!("{}", tree.root());
//! # Ok::<(), hashgrove::Error>(())
//! ```
//!
//! Work that a GPU can do is a method of [`Device`], and is done when that returns. The GPU back end
//! needs the `cuda` feature. The `formats` feature adds the module `input`, and JSON.
//!
//! # Conventions
//!
//! - A [`Hash`](struct@Hash) or a [`Scheme`] is taken by value or by reference, and a hash stands for its
//!   plain scheme.
//! - What measures or indexes data in memory is a `usize`: lengths, strides, the messages of a batch
//!   and the rows of a matrix. What may outgrow memory or is stored is a `u64`: leaf counts and indices,
//!   nonces, the offsets of ragged messages, and amounts of a device's memory. Levels and numbers of
//!   bits are `u32`, as are the heights and table sizes of Ergo.
//! - Bad input gives an [`Error`], and never a panic.
//! - Values are `Clone`, `Send` and `Sync`, and a clone of anything on a device shares its memory.

#![warn(missing_debug_implementations, unnameable_types)]

pub mod autolykos;
mod backend;
mod batch;
mod buffer;
mod cost;
mod device;
mod digest;
mod error;
mod field;
mod hash;
mod hasher;
#[cfg(feature = "formats")]
pub mod input;
mod io;
mod merkle;
mod messages;
mod progress;
mod search;
mod selftest;
mod stats;
mod whole;

pub use batch::Digests;
pub use buffer::{Buffer, Data};
pub use device::{Device, GpuInfo};
pub use digest::Digest;
pub use error::{Error, Result};
pub use field::{Encoding, Field};
pub use hash::Hash;
pub use hasher::Hasher;
pub use merkle::{Proof, SavedTree, Scheme, Tree, TreeBuilder, TreeTop, Verifier};
pub use messages::{Messages, Rows};
pub use progress::Progress;
pub use search::{Hit, Nonces, Search, Target, Template};
pub use selftest::{SelftestReport, SelftestScope};
pub use stats::Stats;

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[cfg(feature = "formats")]
    #[doc = include_str!("../../docs/inputs.md")]
    struct Inputs;
    #[doc = include_str!("../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../docs/search.md")]
    struct Search;
    #[doc = include_str!("../../docs/trees.md")]
    struct Trees;
}
