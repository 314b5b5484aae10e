//! Arguments of the kernels that mask a hiding proof.

use super::{Span, arguments};

arguments! {
    /// Fills `out` with uniform elements from the start of a stream, 16 bytes a thread.
    DrawArgs = "draw" {
        /// The 32 bytes of the key. They are not parameters, because the driver's copies of those cannot be cleared.
        key: Span,
        /// The number of the stream, which is below 2^32.
        stream: u64,
        /// The elements.
        out: Span,
    }

    /// One term of a linear combination.
    MixTerm {
        /// The elements.
        elements: Span,
        /// Their factor, as a Montgomery word.
        factor: u64,
    }

    /// Makes a linear combination of equally long lists of elements, one a thread. It keeps their encoding.
    MixArgs = "mix" {
        /// A [`MixTerm`] for each list.
        terms: Span,
        /// The sums.
        out: Span,
    }
}
