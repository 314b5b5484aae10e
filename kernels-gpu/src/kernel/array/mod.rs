//! Kernels over arrays. A block finds its task in the launch's list, and works on one tile of it.

mod blake3;
mod copy;

pub use blake3::{hash_tiles, merge_tiles};
use bytemuck::{Pod, must_cast};
pub use copy::{convert, copy_tiles};

use crate::abi::Span;
use crate::block::Block;

/// Entry `index` of a list whose entries have `WORDS` words.
#[inline(always)]
fn entry<T: Pod, const WORDS: usize>(block: &Block, list: Span, index: u64) -> T {
    must_cast(core::array::from_fn::<u64, WORDS, _>(|i| block.load_long(list, index * WORDS as u64 + i as u64)))
}

/// This block's task: the last whose first word is not above the block's number.
#[inline(always)]
fn task<T: Pod, const WORDS: usize>(block: &Block, tasks: Span) -> T {
    let (mut low, mut high) = (0, (tasks.len_bytes / size_of::<T>() as u64) as u32);
    while high - low > 1 {
        let middle = (low + high) / 2;
        let is_before = block.load_long(tasks, u64::from(middle) * WORDS as u64) <= block.index();
        (low, high) = if is_before { (middle, high) } else { (low, middle) };
    }
    entry::<T, WORDS>(block, tasks, low.into())
}
