//! Nonce hashing, searches, grinding and Autolykos, on every device and against other crates.

mod autolykos;
mod grinding;
#[cfg(feature = "formats")]
mod header;
mod oracle;
mod ranges;
mod targets;
mod templates;
