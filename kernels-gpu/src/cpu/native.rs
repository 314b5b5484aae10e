//! Compression functions from the crates that use the CPU's own instructions. The emulator never takes these.

use core::marker::PhantomData;

use blake3::hazmat::HasherExt;
use bytemuck::{Pod, Zeroable, must_cast};

use super::{Routines, bytes, value};
use crate::hash::blake3::{Blake3, DERIVE_KEY_MATERIAL, KEYED_HASH, Parent};
use crate::hash::blocks::{BlockHash, Midstate, Position};
use crate::hash::sha1::Sha1;
use crate::hash::sha2::{Sha256, Sha512};
use crate::tuning::Tuning;

/// A hash whose compression function a crate has.
pub trait Accelerated: BlockHash {
    fn compress_natively(state: &mut Self::State, block: Self::Block);
}

impl Accelerated for Sha1 {
    #[inline(always)]
    fn compress_natively(state: &mut [u32; 6], block: [u32; 16]) {
        if let Some(state) = state.first_chunk_mut() {
            sha1::block_api::compress(state, &[must_cast(block)]);
        }
    }
}

impl<const WORDS: usize> Accelerated for Sha256<WORDS> {
    #[inline(always)]
    fn compress_natively(state: &mut [u32; 8], block: [u32; 16]) {
        sha2::block_api::compress256(state, &[must_cast(block)]);
    }
}

impl<const WORDS: usize> Accelerated for Sha512<WORDS> {
    #[inline(always)]
    fn compress_natively(state: &mut [u64; 8], block: [u32; 32]) {
        sha2::block_api::compress512(state, &[must_cast(block)]);
    }
}

/// `H` on the CPU's own instructions. Its values are those of `H`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Native<H>(PhantomData<H>);

impl<H: Accelerated> BlockHash for Native<H> {
    type State = H::State;
    type Block = H::Block;
    type Digest = H::Digest;
    const START: H::State = H::START;
    const PADDING: usize = H::PADDING;
    const TUNING: Tuning = H::TUNING;

    #[inline(always)]
    fn pad(block: &mut H::Block, at: Position) {
        H::pad(block, at);
    }

    #[inline(always)]
    fn compress(state: &mut H::State, block: H::Block, _: Position) {
        H::compress_natively(state, block);
    }

    #[inline(always)]
    fn digest(state: H::State) -> H::Digest {
        H::digest(state)
    }
}

/// The routines of `H`, on the crate's compression function.
pub const fn native<H: Accelerated>() -> Routines {
    bytes::<Midstate<Native<H>>>()
}

/// The routines of BLAKE3, on the `blake3` crate wherever there is no prefix.
pub const fn native_blake3() -> Routines {
    Routines {
        hash: |words, message, encoding, digest| {
            let hash = value::<Blake3>(words);
            match (hash.absorbed_bytes(), hash.mode.flags) {
                (0, 0) => digest.copy_from_slice(blake3::hash(message).as_bytes()),
                (0, _) => digest.copy_from_slice(hash.mode.native().update(message).finalize().as_bytes()),
                _ => super::hash::<Blake3>(words, message, encoding, digest),
            }
        },
        merge: |_, children, parents| {
            #[cfg(target_arch = "x86_64")]
            let done = super::merges::merge_eights(children, parents);
            #[cfg(not(target_arch = "x86_64"))]
            let done = 0;
            for (pair, parent) in children.chunks_exact(64).zip(parents.chunks_exact_mut(32)).skip(done) {
                parent.copy_from_slice(blake3::hash(pair).as_bytes());
            }
        },
        ..bytes::<Blake3>()
    }
}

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
