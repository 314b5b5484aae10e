//! The least time in which a card can issue a hash's instructions.

use super::case::{Case, Op};
use super::results::Card;

/// The instructions were counted in code for this compute capability, and hold for no other.
const COMPUTE_CAPABILITY: (u32, u32) = (9, 0);
/// The instructions that each of an SM's two integer pipes takes in a clock, counted by thread.
const PIPE_WIDTH: f64 = 64.0;

/// For one merge: the hash, and its turns on the ALU pipe and on the multiply pipe, counted in the
/// `reduce` kernel as ptxas 13.0 assembles it. A wide product takes two turns of the multiply pipe
/// and holds up the ALU pipe for one.
const INSTRUCTIONS: &[(&str, u32, u32)] = &[
    ("blake3", 436, 403),
    ("sha256", 1_572, 1_389),
    ("sha384", 2_820, 1_838),
    ("keccak256", 3_642, 1_704),
    ("rescue-prime-2021", 85_600, 79_000),
    ("rp64-256", 72_400, 63_300),
    ("rpo256", 67_700, 58_800),
    ("poseidon2-babybear-16", 3_600, 3_640),
    ("poseidon2-koalabear-16", 3_290, 2_860),
    ("poseidon2-goldilocks-12", 10_530, 8_030),
];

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
