//! Merkle trees: schemes, proofs, streaming and saved trees, on every device.

mod consistency;
#[cfg(feature = "formats")]
mod json;
mod matrices;
mod memory;
mod model;
mod parts;
mod proofs;
mod refusals;
mod saved;
mod schemes;
mod sealed;
mod sorted;
mod stream;
mod support;
