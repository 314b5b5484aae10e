//! Poseidon2 over vectors, each of which holds one element of several states.

use core::ops::Range;

use bytemuck::{Zeroable, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};

use super::multi_buffer::{MultiBuffer, simd_for};
use super::one_state::PermuteOne;
use super::packed::{Packable, Packed};
use super::vector::{Job, Simd, Vector, transpose};
use super::{FieldRoutines, Group, Routines, field, hash, params, permute_many};
use crate::field::Field;
use crate::hash::poseidon2::{Poseidon2, SPONGE};
use crate::hash::sponge::Lane;
use crate::message::{Encoded, Encoding, Message};
use crate::word::Words;

impl<H: Poseidon2<Field: Packable>> MultiBuffer for H {
    const BASE: Routines = {
        let mut routines = field::<H>();
        if let Some(FieldRoutines { permute_many, permute_in_vectors, .. }) = &mut routines.permutation {
            *permute_many = permute_multi_buffer::<H>;
            if size_of::<H::Field>() == 4 {
                routines.hash = hash_one::<H>;
                *permute_in_vectors = |words, state| {
                    Simd::of_eight_words()
                        .map(|simd| simd.run(PermuteOne { hash: params::<H>(words), state }))
                        .is_some()
                };
            }
        }
        routines
    };

    fn hash_group(&self, simd: Simd, messages: &Group, encoding: Encoding, digests: &mut [u8]) {
        let squeezed = 0..H::Digest::BYTES / size_of::<H::Field>();
        simd.run(Sponge { hash: self, messages, encoding, rate: H::RATE, squeezed, outputs: digests });
    }

    fn merge_group(&self, simd: Simd, pairs: &Group, parents: &mut [u8]) {
        let squeezed = 0..H::Digest::BYTES / size_of::<H::Field>();
        simd.run(Sponge::of_one_block(self.parents(), pairs, squeezed, parents));
    }
}

fn permute_multi_buffer<H: Poseidon2<Field: Packable>>(words: &[u64], states: &Group, lane: usize, outputs: &mut [u8]) {
    match simd_for(states.len()) {
        Some(simd) => simd.run(Sponge::of_one_block(params::<H>(words), states, lane..lane + 1, outputs)),
        None => permute_many::<H>(words, states, lane, outputs),
    }
}

/// The sponge over one message, with its state in vectors. The field has 31 bits.
fn hash_one<H: Poseidon2<Field: Packable>>(words: &[u64], message: &[u8], encoding: Encoding, digest: &mut [u8]) {
    let Some(simd) = Simd::of_eight_words() else { return hash::<H>(words, message, encoding, digest) };
    let mut state = H::State::zeroed();
    SPONGE.absorb::<H::Field, H::Block, _>(&mut state, &Encoded(message, encoding), |state| {
        simd.run(PermuteOne { hash: params::<H>(words), state: bytes_of_mut(state) });
    });
    let whole: H::Digest = Lane::give(state.as_mut());
    digest.copy_from_slice(&bytes_of(&whole)[..digest.len()]);
}

/// Every rate is a multiple of this.
const PIECE_BYTES: usize = 32;

/// The piece at `offset` of each message, as a vector for each of its eight words or four longs.
#[cfg_attr(optimised, inline(always))]
fn columns<V: Vector>(messages: &Group, offset: usize, is_of_longs: bool) -> [V; 8] {
    let mut rows = [V::zeroed(); 8];
    for (row, message) in cast_slice_mut::<_, [u32; PIECE_BYTES / 4]>(&mut rows).iter_mut().zip(messages) {
        *row = message.read(offset as i64);
    }
    transpose_pieces(rows, size_of::<V>() / if is_of_longs { 8 } else { 4 }, is_of_longs)
}

/// Transposes a piece for each lane, to or from `height` rows. Longs take only the first four vectors.
#[cfg_attr(optimised, inline(always))]
fn transpose_pieces<V: Vector>(matrix: [V; 8], height: usize, is_of_longs: bool) -> [V; 8] {
    if !is_of_longs {
        return transpose(matrix, height, false);
    }
    let [a, b, c, d] = transpose([matrix[0], matrix[1], matrix[2], matrix[3]], height, true);
    [a, b, c, d, a, b, c, d]
}

/// The padding-free overwrite sponge, at any rate.
struct Sponge<'a, H> {
    hash: &'a H,
    messages: &'a Group<'a>,
    encoding: Encoding,
    rate: usize,
    /// The elements of each last state that are written to `outputs`: a piece at most.
    squeezed: Range<usize>,
    outputs: &'a mut [u8],
}

impl<'a, H: Poseidon2> Sponge<'a, H> {
    /// One permutation of each message and zeros after it.
    fn of_one_block(hash: &'a H, messages: &'a Group, squeezed: Range<usize>, outputs: &'a mut [u8]) -> Self {
        let rate = size_of::<H::State>() / size_of::<H::Field>();
        Self { hash, messages, encoding: Encoding::Canonical, rate, squeezed, outputs }
    }
}

impl<H: Poseidon2<Field: Packable>> Job for Sponge<'_, H> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let size = size_of::<H::Field>();
        let lanes = Packed::<H::Field, V>::LANES;
        let one = H::Field::ID.montgomery(1);
        let decoder = if self.encoding == Encoding::Montgomery { one } else { H::Field::ID.montgomery(one) };
        let output_len = self.squeezed.len() * size;
        for (messages, outputs) in self.messages.chunks(lanes).zip(self.outputs.chunks_mut(lanes * output_len)) {
            let mut state = H::Vectors::<Packed<H::Field, V>>::zeroed();
            let len = messages[0].len();
            for start in (0..len).step_by(self.rate * size) {
                let block = start..len.min(start + self.rate * size);
                let rate = &mut state.as_mut()[..block.len() / size];
                for (elements, offset) in rate.chunks_mut(PIECE_BYTES / size).zip(block.step_by(PIECE_BYTES)) {
                    let columns = columns::<V>(messages, offset, size == 8);
                    for (x, &words) in elements.iter_mut().zip(&columns) {
                        *x = Packed::new(words) * Packed::of_word(decoder);
                    }
                }
                self.hash.permute_vectors(
                    &mut state,
                    #[cfg_attr(optimised, inline(always))]
                    |constant| Packed::splat(constant),
                );
            }
            let mut columns = [V::zeroed(); 8];
            for (words, &x) in columns.iter_mut().zip(&state.as_mut()[self.squeezed.clone()]) {
                *words = (x * Packed::of_word(1)).words();
            }
            let rows = transpose_pieces(columns, PIECE_BYTES / size, size == 8);
            for (output, row) in outputs.chunks_exact_mut(output_len).zip(cast_slice::<_, [u8; PIECE_BYTES]>(&rows)) {
                match output.first_chunk_mut() {
                    Some(whole) => *whole = *row,
                    None => output.copy_from_slice(&row[..output_len]),
                }
            }
        }
    }
}
