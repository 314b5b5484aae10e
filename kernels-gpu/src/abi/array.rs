//! Arguments of the kernels over arrays.
//!
//! One launch serves many arrays. Its arguments hold a list of tasks, and each task starts with the number of its
//! first block. A task has a block for each of its tiles.

use super::{Span, arguments};

/// The threads of a block in the kernels that take tasks.
pub const TASK_THREADS: u32 = 256;

arguments! {
    /// Copies arrays into C order.
    CopyTilesArgs = "copy_tiles" {
        /// The [`CopyTask`]s.
        tasks: Span,
        /// The [`CopyAxis`] values that the tasks refer to.
        axes: Span,
    }

    /// One axis of a copy.
    CopyAxis {
        /// The number of steps along it.
        len: u64,
        /// The bytes of a step in the source. A negative stride wraps.
        stride: u64,
        /// The bytes of a step in the output.
        out_stride: u64,
    }

    /// One array to copy. A tile is a rectangle of units along `x` and `y`.
    CopyTask {
        /// The first of its blocks.
        first_block: u64,
        /// The memory that the array lies in.
        data: Span,
        /// Where its first element lies in `data`.
        start: u64,
        /// Where it goes.
        out: Span,
        /// The bytes that are moved at once: 1, 2, 4 or 8. Every address is a multiple of it.
        unit: u64,
        /// The axis along which the output is contiguous.
        x: CopyAxis,
        /// The other axis of a tile.
        y: CopyAxis,
        /// The logarithm of a tile's size along `x`. It has [`CopyTask::TILE`] units in all.
        log_tile_x: u64,
        /// Whether neighbouring threads read along `y`, because its stride is the smaller.
        reads_along_y: u64,
        /// The index of its first other axis in [`CopyTilesArgs::axes`].
        first_axis: u64,
        /// The number of its other axes.
        axis_count: u64,
    }

    /// Widens or narrows integers of 4 or 8 bytes to field elements, one a thread.
    ConvertArgs = "convert" {
        /// The integers.
        data: Span,
        /// How many there are.
        count: u64,
        /// The size of each.
        integer_bytes: u64,
        /// Each must be below this, when read as unsigned.
        bound: u64,
        /// Where the elements go.
        out: Span,
        /// The size of each.
        element_bytes: u64,
        /// A `u64` that is lowered to the index of any integer that is not below the bound.
        fault: Span,
    }

    /// BLAKE3's chaining value of each tile of [`HashTask::TILE`] chunks.
    HashTilesArgs = "hash_tiles" {
        /// The key and mode.
        hash: Span,
        /// The [`HashTask`]s.
        tasks: Span,
    }

    /// [`HashTilesArgs`] for tiles of chaining values.
    MergeTilesArgs = "merge_tiles" {
        /// The key and mode, and the tasks.
        tiles: HashTilesArgs,
    }

    /// Part of one level of an input's tree. It starts at a tile's start.
    HashTask {
        /// The first of its blocks.
        first_block: u64,
        /// The bytes, or the chaining values.
        data: Span,
        /// For bytes, the number of the first chunk in the input.
        first_chunk: u64,
        /// Whether this is the whole level and only one tile, whose value is then the digest.
        is_root: u64,
        /// Where the value of each tile goes.
        out: Span,
    }
}

impl CopyTask {
    /// The units in a tile.
    pub const TILE: u32 = 4096;
    /// The shared memory of a block for units of up to 4 bytes. Units of 8 take twice as much.
    pub const SHARED_BYTES: u32 = 4 * (Self::TILE + Self::TILE / 32);
}

impl HashTask {
    /// The chunks or chaining values in a tile.
    pub const TILE: u32 = TASK_THREADS;
    /// The shared memory of a block: every node of its subtree.
    pub const SHARED_BYTES: u32 = 2 * Self::TILE * 32;
}
