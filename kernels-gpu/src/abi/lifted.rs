//! Arguments of the kernels over lifted matrices.
//!
//! One launch takes a *tier*: the matrices of one height. They are row-major, over Goldilocks and in bit-reversed order.
//! So a row continues from the result of row `row >> log_repeats` of the tier before.

use super::{Span, arguments};

arguments! {
    /// One matrix of a tier.
    TierMatrix {
        /// The elements.
        rows: Span,
        /// The number of columns.
        width: u64,
        /// How the elements are encoded: see [`super::encoding`].
        encoding: u64,
    }

    /// The matrices of one height.
    Tier {
        /// A [`TierMatrix`] for each.
        matrices: Span,
        /// The base-2 logarithm of their height.
        log_height: u64,
        /// The results of the tier before, or nothing for the first tier.
        carried: Span,
        /// The base-2 logarithm of the rows that share one of those.
        log_repeats: u64,
    }

    /// Absorbs the rows of a tier, one a thread. Their elements are not checked.
    AbsorbTierArgs = "absorb_tier" {
        /// The hash's parameters.
        hash: Span,
        /// The matrices.
        tier: Tier,
        /// The aligned widths of all tiers, summed.
        aligned_width: u64,
        /// If 0, `out` gets each row's state, back to back. Otherwise it gets the leaves in natural order, this many bytes
        /// apart.
        leaf_stride: u64,
        /// See `leaf_stride`.
        out: Span,
    }

    /// Adds the weighted sum of each row of a tier to what it carries. It reads every word as Montgomery.
    SumTierArgs = "sum_tier" {
        /// The matrices.
        tier: Tier,
        /// An extension element for each column.
        weights: Span,
        /// An extension element for each row.
        out: Span,
    }
}
