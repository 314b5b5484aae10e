//! Stand-ins for single types of a stock prover. Their traits have no room for our errors, so they always finish.

mod dft;
mod mmcs;
mod pcs;
mod tree;

pub use dft::GpuDft;
pub use mmcs::GpuMmcs;
pub use pcs::{GpuPcs, GpuPcsData};
pub use tree::GpuTree;
