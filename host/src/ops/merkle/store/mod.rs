//! The stored forms of trees, parts and proofs. `docs/formats.md` describes them.

mod atomic;
#[cfg(feature = "json")]
mod dump;
#[cfg(feature = "json")]
mod json;
#[cfg(feature = "json")]
mod log_json;
#[cfg(feature = "json")]
mod part_json;
#[cfg(feature = "json")]
mod rows;
mod saved;

#[cfg(feature = "json")]
pub use log_json::{AuditPath, Consistency};
#[cfg(feature = "json")]
pub use rows::{AbiRow, AbiRows};
pub use saved::{SavedTree, Writer};
