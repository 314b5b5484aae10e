//! Checks on the host that use the AIR's own code, and not our compiled copy of it.
//!
//! Every proof is checked at its out-of-domain point. The slow checks of every row and of the lookups follow only if that
//! fails, to find the cause.

pub mod batch;
mod lookups;
pub mod point;
pub mod rows;

use super::{BatchAir, Config, Element, p3, table};
