//! Stand-ins for single types of a stock prover. Their traits have no room for our errors, so they always finish.

mod dft;
mod gpu_pcs;
mod mmcs;
mod tree;

pub use dft::GpuDft;
pub use gpu_pcs::{GpuPcs, GpuPcsData};
pub use mmcs::GpuMmcs;
pub use tree::GpuTree;

use super::{Element, Word, challenger, convert, p3, pcs};
