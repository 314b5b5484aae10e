//! Drawing the masks of a hiding proof, and adding them. Nothing is shared, and there are no barriers.

use super::list::entry;
use crate::abi::{DrawArgs, MixArgs, MixTerm};
use crate::block::Block;
use crate::field::Field;
use crate::hash::chacha::{VECTOR_BYTES, vector};
use crate::word::forbid_unrolling;

/// See [`DrawArgs`].
#[inline(always)]
pub fn draw<F: Field>(block: &Block, job: DrawArgs) {
    block.for_each(job.out.len_bytes.div_ceil(VECTOR_BYTES as u64), |index| {
        let words = vector::<F>(block.load_readonly(job.key, 0), job.stream as u32, index);
        let start = index * VECTOR_BYTES as u64;
        if start + VECTOR_BYTES as u64 <= job.out.len_bytes {
            return block.store(job.out, start, words);
        }
        for word in 0..words.len() {
            let at = start + 4 * word as u64;
            if at < job.out.len_bytes {
                block.store(job.out, at, [words[word]]);
            }
        }
    });
}

/// See [`MixArgs`].
#[inline(always)]
pub fn mix<F: Field>(block: &Block, job: MixArgs) {
    block.for_each(job.out.len_bytes / size_of::<F>() as u64, |index| {
        let at = index * size_of::<F>() as u64;
        let mut sum = F::ZERO;
        for term in 0..job.terms.len_bytes / size_of::<MixTerm>() as u64 {
            forbid_unrolling();
            let MixTerm { elements, factor } = entry(block, job.terms, term);
            sum += F::from_words(block.load_readonly(elements, at)) * F::from_raw(factor);
        }
        block.store(job.out, at, sum.to_words());
    });
}
