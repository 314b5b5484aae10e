//! The leaves of a lifted tree, as miden-stateful-hasher 0.36 and 1.0 compute them.
//!
//! A leaf takes one row of Goldilocks elements from each of several matrices, and carries a state from row to row.
//!
//! | hash | first state | a row | alignment |
//! |---|---|---|---|
//! | Eidos | that of a leaf of all the aligned rows | is compressed block by block | 8 |
//! | Poseidon2 of width 12 | zeros | overwrites the rate, block by block | 8 |
//! | Plonky3's Keccak | zeros | the same | 17 |
//! | BLAKE3 | 32 zero bytes | is hashed after the state, which gives the next state | 1 |
//!
//! A row's last block is filled with zeros. So appending zeros up to a multiple of the alignment changes no leaf.

use core::array::from_fn;

use super::blake3::{Blake3, Cv};
use super::blocks::{Aim, BlockHash, Midstate, Position};
use super::eidos::{self, Eidos};
use super::keccak::OverwriteSponge;
use super::poseidon2::{Goldilocks12, Poseidon2};
use super::sponge::{Absorb, Length, Sponge};
use super::{FieldHash, Hash};
use crate::field::{Field, Goldilocks, Ring};
use crate::message::{Message, read_canonical};
use crate::word::{Words, rolled};

/// A hash that has lifted leaves.
pub trait Lifted: Hash<Digest = Cv> {
    /// What one row leaves for the next.
    type Carried: Words;
    /// The elements in a block.
    const ALIGNMENT: usize;

    /// The state before rows that have `aligned_width` elements in all, once each is aligned.
    #[inline(always)]
    fn start(_aligned_width: u32) -> Self::Carried {
        Words::from_fn(|_| 0)
    }

    /// The state after `row`, which is not empty.
    fn absorb_row(&self, state: Self::Carried, row: &(impl Message + ?Sized)) -> Self::Carried;

    /// The leaf, given the state after the last row.
    #[inline(always)]
    fn leaf(state: Self::Carried) -> Cv {
        from_fn(|i| state.word(i))
    }
}

impl Lifted for Eidos {
    type Carried = Cv;
    const ALIGNMENT: usize = eidos::BLOCK_ELEMENTS;

    #[inline(always)]
    fn start(aligned_width: u32) -> Cv {
        eidos::start(eidos::LEAF_TAG, aligned_width)
    }

    #[inline(always)]
    fn absorb_row(&self, state: Cv, row: &(impl Message + ?Sized)) -> Cv {
        eidos::absorb(state, row)
    }
}

impl Lifted for Goldilocks12 {
    /// The lanes, as Montgomery words.
    type Carried = [u32; 24];
    const ALIGNMENT: usize = Self::RATE;

    #[inline(always)]
    fn absorb_row(&self, state: [u32; 24], row: &(impl Message + ?Sized)) -> [u32; 24] {
        const SPONGE: Sponge = Sponge { rate_start: 0, absorb: Absorb::OverwriteAll, length: Length::Absent };
        let mut lanes = lanes_of(state);
        SPONGE.absorb::<Goldilocks, <Self as Poseidon2>::Block, _>(&mut lanes, row, |lanes| self.permute(lanes));
        from_fn(|i| lanes[i / 2].to_words()[i % 2])
    }

    #[inline(always)]
    fn leaf(state: [u32; 24]) -> Cv {
        Goldilocks::write(&lanes_of(state))
    }
}

#[inline(always)]
fn lanes_of(state: [u32; 24]) -> [Goldilocks; 12] {
    from_fn(|i| Goldilocks::from_raw(state.long(i)))
}

impl Lifted for Midstate<OverwriteSponge> {
    type Carried = [u32; 50];
    const ALIGNMENT: usize = 17;

    #[inline(always)]
    fn absorb_row(&self, state: [u32; 50], row: &(impl Message + ?Sized)) -> [u32; 50] {
        const BLOCK_BYTES: usize = <OverwriteSponge as BlockHash>::Block::BYTES;
        let whole_block =
            Position { len_bytes: 0, remaining: BLOCK_BYTES as i64, is_last: false, aim: Aim::Generality };
        let mut lanes = from_fn(|i| state.long(i));
        for block in rolled(0..(row.len_bytes() as usize).div_ceil(BLOCK_BYTES)) {
            OverwriteSponge::compress(&mut lanes, read_canonical(row, (block * BLOCK_BYTES) as i64), whole_block);
        }
        Words::from_longs(|i| lanes[i])
    }
}

impl Lifted for Blake3 {
    type Carried = Cv;
    const ALIGNMENT: usize = 1;

    #[inline(always)]
    fn absorb_row(&self, state: Cv, row: &(impl Message + ?Sized)) -> Cv {
        self.hash(&Chained { state, row })
    }
}

/// A state, and then the canonical words of a row.
struct Chained<'a, M: ?Sized> {
    state: Cv,
    row: &'a M,
}

impl<M: Message + ?Sized> Message for Chained<'_, M> {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        Cv::BYTES as u64 + self.row.len_bytes()
    }

    /// It reads only whole blocks of BLAKE3, which is what a hash with no prefix asks for.
    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        let first: Cv = if offset == 0 { self.state } else { read_canonical(self.row, offset - Cv::BYTES as i64) };
        let second: Cv = read_canonical(self.row, offset);
        W::from_fn(|i| if i < Cv::COUNT { first.word(i) } else { second.word(i - Cv::COUNT) })
    }
}
