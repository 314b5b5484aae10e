//! The least time in which a card can issue a hash's instructions.

use super::case::{Case, Op};
use super::results::Card;

/// The instructions were counted in code for this compute capability, and hold for no other.
const COMPUTE_CAPABILITY: (u32, u32) = (9, 0);
/// The instructions that each of an SM's two integer pipes takes in a clock, counted by thread.
const PIPE_WIDTH: f64 = 64.0;

/// For one merge: the hash, the instructions that only the ALU pipe can take (`LOP3`, `SHF`, `PRMT`),
/// and those that only the multiply pipe can (`IMAD`, with `IMAD.WIDE` as two).
const INSTRUCTIONS: &[(&str, u32, u32)] = &[("blake3", 454, 0), ("sha256", 1681, 0), ("keccak256", 4320, 0)];

/// The time of the case's merges if the busier pipe never waited.
pub fn floor_ms(card: &Card, case: &Case) -> Option<f64> {
    let merges = match case.op {
        _ if card.compute_capability != COMPUTE_CAPABILITY => return None,
        Op::Tree => case.count() - 1,
        Op::Merge => case.count(),
        _ => return None,
    };
    let &(_, alu, multiply) = INSTRUCTIONS.iter().find(|(name, ..)| *name == case.hash.name())?;
    let per_ms = PIPE_WIDTH * f64::from(card.multiprocessors) * f64::from(card.clock_khz);
    Some(merges as f64 * f64::from(alu.max(multiply)) / per_ms)
}
