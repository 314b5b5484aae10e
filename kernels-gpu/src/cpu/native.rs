//! Compression functions from the crates that use the CPU's own instructions. The emulator never takes these.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable, must_cast};

use super::{Routines, bytes};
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

/// `H` on the CPU's own instructions. It shares its values with `H`.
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
