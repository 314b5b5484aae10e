//! SHA-256 as three kinds of tree apply it, each with its own rule for leaves or parents.

use core::marker::PhantomData;

use super::blocks::{Aim, BlockHash, Position, hash_fixed};
use super::sha2::Sha256;
use crate::message::{Message, Pair};
use crate::tuning::Tuning;
use crate::word::Words;

/// RFC 6962: a leaf is `SHA-256(00 || data)` and a parent `SHA-256(01 || left || right)`.
pub const RFC_6962: u8 = 0;
/// Bitcoin: SHA-256 twice, for leaves and parents.
pub const TWICE: u8 = 1;
/// Plonky3's `Sha256Compress`: a parent is one compression of the children, with no padding.
pub const COMPRESS: u8 = 2;

/// SHA-256 under one of the rules above. `H` supplies the compression function.
#[derive(Clone, Copy)]
pub struct Sha256Nodes<const RULE: u8, H = Sha256>(PhantomData<H>);

impl<const RULE: u8, H> BlockHash for Sha256Nodes<RULE, H>
where
    H: BlockHash<State = [u32; 8], Block = [u32; 16], Digest = [u32; 8]>,
{
    type State = [u32; 8];
    type Block = [u32; 16];
    type Digest = [u32; 8];
    const START: [u32; 8] = H::START;
    const PADDING: usize = H::PADDING;
    const PREFIX: &'static [u8] = if RULE == RFC_6962 { &[0] } else { &[] };
    const TUNING: Tuning = H::TUNING;

    #[inline(always)]
    fn pad(block: &mut [u32; 16], at: Position) {
        H::pad(block, at);
    }

    #[inline(always)]
    fn compress(state: &mut [u32; 8], block: [u32; 16], at: Position) {
        H::compress(state, block, at);
    }

    #[inline(always)]
    fn digest(state: [u32; 8]) -> [u32; 8] {
        let once = H::digest(state);
        if RULE == TWICE { hash_fixed::<H>(32, Aim::Throughput, |_| Words::from_fn(|i| once.word(i))) } else { once }
    }

    #[inline(always)]
    fn merge(left: [u32; 8], right: [u32; 8], aim: Aim) -> [u32; 8] {
        let pair = Pair(left, right);
        match RULE {
            RFC_6962 => {
                let words: [u32; 16] = pair.read(0);
                let before = |i: usize| if i == 0 { 1 } else { words.word(i - 1) >> 24 };
                let shifted = |i: usize| words.word(i) << 8 | before(i);
                hash_fixed::<H>(65, aim, |offset| Words::from_fn(|i| shifted(offset as usize / 4 + i)))
            }
            TWICE => hash_fixed::<Self>(64, aim, |offset| pair.read(offset)),
            _ => {
                let mut state = H::START;
                let at = Position { len_bytes: 64, remaining: 64, is_last: true, aim };
                H::compress(&mut state, pair.read(0), at);
                H::digest(state)
            }
        }
    }
}
