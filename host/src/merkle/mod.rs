//! Merkle trees.

mod build;
mod scheme;
mod tree;

pub use scheme::Scheme;
pub use tree::Tree;
