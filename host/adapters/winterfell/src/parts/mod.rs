//! Stand-ins for single types of a stock prover. Their traits have no room for our errors, so they always finish.

mod constraints;
mod lde;
mod opening;
mod trace;
mod tree;

pub use constraints::GpuConstraints;
pub use trace::GpuTraceLde;
pub use tree::GpuTree;
