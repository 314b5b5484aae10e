//! The tree kernel, for any width and any rule for odd nodes.
//!
//! A block owns a tile of children and their ancestors. A level is a phase, in which the threads share
//! its nodes out. They read their children back from global memory, which the L1 cache serves as fast
//! as shared memory would. The last block to finish its tile goes on with the tip of the tree.

use crate::abi::{PAD, PROMOTE, ReduceArgs, Span, level_slots};
use crate::block::{Block, allow_registers};
use crate::hash::Hash;
use crate::word::Words;

/// The part of one level that a block builds.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    /// How many levels lie between this one and the children of the launch.
    number: u32,
    /// The block's children, from its first on.
    children: Span,
    /// The index of that child in its level.
    first_child: u64,
    /// How many it has.
    child_count: u32,
    /// The block's nodes, from its first on.
    pub nodes: Span,
}

impl Level {
    /// Calls `build` for each level of the launch that falls to this block, from the bottom up.
    #[inline(always)]
    pub fn each(block: &Block, job: &ReduceArgs, digest_bytes: u64, mut build: impl FnMut(Self)) {
        // A level's width is held as its last index, which halves without rounding.
        let mut last = job.width - 1;
        let mut at = job.parents_at;
        let mut first_child = block.index() * job.tile;
        let mut children = job.children.after(first_child * digest_bytes);
        let mut child_count = (job.width - first_child).min(job.tile) as u32;
        let mut number = 0;
        let mut end = job.tile_depth as u32;
        loop {
            let nodes = job.nodes.after((at + first_child / 2) * digest_bytes);
            let level = Self { number, children, first_child, child_count, nodes };
            build(level);
            children = nodes;
            first_child /= 2;
            child_count = level.count();
            number += 1;
            last /= 2;
            if number == end {
                if end == job.depth as u32 || !block.is_last_to_arrive(job.arrivals) {
                    return;
                }
                children = job.nodes.after(at * digest_bytes);
                (first_child, child_count, end) = (0, last as u32 + 1, job.depth as u32);
            }
            at -= level_slots(last / 2 + 1);
        }
    }

    /// How many nodes the block has here.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        (self.child_count + 1) >> 1
    }

    /// Whether node `i` is its left child, moved up.
    #[inline(always)]
    pub fn is_promoted(&self, job: &ReduceArgs, i: u32) -> bool {
        2 * i + 1 == self.child_count && job.odd == PROMOTE
    }

    /// Where the left or right child of node `i` lies. An odd child's sibling is itself, or a pad.
    #[inline(always)]
    pub fn child(&self, job: &ReduceArgs, i: u32, side: u32, digest_bytes: u64) -> Span {
        let left = self.children.after(u64::from(i) * 2 * digest_bytes);
        match side == 1 && 2 * i + 1 == self.child_count {
            true if job.odd == PAD => job.pads.after(u64::from(self.number) * digest_bytes),
            true => left,
            false => left.after(u64::from(side) * digest_bytes),
        }
    }

    /// Reports that child if it came from the caller and `is_in_range` says no.
    #[inline(always)]
    pub fn check(&self, block: &Block, job: &ReduceArgs, i: u32, side: u32, is_in_range: impl FnOnce() -> bool) {
        if self.number == 0 && job.fault.len_bytes > 0 && !is_in_range() {
            block.atomic_min(job.fault, 0, self.first_child + u64::from(2 * i + side));
        }
    }
}

/// See [`ReduceArgs`].
#[inline(always)]
pub fn reduce<H: Hash>(block: &Block, job: ReduceArgs) {
    allow_registers!(H::TUNING.reduce_registers);
    let size = H::Digest::BYTES as u64;
    let hash = block.params::<H>(job.hash);
    Level::each(block, &job, size, |level| {
        let child = |i: u32, side: u32| {
            let child: H::Digest = block.load_coherent_once(level.child(&job, i, side, size), 0);
            level.check(block, &job, i, side, || H::FIELD.is_none_or(|field| field.holds(&child)));
            child
        };
        block.phase(|thread| {
            let mut i = thread;
            while i < level.count() {
                let left = child(i, 0);
                let right = child(i, 1);
                let node = if level.is_promoted(&job, i) { left } else { hash.merge(left, right) };
                block.store(level.nodes, u64::from(i) * size, node);
                i += block.threads();
            }
        });
    });
}
