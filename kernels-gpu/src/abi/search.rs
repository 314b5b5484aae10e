//! Arguments of the kernels that try nonces.

use super::{Span, arguments};

arguments! {
    /// A range of nonces, and where to report the nonces that may be hits. The host checks each.
    Candidates {
        /// The first nonce.
        first: u64,
        /// How many to try.
        count: u64,
        /// Words of type `u64`: the lowest candidate, the number of candidates, and then as many of
        /// them as fit. Each is counted from `first`.
        report: Span,
    }

    /// Hashes a template under nonces, one a thread.
    NonceArgs = "nonce" {
        /// The midstate of the bytes before `template`.
        hash: Span,
        /// The rest of the template, with zeros for the nonce.
        template: Span,
        /// Where in `template` the nonce starts.
        offset: u64,
        /// The field in whose Montgomery form nonces are written, if any: see [`super::field`].
        montgomery: u64,
        /// The nonces.
        nonces: Candidates,
        /// If not empty, every digest goes here and nothing is reported.
        digests: Span,
        /// The word of the digest that decides.
        word: u64,
        /// A nonce is a candidate if that word, big-endian and under this mask, is at most `bound`.
        mask: u64,
        /// See `mask`.
        bound: u64,
    }

    /// [`NonceArgs`] for a search that one compression finishes and the first word decides.
    SearchArgs = "search" {
        /// The search. Its template is the padded block.
        job: NonceArgs,
        /// The length of the unpadded template.
        len_bytes: u64,
        /// How many nonces a thread tries. A block tries fewer than 2^31.
        per_thread: u64,
    }

    /// Permutes a state of field elements under nonces, one a thread.
    GrindArgs = "grind" {
        /// The hash's parameters.
        hash: Span,
        /// The state, as canonical `u64` words.
        state: Span,
        /// The lane that the nonce replaces.
        nonce_lane: u64,
        /// The lane that decides.
        output_lane: u64,
        /// A nonce is a hit if that lane has none of these bits set.
        mask: u64,
        /// The nonces.
        nonces: Candidates,
    }
}

impl SearchArgs {
    /// The shared memory for each thread: its block, and room for a nonce to run over the end.
    pub const fn shared_bytes_per_thread(block_bytes: u64) -> u64 {
        (block_bytes + 8).next_multiple_of(16)
    }
}
