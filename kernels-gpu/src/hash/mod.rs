//! The hashes, one family a file. None of them knows of threads, pointers or CUDA.

use bytemuck::Pod;

use crate::field::{Field, FieldId};
use crate::message::Message;
use crate::tuning::Tuning;
use crate::word::Words;

pub mod arithmetic;
pub mod autolykos;
pub mod blake2b;
pub mod blake3;
pub mod blocks;
pub mod chacha;
pub mod eidos;
mod grain;
pub mod keccak;
pub mod lifted;
mod params;
pub mod poseidon2;
pub mod rescue;
mod rescue_constants;
pub mod sha1;
pub mod sha2;
pub mod sha256_nodes;
mod sha2_constants;
pub mod sponge;

pub use params::Params;

/// A hash function. The value holds what the caller may choose: a midstate, or round constants.
pub trait Hash: Params {
    /// A digest, as it lies in memory. Field elements in it are canonical.
    type Digest: Words;
    /// The field that messages and digests are made of, if they are not bytes.
    const FIELD: Option<FieldId> = None;
    /// Launch shapes and costs.
    const TUNING: Tuning;

    /// The hash as its name defines it.
    fn standard() -> Self;

    /// The digest of `message`.
    fn hash(&self, message: &(impl Message + ?Sized)) -> Self::Digest;

    /// The parent of two nodes.
    fn merge(&self, left: Self::Digest, right: Self::Digest) -> Self::Digest;

    /// The same, for a warp that has its scheduler to itself, so that only latency counts.
    #[inline(always)]
    fn merge_alone(&self, left: Self::Digest, right: Self::Digest) -> Self::Digest {
        self.merge(left, right)
    }
}

/// A hash of bytes. Its value is a midstate: [`Hash::hash`] continues what it has absorbed.
pub trait ByteHash: Hash {
    /// What one compression reads.
    type Block: Words;

    /// Appends `message` to the prefix. With `more`, the caller promises that at least one byte will
    /// follow, so a block that ends the prefix can be compressed now.
    fn absorb(&mut self, message: &(impl Message + ?Sized), more: bool);

    /// If one compression finishes the prefix and `message`: its padded block, and where `message`
    /// starts in it.
    fn last_block(&self, message: &[u8]) -> Option<(Self::Block, usize)>;

    /// The digest, given a block from [`Self::last_block`] and the length of its message.
    fn finish(&self, block: Self::Block, len_bytes: u64) -> Self::Digest;
}

/// A hash built on a permutation of field elements. Its value is the round constants that a caller may replace.
pub trait FieldHash: Hash {
    /// The field.
    type Field: Field;
    /// The state of the sponge: an array of elements.
    type State: Pod + AsRef<[Self::Field]> + AsMut<[Self::Field]>;
    /// How many round constants a caller may pass.
    const CONSTANT_COUNT: usize = 0;

    /// The hash with the constants that `draw` gives.
    fn with_constants(_draw: &mut impl FnMut() -> Self::Field) -> Self {
        Self::standard()
    }

    /// The sponge's permutation.
    fn permute(&self, state: &mut Self::State);
}
