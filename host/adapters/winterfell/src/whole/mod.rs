//! Whole proofs.

mod bounds;
mod check;
mod function;
mod proof_parts;
mod prover;
mod statement;
mod steps;
mod stock;
mod transcript;

pub use bounds::GpuProver;
pub use function::{memory_needed, prove};
pub use prover::Prover;
