//! Whole proofs. A single AIR and a batch differ in their transcripts, and share every step on the device.

mod air;
mod batch;
mod batch_steps;
mod bounds;
mod check;
mod engine;
mod single;
mod single_steps;
mod table;
mod trace;

pub use batch::BatchProver;
pub use bounds::{BatchAir, Config, ProverAir};
pub use single::Prover;
pub use trace::Trace;
