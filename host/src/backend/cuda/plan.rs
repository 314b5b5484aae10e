//! Which launches build the levels of a tree. Pure arithmetic, over a hash's tuning and the card's size.

use hashgrove_kernels::launch::{Reduce, Spread};
use hashgrove_kernels::tuning::Tuning;

use super::queue::Shape;
use crate::Hash;

/// The shared memory that a block can have on every card without asking.
const SHARED_BYTES: u64 = 48 << 10;
/// Rescue spreads its nodes over threads once a level has no more children than this for each SM.
const SPREAD_CHILDREN_PER_SM: u64 = 128;
/// The children of one block of that kernel.
const SPREAD_TILE: u64 = 16;

/// One launch.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Whether it is of [`Spread`], in place of [`Reduce`].
    pub is_spread: bool,
    pub tile: u64,
    pub depth: u32,
    pub shape: Shape,
}

pub struct Planner {
    tuning: Tuning,
    digest_bytes: u64,
    /// From this width down, levels are no longer wide.
    narrow_width: u64,
    /// From this width down, nodes are spread over threads. Zero for a hash without that kernel.
    spread_width: u64,
}

fn shared_bytes(tile: u64, depth: u32, digest_bytes: u64) -> u64 {
    Reduce { tile, depth: depth.into(), ..Reduce::default() }.shared_bytes(digest_bytes)
}

impl Planner {
    pub fn new(hash: &Hash, multiprocessors: u32) -> Self {
        let (mut tuning, multiprocessors) = (hash.routines().tuning, u64::from(multiprocessors));
        let digest_bytes = hash.digest_len() as u64;
        while shared_bytes(tuning.wide_tile, tuning.wide_levels, digest_bytes) > SHARED_BYTES {
            (tuning.wide_tile, tuning.wide_levels) = (tuning.wide_tile / 2, tuning.wide_levels - 1);
        }
        let can_spread = hash.module().kernels.contains(&"spread");
        Self {
            tuning,
            digest_bytes,
            // Where a wide launch fuses levels, it is the better one even if a few SMs get no tile.
            narrow_width: multiprocessors * tuning.wide_tile * if tuning.wide_levels > 1 { 3 } else { 4 } / 4,
            spread_width: if can_spread { multiprocessors * SPREAD_CHILDREN_PER_SM } else { 0 },
        }
    }

    /// The widths above which the first launch changes its kind.
    pub fn boundaries(&self) -> Vec<usize> {
        [self.tuning.tip_width, self.spread_width, self.narrow_width]
            .into_iter()
            .filter(|&w| w > 0)
            .map(|w| w as usize)
            .collect()
    }

    /// The first launch for `depth` levels above `width` children.
    pub fn step(&self, width: u64, depth: u32) -> Step {
        let Tuning { threads, wide_tile, wide_levels, narrow_levels, tip_width, .. } = self.tuning;
        let is_spread = width <= self.spread_width;
        let to_tip = width.div_ceil(tip_width).next_power_of_two().ilog2();
        let (tile, depth) = if width <= tip_width {
            (width.next_power_of_two(), depth)
        } else if is_spread {
            (SPREAD_TILE, depth.min(to_tip).min(SPREAD_TILE.ilog2()))
        } else if width <= self.narrow_width {
            // A thread has one node of the first level, and fewer and fewer threads work after it.
            (2 * u64::from(threads), depth.min(to_tip).min(narrow_levels).min(threads.ilog2() + 1))
        } else {
            // A launch of fewer levels takes a smaller tile, which is as many nodes at the top.
            let depth = depth.min(wide_levels);
            ((wide_tile >> (wide_levels - depth)).max(2 * u64::from(threads)), depth)
        };
        let blocks = width.div_ceil(tile);
        let shape = if is_spread {
            Shape { blocks, threads: (tile / 2 * Spread::LANES) as u32, shared_bytes: 0 }
                .sharing(Spread::SHARED_BYTES_PER_THREAD)
        } else {
            let shared_bytes = shared_bytes(tile, depth, self.digest_bytes) as u32;
            let threads = if width <= tip_width { (tile as u32 / 2).clamp(32, 256) } else { threads };
            Shape { blocks, threads, shared_bytes }
        };
        Step { is_spread, tile, depth, shape }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_plan_reaches_the_root_within_the_limits_of_any_card() {
        for (hash, multiprocessors) in Hash::with_internal().flat_map(|hash| [1, 40, 132].map(|n| (hash.clone(), n))) {
            let planner = Planner::new(&hash, multiprocessors);
            for leaf_count in (1..36).flat_map(|log| [-1, 0, 1].map(|off| (1u64 << log).wrapping_add_signed(off))) {
                let mut width = leaf_count;
                while width > 1 {
                    let step = planner.step(width, width.next_power_of_two().ilog2());
                    assert!(step.depth >= 1 && step.tile >= 1 << step.depth, "{hash} {width} {step:?}");
                    assert!(step.shape.blocks * step.tile >= width && step.shape.blocks < 1 << 31);
                    assert!(step.shape.shared_bytes <= 48 << 10 && step.shape.threads <= 256, "{hash} {step:?}");
                    let is_tip = width <= planner.tuning.tip_width;
                    width = width.div_ceil(1 << step.depth);
                    assert!(!is_tip || (step.shape.blocks, width) == (1, 1));
                }
            }
        }
    }
}
