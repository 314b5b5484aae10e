//! How a filler's rows make a trace, and where its counts go.

/// The columns and the rows that a filler makes of each input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Shape {
    pub(super) width: usize,
    pub(super) rows_per_input: usize,
    pub(super) side_by_side: usize,
    pub(super) fills_padding: bool,
}

impl Shape {
    /// One row of `width` cells for each input. The padding rows are zeros.
    pub const fn new(width: usize) -> Self {
        Self { width, rows_per_input: 1, side_by_side: 1, fills_padding: false }
    }

    /// Gives each input this many rows, which can pass [state](super::Row::state) from one to the next.
    pub const fn rows_per_input(self, rows_per_input: usize) -> Self {
        Self { rows_per_input, ..self }
    }

    /// Puts this many of the filler's rows side by side in each row of the trace, as a vectorized AIR has them.
    pub const fn side_by_side(self, side_by_side: usize) -> Self {
        Self { side_by_side, ..self }
    }

    /// Runs the filler on the [padding rows](super::Row::is_padding) too, with inputs of zeros. The last of those inputs
    /// gets only the rows that fit.
    pub const fn with_filled_padding(self) -> Self {
        Self { fills_padding: true, ..self }
    }
}

/// A lookup table's column of multiplicities, which a filler [counts](super::Row::count) into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiplicities {
    /// The table's place among the traces of the proof, from 0. It may be the filler's own.
    pub table: usize,
    /// The column in that table.
    pub column: usize,
    /// The rows of that table.
    pub height: usize,
}

/// Where the counts of `column` start, among those of all these columns.
pub(super) fn first_count(all: &[Multiplicities], column: Multiplicities) -> usize {
    all.iter().take_while(|&&earlier| earlier != column).map(|earlier| earlier.height).sum()
}
