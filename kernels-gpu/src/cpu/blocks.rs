//! Keccak and BLAKE2b on eight messages at once.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};

use super::keccak::{KeccakF, Merges};
use super::multi_buffer::MultiBuffer;
use super::vector::{Job, Simd, Vector};
use super::{Group, Routines, bytes};
use crate::hash::blake2b::Blake2b;
use crate::hash::blocks::{BlockHash, Midstate, Position};
use crate::hash::keccak::{Keccak, OverwriteSponge};
use crate::message::Encoding;
use crate::word::Words;

const LANES: usize = 8;

/// One long of each state, or of each block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Longs([u64; LANES]);

/// A hash whose state is made of longs.
pub trait Wide: BlockHash {
    /// A state in each lane.
    type States: Pod + AsMut<[Longs]>;

    fn compress_lanes(simd: Simd, states: &mut Self::States, blocks: &[Self::Block; LANES], at: Position);

    /// Writes the parent of each pair. In each of these hashes, that is the hash of its children.
    fn merge_lanes(simd: Simd, pairs: &Group, parents: &mut [u8]) {
        Midstate::<Self>::new(Self::START).hash_group(simd, pairs, Encoding::Canonical, parents);
    }
}

impl<H: Wide> MultiBuffer for Midstate<H> {
    const BASE: Routines = bytes::<Self>();

    fn hash_group(&self, simd: Simd, messages: &Group, _: Encoding, digests: &mut [u8]) {
        for (messages, digests) in messages.chunks(LANES).zip(digests.chunks_mut(LANES * H::Digest::BYTES)) {
            let mut states = H::States::zeroed();
            let mut blocks = [H::Block::zeroed(); LANES];
            for (longs, &long) in states.as_mut().iter_mut().zip(cast_slice(&[self.state()])) {
                *longs = Longs([long; LANES]);
            }
            for offset in (0..).step_by(H::Block::BYTES) {
                let (_, at) = self.block(messages[0], offset);
                for (block, &message) in blocks.iter_mut().zip(messages) {
                    *block = self.block(message, offset).0;
                }
                H::compress_lanes(simd, &mut states, &blocks, at);
                if at.is_last {
                    break;
                }
            }
            for (lane, digest) in digests.chunks_exact_mut(H::Digest::BYTES).enumerate() {
                let mut state = [H::State::zeroed()];
                cast_slice_mut(&mut state).iter_mut().zip(states.as_mut()).for_each(|(long, of)| *long = of.0[lane]);
                digest.copy_from_slice(bytes_of(&H::digest(state[0])));
            }
        }
    }

    fn merge_group(&self, simd: Simd, pairs: &Group, parents: &mut [u8]) {
        H::merge_lanes(simd, pairs, parents);
    }
}

/// Long `index` of each block.
#[cfg_attr(optimised, inline(always))]
fn column(blocks: &[impl Words; LANES], index: usize) -> Longs {
    Longs(from_fn(|lane| blocks[lane].long(index)))
}

impl<const RATE: usize, const DIGEST: usize, const SUFFIX: u8> Wide for Keccak<RATE, DIGEST, SUFFIX> {
    type States = [Longs; 25];

    fn compress_lanes(simd: Simd, states: &mut [Longs; 25], blocks: &[[u32; RATE]; LANES], _: Position) {
        for i in 0..RATE / 2 {
            states[i] = Longs(from_fn(|lane| states[i].0[lane] ^ blocks[lane].long(i)));
        }
        simd.run(KeccakF(states));
    }

    fn merge_lanes(simd: Simd, pairs: &Group, parents: &mut [u8]) {
        match DIGEST {
            8 => simd.run(Merges { pairs, padding: [SUFFIX.into(), 1 << 63], parents }),
            _ => Midstate::<Self>::new(Self::START).hash_group(simd, pairs, Encoding::Canonical, parents),
        }
    }
}

impl Wide for OverwriteSponge {
    type States = [Longs; 25];

    fn compress_lanes(simd: Simd, states: &mut [Longs; 25], blocks: &[[u32; 34]; LANES], at: Position) {
        let filled = (at.remaining as usize).div_ceil(8).min(17);
        for i in 0..filled {
            states[i] = column(blocks, i);
        }
        if filled > 0 {
            simd.run(KeccakF(states));
        }
    }

    fn merge_lanes(simd: Simd, pairs: &Group, parents: &mut [u8]) {
        simd.run(Merges { pairs, padding: [0, 0], parents });
    }
}

impl<const WORDS: usize> Wide for Blake2b<WORDS> {
    type States = [Longs; 8];

    fn compress_lanes(simd: Simd, states: &mut [Longs; 8], blocks: &[[u32; 32]; LANES], at: Position) {
        simd.run(Blake2bF { states, block: &from_fn(|i| column(blocks, i)), at });
    }
}

/// A loop over the lanes round the hash's own code, which the compiler vectorises.
struct Blake2bF<'a> {
    states: &'a mut [Longs; 8],
    block: &'a [Longs; 16],
    at: Position,
}

impl Job for Blake2bF<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let mut states = *self.states;
        let block = *self.block;
        for lane in 0..LANES {
            let mut state = from_fn(|i| states[i].0[lane]);
            Blake2b::<16>::compress(&mut state, Words::from_longs(|i| block[i].0[lane]), self.at);
            for i in 0..8 {
                states[i].0[lane] = state[i];
            }
        }
        *self.states = states;
    }
}
