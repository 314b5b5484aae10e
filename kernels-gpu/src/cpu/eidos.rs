//! Eidos on vectors that each hold one word of several messages.

use bytemuck::{cast_slice, cast_slice_mut};

use super::blake3::compress;
use super::multi_buffer::MultiBuffer;
use super::vector::{Job, Simd, Vector, transpose};
use super::{Group, Routines, field};
use crate::hash::blake3::Cv;
use crate::hash::eidos::{ELEMENTS_TAG, Eidos, ODD_WORD_MASK, PARAMETERS, start};
use crate::message::{Encoded, Encoding, read_canonical};

impl MultiBuffer for Eidos {
    const BASE: Routines = field::<Self>();

    fn hash_group(&self, simd: Simd, messages: &Group, encoding: Encoding, digests: &mut [u8]) {
        let start = start(ELEMENTS_TAG, (messages[0].len() / 8) as u32);
        simd.run(Blocks { start, messages, encoding, digests });
    }

    fn merge_group(&self, simd: Simd, pairs: &Group, parents: &mut [u8]) {
        simd.run(Blocks { start: start(0, 0), messages: pairs, encoding: Encoding::Canonical, digests: parents });
    }
}

struct Blocks<'a> {
    start: Cv,
    messages: &'a Group<'a>,
    encoding: Encoding,
    digests: &'a mut [u8],
}

impl Job for Blocks<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let lanes = size_of::<V>() / 4;
        for (messages, digests) in self.messages.chunks(lanes).zip(self.digests.chunks_mut(lanes * 32)) {
            let mut cv = [V::zeroed(); 8];
            let mut rows = [V::zeroed(); 16];
            for i in 0..8 {
                cv[i] = V::splat32(self.start[i]);
            }
            for offset in (0..messages[0].len().max(1)).step_by(64) {
                for (row, message) in cast_slice_mut::<_, [u32; 16]>(&mut rows).iter_mut().zip(messages) {
                    *row = read_canonical(&Encoded(message, self.encoding), offset as i64);
                }
                compress(&mut cv, transpose(rows, lanes, false), PARAMETERS);
                for i in [1, 3, 5, 7] {
                    cv[i] = cv[i].and(V::splat32(ODD_WORD_MASK));
                }
            }
            digests.copy_from_slice(&cast_slice(&transpose(cv, 8, false))[..digests.len()]);
        }
    }
}
