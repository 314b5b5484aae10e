//! Kernels in which a thread takes one row of each matrix of a tier. Nothing is shared, and there are no barriers.

use super::list::entry;
use crate::abi::{AbsorbTierArgs, Layout, SumTierArgs, Tier, TierMatrix};
use crate::block::{Block, Row};
use crate::field::{Extension, Ring};
use crate::hash::lifted::Lifted;
use crate::word::{Words, forbid_unrolling};

impl Tier {
    /// What the tier before left for `row`, unless this tier is the first.
    #[inline(always)]
    fn carried_to<W: Words>(&self, block: &Block, row: u64) -> Option<W> {
        (self.carried.len_bytes > 0)
            .then(|| block.load_readonly(self.carried, (row >> self.log_repeats) * W::BYTES as u64))
    }

    #[inline(always)]
    fn for_each_matrix(&self, block: &Block, mut visit: impl FnMut(TierMatrix)) {
        for index in 0..self.matrices.len_bytes / size_of::<TierMatrix>() as u64 {
            forbid_unrolling();
            visit(entry(block, self.matrices, index));
        }
    }
}

/// See [`AbsorbTierArgs`].
#[inline(always)]
pub fn absorb_tier<H: Lifted>(block: &Block, job: AbsorbTierArgs) {
    block.for_each(1 << job.tier.log_height, |row| {
        let mut state = job.tier.carried_to(block, row).unwrap_or(H::start(job.aligned_width as u32));
        job.tier.for_each_matrix(block, |TierMatrix { rows, width, encoding }| {
            let len_bytes = 8 * width;
            let layout = Layout { data: rows, len_bytes, stride: len_bytes, encoding, ..Layout::default() };
            state = block.params::<H>(job.hash).absorb_row(state, &Row::of(block, &layout, row));
        });
        if job.leaf_stride == 0 {
            return block.store(job.out, row * H::Carried::BYTES as u64, state);
        }
        let leaf = (row as u32).reverse_bits().unbounded_shr(u32::BITS - job.tier.log_height as u32);
        block.store(job.out, u64::from(leaf) * job.leaf_stride, H::leaf(state));
    });
}

/// See [`SumTierArgs`].
#[inline(always)]
pub fn sum_tier<E: Extension>(block: &Block, job: SumTierArgs) {
    block.for_each(1 << job.tier.log_height, |row| {
        let mut sum = E::EMPTY_DOT;
        let mut weight_at = 0;
        job.tier.for_each_matrix(block, |TierMatrix { rows, width, .. }| {
            for index in row * width..(row + 1) * width {
                forbid_unrolling();
                let weight = E::from_words(block.load_readonly(job.weights, weight_at));
                let cell = E::Base::from_words(block.load_readonly(rows, index * size_of::<E::Base>() as u64));
                sum = E::dot_add(sum, weight, cell);
                weight_at += size_of::<E>() as u64;
            }
        });
        let carried = job.tier.carried_to(block, row).map_or(E::ZERO, E::from_words);
        block.store(job.out, row * size_of::<E>() as u64, (carried + E::dot_value(sum)).to_words());
    });
}
