//! The steps of a pass over one tile: `V * V` rows of `L` lanes, in the registers of `V * L` threads.
//!
//! Thread `t` of a lane first holds rows `t`, `t + V`, `t + 2V` and so on, which is enough for the first half of the
//! stages. After an exchange through shared memory it holds rows `t V` to `t V + V - 1`, for the second half.

use core::array::from_fn;
use core::marker::PhantomData;

use super::radix::Radix;
use crate::abi::{Factors, Span, Tiling};
use crate::block::{Block, PerThread, Slots};
use crate::field::butterfly::Twiddle;
use crate::word::bits::reverse_bits;

/// The tile of one block.
pub(super) struct Tile<'a, F, const V: usize, const L: u32> {
    block: &'a Block,
    /// The lanes of the whole launch.
    lanes: u64,
    field: PhantomData<F>,
}

/// What one thread works on.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The lane, counted over the whole launch. Threads past the end repeat the last lane, and store nothing.
    pub lane: u64,
    /// The thread's number among the `V` of its lane.
    pub rank: u32,
    pub is_live: bool,
}

impl<'a, F: Radix, const V: usize, const L: u32> Tile<'a, F, V, L> {
    const SIZE: u64 = size_of::<F>() as u64;
    const PITCH: u32 = Tiling { values: V as u32, lanes: L }.pitch(Self::SIZE as u32);

    #[inline(always)]
    pub fn new(block: &'a Block, lanes: u64) -> Self {
        Self { block, lanes, field: PhantomData }
    }

    #[inline(always)]
    pub fn place(&self, thread: u32) -> Place {
        let lane = self.block.index() * u64::from(L) + u64::from(thread % L);
        Place { lane: lane.min(self.lanes - 1), rank: thread / L, is_live: lane < self.lanes }
    }

    /// A thread's rows for the first half. Row 0 is element `first` of `from`, and rows are `stride` elements apart.
    #[inline(always)]
    pub fn load(&self, from: Span, first: u64, stride: u64, place: Place) -> [F::Words; V] {
        let mut at = (first + u64::from(place.rank) * stride) * Self::SIZE;
        let step = V as u64 * stride * Self::SIZE;
        from_fn(|_| {
            let value = self.block.load_coherent(from, at);
            at += step;
            value
        })
    }

    /// Stores a thread's rows of the second half.
    #[inline(always)]
    pub fn store(&self, to: Span, first: u64, stride: u64, place: Place, values: &[F::Words; V]) {
        let mut at = (first + u64::from(place.rank) * V as u64 * stride) * Self::SIZE;
        if place.is_live {
            for i in 0..V {
                self.block.store(to, at, values[i]);
                at += stride * Self::SIZE;
            }
        }
    }

    /// Multiplies every value by entry `index` of `scales`.
    #[inline(always)]
    pub fn scale(&self, values: &mut [F::Words; V], scales: Span, index: u64) {
        let factor: Twiddle = self.block.load_readonly(scales, 8 * index);
        for i in 0..V {
            values[i] = F::scale(values[i], factor);
        }
    }

    #[inline(always)]
    pub fn settle(&self, values: &mut [F::Words; V]) {
        for i in 0..if F::IS_BY_SHIFTS { 0 } else { V } {
            values[i] = F::settle(values[i]);
        }
    }

    /// Transposes each lane's values among its threads, with one barrier: value `i` of thread `t` becomes value `t`
    /// of thread `i`. Another barrier must come before the next exchange.
    ///
    /// In Goldilocks the wanted root of unity is the shifts' root to the power `root_power`. The power permutes the
    /// first half's results and the second half's inputs, which here only changes the slots that a thread uses.
    /// `is_natural` says that the values come in natural order, and not in bit-reversed.
    #[inline(always)]
    pub fn exchange(
        &self,
        factors: Factors,
        is_natural: bool,
        mut values: impl FnMut(u32) -> [F::Words; V],
    ) -> PerThread<'a, [F::Words; V]> {
        let slots = Slots { base: 0, count: V as u32 * Self::PITCH };
        let turn = |index: u32| index.wrapping_mul(factors.root_power as u32) % V as u32;
        let order = |index: u32| if is_natural { index } else { reverse_bits(index, V.ilog2()) };
        self.block.phase(|thread| {
            let values = values(thread);
            let column = if F::IS_BY_SHIFTS { turn(thread / L) * L + thread % L } else { thread };
            for i in 0..V {
                self.block.store_slot(slots, i as u32 * Self::PITCH + column, values[i]);
            }
        });
        self.block.per_thread(|thread| {
            let row = if F::IS_BY_SHIFTS { order(turn(order(thread / L))) } else { thread / L };
            from_fn(|i| self.block.load_slot(slots, row * Self::PITCH + i as u32 * L + thread % L))
        })
    }
}
