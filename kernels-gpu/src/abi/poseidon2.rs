//! Arguments of the kernels that only Poseidon2 has. A *team* is neighbouring threads that share one state.

use super::{Layout, ReduceArgs, RowsArgs, Span, arguments};

/// The threads in a team.
pub const TEAM: u32 = 4;

arguments! {
    /// [`RowsArgs`] with a team to a message, in blocks of whole warps. All messages have `len_bytes`.
    RowsByArgs = "rows_by_4" {
        /// The messages to hash.
        rows: RowsArgs,
    }

    /// [`ReduceArgs`] with a team to a node, in blocks of whole warps.
    ReduceByArgs = "reduce_by_4" {
        /// The levels to build.
        levels: ReduceArgs,
    }

    /// Absorbs a part of each message, one a thread. Every part but the last is whole blocks.
    ResumeArgs = "resume" {
        /// The hash's parameters.
        hash: Span,
        /// The parts, whose elements are not checked.
        parts: Layout,
        /// The states between parts, as a column-major matrix.
        states: Span,
        /// Nonzero for the first part, which reads no states.
        is_first: u64,
        /// For the last part, where the digests go in place of the states. Otherwise empty.
        digests: Span,
    }
}
