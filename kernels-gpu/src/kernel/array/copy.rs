//! Copying arrays into C order.
//!
//! A tile passes through shared memory, with one barrier, so that it is read along the axis on which the source is
//! dense and written along the one on which the output is.

use core::array::from_fn;

use crate::abi::{ConvertArgs, CopyAxis, CopyTask, CopyTilesArgs, Span, TASK_THREADS};
use crate::block::Block;
use crate::kernel::list::{entry, find};
use crate::word::{join, rolled, split};

/// The units that a thread has in flight. All of its 16 at once would take 128 registers.
const GROUP: usize = 8;
const GROUPS: usize = (CopyTask::TILE / TASK_THREADS) as usize / GROUP;

/// A block's part of its task.
struct Tile {
    task: CopyTask,
    /// Where its first unit lies in the source, and in the output.
    from: u64,
    to: u64,
    /// Its units along `x` and `y`, which are fewer at the array's edges.
    len: [u32; 2],
    /// The logarithms of a whole tile's.
    logs: [u32; 2],
}

impl Tile {
    #[inline(always)]
    fn new(block: &Block, job: CopyTilesArgs) -> Self {
        let task = find::<CopyTask>(block, job.tasks, block.index());
        let logs = [task.log_tile_x as u32, CopyTask::TILE.ilog2() - task.log_tile_x as u32];
        let mut rest = (block.index() - task.first_block) as u32;
        let mut from = task.start;
        let mut to = 0;
        // Takes this axis's digit from the tile's number, and returns the tile's length along it.
        let mut step = |axis: CopyAxis, log: u32| {
            let tiles = (((axis.len - 1) >> log) as u32 + 1).max(1);
            let first = u64::from(rest % tiles) << log;
            (rest, from, to) =
                (rest / tiles, from.wrapping_add(first.wrapping_mul(axis.stride)), to + first * axis.out_stride);
            (axis.len - first).min(1 << log) as u32
        };
        let len = [step(task.x, logs[0]), step(task.y, logs[1])];
        for axis in task.first_axis..task.first_axis + task.axis_count {
            step(entry::<CopyAxis>(block, job.axes, axis), 0);
        }
        Self { task, from, to, len, logs }
    }

    /// The place of a thread's unit `i`, if it is inside the array.
    #[inline(always)]
    fn place(&self, thread: u32, i: usize, is_along_y: bool) -> Option<[u32; 2]> {
        let unit = i as u32 * TASK_THREADS + thread;
        let log = if is_along_y { self.logs[1] } else { self.logs[0] };
        let fast = unit & ((1 << log) - 1);
        let slow = unit >> log;
        let [x, y] = if is_along_y { [slow, fast] } else { [fast, slow] };
        (x < self.len[0] && y < self.len[1]).then_some([x, y])
    }

    /// Where a word of a unit lies in shared memory. The gaps keep a warp that goes along `y` in different banks.
    #[inline(always)]
    fn slot(&self, [x, y]: [u32; 2], word: usize) -> u32 {
        let unit = y << self.logs[0] | x;
        4 * (unit + (unit >> self.logs[0].max(5))) + word as u32 * CopyTask::SHARED_BYTES
    }

    #[inline(always)]
    fn read<const UNIT: usize>(&self, block: &Block, thread: u32) {
        let Self { task, from, .. } = self;
        let at = |[x, y]: [u32; 2]| {
            from.wrapping_add(u64::from(x).wrapping_mul(task.x.stride))
                .wrapping_add(u64::from(y).wrapping_mul(task.y.stride))
        };
        for group in rolled(0..GROUPS) {
            let place = |i| self.place(thread, GROUP * group + i, task.reads_along_y != 0);
            let units: [_; GROUP] =
                from_fn(|i| place(i).map_or([0; 2], |place| load::<UNIT>(block, task.data, at(place))));
            for i in 0..GROUP {
                if let Some(place) = place(i) {
                    (0..UNIT.div_ceil(4)).for_each(|word| block.store_shared(self.slot(place, word), [units[i][word]]));
                }
            }
        }
    }

    #[inline(always)]
    fn write<const UNIT: usize>(&self, block: &Block, thread: u32) {
        for i in rolled(0..GROUPS * GROUP) {
            if let Some([x, y]) = self.place(thread, i, false) {
                let unit =
                    from_fn(
                        |word| if 4 * word < UNIT { block.load_shared::<1>(self.slot([x, y], word))[0] } else { 0 },
                    );
                let at = self.to + u64::from(x) * UNIT as u64 + u64::from(y) * self.task.y.out_stride;
                store::<UNIT>(block, self.task.out, at, unit);
            }
        }
    }
}

/// See [`CopyTilesArgs`].
#[inline(always)]
pub fn copy_tiles(block: &Block, job: CopyTilesArgs) {
    let tile = Tile::new(block, job);
    block.phase(|thread| match tile.task.unit {
        1 => tile.read::<1>(block, thread),
        2 => tile.read::<2>(block, thread),
        4 => tile.read::<4>(block, thread),
        _ => tile.read::<8>(block, thread),
    });
    block.each_thread(|thread| match tile.task.unit {
        1 => tile.write::<1>(block, thread),
        2 => tile.write::<2>(block, thread),
        4 => tile.write::<4>(block, thread),
        _ => tile.write::<8>(block, thread),
    });
}

/// See [`ConvertArgs`].
#[inline(always)]
pub fn convert(block: &Block, job: ConvertArgs) {
    block.for_each(job.count, |index| {
        let [low, high] = match job.integer_bytes {
            4 => load::<4>(block, job.data, 4 * index),
            _ => load::<8>(block, job.data, 8 * index),
        };
        let value = join(low, high);
        if value >= job.bound {
            block.atomic_min(job.fault, 0, index);
        }
        match job.element_bytes {
            4 => store::<4>(block, job.out, 4 * index, split(value).into()),
            _ => store::<8>(block, job.out, 8 * index, split(value).into()),
        }
    });
}

#[inline(always)]
fn load<const UNIT: usize>(block: &Block, data: Span, at: u64) -> [u32; 2] {
    match UNIT {
        1 => [block.load_byte(data, at), 0],
        2 => [block.load_byte(data, at) | block.load_byte(data, at + 1) << 8, 0],
        4 => [block.load_readonly::<[u32; 1]>(data, at)[0], 0],
        _ => block.load_readonly(data, at),
    }
}

#[inline(always)]
fn store<const UNIT: usize>(block: &Block, out: Span, at: u64, unit: [u32; 2]) {
    match UNIT {
        1 | 2 => (0..UNIT).for_each(|byte| block.store_byte(out, at + byte as u64, (unit[0] >> (8 * byte)) as u8)),
        4 => block.store(out, at, [unit[0]]),
        _ => block.store(out, at, unit),
    }
}
