//! Each hash as plain functions over bytes, for the CPU back end.
//!
//! A hash's value travels as 64-bit words, which is also how it reaches the GPU.

extern crate alloc;

use alloc::vec;
use alloc::vec::Vec;

use bytemuck::{Zeroable, bytes_of, cast_slice_mut, pod_read_unaligned};

use crate::field::{Field, FieldId};
use crate::hash::{ByteHash, FieldHash, Hash, Params};
use crate::message::{Encoded, Encoding, Message};
use crate::tuning::Tuning;
use crate::word::Words;

mod blake3;
mod blocks;
mod eidos;
mod keccak;
mod lifted;
mod multi_buffer;
mod native;
mod one_state;
mod packed;
#[cfg(test)]
mod portable_vector;
mod poseidon2;
mod rescue;
#[cfg(test)]
mod tests;
mod vector;

pub use lifted::{LiftedRoutines, with_lifted};
pub use multi_buffer::multi_buffer;
pub use native::{Native, native};

/// Messages of one length.
pub type Group<'a> = [&'a [u8]];

/// What every hash has.
pub struct Routines {
    /// The size of a digest.
    pub digest_bytes: usize,
    /// See [`Hash::FIELD`].
    pub field: Option<FieldId>,
    /// See [`Hash::TUNING`].
    pub tuning: Tuning,
    /// See [`Hash::standard`].
    pub standard: fn() -> Vec<u64>,
    /// Hashes a message under a value, and writes as much of the digest as fits.
    pub hash: fn(&[u64], &[u8], Encoding, &mut [u8]),
    /// How many messages of one length are best hashed in one call.
    pub group_len: usize,
    /// Hashes messages of one length under a value, and writes their whole digests.
    pub hash_many: fn(&[u64], &Group, Encoding, &mut [u8]),
    /// Merges pairs of children under a value, and writes their parents.
    pub merge: fn(&[u64], &[u8], &mut [u8]),
    /// What a hash of bytes adds.
    pub bytes: Option<ByteRoutines>,
    /// What a hash of field elements adds.
    pub permutation: Option<FieldRoutines>,
    /// What a hash with lifted leaves adds.
    pub lifted: Option<LiftedRoutines>,
}

/// See [`ByteHash`].
pub struct ByteRoutines {
    /// The size of a block.
    pub block_bytes: usize,
    /// See [`ByteHash::absorb`].
    pub absorb: fn(&mut [u64], &[u8], bool),
    /// See [`ByteHash::last_block`].
    pub last_block: fn(&[u64], &[u8]) -> Option<PaddedBlock>,
}

/// A block, and where a message starts in it.
pub type PaddedBlock = (Vec<u8>, usize);

/// See [`FieldHash`].
pub struct FieldRoutines {
    /// The lanes of the state.
    pub width: usize,
    /// How many round constants a caller may pass.
    pub constant_count: usize,
    /// The value that has these constants, of which there are `constant_count`.
    pub with_constants: fn(&[u64]) -> Vec<u64>,
    /// Permutes canonical elements under a value.
    pub permute: fn(&[u64], &mut [u64]),
    /// Permutes states of canonical words under a value, and writes one lane of each.
    pub permute_many: fn(&[u64], &Group, usize, &mut [u8]),
    /// Permutes one state of Montgomery words under a value, if vectors make it faster. It tells whether it did.
    pub permute_in_vectors: fn(&[u64], &mut [u8]) -> bool,
}

/// The words of a value.
pub fn words_of(value: &impl Params) -> Vec<u64> {
    let mut words = vec![0; size_of_val(value).div_ceil(8)];
    cast_slice_mut(&mut words)[..size_of_val(value)].copy_from_slice(value.as_bytes());
    words
}

/// The value in `words`.
pub fn params<H: Params>(words: &[u64]) -> &H {
    H::in_words(words)
}

/// The value in `words`, to change.
pub fn params_mut<H: Params>(words: &mut [u64]) -> &mut H {
    H::in_words_mut(words)
}

/// The routines of any hash.
pub const fn plain<H: Hash>() -> Routines {
    Routines {
        digest_bytes: H::Digest::BYTES,
        field: H::FIELD,
        tuning: H::TUNING,
        standard: || words_of(&H::standard()),
        hash: hash::<H>,
        group_len: 1,
        hash_many: |words, messages, encoding, digests| {
            for (message, digest) in messages.iter().zip(digests.chunks_exact_mut(H::Digest::BYTES)) {
                hash::<H>(words, message, encoding, digest);
            }
        },
        merge: |words, children, parents| {
            let size = H::Digest::BYTES;
            for (pair, parent) in children.chunks_exact(2 * size).zip(parents.chunks_exact_mut(size)) {
                let [left, right] = pod_read_unaligned(pair);
                parent.copy_from_slice(bytes_of(&params::<H>(words).merge(left, right)));
            }
        },
        bytes: None,
        permutation: None,
        lifted: None,
    }
}

#[inline(never)]
fn hash<H: Hash>(words: &[u64], message: &[u8], encoding: Encoding, digest: &mut [u8]) {
    digest.copy_from_slice(&bytes_of(&params::<H>(words).hash(&Encoded(message, encoding)))[..digest.len()]);
}

/// The routines of a hash of bytes.
pub const fn bytes<H: ByteHash>() -> Routines {
    let bytes = ByteRoutines {
        block_bytes: H::Block::BYTES,
        absorb: |words, message, more| params_mut::<H>(words).absorb(message, more),
        last_block: |words, message| {
            params::<H>(words).last_block(message).map(|(block, at)| (bytes_of(&block).to_vec(), at))
        },
    };
    Routines { bytes: Some(bytes), ..plain::<H>() }
}

/// The routines of a hash of field elements.
pub const fn field<H: FieldHash>() -> Routines {
    let permutation = FieldRoutines {
        width: size_of::<H::State>() / size_of::<H::Field>(),
        constant_count: H::CONSTANT_COUNT,
        with_constants: |numbers| {
            let mut elements = numbers.iter().map(|&number| H::Field::new(number));
            words_of(&H::with_constants(&mut || elements.next().unwrap_or(Zeroable::zeroed())))
        },
        permute: permute::<H>,
        permute_many: permute_many::<H>,
        permute_in_vectors: |_, _| false,
    };
    Routines { permutation: Some(permutation), ..plain::<H>() }
}

#[inline(never)]
fn permute<H: FieldHash>(words: &[u64], lanes: &mut [u64]) {
    let mut state = H::State::zeroed();
    for (x, &lane) in state.as_mut().iter_mut().zip(&*lanes) {
        *x = H::Field::decode(lane, Encoding::Canonical);
    }
    params::<H>(words).permute(&mut state);
    for (lane, x) in lanes.iter_mut().zip(state.as_ref()) {
        *lane = x.canonical();
    }
}

fn permute_many<H: FieldHash>(words: &[u64], states: &Group, lane: usize, outputs: &mut [u8]) {
    let size = size_of::<H::Field>();
    for (state, output) in states.iter().zip(outputs.chunks_exact_mut(size)) {
        let mut lanes: Vec<_> = state.chunks_exact(size).map(|word| word.read::<[u32; 2]>(0).long(0)).collect();
        permute::<H>(words, &mut lanes);
        output.copy_from_slice(&lanes[lane].to_le_bytes()[..size]);
    }
}
