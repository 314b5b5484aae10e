//! The sponge that every field hash shares. The empty message runs no permutation and gives zeros.

use super::arithmetic::Arithmetic;
use crate::field::Field;
use crate::message::{Encoding, Message};
use crate::word::Words;

/// How a block enters the rate.
#[derive(Clone, Copy, PartialEq)]
pub enum Absorb {
    /// It is added. A short last block leaves the rest of the rate alone.
    Add,
    /// It overwrites. A short last block leaves the rest of the rate alone.
    Overwrite,
    /// It overwrites. A short last block is filled with zeros.
    OverwriteAll,
}

/// What the capacity starts with.
#[derive(Clone, Copy)]
pub enum Length {
    /// Zeros.
    Absent,
    /// The number of elements, in this lane.
    At(usize),
    /// The number of elements modulo the rate, in this lane.
    RemainderAt(usize),
}

/// The rules of one sponge. The digest is the start of the rate.
#[derive(Clone, Copy)]
pub struct Sponge {
    pub rate_start: usize,
    pub absorb: Absorb,
    pub length: Length,
}

impl Sponge {
    /// The state before a message of `count` elements, at a rate of `rate` elements.
    #[inline(always)]
    pub fn start<F: Field, const WIDTH: usize>(self, count: u64, rate: usize) -> [F; WIDTH] {
        let mut state = [F::zeroed(); WIDTH];
        match self.length {
            Length::Absent => {}
            Length::At(lane) => state[lane] = F::decode(count, Encoding::Canonical),
            Length::RemainderAt(lane) => state[lane] = F::decode(count % rate as u64, Encoding::Canonical),
        }
        state
    }

    /// The digest of `message`. The rate is the size of `Rate`.
    #[inline(always)]
    pub fn hash<F: Field + Arithmetic, Rate: Words, const WIDTH: usize>(
        self,
        message: &(impl Message + ?Sized),
        permute: impl Fn(&mut [F; WIDTH]),
    ) -> [u32; 8] {
        let count = message.len_bytes() / size_of::<F>() as u64;
        let mut state = self.start::<F, WIDTH>(count, Rate::BYTES / size_of::<F>());
        self.absorb::<F, Rate, WIDTH>(&mut state, message, permute);
        F::write(&state[self.rate_start..])
    }

    /// Takes `message` into `state`, a block at a time.
    #[inline(always)]
    pub fn absorb<F: Field + Arithmetic, Rate: Words, const WIDTH: usize>(
        self,
        state: &mut [F; WIDTH],
        message: &(impl Message + ?Sized),
        permute: impl Fn(&mut [F; WIDTH]),
    ) {
        let rate = Rate::BYTES / size_of::<F>();
        let count = message.len_bytes() / size_of::<F>() as u64;
        let mut done = 0;
        while done < count {
            let block: Rate = message.read(done as i64 * size_of::<F>() as i64);
            let filled = (count - done).min(rate as u64) as u32;
            for i in 0..rate {
                let (lane, element) = (&mut state[self.rate_start + i], F::read(&block, i, message.encoding()));
                *lane = match self.absorb {
                    Absorb::Add => F::reduce(lane.widen() + element.widen()),
                    Absorb::Overwrite if i as u32 >= filled => *lane,
                    Absorb::Overwrite | Absorb::OverwriteAll => element,
                };
            }
            permute(state);
            done += rate as u64;
        }
    }
}
