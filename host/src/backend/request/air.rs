//! A compiled constraint program, and one run of it.

use std::ops::Range;
use std::sync::Arc;

use hashgrove_kernels::air::{Position, RowMap};
use hashgrove_kernels::field::Field;

use super::{Listing, MatrixShape, View};
use crate::{Domain, Extension, RowOrder};

/// Where a program's cell comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CellSource {
    /// The current or the next row of one of [`Run::matrices`].
    Matrix { index: usize, is_next: bool },
    /// The results of [`selectors_at`](hashgrove_kernels::air::selectors_at).
    Selectors,
}

/// What an interpreter needs of a program. A GPU holds `words` as one table.
pub struct Code {
    pub extension: Extension,
    pub slot_count: usize,
    pub spill_count: usize,
    /// The instructions, then the positions between chunks, then each cell's column in its source.
    pub words: Vec<u32>,
    /// A digest of the words, which names their table.
    pub digest: [u64; 4],
    pub position_words: Range<usize>,
    /// The program's cells that come from each source.
    pub sources: Vec<(CellSource, Range<usize>)>,
    /// Whether each chunk's result is wanted. Otherwise only their sum is.
    pub is_separate: bool,
    /// The same program for the driver to compile, unless it is too large.
    pub listing: Option<Arc<Listing>>,
}

impl Code {
    /// `cells` are sorted, and the instructions name a cell by its index among them.
    pub fn new(
        extension: Extension,
        instructions: &[u32],
        positions: &[Position],
        cells: &[(CellSource, usize)],
        [slot_count, spill_count]: [usize; 2],
    ) -> Self {
        let mut words = [instructions, bytemuck::cast_slice(positions)].concat();
        let position_words = instructions.len()..words.len();
        let mut sources = Vec::new();
        let mut first = 0;
        words.extend(cells.iter().map(|&(_, column)| column as u32));
        for run in cells.chunk_by(|a, b| a.0 == b.0) {
            sources.push((run[0].0, first..first + run.len()));
            first += run.len();
        }
        let digest = bytemuck::cast(*blake3::hash(bytemuck::cast_slice(&words)).as_bytes());
        Self {
            extension,
            slot_count,
            spill_count,
            words,
            digest,
            position_words,
            sources,
            is_separate: false,
            listing: None,
        }
    }

    /// The start of each chunk, and the end of the last.
    pub fn positions(&self) -> &[Position] {
        bytemuck::cast_slice(&self.words[self.position_words.clone()])
    }

    pub fn end(&self) -> Position {
        *self.positions().last().expect("a program has a chunk")
    }

    pub fn chunk_count(&self) -> usize {
        self.positions().len() - 1
    }

    /// The results that the listing gives at each point. Those of a sum are added up afterwards.
    pub fn compiled_groups(&self) -> usize {
        self.listing
            .as_ref()
            .map_or(0, |listing| if self.is_separate { self.chunk_count() } else { listing.part_count })
    }

    /// Each cell's column in its source.
    pub fn columns(&self) -> &[u32] {
        &self.words[self.position_words.end..]
    }
}

/// A run of a program at each point of `on`. The next row of a point is that point times the generator of
/// `trace_domain`.
pub struct Run<'a> {
    pub code: &'a Code,
    pub trace_domain: Domain,
    pub on: Domain,
    /// They have every column that the program reads, and their heights divide the size of `on`.
    pub matrices: Vec<(View<'a>, MatrixShape)>,
    /// The Montgomery words of every scalar that the program reads.
    pub scalars: Vec<u32>,
    /// The Montgomery words of the weight of each folded result, and of one more.
    pub weights: Vec<u32>,
}

impl Run<'_> {
    /// The row of a matrix of this shape that each point reads.
    pub fn rows(&self, shape: &MatrixShape, is_next: bool) -> RowMap {
        let cosets = self.on.size() / self.trace_domain.size();
        RowMap {
            log_points: self.on.log_size(),
            log_height: shape.height.ilog2(),
            step: if is_next { cosets as u32 } else { 0 },
            is_bit_reversed: (shape.layout.order == RowOrder::BitReversed).into(),
        }
    }

    /// The constants of [`selectors_at`](hashgrove_kernels::air::selectors_at).
    pub fn selector_constants<F: Field>(&self) -> [F; 3] {
        [F::new(self.on.shift()), F::new(self.on.generator()), F::new(self.trace_domain.generator()).inverse()]
    }
}

/// The columns of a lookup argument. The program runs on the trace's own domain, and each of its chunks is a numerator
/// or a denominator, in turn.
pub struct Summation<'a> {
    pub run: Run<'a>,
    /// For each fraction, the column that it is added to. These start at 1 and rise by 0 or 1.
    pub columns: &'a [u32],
}

impl Summation<'_> {
    /// The summary's first word if no fraction divides by zero. Otherwise that is the least `row << 32 | fraction`.
    pub const NO_FAULT: u64 = u64::MAX;

    /// The extension elements in a row of the result.
    pub fn width(&self) -> usize {
        1 + *self.columns.last().expect("there is a fraction") as usize
    }
}
