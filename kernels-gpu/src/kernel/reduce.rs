//! The tree kernel, which serves the wide levels as a grid and the tip as a single block.
//!
//! A block owns a tile of children and all their ancestors for `depth` levels. A level is a phase:
//! the threads share its nodes out, so that in a tile of many nodes a thread no lane idles. Each
//! node goes to global memory and, for the next level, to shared memory.

use crate::block::{Block, Slots};
use crate::hash::Hash;
use crate::launch::{DUPLICATE, PROMOTE, Reduce, level_slots};
use crate::word::Words;

/// The part of one level that a block builds.
#[derive(Clone, Copy)]
pub(super) struct Level {
    /// How many levels lie between this one and the children of the launch.
    pub number: u32,
    /// The index among the inner nodes of the start of this level.
    at: u64,
    /// The block's first node.
    pub first: u64,
    /// How many nodes the block has here.
    pub count: u32,
    /// How many of them have two children: all, or all but the last.
    pub paired: u32,
}

impl Level {
    #[inline(always)]
    fn new(block: &Block, job: &Reduce, number: u32, child_width: u64, at: u64) -> Self {
        let room = job.tile as u32 >> (number + 1);
        let first = block.index() * u64::from(room);
        let children = (child_width - 2 * first).min(2 * u64::from(room)) as u32;
        Self { number, at, first, count: children.div_ceil(2), paired: children / 2 }
    }

    /// Calls `build` for each level of the launch, from the bottom up.
    #[inline(always)]
    pub fn each(block: &Block, job: &Reduce, mut build: impl FnMut(Self)) {
        let (mut child_width, mut at) = (job.width, job.parents_at);
        for number in 0..job.depth as u32 {
            build(Self::new(block, job, number, child_width, at));
            child_width = child_width.div_ceil(2);
            at = at.wrapping_sub(level_slots(child_width.div_ceil(2)));
        }
    }

    /// The index among the inner nodes of the block's node `i`.
    #[inline(always)]
    pub fn node(&self, i: u32) -> u64 {
        self.at + self.first + u64::from(i)
    }
}

/// See [`Reduce`].
#[inline(always)]
pub fn reduce<H: Hash>(block: &Block, job: Reduce) {
    let size = H::Digest::BYTES as u64;
    // Even levels lie at the start of shared memory, and odd ones after the largest of those.
    // Left children come first in each, so that a warp reads neighbouring slots.
    let slots =
        |number: u32| Slots { base: number % 2 * (job.tile / 2 * size) as u32, count: job.tile as u32 >> (number + 1) };
    Level::each(block, &job, |level| {
        let child = |i: u32, side: u32| -> H::Digest {
            if level.number > 0 {
                let below = slots(level.number - 1);
                return block.load_slot(below, side * below.count / 2 + i);
            }
            let index = 2 * (level.first + u64::from(i)) + u64::from(side);
            let child = block.load(job.children, index * size);
            if job.fault.len_bytes > 0 && H::FIELD.is_some_and(|field| !field.holds(&child)) {
                block.atomic_min(job.fault, 0, index);
            }
            child
        };
        block.phase(|thread| {
            let mut i = thread;
            while i < level.count {
                let left = child(i, 0);

                let right = match job.odd {
                    _ if i < level.paired => child(i, 1),
                    PROMOTE | DUPLICATE => left,
                    _ => block.load(job.pads, u64::from(level.number) * size),
                };
                let is_promoted = i >= level.paired && job.odd == PROMOTE;
                let node = if is_promoted { left } else { block.value::<H>(job.hash).merge(left, right) };
                block.store(job.nodes, level.node(i) * size, node);
                if level.number + 1 < job.depth as u32 {
                    let here = slots(level.number);
                    block.store_slot(here, i % 2 * here.count / 2 + i / 2, node);
                }
                i += block.threads();
            }
        });
    });
}
