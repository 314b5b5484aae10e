//! BLAKE3 on the `blake3` crate, and for groups of short messages, which that has no public way to
//! hash at once, on vectors that each hold one word of several.

use blake3::hazmat::HasherExt;
use bytemuck::{bytes_of_mut, cast_slice, cast_slice_mut, must_cast};

use super::multi_buffer::MultiBuffer;
use super::vector::{Job, Simd, Vector, transpose};
use super::{Group, Routines, bytes, params};
use crate::hash::Hash;
use crate::hash::blake2b::QUARTERS;
use crate::hash::blake3::{
    Blake3, CHUNK_BYTES, CHUNK_END, CHUNK_START, DERIVE_KEY_MATERIAL, KEYED_HASH, PERMUTATION, Parent, ROOT,
};
use crate::hash::sha2::IV_256 as IV;
use crate::message::{Encoding, Message};

impl Parent {
    /// The crate's hasher for this key and mode.
    pub fn native(&self) -> blake3::Hasher {
        match self.flags {
            KEYED_HASH => blake3::Hasher::new_keyed(&must_cast(self.key)),
            DERIVE_KEY_MATERIAL => blake3::Hasher::new_from_context_key(&must_cast(self.key)),
            _ => blake3::Hasher::new(),
        }
    }
}

/// On the crate, wherever there is no prefix.
fn hash(words: &[u64], message: &[u8], encoding: Encoding, digest: &mut [u8]) {
    let hash = params::<Blake3>(words);
    match (hash.absorbed_bytes(), hash.mode.flags) {
        (0, 0) => digest.copy_from_slice(blake3::hash(message).as_bytes()),
        (0, _) => digest.copy_from_slice(hash.mode.native().update(message).finalize().as_bytes()),
        _ => super::hash::<Blake3>(words, message, encoding, digest),
    }
}

impl MultiBuffer for Blake3 {
    const BASE: Routines = Routines {
        hash,
        hash_many: |words, messages, encoding, digests| {
            for (message, digest) in messages.iter().zip(digests.chunks_exact_mut(32)) {
                hash(words, message, encoding, digest);
            }
        },
        merge: |_, children, parents| {
            for (pair, parent) in children.chunks_exact(64).zip(parents.chunks_exact_mut(32)) {
                parent.copy_from_slice(blake3::hash(pair).as_bytes());
            }
        },
        ..bytes::<Self>()
    };

    fn takes(&self, len_bytes: usize) -> bool {
        self.absorbed_bytes() == 0 && len_bytes as u64 <= CHUNK_BYTES
    }

    fn hash_group(&self, simd: Simd, messages: &Group, _: Encoding, digests: &mut [u8]) {
        simd.run(Chunks { mode: self.mode, messages, digests });
    }

    fn merge_group(&self, simd: Simd, pairs: &Group, parents: &mut [u8]) {
        simd.run(Chunks { mode: Parent::standard(), messages: pairs, digests: parents });
    }
}

/// Messages of one chunk at most.
struct Chunks<'a> {
    mode: Parent,
    messages: &'a Group<'a>,
    digests: &'a mut [u8],
}

impl Job for Chunks<'_> {
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Vector>(self) {
        let lanes = size_of::<V>() / 4;
        let len = self.messages[0].len();
        for (messages, digests) in self.messages.chunks(lanes).zip(self.digests.chunks_mut(lanes * 32)) {
            let mut cv = [V::zeroed(); 8];
            let mut rows = [V::zeroed(); 16];
            for i in 0..8 {
                cv[i] = V::splat32(self.mode.key[i]);
            }
            for start in (0..len.max(1)).step_by(64) {
                for (row, message) in cast_slice_mut::<_, [u32; 16]>(&mut rows).iter_mut().zip(messages) {
                    // Only a short last block needs the copy that `read` makes.
                    match message.get(start..start + 64) {
                        Some(block) => bytes_of_mut(row).copy_from_slice(block),
                        None => *row = message.read(start as i64),
                    }
                }
                let first = if start == 0 { CHUNK_START } else { 0 };
                let last = if len - start <= 64 { CHUNK_END | ROOT } else { 0 };
                let parameters = [0, 0, (len - start).min(64) as u32, self.mode.flags | first | last];
                compress(&mut cv, transpose(rows, lanes, false), parameters);
            }
            digests.copy_from_slice(&cast_slice(&transpose(cv, 8, false))[..digests.len()]);
        }
    }
}

/// The compression function. The parameters are the counter's two words, the length and the flags.
#[cfg_attr(optimised, inline(always))]
pub(super) fn compress<V: Vector>(cv: &mut [V; 8], m: [V; 16], parameters: [u32; 4]) {
    let mut v = [V::zeroed(); 16];
    for i in 0..4 {
        [v[i], v[i + 4], v[i + 8], v[i + 12]] = [cv[i], cv[i + 4], V::splat32(IV[i]), V::splat32(parameters[i])];
    }
    // Seven rounds, spelled out so that permuting the block only renames registers.
    let m = round(&mut v, m);
    let m = round(&mut v, m);
    let m = round(&mut v, m);
    let m = round(&mut v, m);
    let m = round(&mut v, m);
    let m = round(&mut v, m);
    round(&mut v, m);
    for i in 0..8 {
        cv[i] = v[i].xor(v[i + 8]);
    }
}

/// Mixes the block into the state, and gives it in the next round's order.
#[cfg_attr(optimised, inline(always))]
fn round<V: Vector>(v: &mut [V; 16], m: [V; 16]) -> [V; 16] {
    macro_rules! mixes {
        ($($i:literal)*) => {{
            $(
                half_mix(v, QUARTERS[$i], m[2 * $i], [2, 12]);
                half_mix(v, QUARTERS[$i], m[2 * $i + 1], [1, 7]);
            )*
            [$(m[PERMUTATION[2 * $i]], m[PERMUTATION[2 * $i + 1]]),*]
        }};
    }
    mixes!(0 1 2 3 4 5 6 7)
}

/// Half of the function G, with its two rotations: the first in bytes, and the second in bits.
#[cfg_attr(optimised, inline(always))]
fn half_mix<V: Vector>(v: &mut [V; 16], [a, b, c, d]: [usize; 4], x: V, [bytes, bits]: [u32; 2]) {
    v[a] = v[a].add32(x).add32(v[b]);
    v[d] = v[d].xor(v[a]).rotate_bytes32(bytes);
    v[c] = v[c].add32(v[d]);
    v[b] = rotate_right(v[b].xor(v[c]), bits);
}

#[cfg_attr(optimised, inline(always))]
fn rotate_right<V: Vector>(x: V, bits: u32) -> V {
    x.shr32(bits).or(x.shl32(32 - bits))
}
