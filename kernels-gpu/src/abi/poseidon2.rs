//! Arguments of the kernels that only Poseidon2 has. A *team* is neighbouring threads that share one state.

use super::{Layout, ReduceArgs, RowsArgs, Span, arguments};

arguments! {
    /// [`RowsArgs`] with a team to a message: `rows_by_2` and `rows_by_4`. Blocks are whole warps, and all messages
    /// have `len_bytes`.
    RowsByArgs = "rows_by" {
        /// The messages to hash.
        rows: RowsArgs,
    }

    /// [`ReduceArgs`] with a team of four to a node, in blocks of whole warps.
    ReduceByArgs = "reduce_by_4" {
        /// The levels to build.
        levels: ReduceArgs,
    }

    /// Absorbs a part of each message, one a thread. Every part but the last is whole blocks.
    ResumeArgs = "resume" {
        /// The hash's parameters.
        hash: Span,
        /// The parts. Their elements are not checked.
        parts: Layout,
        /// The states between parts, as a column-major matrix.
        states: Span,
        /// Nonzero for the first part, which reads no states.
        is_first: u64,
        /// For the last part, where the digests go in place of the states. Otherwise empty.
        digests: Span,
    }
}
