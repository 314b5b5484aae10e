//! Prepares what a program reads: the selectors, and the cells in tiles.

use core::array::from_fn;

use super::{COLUMN_BYTES, to_vector};
use crate::abi::{self, PATCH_SIDE, PATCH_THREADS, SelectorArgs, TILE_VECTORS, TileArgs};
use crate::air::{SELECTOR_COLUMNS, selectors_at};
use crate::block::Block;
use crate::field::Field;
use crate::message::Encoding;

/// The threads that share a vector of points. A warp reads runs of 8 elements, and writes runs of 4 vectors.
const ACROSS: u32 = PATCH_THREADS / PATCH_SIDE;
/// The columns that a thread copies.
const EACH: usize = (PATCH_SIDE / ACROSS) as usize;

/// See [`SelectorArgs`].
#[inline(always)]
pub fn selectors<F: Field>(block: &Block, job: SelectorArgs) {
    block.for_each(1 << job.log_points, |point| {
        let constants = from_fn(|i| F::from_raw(job.constants[i]));
        let values = selectors_at(point as u32, [job.log_points as u32, job.log_n as u32], constants);
        for column in 0..SELECTOR_COLUMNS {
            let index = ((column as u64) << job.log_points) + point;
            block.store(job.out, index * size_of::<F>() as u64, values[column].to_words());
        }
    });
}

/// See [`TileArgs`].
#[inline(always)]
pub fn tile<F: Field, const ROWS: usize>(block: &Block, job: TileArgs) {
    let count = (job.columns.len_bytes / 4) as u32;
    let patches = count.div_ceil(PATCH_SIDE).max(1);
    let down = block.index() as u32 / patches;
    let across = block.index() as u32 % patches;
    block.each_thread(|thread| {
        let vector = down * PATCH_SIDE + thread / ACROSS;
        let first = across * PATCH_SIDE + thread % ACROSS;
        if u64::from(vector) >= job.vectors || first >= count {
            return;
        }
        let point = job.first_point as u32 + vector * ROWS as u32;
        let rows: [u64; ROWS] = from_fn(|i| u64::from(job.rows.row(point + i as u32)) * job.row_stride);
        // All loads come before the first store, so that they are in flight together.
        let mut values = [[F::ZERO; ROWS]; EACH];
        for i in 0..EACH {
            let index = first + i as u32 * ACROSS;
            if index < count {
                let [column] = block.load_readonly(job.columns, 4 * u64::from(index));
                let start = u64::from(column) * job.column_stride;
                values[i] = from_fn(|row| F::from_words(block.load_readonly(job.matrix, start + rows[row])));
            }
        }
        if abi::encoding(job.encoding) != Encoding::Montgomery {
            values = from_fn(|i| from_fn(|row| F::decode(values[i][row].raw(), Encoding::Canonical)));
        }
        let start =
            u64::from(vector / TILE_VECTORS) * job.tile_width * COLUMN_BYTES + u64::from(vector % TILE_VECTORS) * 16;
        for i in 0..EACH {
            let index = first + i as u32 * ACROSS;
            if index < count {
                block.store(job.tiles, start + u64::from(index) * COLUMN_BYTES, to_vector(values[i]));
            }
        }
    });
}
