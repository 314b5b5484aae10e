//! Hashing messages that are too few to fill the card, or that arrive in parts. There are no barriers.

use core::array::from_fn;

use bytemuck::Zeroable;

use super::team::{DIGEST_BYTES, Teams, lane};
use crate::abi::{ResumeArgs, RowsByArgs, TEAM, encoding};
use crate::block::{Block, Row, allow_registers};
use crate::field::{Field, Ring};
use crate::hash::poseidon2::{Poseidon2, Resume};
use crate::hash::sponge::Lane;
use crate::message::{Encoding, Message};

/// See [`RowsByArgs`]. Teams past the last message repeat it, since every thread must take part in the shuffles.
#[inline(always)]
pub fn rows_by<H: Poseidon2, const N: usize>(block: &Block, RowsByArgs { rows: job }: RowsByArgs) {
    let teams = Teams::<H, N>::new(block, block.params(job.hash));
    let size = size_of::<H::Field>() as u64;
    let len_bytes = job.messages.len_bytes;
    let number = |thread: u32| (block.index() * u64::from(block.threads()) + u64::from(thread)) / u64::from(TEAM);
    let index = |thread: u32| number(thread).min(job.messages.count - 1);
    let rows = block.per_thread(|thread| Row::of(block, &job.messages, index(thread)));
    let is_in_rate = |i: usize| lane(0, i) < H::RATE;
    let offset = |start: u64, thread: u32, i: usize| start + lane(thread, i) as u64 * size;
    // The words of a thread's lanes in the block at `start`, or zeros.
    let fetch = |start: u64| {
        block.per_thread(|thread| -> [<H::Field as Ring>::Words; N] {
            from_fn(
                |i| if is_in_rate(i) { rows[thread].read(offset(start, thread, i) as i64) } else { Zeroable::zeroed() },
            )
        })
    };

    let mut states = block.per_thread(|_| [H::Field::ZERO; N]);
    let mut words = fetch(0);
    let mut start = 0;
    while start < len_bytes {
        let element = |thread: u32, i: usize| {
            if !is_in_rate(i) || offset(start, thread, i) >= len_bytes {
                return states[thread][i];
            }
            let encoding = encoding(job.messages.encoding);
            if encoding == Encoding::Canonical && !H::Field::ID.holds(&words[thread][i]) {
                block.atomic_min(job.fault, 0, job.first + index(thread));
            }
            H::Field::read(&words[thread][i], 0, encoding)
        };
        let filled = block.per_thread(|thread| from_fn(|i| element(thread, i)));
        // The next block arrives during the permutation.
        start += H::RATE as u64 * size;
        words = fetch(start);
        states = teams.permute(&filled);
    }
    block.each_thread(|thread| {
        if number(thread) < job.messages.count {
            teams.store_digest(job.digests.after(number(thread) * job.digest_stride), thread, &states[thread]);
        }
    });
}

/// See [`ResumeArgs`].
#[inline(always)]
pub fn resume<H: Resume>(block: &Block, job: ResumeArgs) {
    type Word<H> = <<<H as Resume>::Lane as Lane>::Field as Ring>::Words;
    allow_registers!(H::TUNING.rows_registers);
    block.for_each(job.parts.count, |index| {
        let place = |lane: usize| (lane as u64 * job.parts.count + index) * size_of::<Word<H>>() as u64;
        let mut state = H::Lanes::zeroed();
        if job.is_first == 0 {
            for lane in 0..state.as_mut().len() {
                let word: Word<H> = block.load_coherent(job.states, place(lane));
                state.as_mut()[lane] = Lane::take(&word, 0, Encoding::Canonical);
            }
        }
        block.params::<H>(job.hash).absorb(&mut state, &Row::of(block, &job.parts, index));
        let lanes = state.as_mut();
        if job.digests.len_bytes > 0 {
            return block.store::<[u32; 8]>(job.digests, index * DIGEST_BYTES, Lane::give(lanes));
        }
        for lane in 0..lanes.len() {
            block.store::<Word<H>>(job.states, place(lane), Lane::give(&lanes[lane..]));
        }
    });
}
