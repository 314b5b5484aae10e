//! Kernels that belong to no hash. Nothing is shared, and there are no barriers.

use core::array::from_fn;

use crate::abi::{self, GatherArgs, INNER, PackArgs, SCATTER_WORDS, ScatterArgs, SortPairsArgs};
use crate::block::{Block, Row};
use crate::message::Message;
use crate::word::{Words, rolled};

/// See [`GatherArgs`].
#[inline(always)]
pub fn gather(block: &Block, job: GatherArgs) {
    let words = (job.digest_bytes / 4).max(1);
    block.for_each(job.out.len_bytes / 4, |i| {
        let index = block.load_long(job.indices, i / words);
        let source = if index & INNER == 0 { job.leaves } else { job.nodes };
        let word: [u32; 1] = block.load_readonly(source, (index & !INNER) * job.digest_bytes + 4 * (i % words));
        block.store(job.out, 4 * i, word);
    });
}

/// See [`PackArgs`].
#[inline(always)]
pub fn pack(block: &Block, job: PackArgs) {
    let field = abi::field(job.field);
    let size = field.map_or(4, |field| field.element_bytes() as u64);
    let width = (job.rows.len_bytes / size).max(1);
    block.for_each(job.rows.count * (job.rows.len_bytes / size), |i| {
        let row = Row::of(block, &job.rows, i / width);
        let offset = i % width * size;
        // A column of 8-byte elements is read whole, whichever half is wanted.
        let pair: [u32; 2] = row.read((offset & !7) as i64);
        let word = if size == 8 { pair.long(0) } else { (pair.long(0) >> (8 * (offset & 4))) & 0xffff_ffff };
        let word = field.map_or(word, |field| field.canonical(word, row.encoding()));
        let at = i / width * job.out_stride + offset;
        block.store(job.out, at, [word as u32]);
        if size == 8 {
            block.store(job.out, at + 4, [(word >> 32) as u32]);
        }
    });
}

/// See [`ScatterArgs`].
#[inline(always)]
pub fn scatter(block: &Block, job: ScatterArgs) {
    let threads = u64::from(block.threads());
    let run_words = job.run_words.max(1);
    block.each_thread(|thread| {
        let first = block.index() * threads * SCATTER_WORDS + u64::from(thread);
        let places: [_; SCATTER_WORDS as usize] = from_fn(|i| {
            let index = first + i as u64 * threads;
            (index < job.count * run_words).then(|| (index / run_words, index % run_words * 4))
        });
        let load = |(run, offset)| block.load_readonly::<[u32; 1]>(job.from, run * job.from_stride + offset);
        let words = places.map(|place| place.map_or([0], load));
        for i in 0..places.len() {
            if let Some((run, offset)) = places[i] {
                block.store(job.out, run * job.out_stride + offset, words[i]);
            }
        }
    });
}

/// See [`SortPairsArgs`].
#[inline(always)]
pub fn sort_pairs(block: &Block, job: SortPairsArgs) {
    let offsets = || rolled(0..job.digest_bytes as usize / 4).map(|word| 4 * word as u64);
    let word = |at: u64| block.load_readonly::<[u32; 1]>(job.nodes, at)[0];
    block.for_each(job.width.div_ceil(2), |pair| {
        let left = 2 * pair * job.digest_bytes;
        let is_pair = 2 * pair + 1 < job.width;
        let right = if is_pair { left + job.digest_bytes } else { left };
        // Until the first word that differs, either order gives the same copy.
        let mut is_decided = false;
        let mut is_swapped = false;
        for offset in offsets() {
            let a = word(left + offset);
            let b = word(right + offset);
            is_swapped |= !is_decided && a.swap_bytes() > b.swap_bytes();
            is_decided |= a != b;
            block.store(job.out, left + offset, [if is_swapped { b } else { a }]);
            block.store(job.out, right + offset, [if is_swapped { a } else { b }]);
        }
    });
}
