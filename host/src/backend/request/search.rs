//! Which hits a search wants, and what one slice of it found.

/// The most candidates that one slice can list.
pub const MAX_CANDIDATES: u64 = 4096;

/// Which hits are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Lowest,
    All,
}

/// The nonces of a slice that may be hits: every hit, and none that fails the problem's filter.
pub enum Candidates {
    /// The lowest, counted from the start of the slice. The nonces after it may not have been tried.
    Lowest(u64),
    /// All of them, counted likewise and in any order.
    All(Vec<u64>),
    /// How many there are, which is over [`MAX_CANDIDATES`].
    TooMany(u64),
}
