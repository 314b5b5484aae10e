//! Merkle trees: schemes, proofs, streaming and saved trees, on every device.

#[path = "../common/mod.rs"]
mod common;
mod consistency;
#[cfg(feature = "formats")]
mod json;
mod matrices;
mod memory;
mod model;
mod proofs;
mod saved;
mod schemes;
mod sorted;
mod stream;
mod support;
