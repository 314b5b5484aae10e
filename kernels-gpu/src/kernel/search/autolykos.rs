//! The kernels of Autolykos v2.

use core::array::from_fn;

use crate::abi::{HitsArgs, TableArgs};
use crate::block::{Block, Row, Slots};
use crate::hash::autolykos::{DRAWS, Limbs, draw, element, first_index, hash_with, hit};
use crate::word::{Words, rolled};

/// See [`TableArgs`].
#[inline(always)]
pub fn table(block: &Block, job: TableArgs) {
    block.for_each(job.table.len_bytes / 32, |i| {
        block.store(job.table, 32 * i, element((job.first + i) as u32, job.height as u32));
    });
}

/// See [`HitsArgs`].
///
/// Random reads bound the search, and memory serves them fastest when two neighbouring threads
/// each take half of an element. So a thread makes its seed; after a barrier each pair of threads
/// sums the draws of both its nonces, a half each; and after another a thread finishes its own hit.
#[inline(always)]
pub fn hits(block: &Block, job: HitsArgs) {
    let table_len = (job.table.len_bytes / 32) as u32;
    let count = block.threads();
    let seeds = Slots { base: 0, count };
    let sums = |half: u32| Slots { base: 32 * (1 + half) * count, count };
    let index = |thread: u32| block.index() * u64::from(count) + u64::from(thread);
    block.phase(|thread| {
        let nonce = job.nonces.first.wrapping_add(index(thread));
        // The first hash and the seed share one copy of BLAKE2b, for the instruction cache's sake.
        let mut template = job.first_template;
        let mut element: Limbs = [0; 8];
        for iteration in rolled(0..2) {
            let hash = hash_with(&Row::whole(block, template), element, nonce);
            if iteration == 0 {
                element = block.load_readonly(job.table, 32 * u64::from(first_index(&hash, table_len)));
                template = job.seed_template;
            } else {
                block.store_slot(seeds, thread, hash);
            }
        }
    });
    block.phase(|thread| {
        let half = thread % 2;
        for owner in rolled(0..2).map(|i| thread - half + i as u32) {
            let seed = block.load_slot(seeds, owner);
            let mut sum = [0u64; 4];
            for k in 0..DRAWS {
                let at = 32 * u64::from(draw(&seed, k, table_len, job.reciprocal)) + 16 * u64::from(half);
                let limbs: [u32; 4] = block.load_readonly(job.table, at);
                sum = from_fn(|i| sum[i] + u64::from(limbs[i]));
            }
            block.store_slot(sums(half), owner, <[u32; 8]>::from_longs(|i| sum[i]));
        }
    });
    block.each_thread(|thread| {
        let halves: [[u32; 8]; 2] = from_fn(|half| block.load_slot(sums(half as u32), thread));
        let hit = hit(from_fn(|i| halves[i / 4].long(i % 4)));
        if hit.long(0).swap_bytes() <= job.bound && index(thread) < job.nonces.count {
            job.nonces.add(block, index(thread));
        }
    });
}
