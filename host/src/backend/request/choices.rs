//! Which of several ways to do the same work a card is given.

/// A card's own choices are the fastest for it. The self-test makes the others too, so that it runs every kernel.
#[derive(Clone, Copy, Debug)]
pub struct Choices {
    /// The most shared memory that a block may have: 64 KiB on a T4, and 227 KiB on an H100.
    pub shared_bytes: u32,
    /// Whether a kernel gives way to its variant in double precision.
    pub uses_doubles: bool,
    /// Whether states that are too few to fill the card are each shared by a team of threads.
    pub uses_teams: bool,
    /// Whether long messages that are too few to fill the card go where they are faster than on a thread each.
    pub reroutes_long_rows: bool,
    pub compiling: Compiling,
}

/// When a GPU's driver compiles a program of constraints or of fractions, or a filler. Until then an interpreter runs a
/// program and the CPU a filler, with the same results. See [`Device::set_compiling`](crate::Device::set_compiling).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compiling {
    /// From the first run that is long enough to gain, on another thread. No run waits for it.
    #[default]
    InBackground,
    /// At the first run of any length, which waits for it.
    Always,
    /// Nothing is compiled.
    Never,
}
