//! Whole proofs. A single AIR and a batch differ in their transcripts, and share every step on the device.

mod batch;
mod batch_steps;
mod bounds;
mod constraints;
mod engine;
mod lookups;
mod memory;
mod single;
mod table;

pub use batch::BatchProver;
pub use bounds::{BatchAir, Config, ProverAir};
use hashgrove::ProofCounts;
pub use single::Prover;
