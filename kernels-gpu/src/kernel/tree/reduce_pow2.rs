//! The tree kernel for a power of two of leaves. It is for fast hashes, where indexing and barriers
//! cost a noticeable share of the time.
//!
//! Blocks share the tree out as in `reduce`, but the nodes are a heap and none is odd. Wide levels are
//! bound by the merge's throughput and narrow ones by its latency, so each kind has its own loop, with
//! a merge that is shaped for it. Nothing lies in shared memory.

use crate::abi::{ReducePow2Args, Span};
use crate::block::{Block, Scope, WARP, allow_registers};
use crate::hash::Hash;
use crate::word::Words;

/// The nodes of one level that a block builds.
#[derive(Clone, Copy)]
struct Run {
    /// The heap index of the first.
    first: u32,
    count: u32,
    children: Span,
}

/// See [`ReducePow2Args`].
#[inline(always)]
pub fn reduce_pow2<H: Hash>(block: &Block, ReducePow2Args { levels: job }: ReducePow2Args) {
    const { assert!(H::FIELD.is_none(), "this kernel checks no elements") };
    allow_registers!(H::TUNING.pow2_registers);
    let size = H::Digest::BYTES as u64;
    let hash = block.params::<H>(job.hash);
    let node = |index: u32| job.nodes.after(u64::from(index) * size);
    let above = |run: Run| Run { first: run.first / 2, count: run.count / 2, children: node(run.first) };
    let child = |run: Run, i: u32, side: u64| {
        block.load_coherent_once(run.children.after(u64::from(i) * 2 * size), side * size)
    };

    let count = job.tile as u32 / 2;
    let first = job.parents_at as u32 + block.index() as u32 * count;
    let mut run = Run { first, count, children: job.children.after(block.index() * job.tile * size) };
    let mut levels_left = job.tile_depth as u32;

    // A warp takes neighbouring nodes. While each thread builds several, a warp reads only nodes that
    // it wrote, so a warp barrier is enough.
    let mut iterations = count >> block.threads().trailing_zeros();
    while levels_left > 0 && iterations > 0 {
        levels_left -= 1;
        let runs_on = !H::TUNING.is_long && iterations > 1 && levels_left > 0;
        block.phase_within(if runs_on { Scope::Warp } else { Scope::Block }, |thread| {
            for iteration in 0..iterations {
                let i = (thread / WARP * iterations + iteration) * WARP + thread % WARP;
                block.store(node(run.first + i), 0, hash.merge(child(run, i, 0), child(run, i, 1)));
            }
        });
        run = above(run);
        iterations /= 2;
    }

    let mut tip_levels = (job.depth - job.tile_depth) as u32;
    loop {
        if levels_left == 0 {
            if tip_levels == 0 || !block.is_last_to_arrive(job.arrivals) {
                return;
            }
            let width = job.width as u32 >> job.tile_depth as u32;
            run = Run { first: width / 2, count: width / 2, children: node(width) };
            levels_left = tip_levels;
            tip_levels = 0;
        }
        block.phase(|i| {
            if i < run.count {
                block.store(node(run.first + i), 0, hash.merge_alone(child(run, i, 0), child(run, i, 1)));
            }
        });
        run = above(run);
        levels_left -= 1;
    }
}
