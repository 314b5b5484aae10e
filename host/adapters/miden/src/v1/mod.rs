//! The provers for Miden 1.0.0-rc.0. They take Eidos, BLAKE3 and Keccak.

mod release;
#[path = "../shared/mod.rs"]
mod shared;

pub use shared::{Prover, StarkProver, prove_sync};
