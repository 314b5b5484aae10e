//! Merkle trees: building them whole or as a stream, opening them, saving them, and verifying.

mod build;
mod claim;
mod climb;
mod commit;
mod consistency;
mod geometry;
mod hashing;
mod intake;
mod leaf_source;
mod mixed_heights;
mod part;
mod peaks;
mod pipeline;
mod proof;
mod refusals;
mod retained;
mod scheme;
mod sorted;
mod store;
mod stream;
mod top;
mod tree;
mod verify;

pub use claim::Claim;
pub(crate) use geometry::{Position, siblings};
pub use part::Part;
pub use proof::Proof;
#[cfg(feature = "formats")]
pub(crate) use scheme::BITTORRENT_BLOCK;
pub use scheme::Scheme;
pub use store::SavedTree;
#[cfg(feature = "json")]
pub use store::{AbiRow, AbiRows, AuditPath, Consistency};
pub use stream::TreeBuilder;
pub use top::TreeTop;
pub use tree::Tree;
pub use verify::Verifier;
