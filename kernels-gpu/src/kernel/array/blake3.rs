//! BLAKE3 of many long inputs.
//!
//! A thread starts with one chunk or one chaining value. The block then builds the subtree over them in shared
//! memory, with a barrier for each level. An odd node moves up unchanged, which gives BLAKE3's tree.

use crate::abi::{HashTask, HashTilesArgs, MergeTilesArgs};
use crate::block::{Block, Row, Slots};
use crate::hash::blake3::{CHUNK_BYTES, Cv, Parent};
use crate::kernel::list::find;

const NODES: Slots = Slots { base: 0, count: 2 * HashTask::TILE };

/// See [`HashTilesArgs`].
#[inline(always)]
pub fn hash_tiles(block: &Block, job: HashTilesArgs) {
    subtree(block, job, CHUNK_BYTES, |mode, task, index, is_root| {
        let start = index * CHUNK_BYTES;
        let chunk = Row::new(block, task.data, start, (task.data.len_bytes - start).min(CHUNK_BYTES));
        mode.any_chunk(&chunk, task.first_chunk + index, is_root)
    });
}

/// See [`MergeTilesArgs`].
#[inline(always)]
pub fn merge_tiles(block: &Block, job: MergeTilesArgs) {
    subtree(block, job.tiles, 32, |_, task, index, _| block.load_readonly(task.data, 32 * index));
}

/// Stores the top of this block's subtree. `leaf` is given the index of a leaf in the task, and whether it is the root.
#[inline(always)]
fn subtree(block: &Block, job: HashTilesArgs, leaf_bytes: u64, leaf: impl Fn(&Parent, &HashTask, u64, bool) -> Cv) {
    let (mode, task) = (*block.params::<Parent>(job.hash), find::<HashTask>(block, job.tasks, block.index()));
    let (tile, is_root) = (block.index() - task.first_block, task.is_root != 0);
    let first = tile * u64::from(HashTask::TILE);
    let mut width = (task.data.len_bytes.div_ceil(leaf_bytes).max(1) - first).min(HashTask::TILE.into()) as u32;
    block.phase(|thread| {
        if thread < width {
            block.store_slot(NODES, thread, leaf(&mode, &task, first + u64::from(thread), is_root && width == 1));
        }
    });
    let mut level = 0;
    while width > 1 {
        let parents = level + width;
        block.phase(|thread| {
            if 2 * thread < width {
                let mut node = block.load_slot(NODES, level + 2 * thread);
                if 2 * thread + 1 < width {
                    node = mode.parent(node, block.load_slot(NODES, level + 2 * thread + 1), is_root && width == 2);
                }
                block.store_slot(NODES, parents + thread, node);
            }
        });
        level = parents;
        width = width.div_ceil(2);
    }
    block.each_thread(|thread| {
        if thread == 0 {
            block.store(task.out, 32 * tile, block.load_slot::<Cv>(NODES, level));
        }
    });
}
