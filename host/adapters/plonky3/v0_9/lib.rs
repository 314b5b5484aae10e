//! The adapter with the items of Plonky3 0.9 at its root, where the tests and the example look for them.

pub use adapter::v0_9::*;
pub use adapter::{FilledBy, MemoryPlan, Place, ProofCounts, ProofReport, Reason, hashgrove};
