//! Merkle trees: building them whole or as a stream, opening them, saving them, and verifying.

mod atomic;
mod build;
mod consistency;
#[cfg(feature = "json")]
mod dump;
mod geometry;
#[cfg(feature = "json")]
mod json;
mod leaf_source;
#[cfg(feature = "json")]
mod log_json;
mod peaks;
mod proof;
mod retained;
mod saved;
mod scheme;
mod sorted;
mod stream;
mod top;
mod tree;
mod verify;

#[cfg(feature = "json")]
pub use dump::AbiRows;
#[cfg(feature = "json")]
pub use log_json::{AuditPath, Consistency};
pub use proof::Proof;
pub use saved::SavedTree;
#[cfg(feature = "formats")]
pub(crate) use scheme::BITTORRENT_BLOCK;
pub use scheme::Scheme;
pub use stream::TreeBuilder;
pub use top::TreeTop;
pub use tree::Tree;
pub use verify::Verifier;
