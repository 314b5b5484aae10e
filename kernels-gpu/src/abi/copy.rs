//! Arguments of the kernels that belong to no hash.

use super::{Layout, Span, arguments};

arguments! {
    /// Copies chosen nodes of a tree together, a word a thread.
    GatherArgs = "gather" {
        /// The leaves.
        leaves: Span,
        /// The inner nodes.
        nodes: Span,
        /// A `u64` for each node: its index among the leaves or, with [`INNER`] set, the inner nodes.
        indices: Span,
        /// The size of a node.
        digest_bytes: u64,
        /// Where they go.
        out: Span,
    }

    /// Copies rows into row-major order, an element a thread.
    PackArgs = "pack" {
        /// The rows.
        rows: Layout,
        /// The field whose elements are made canonical on the way (see [`super::field`]); with none, words are copied.
        field: u64,
        /// Where they go.
        out: Span,
        /// Bytes from one row of `out` to the next.
        out_stride: u64,
    }

    /// Copies evenly spaced runs of aligned words, [`SCATTER_WORDS`] a thread.
    ScatterArgs = "scatter" {
        /// From the start of the first run.
        from: Span,
        /// Bytes from one run of `from` to the next.
        from_stride: u64,
        /// The number of runs.
        count: u64,
        /// The words in each.
        run_words: u64,
        /// Where they go.
        out: Span,
        /// Bytes from one run of `out` to the next.
        out_stride: u64,
    }

    /// Copies a level of a tree with the smaller of each two siblings first, a pair a thread. An odd node stays last.
    SortPairsArgs = "sort_pairs" {
        /// The nodes.
        nodes: Span,
        /// How many there are.
        width: u64,
        /// The size of a node.
        digest_bytes: u64,
        /// Where they go.
        out: Span,
    }
}

/// The words that a thread of [`ScatterArgs`] loads before it stores any, so that the loads overlap.
pub const SCATTER_WORDS: u64 = 4;

/// Marks an index of [`GatherArgs`] as one of an inner node.
pub const INNER: u64 = 1 << 63;
