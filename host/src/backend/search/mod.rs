//! What a back end does for searches.

use std::ops::Range;

use super::Memory;
use crate::nonce::autolykos::Puzzle;
use crate::nonce::target::Rule;
use crate::{Result, Template};

mod cpu;
mod problem;

pub use problem::{Autolykos, Limits, Problem};

/// The most candidates that one slice can list.
pub const MAX_CANDIDATES: u64 = 4096;

/// Which hits are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Lowest,
    All,
}

/// The search primitives of a back end.
pub trait Searches {
    /// Fills `digests` with those of the nonces from `first` on.
    fn hash_nonces(&mut self, template: &Template, first: u64, digests: &mut Memory) -> Result<()>;

    /// Makes ready to try `count` nonces in slices. The problem has passed its check.
    fn scanner<'a>(
        &'a mut self,
        problem: &'a Problem,
        rule: &'a Rule,
        keep: Keep,
        count: u128,
    ) -> Result<Box<dyn Scanner + 'a>>;

    /// Computes these elements of an Autolykos table.
    fn fill_table(&mut self, puzzle: Puzzle, elements: Range<usize>, table: &mut Memory) -> Result<()>;

    /// Whether it searches Autolykos only over a table.
    fn needs_table(&self) -> bool;

    /// How many nonces or elements it works on at once.
    fn parallelism(&self) -> u64;
}

/// One search, ready on a back end.
pub trait Scanner {
    /// The fewest nonces that are worth a slice.
    fn smallest_slice(&self) -> u64;

    /// Tries `count` nonces from `first` on, and waits for the answer.
    fn scan(&mut self, first: u64, count: u64) -> Result<Candidates>;
}

/// The nonces of a slice that may be hits: every hit, and none that fails the problem's filter.
pub enum Candidates {
    /// The lowest, counted from the start of the slice. The nonces after it may not have been tried.
    Lowest(u64),
    /// All of them, counted likewise and in any order.
    All(Vec<u64>),
    /// How many there are, which is over [`MAX_CANDIDATES`].
    #[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only a GPU has a report that can fill"))]
    TooMany(u64),
}
