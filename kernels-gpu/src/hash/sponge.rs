//! The sponge that every field hash shares. The empty message runs no permutation and gives zeros.

use super::arithmetic::Arithmetic;
use crate::field::Field;
use crate::message::{Encoding, Message};
use crate::word::Words;

/// An element in the form that a permutation works on.
pub trait Lane: Arithmetic {
    /// Its field.
    type Field: Field;

    /// Element `index` of `words`.
    fn take(words: &impl Words, index: usize, encoding: Encoding) -> Self;

    /// The first of `lanes`, as canonical words.
    fn give<W: Words>(lanes: &[Self]) -> W;
}

impl<F: Field + Arithmetic> Lane for F {
    type Field = F;

    #[inline(always)]
    fn take(words: &impl Words, index: usize, encoding: Encoding) -> F {
        F::read(words, index, encoding)
    }

    #[inline(always)]
    fn give<W: Words>(lanes: &[F]) -> W {
        F::write(lanes)
    }
}

/// How a block enters the rate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absorb {
    /// It is added. A short last block leaves the rest of the rate alone.
    Add,
    /// It overwrites. A short last block leaves the rest of the rate alone.
    Overwrite,
    /// It overwrites. A short last block is filled with zeros.
    OverwriteAll,
}

/// What the capacity starts with.
#[derive(Clone, Copy)]
pub(crate) enum Length {
    /// Zeros.
    Absent,
    /// The number of elements, in this lane.
    At(usize),
    /// The number of elements modulo the rate, in this lane.
    RemainderAt(usize),
}

/// The rules of one sponge. The digest is the start of the rate.
#[derive(Clone, Copy)]
pub(crate) struct Sponge {
    pub rate_start: usize,
    pub absorb: Absorb,
    pub length: Length,
}

impl Sponge {
    /// The state before a message of `count` elements, at a rate of `rate` elements.
    #[inline(always)]
    pub fn start<L: Lane, const WIDTH: usize>(self, count: u64, rate: usize) -> [L; WIDTH] {
        let mut state = [L::zeroed(); WIDTH];
        let element = |number: u64| L::take(&<[u32; 2]>::from_longs(|_| number), 0, Encoding::Canonical);
        match self.length {
            Length::Absent => {}
            Length::At(lane) => state[lane] = element(count),
            Length::RemainderAt(lane) => state[lane] = element(count % rate as u64),
        }
        state
    }

    /// The digest of `message`. The rate is the size of `Rate`.
    #[inline(always)]
    pub fn hash<L: Lane, Rate: Words, const WIDTH: usize>(
        self,
        message: &(impl Message + ?Sized),
        permute: impl Fn(&mut [L; WIDTH]),
    ) -> [u32; 8] {
        let count = message.len_bytes() / size_of::<L::Field>() as u64;
        let mut state = self.start::<L, WIDTH>(count, Rate::BYTES / size_of::<L::Field>());
        self.absorb::<L, Rate, _>(&mut state, message, permute);
        L::give(&state[self.rate_start..])
    }

    /// Takes `message` into `state`, a block at a time.
    #[inline(always)]
    pub fn absorb<L: Lane, Rate: Words, State: AsMut<[L]>>(
        self,
        state: &mut State,
        message: &(impl Message + ?Sized),
        permute: impl Fn(&mut State),
    ) {
        let rate = Rate::BYTES / size_of::<L::Field>();
        let count = message.len_bytes() / size_of::<L::Field>() as u64;
        let mut done = 0;
        while done < count {
            let block: Rate = message.read(done as i64 * size_of::<L::Field>() as i64);
            let filled = (count - done).min(rate as u64) as u32;
            for i in 0..rate {
                let lane = &mut state.as_mut()[self.rate_start + i];
                let element = L::take(&block, i, message.encoding());
                *lane = match self.absorb {
                    Absorb::Add => L::reduce(lane.widen() + element.widen()),
                    Absorb::Overwrite if i as u32 >= filled => *lane,
                    Absorb::Overwrite | Absorb::OverwriteAll => element,
                };
            }
            permute(state);
            done += rate as u64;
        }
    }
}
