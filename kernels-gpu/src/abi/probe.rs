//! Arguments of the kernel that probes the field arithmetic.

use super::{Span, arguments};

arguments! {
    /// Runs [`crate::probe::probe`] on pairs of words, one a thread.
    ProbeArgs = "probe" {
        /// The field's code.
        field: u64,
        /// Pairs of `u64`.
        pairs: Span,
        /// The field's [`crate::probe::result_count`].
        result_count: u64,
        /// `result_count` times a `u64` for each pair.
        out: Span,
    }
}
