//! Nonce hashing, searches, grinding and Autolykos, on every device and against other crates.

mod autolykos;
#[path = "../common/mod.rs"]
mod common;
mod grinding;
#[cfg(feature = "formats")]
mod header;
mod oracle;
mod ranges;
mod targets;
mod templates;
