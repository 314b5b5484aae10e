//! Kernels over arrays. A block finds its task in the launch's list, and works on one tile of it.

mod blake3;
mod copy;

pub use blake3::{hash_tiles, merge_tiles};
pub use copy::{convert, copy_tiles};
