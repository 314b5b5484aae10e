//! Arguments of the kernels that evaluate constraints.
//!
//! They work on a band of the points at a time, and pass each other *tiles*. A *vector* is 16 bytes: one column's
//! elements for adjacent points, in Montgomery form. A tile has [`TILE_VECTORS`] adjacent vectors of its first
//! column, then of its second, and so on. Vectors past the end of the band are neither written nor read.

use super::{Span, arguments};
use crate::air::RowMap;

/// The vectors in one column of a tile, and the threads in a block of [`InterpretArgs`].
pub const TILE_VECTORS: u32 = 64;
/// The vectors, and the columns, that a block of [`TileArgs`] copies.
pub const PATCH_SIDE: u32 = 32;
/// The threads in a block of [`TileArgs`].
pub const PATCH_THREADS: u32 = 256;
/// The rows that a thread of [`ScanArgs`] takes.
pub const SCAN_RUN: u64 = 32;

arguments! {
    /// Computes [`crate::air::selectors_at`] for every point, a thread each.
    SelectorArgs = "selectors" {
        /// The logarithm of the number of points.
        log_points: u64,
        /// The logarithm of the trace's height.
        log_n: u64,
        /// The Montgomery words of the coset's shift and generator, and of the point of the trace's last row.
        constants: [u64; 3],
        /// A column-major matrix.
        out: Span,
    }

    /// Copies columns of a matrix into tiles. A block takes a square patch, and adjacent blocks take the same points.
    TileArgs = "tile" {
        /// The elements.
        matrix: Span,
        /// Bytes from one row to the next.
        row_stride: u64,
        /// Bytes from one column to the next.
        column_stride: u64,
        /// See [`super::encoding`].
        encoding: u64,
        /// The row for each point.
        rows: RowMap,
        /// The `u32` index of each column to copy. There is at least one.
        columns: Span,
        /// The band's first point.
        first_point: u64,
        /// The band's length.
        vectors: u64,
        /// The tiles, from the first column to write on.
        tiles: Span,
        /// The number of columns in a tile.
        tile_width: u64,
    }

    /// Runs a program. A block takes one group of chunks for one tile, and adjacent blocks take the same tile, so that
    /// they find its cells in the L2 cache. A thread has a vector of shared memory for each slot.
    ///
    /// The kernel for an extension of degree 4 is `interpret_4`.
    InterpretArgs = "interpret" {
        /// The instructions, and one more.
        instructions: Span,
        /// The [`crate::air::Position`] of each chunk, and of the end.
        chunks: Span,
        /// The number of groups, from 1 to the number of chunks.
        groups: u64,
        /// The weight of each folded result, and one more.
        weights: Span,
        /// The scalars.
        scalars: Span,
        /// The band's length.
        vectors: u64,
        /// The cells.
        tiles: Span,
        /// The number of columns in a tile.
        tile_width: u64,
        /// A tile for each block, with a column for each place of the spill area.
        spills: Span,
        /// The number of places.
        spill_count: u64,
        /// A tile for each block, with a column for each coefficient of the result.
        sums: Span,
    }

    /// Adds up the groups' results and divides them by the vanishing polynomial, an element a thread.
    CombineArgs = "combine" {
        /// See [`InterpretArgs::sums`].
        sums: Span,
        /// The number of groups.
        groups: u64,
        /// The degree of the extension.
        degree: u64,
        /// `1 / Z` for each point of the band.
        factors: Span,
        /// The band's part of the row-major result, which has fewer than 2^32 elements.
        out: Span,
    }

    /// Adds up fractions, a point a thread. Point `r` is row `reverse(r)`.
    DivideArgs = "divide" {
        /// See [`InterpretArgs::sums`]. Each fraction has two groups: its numerator, and then its denominator.
        sums: Span,
        /// For each fraction, the `u32` number of the column that it is added to. These start at 1 and rise by 0 or 1.
        columns: Span,
        /// The band's first point.
        first_point: u64,
        /// The band's points.
        count: u64,
        /// The logarithm of the number of rows.
        log_height: u64,
        /// The extension elements in a row of `out`.
        width: u64,
        /// The whole row-major result. Column 0 gets the sum of the others.
        out: Span,
        /// The least `row << 32 | fraction` whose denominator is 0 while its numerator is not.
        fault: Span,
    }

    /// One level of a running sum. A thread takes one column of [`SCAN_RUN`] rows.
    ScanArgs = "scan" {
        /// A row-major matrix.
        values: Span,
        /// Its number of rows.
        height: u64,
        /// The elements from one row to the next.
        stride: u64,
        /// The number of columns to sum, which are the first.
        columns: u64,
        /// If not empty, a row for each run, which its sum starts from.
        starts: Span,
        /// If not 0, each value is replaced by the sum before it.
        writes: u64,
        /// If not empty, a row for each run, which gets its sum.
        totals: Span,
    }
}
