//! All that a kernel may touch: its place in the grid, barriers, and global and shared memory.
//!
//! There are two versions of [`Block`], one for the GPU and one that emulates it. A kernel has no
//! barriers of its own. It runs in *phases*: on the GPU a phase ends in a barrier, and in the
//! emulator it is a loop over the threads. A value that a thread needs in a later phase goes in a
//! [`PerThread`], because the emulator's threads share whatever a closure captures:
//!
//! ```text
//! let mut sums = block.per_thread(|thread| load(thread));
//! let others = block.shuffle_xor(&sums, 1);
//! block.phase(|thread| sums[thread] += others[thread]);
//! ```

use core::array::from_fn;

use crate::abi::Span;
use crate::word::{Words, join, split};

#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "emulated/mod.rs")]
mod machine;
mod row;

pub use machine::*;
pub(crate) use row::Row;

/// The threads in a warp.
pub(crate) const WARP: u32 = 32;

/// Which threads wait for each other at the end of a phase, and so may read what the others stored.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Warp,
    Block,
}

/// How a load from global memory uses the caches.
#[derive(Clone, Copy, PartialEq)]
enum Caching {
    /// Through the read-only cache, which does not see the launch's stores.
    ReadOnly,
    /// Coherently.
    Default,
    /// Coherently, and marked to be evicted first.
    Streaming,
    /// Not in the L1 cache.
    OnlyL2,
}

/// Calls `$access::<N>` for each vector of `$words`, with `N` the words in a vector.
macro_rules! each_vector {
    ($words:ty, |$first:ident, $n:ident| $access:expr) => {
        for $first in (0..<$words>::COUNT / (<$words>::ALIGN / 4)).map(|i| i * (<$words>::ALIGN / 4)) {
            match <$words>::ALIGN {
                16 => each_vector!(@with $n = 4, $access),
                8 => each_vector!(@with $n = 2, $access),
                _ => each_vector!(@with $n = 1, $access),
            }
        }
    };
    (@with $n:ident = $count:literal, $access:expr) => {{
        const $n: usize = $count;
        $access
    }};
}

#[inline(always)]
fn put<const N: usize>(words: &mut impl Words, first: usize, vector: [u32; N]) {
    for i in 0..N {
        if let Some(word) = words.as_mut().get_mut(first + i) {
            *word = vector[i];
        }
    }
}

#[inline(always)]
fn take<const N: usize>(words: &impl Words, first: usize) -> [u32; N] {
    from_fn(|i| words.word(first + i))
}

impl Block {
    /// Runs `work` on every thread, and waits for them all.
    #[inline(always)]
    pub(crate) fn phase(&self, work: impl FnMut(u32)) {
        self.phase_within(Scope::Block, work);
    }

    /// Runs `work` on the threads whose number in the grid is below `count`. No barrier follows.
    #[inline(always)]
    pub(crate) fn for_each(&self, count: u64, mut work: impl FnMut(u64)) {
        self.each_thread(|thread| {
            let index = self.index() * u64::from(self.threads()) + u64::from(thread);
            if index < count {
                work(index);
            }
        });
    }

    /// The words at `offset`, which is aligned for them. No thread may write them in this launch.
    #[inline(always)]
    pub(crate) fn load_readonly<W: Words>(&self, span: Span, offset: u64) -> W {
        self.load_up_to(span, offset, W::BYTES as u32)
    }

    /// The words at `offset`, which is aligned for them. This launch may write them, before or after.
    #[inline(always)]
    pub fn load_coherent<W: Words>(&self, span: Span, offset: u64) -> W {
        self.load(span, offset, W::BYTES as u32, Caching::Default)
    }

    /// As [`Self::load_coherent`], for words that will not be read again, so the caches evict them first.
    #[inline(always)]
    pub(crate) fn load_coherent_once<W: Words>(&self, span: Span, offset: u64) -> W {
        self.load(span, offset, W::BYTES as u32, Caching::Streaming)
    }

    /// As [`Self::load_coherent`], but it leaves the L1 cache to other data.
    #[inline(always)]
    pub(crate) fn load_past_l1<W: Words>(&self, span: Span, offset: u64) -> W {
        self.load(span, offset, W::BYTES as u32, Caching::OnlyL2)
    }

    /// As [`Self::load_readonly`], with zeros in place of the vectors from byte `len_bytes` on.
    #[inline(always)]
    fn load_up_to<W: Words>(&self, span: Span, offset: u64, len_bytes: u32) -> W {
        self.load(span, offset, len_bytes, Caching::ReadOnly)
    }

    #[inline(always)]
    fn load<W: Words>(&self, span: Span, offset: u64, len_bytes: u32, caching: Caching) -> W {
        let mut words = W::zeroed();
        each_vector!(W, |first, N| if 4 * (first as u32) < len_bytes {
            put(&mut words, first, self.load_vector::<N>(span, offset + 4 * first as u64, caching));
        });
        words
    }

    /// Word `index` of an array of `u64`, which no thread may write in this launch.
    #[inline(always)]
    pub(crate) fn load_long(&self, span: Span, index: u64) -> u64 {
        let [low, high] = self.load_readonly(span, 8 * index);
        join(low, high)
    }

    /// Writes word `index` of an array of `u64`.
    #[inline(always)]
    pub(crate) fn store_long(&self, span: Span, index: u64, value: u64) {
        self.store(span, 8 * index, <[u32; 2]>::from(split(value)));
    }

    /// Writes words at `offset`, which is aligned for them.
    #[inline(always)]
    pub(crate) fn store<W: Words>(&self, span: Span, offset: u64, words: W) {
        each_vector!(W, |first, N| self.store_vector::<N>(span, offset + 4 * first as u64, take(&words, first)));
    }

    /// Slot `index` of the `count` slots in shared memory from byte `base` on.
    ///
    /// The first vectors of all slots lie together, then the second, so that neighbouring threads
    /// reach different banks.
    #[inline(always)]
    pub(crate) fn load_slot<W: Words>(&self, Slots { base, count }: Slots, index: u32) -> W {
        let mut words = W::zeroed();
        let at = |first: usize| base + 4 * first as u32 * count + index * W::ALIGN as u32;
        each_vector!(W, |first, N| put(&mut words, first, self.load_shared::<N>(at(first))));
        words
    }

    /// Writes what [`Self::load_slot`] reads.
    #[inline(always)]
    pub(crate) fn store_slot<W: Words>(&self, Slots { base, count }: Slots, index: u32, words: W) {
        let at = |first: usize| base + 4 * first as u32 * count + index * W::ALIGN as u32;
        each_vector!(W, |first, N| self.store_shared::<N>(at(first), take(&words, first)));
    }
}

/// An array in shared memory.
#[derive(Clone, Copy)]
pub(crate) struct Slots {
    /// Its first byte.
    pub base: u32,
    /// Its number of slots.
    pub count: u32,
}
