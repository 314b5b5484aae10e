//! How a GPU cuts up the points and the chunks of a constraint program, which decides the memory that a run takes.

use hashgrove_kernels::abi::TILE_VECTORS;

use super::Code;

pub const VECTOR_BYTES: usize = 16;
/// The bytes in one column of a tile.
pub const COLUMN_BYTES: usize = VECTOR_BYTES * TILE_VECTORS as usize;
/// The scratch memory of a batch of points, unless one tile needs more.
const MAX_SCRATCH_BYTES: usize = 256 << 20;
/// Several waves of blocks, so that little of the card idles during the last.
const BLOCKS_PER_SM: usize = 64;

#[derive(Clone, Copy)]
pub struct Tiling {
    /// The tiles in a batch.
    pub tiles: usize,
    /// The blocks that share a tile, each running some of the program's chunks.
    pub groups: usize,
}

impl Tiling {
    /// For a run that needs only the sum of all chunks, with as few groups as fill the card.
    pub fn to_sum(code: &Code, points: usize, multiprocessors: u32) -> Self {
        let groups = (multiprocessors as usize * BLOCKS_PER_SM).div_ceil(Self::with_groups(code, points, 1).tiles);
        Self::with_groups(code, points, groups.min(code.chunk_count()))
    }

    /// For a run that needs the result of each chunk.
    pub fn by_chunk(code: &Code, points: usize) -> Self {
        Self::with_groups(code, points, code.chunk_count())
    }

    fn with_groups(code: &Code, points: usize, groups: usize) -> Self {
        let all = points.div_ceil(COLUMN_BYTES / code.extension.field().element_len()).max(1);
        let batches = all.div_ceil((MAX_SCRATCH_BYTES / Self { tiles: 1, groups }.scratch_bytes(code)).max(1));
        Self { tiles: all.div_ceil(batches), groups }
    }

    /// The columns of sums for each tile, which are enough for the interpreter and for the compiled kernel.
    pub fn sum_columns(self, code: &Code) -> usize {
        self.groups.max(code.compiled_groups()) * code.extension.degree()
    }

    /// The cells, spills and sums of one batch.
    fn scratch_bytes(self, code: &Code) -> usize {
        self.tiles * (code.columns().len() + self.groups * code.spill_count + self.sum_columns(code)) * COLUMN_BYTES
    }
}
