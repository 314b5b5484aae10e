//! The adapter. It is compiled once for each release of Plonky3, whose crates it reaches through `p3`.

// Each module imports only from those declared before it.

mod convert;

mod challenger;

mod pcs;

mod whole;

mod parts;

pub mod fillers;

pub use challenger::{CustomChallenger, GpuChallenger};
pub use convert::constants::constants_from_rng;
pub use convert::element::{Element, Word};
pub use parts::{GpuDft, GpuMmcs, GpuPcs, GpuPcsData, GpuTree};
pub use whole::{BatchAir, BatchProver, Config, GpuConfig, PinnedTrace, Prover, ProverAir, Trace, fill_on_host};

use super::{HIDING_BATCH_CAN_HANG, p3};
