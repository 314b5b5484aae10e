//! Sharing pieces of memory among rayon's threads.
//!
//! The work is a trait object. So rayon's machinery is compiled once, and not again for each field and extension.

use rayon::prelude::*;

/// Runs `work` on each piece of `len` bytes, with its number. A task has at least `task_pieces` of them.
pub fn each_piece(bytes: &mut [u8], len: usize, task_pieces: usize, work: &(dyn Fn(usize, &mut [u8]) + Sync)) {
    bytes.par_chunks_mut(len).with_min_len(task_pieces).enumerate().for_each(|(index, piece)| work(index, piece));
}

/// The same for work that may find a fault, which it gives as a number. This gives the lowest.
pub fn lowest_fault(
    bytes: &mut [u8],
    len: usize,
    work: &(dyn Fn(usize, &mut [u8]) -> Option<u64> + Sync),
) -> Option<u64> {
    bytes.par_chunks_mut(len).enumerate().filter_map(|(index, piece)| work(index, piece)).min()
}

/// Runs `work` on the pieces at the same place in `low` and `high`.
pub fn each_pair(low: &mut [u8], high: &mut [u8], len: usize, work: &(dyn Fn(&mut [u8], &mut [u8]) + Sync)) {
    low.par_chunks_mut(len).zip(high.par_chunks_mut(len)).for_each(|(low, high)| work(low, high));
}
