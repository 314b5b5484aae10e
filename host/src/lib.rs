//! Hashing, Merkle trees and the rest of a STARK proof on NVIDIA GPUs, with a CPU back end that gives the same bytes.
//!
//! ```
//! use hashgrove::{Device, Hash, Messages, Scheme};
//!
//! let device = Device::auto();
//! let records = vec![7u8; 1000 * 256];
//! let tree = device.commit(Scheme::sealed(Hash::BLAKE3), Messages::fixed(&records, 256))?;
//! assert_eq!(tree.leaf_count(), 1000);
//! println!("{}", tree.root());
//! # Ok::<(), hashgrove::Error>(())
//! ```
//!
//! Work that a GPU can do is a method of [`Device`], and is done when that returns. Work on polynomials is
//! queued on a [`Pipeline`], where its results stay on the device. The GPU back end
//! needs the `cuda` feature. The `json` feature reads and writes proofs as JSON, and `formats` adds the module `input`
//! to that. No feature is on by default.
//!
//! # Conventions
//!
//! - A [`Hash`](struct@Hash) or a [`Scheme`] is taken by value or by reference, and a hash stands for its
//!   plain scheme, which is the tree of provers. For any other use, take [`Scheme::sealed`].
//! - What measures or indexes data in memory is a `usize`: lengths, strides, the messages of a batch
//!   and the rows of a matrix. What may outgrow memory or is stored is a `u64`: leaf counts and indices,
//!   nonces, the offsets of ragged messages, and amounts of a device's memory. Levels and numbers of
//!   bits are `u32`, as are the heights and table sizes of Ergo.
//! - Bad input gives an [`Error`], and never a panic.
//! - Values are `Clone`, `Send` and `Sync`, and a clone of anything on a device shares its memory.
//!   What holds a file or a callback of its own has fewer of these: a [`Search`] has none.
//!
//! # Errors
//!
//! Each method lists its own errors. Any work on a device can also end in [`Error::OutOfMemory`], after which the device
//! still works, or in [`Error::Driver`] or [`Error::Unusable`] if the GPU fails. Data on another device is
//! [`Error::Invalid`].

#![warn(missing_debug_implementations, unnameable_types)]

// The layers, from the bottom up. Each imports only from those declared before it, which
// `tests/api/layers.rs` checks.

mod util;

mod types;

mod backend;

mod device;

mod data;

mod ops;

pub mod stark;

#[cfg(feature = "formats")]
pub mod input;

mod selftest;

pub use backend::Compiling;
pub use data::array::{Array, Integer};
pub use data::buffer::{Buffer, Data};
pub use data::digests::Digests;
pub use data::matrix::Matrix;
pub use data::messages::{Messages, Rows};
pub use data::pinned::PinnedBuffer;
pub use device::Device;
pub use device::pipeline::{Pending, Pipeline};
pub use ops::fri::{Gathered, Opening};
pub use ops::hash::hasher::Hasher;
#[cfg(feature = "json")]
pub use ops::merkle::{AbiRow, AbiRows, AuditPath, Consistency};
pub use ops::merkle::{Claim, Part, Proof, SavedTree, Scheme, Tree, TreeBuilder, TreeTop, Verifier};
pub use ops::search::{Hit, Nonces, Search};
pub use ops::{air, autolykos, fill};
pub use selftest::{SelftestReport, SelftestScope};
pub use stark::{Evaluator, FilledBy, MemoryPlan, Place, ProofCounts, ProofReport, Reason};
pub use types::digest::Digest;
pub use types::domain::Domain;
pub use types::error::{Error, Result};
pub use types::extension::Extension;
pub use types::field::{Encoding, Field};
pub use types::gpu_info::GpuInfo;
pub use types::hash::Hash;
pub use types::layout::{Layout, Major, RowOrder};
pub use types::nonce::{Target, Template};
pub use types::progress::Progress;
pub use types::stats::Stats;

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/constraints.md")]
    struct Constraints;
    #[cfg(feature = "formats")]
    #[doc = include_str!("../../docs/inputs.md")]
    struct Inputs;
    #[doc = include_str!("../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../docs/search.md")]
    struct Search;
    #[doc = include_str!("../../docs/transforms.md")]
    struct Transforms;
    #[doc = include_str!("../../docs/traces.md")]
    struct Traces;
    #[doc = include_str!("../../docs/trees.md")]
    struct Trees;
}
