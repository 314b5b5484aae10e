//! The two kinds of tree over LDEs. Each can be built, and opened, with only one coset of them on the device.

mod interleaved;
mod subtrees;

pub use interleaved::Interleaved;
pub use subtrees::Subtrees;

use super::{Attempt, MemoryPlan, Polynomials};

/// The nodes of a commitment that are kept for its queries.
#[derive(Clone, Debug)]
pub enum Nodes {
    /// The leaves are in bit-reversed order.
    Subtrees(Subtrees),
    /// The leaves are in natural order.
    Interleaved(Box<Interleaved>),
}

/// The base-2 logarithm of the number of leaves.
pub fn log_height(attempt: &Attempt, polynomials: &[Polynomials]) -> u32 {
    polynomials.iter().map(Polynomials::log_len).max().unwrap_or(0) + attempt.spec.log_blowup
}

/// The base-2 logarithm of the number of parts that the plan computes an LDE in.
fn log_parts(attempt: &Attempt) -> u32 {
    if attempt.plan == MemoryPlan::Fastest { 0 } else { attempt.spec.log_blowup }
}
