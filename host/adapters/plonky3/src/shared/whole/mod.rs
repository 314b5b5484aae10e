//! Whole proofs. A single AIR and a batch differ in their transcripts, and share every step on the device.

mod air;
mod batch;
mod batch_steps;
mod bounds;
mod check;
mod config;
mod engine;
mod pinned;
mod preprocessed;
mod single;
mod single_steps;
mod table;
#[cfg(test)]
mod tests;
mod trace;

pub use batch::BatchProver;
pub use bounds::{BatchAir, Config, ProverAir};
pub use config::GpuConfig;
pub use pinned::PinnedTrace;
pub use single::Prover;
pub use trace::{Trace, fill_on_host};

use super::{Element, GpuChallenger, HIDING_BATCH_CAN_HANG, challenger, convert, p3, pcs};
