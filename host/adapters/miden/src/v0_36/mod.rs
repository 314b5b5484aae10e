//! The provers for Miden 0.36, which transactions use. They take BLAKE3, Poseidon2 and Keccak.

mod release;
#[path = "../shared/mod.rs"]
mod shared;
#[cfg(feature = "tx")]
mod transaction;

pub use shared::{Prover, StarkProver, prove_sync};
#[cfg(feature = "tx")]
pub use transaction::LocalTransactionProver;
