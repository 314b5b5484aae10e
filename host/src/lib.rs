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
//! Every operation is a method of [`Device`], and returns when its work is done. The GPU back end
//! needs the `cuda` feature.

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
mod merkle;
mod messages;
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
pub use merkle::*;
pub use messages::{Messages, Rows};
pub use search::*;
pub use selftest::*;
pub use stats::Stats;

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
