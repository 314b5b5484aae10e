//! Kernels that try nonces. They report candidates, and the host checks each in full.

use bytemuck::Zeroable;

use crate::abi::{Candidates, GrindArgs, NonceArgs, SearchArgs, field};
use crate::block::{Block, Row, Slots};
use crate::field::Field;
use crate::hash::{ByteHash, FieldHash};
use crate::message::{Encoding, WithNonce};
use crate::word::Words;

impl Candidates {
    /// Whether only the lowest is wanted, and it lies before nonce `index`.
    #[inline(always)]
    fn are_settled_before(&self, block: &Block, index: u64) -> bool {
        self.report.len_bytes == 16 && block.atomic_load(self.report, 0) < index
    }

    /// Reports nonce `index`. The count goes on past the end of the list, so the host sees a loss.
    #[inline(always)]
    pub(super) fn add(&self, block: &Block, index: u64) {
        block.atomic_min(self.report, 0, index);
        let slot = 2 + block.atomic_increment(self.report, 1);
        if slot < self.report.len_bytes / 8 {
            block.store_long(self.report, slot, index);
        }
    }
}

impl NonceArgs {
    #[inline(always)]
    fn admits(&self, word: u32) -> bool {
        word.swap_bytes() & self.mask as u32 <= self.bound as u32
    }
}

/// See [`NonceArgs`].
#[inline(always)]
pub fn nonce<H: ByteHash>(block: &Block, job: NonceArgs) {
    block.for_each(job.nonces.count, |index| {
        if job.nonces.are_settled_before(block, index) {
            return;
        }
        let nonce = job.nonces.first + index;
        let nonce = field(job.montgomery).map_or(nonce, |field| field.montgomery(nonce));
        let message = WithNonce { template: &Row::whole(block, job.template), offset: job.offset, nonce };
        let digest = block.params::<H>(job.hash).hash(&message);
        if job.digests.len_bytes > 0 {
            block.store(job.digests, index * H::Digest::BYTES as u64, digest);
        } else if job.admits(pick(digest.as_ref(), job.word)) {
            job.nonces.add(block, index);
        }
    });
}

/// `values[index]`, without indexing, which would move the array out of registers.
#[inline(always)]
fn pick<T: Copy + Zeroable>(values: &[T], index: u64) -> T {
    values
        .iter()
        .enumerate()
        .fold(T::zeroed(), |picked, (i, &value)| if i as u32 == index as u32 { value } else { picked })
}

/// See [`SearchArgs`].
///
/// Each thread keeps its own copy of the block in shared memory. There a nonce is written at any
/// offset in three stores, where registers would need a selection for every word. Only the first
/// word of the digest is used, so the compiler prunes the last rounds.
#[inline(always)]
pub fn search<H: ByteHash>(block: &Block, SearchArgs { job, len_bytes, per_thread }: SearchArgs) {
    let slots = Slots { base: 0, count: block.threads() };
    let align = H::Block::ALIGN as u32;
    block.each_thread(|thread| {
        let first = block.index() * u64::from(block.threads()) * per_thread + u64::from(thread);
        if first >= job.nonces.count || job.nonces.are_settled_before(block, first) {
            return;
        }
        let hash = *block.params::<H>(job.hash);
        block.store_slot::<H::Block>(slots, thread, block.load_readonly(job.template, 0));
        // The three words that a nonce can touch: where each lies, and what the template has there.
        let touched: [(u32, u32); 3] = core::array::from_fn(|i| {
            let byte = job.offset as u32 / 4 * 4 + 4 * i as u32;
            let at = byte / align * align * slots.count + thread * align + byte % align;
            (at, if byte < H::Block::BYTES as u32 { block.load_shared::<1>(at)[0] } else { 0 })
        });
        // The nonce, shifted to its place in the block's words, steps by a sum. Only a hit needs its index.
        let place = |nonce: u64| u128::from(nonce) << (8 * (job.offset % 4));
        let mut placed = place(job.nonces.first + first);
        let step = place(block.threads().into());
        let left = (job.nonces.count - first).min(per_thread * u64::from(block.threads())) as u32;
        let mut done = 0;
        while done < left {
            for i in 0..3 {
                let (at, word) = touched[i];
                block.store_shared(at, [word | (placed >> (32 * i)) as u32]);
            }
            if job.admits(hash.finish(block.load_slot(slots, thread), len_bytes).word(0)) {
                job.nonces.add(block, first + u64::from(done));
            }
            placed = placed.wrapping_add(step);
            done += block.threads();
        }
    });
}

/// See [`GrindArgs`].
#[inline(always)]
pub fn grind<H: FieldHash>(block: &Block, job: GrindArgs) {
    block.for_each(job.nonces.count, |index| {
        if job.nonces.are_settled_before(block, index) {
            return;
        }
        let mut state = H::State::zeroed();
        for (lane, x) in state.as_mut().iter_mut().enumerate() {
            let is_nonce = lane as u64 == job.nonce_lane;
            let word = if is_nonce { job.nonces.first + index } else { block.load_long(job.state, lane as u64) };
            *x = H::Field::decode(word, Encoding::Canonical);
        }
        block.params::<H>(job.hash).permute(&mut state);
        if pick(state.as_ref(), job.output_lane).canonical() & job.mask == 0 {
            job.nonces.add(block, index);
        }
    });
}
