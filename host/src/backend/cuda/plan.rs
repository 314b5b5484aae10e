//! Which launches build the levels of a tree. Pure arithmetic, over a hash's tuning and the card's size.

use hashgrove_kernels::abi::{Arguments, ReduceArgs, ReduceByArgs, ReducePow2Args, ReduceSlicedArgs, TEAM};
use hashgrove_kernels::tuning::Tuning;

use super::runtime::launch::LaunchConfig;
use crate::Hash;

/// Up to this width one block is faster than several and a hand-over.
const ONE_BLOCK: u64 = 512;
/// The fewest children of a block in the last launch: a warp of nodes for each of an SM's schedulers.
const LEAST_TILE: u64 = 256;
/// The most blocks in that launch, so that the smallest has a thread for each node of the tip.
const MOST_BLOCKS: u64 = 256;
/// Rescue spreads its nodes over threads once a level has no more children than this for each SM.
const SLICED_CHILDREN_PER_SM: u64 = 128;
/// The children of one block of that kernel, and of the block that takes the tip.
const SLICED_TILE: u64 = 16;
const SLICED_TIP: u64 = 32;
/// Poseidon2 gives each node a team of four once a level has no more children than this for each SM: a warp for each scheduler.
const TEAMS_TILE: u64 = 64;

/// The kernels that build levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Reduce,
    ReducePow2,
    ReduceSliced,
    ReduceByTeams,
}

impl Kind {
    pub fn kernel(self) -> &'static str {
        match self {
            Self::Reduce => ReduceArgs::KERNEL,
            Self::ReducePow2 => ReducePow2Args::KERNEL,
            Self::ReduceSliced => ReduceSlicedArgs::KERNEL,
            Self::ReduceByTeams => ReduceByArgs::KERNEL,
        }
    }
}

/// One launch. The fields are those of [`ReduceArgs`].
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub tile: u64,
    pub tile_depth: u32,
    pub depth: u32,
    pub config: LaunchConfig,
}

pub struct Planner {
    tuning: Tuning,
    has_pow2: bool,
    /// The blocks that the last launch aims for.
    last_blocks: u64,
    /// From this width down, nodes are spread over threads. Zero for a hash without that kernel.
    sliced_width: u64,
    /// The same for teams.
    teams_width: u64,
}

impl Planner {
    pub fn new(hash: &Hash, multiprocessors: u32, uses_teams: bool) -> Self {
        let has = |kernel| hash.module().kernels.contains(&kernel);
        let multiprocessors = u64::from(multiprocessors);
        Self {
            tuning: hash.routines().tuning,
            has_pow2: has(ReducePow2Args::KERNEL),
            last_blocks: multiprocessors.min(MOST_BLOCKS),
            sliced_width: if has(ReduceSlicedArgs::KERNEL) { multiprocessors * SLICED_CHILDREN_PER_SM } else { 0 },
            teams_width: if uses_teams && has(ReduceByArgs::KERNEL) { multiprocessors * TEAMS_TILE } else { 0 },
        }
    }

    /// The widths above which the first launch changes its shape.
    pub fn boundaries(&self) -> Vec<usize> {
        let widths = match self.sliced_width {
            0 if self.teams_width > 0 => vec![TEAMS_TILE, self.teams_width, self.last_width()],
            0 => vec![ONE_BLOCK, self.last_blocks * LEAST_TILE, self.last_width()],
            _ => vec![SLICED_TIP, self.sliced_width],
        };
        widths.into_iter().map(|width| width as usize).collect()
    }

    /// The kernel for the levels above `width` children.
    pub fn kind(&self, width: u64) -> Kind {
        match width {
            _ if width <= self.sliced_width => Kind::ReduceSliced,
            _ if width <= self.teams_width => Kind::ReduceByTeams,
            ..0x1_0000_0000 if self.has_pow2 && width.is_power_of_two() => Kind::ReducePow2,
            _ => Kind::Reduce,
        }
    }

    /// The first launch for `depth` levels above `width` children, whose kernel takes `max_threads`.
    pub fn step(&self, width: u64, depth: u32, max_threads: u32) -> Step {
        match self.kind(width) {
            Kind::ReduceSliced => sliced(width, depth),
            Kind::ReduceByTeams => teams(width, depth),
            _ if depth == 1 || width > self.last_width() => self.wide(width, depth),
            kind if self.teams_width > 0 => {
                let to_teams = width.div_ceil(self.teams_width).next_power_of_two().ilog2();
                self.last(kind, width, depth.min(to_teams), max_threads)
            }
            kind => self.last(kind, width, depth, max_threads),
        }
    }

    /// From this width down, one launch builds all the levels.
    fn last_width(&self) -> u64 {
        self.last_blocks * self.tuning.last_tile
    }

    /// Many small blocks, which stop while each thread still has a node.
    fn wide(&self, width: u64, depth: u32) -> Step {
        let threads = self.tuning.wide_threads;
        let depth = depth.min(self.tuning.wide_levels);
        let tile = (u64::from(threads) << depth).min(width.next_power_of_two());
        Step {
            tile,
            tile_depth: depth,
            depth,
            config: LaunchConfig { blocks: width.div_ceil(tile), threads, shared_bytes: 0 },
        }
    }

    /// A block for each SM, since blocks that shared one would share a scheduler for their narrow levels.
    fn last(&self, kind: Kind, width: u64, depth: u32, max_threads: u32) -> Step {
        let share = width.div_ceil(self.last_blocks).max(LEAST_TILE);
        let tile = match kind {
            _ if width <= ONE_BLOCK => width.next_power_of_two(),
            Kind::ReducePow2 => share.next_power_of_two(),
            // Eighths keep most SMs at work, and leave the tip a few children for each.
            _ => share.next_multiple_of(share.next_power_of_two() / 8),
        };
        // With threads to spare, `reduce_pow2` takes a level for a narrow one.
        let wanted = if kind == Kind::ReducePow2 { tile } else { tile.next_power_of_two() / 2 };
        let threads = wanted.clamp(32, 1 << max_threads.ilog2()) as u32;
        let config = LaunchConfig { blocks: width.div_ceil(tile), threads, shared_bytes: 0 };
        Step { tile, tile_depth: depth.min(tile.trailing_zeros()), depth, config }
    }
}

fn teams(width: u64, depth: u32) -> Step {
    let tile = TEAMS_TILE;
    let threads = TEAMS_TILE as u32 / 2 * TEAM;
    let config = LaunchConfig { blocks: width.div_ceil(tile), threads, shared_bytes: 0 };
    Step { tile, tile_depth: depth.min(tile.ilog2()), depth, config }
}

fn sliced(width: u64, depth: u32) -> Step {
    let to_tip = width.div_ceil(SLICED_TIP).next_power_of_two().ilog2();
    let (tile, depth) = match to_tip {
        0 => (width.next_power_of_two(), depth),
        _ => (SLICED_TILE, depth.min(to_tip).min(SLICED_TILE.ilog2())),
    };
    let config = LaunchConfig {
        blocks: width.div_ceil(tile),
        threads: (tile / 2 * ReduceSlicedArgs::LANES) as u32,
        shared_bytes: 0,
    };
    Step { tile, tile_depth: depth, depth, config: config.sharing(ReduceSlicedArgs::SHARED_BYTES_PER_THREAD) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds a step to what its kernel asks for.
    fn check(kind: Kind, width: u64, Step { tile, tile_depth, depth, config }: Step, max_threads: u32) {
        assert!((1..=depth).contains(&tile_depth) && tile.is_multiple_of(1 << tile_depth));
        assert!(config.blocks == width.div_ceil(tile) && config.blocks < 1 << 31);
        assert!(config.shared_bytes <= 48 << 10 && config.threads <= max_threads);
        if kind == Kind::ReducePow2 {
            assert!(tile.is_power_of_two() && tile <= width && config.threads.is_power_of_two());
            assert!(depth == tile_depth || width >> tile_depth <= 2 * u64::from(config.threads));
        }
    }

    #[test]
    fn every_plan_ends_within_the_limits_of_any_card() {
        let cards = [(1, 256), (2, 512), (40, 896), (132, 1024), (300, 256)];
        for (hash, (multiprocessors, max_threads)) in Hash::with_internal().flat_map(|h| cards.map(|c| (h.clone(), c)))
        {
            let planner = Planner::new(&hash, multiprocessors, multiprocessors != 40);
            let counts =
                (1..36).flat_map(|log| [-1, 0, 1, 1 << (log - 1)].map(|off| (1u64 << log).wrapping_add_signed(off)));
            for (count, levels) in counts.flat_map(|count| [1, 3, 64].map(|levels| (count, levels))) {
                let mut width = count;
                let mut depth = count.next_power_of_two().ilog2().min(levels);
                while depth > 0 {
                    let step = planner.step(width, depth, max_threads);
                    check(planner.kind(width), width, step, max_threads);
                    width = width.div_ceil(1 << step.depth);
                    depth -= step.depth;
                }
            }
        }
    }
}
