//! SHA-2, from FIPS 180-4: SHA-224, SHA-256, SHA-384, SHA-512, SHA-512/224 and SHA-512/256.
//!
//! 32-bit additions run on the multiply pipe, which leaves the ALU pipe to the rotations and the logic.

use core::array::from_fn;
use core::ops::{BitAnd, BitXor, Not};

use super::blocks::{Aim, BlockHash, Position, set_byte};
use super::sha2_constants::{CUBE_ROOTS, SQUARE_ROOTS, TRUNCATED};
use crate::tuning::Tuning;
use crate::word::{Words, add32, join, rolled, rotate32_by_multiplying, rotate64, rotate64_by_multiplying, split};

/// What differs between the 32-bit and the 64-bit algorithm.
trait Word: Copy + BitAnd<Output = Self> + BitXor<Output = Self> + Not<Output = Self> + 'static {
    /// The round constants, sixteen at a time.
    const K: &'static [[Self; 16]];

    fn plus(self, other: Self) -> Self;
    /// Σ0 and Σ1.
    fn big_sigma_0(self, aim: Aim) -> Self;
    fn big_sigma_1(self, aim: Aim) -> Self;
    /// σ0 and σ1.
    fn small_sigma_0(self, aim: Aim) -> Self;
    fn small_sigma_1(self, aim: Aim) -> Self;
}

impl Word for u32 {
    const K: &'static [[u32; 16]] = halves::<64>(&CUBE_ROOTS, 32).as_chunks().0;

    #[inline(always)]
    fn plus(self, other: u32) -> u32 {
        add32(self, other)
    }

    #[inline(always)]
    fn big_sigma_0(self, _: Aim) -> u32 {
        self.rotate_right(2) ^ self.rotate_right(13) ^ self.rotate_right(22)
    }

    /// The last rotation, by multiplying, gains 3% on an H100.
    #[inline(always)]
    fn big_sigma_1(self, aim: Aim) -> u32 {
        let last = if aim == Aim::Latency { self.rotate_right(25) } else { rotate32_by_multiplying(self, 32 - 25) };
        self.rotate_right(6) ^ self.rotate_right(11) ^ last
    }

    #[inline(always)]
    fn small_sigma_0(self, _: Aim) -> u32 {
        self.rotate_right(7) ^ self.rotate_right(18) ^ self >> 3
    }

    #[inline(always)]
    fn small_sigma_1(self, _: Aim) -> u32 {
        self.rotate_right(17) ^ self.rotate_right(19) ^ self >> 10
    }
}

/// A rotation that is a short step left from another, or from the word itself, is done by
/// multiplying. That gains 13% on an H100.
impl Word for u64 {
    const K: &'static [[u64; 16]] = CUBE_ROOTS.as_chunks().0;

    #[inline(always)]
    fn plus(self, other: u64) -> u64 {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn big_sigma_0(self, aim: Aim) -> u64 {
        step(self, 64 - 28, aim) ^ step(rotr(self, 39), 39 - 34, aim) ^ rotr(self, 39)
    }

    #[inline(always)]
    fn big_sigma_1(self, aim: Aim) -> u64 {
        step(rotr(self, 18), 18 - 14, aim) ^ rotr(self, 18) ^ rotr(self, 41)
    }

    #[inline(always)]
    fn small_sigma_0(self, aim: Aim) -> u64 {
        step(rotr(self, 8), 8 - 1, aim) ^ rotr(self, 8) ^ self >> 7
    }

    #[inline(always)]
    fn small_sigma_1(self, aim: Aim) -> u64 {
        rotr(self, 19) ^ step(self, 64 - 61, aim) ^ self >> 6
    }
}

#[inline(always)]
fn rotr(x: u64, bits: u32) -> u64 {
    rotate64(x, 64 - bits)
}

/// `x` rotated left. Multiplying takes three instructions in a row, which a lone warp cannot hide.
#[inline(always)]
fn step(x: u64, bits: u32, aim: Aim) -> u64 {
    if aim == Aim::Latency { rotate64(x, bits) } else { rotate64_by_multiplying(x, bits) }
}

/// The words `longs[i] >> shift`.
const fn halves<const N: usize>(longs: &[u64], shift: u32) -> [u32; N] {
    let mut words = [0; N];
    let mut i = 0;
    while i < N {
        words[i] = (longs[i] >> shift) as u32;
        i += 1;
    }
    words
}

/// Sixteen rounds, which use up the schedule `w` and, unless they are the first, renew it before.
#[inline(always)]
fn rounds<W: Word>(v: &mut [W; 8], w: &mut [W; 16], k: &[W; 16], are_first: bool, aim: Aim) {
    for t in 0..16 {
        if !are_first {
            let s0 = w[(t + 1) % 16].small_sigma_0(aim);
            let s1 = w[(t + 14) % 16].small_sigma_1(aim);
            w[t] = w[t].plus(s0).plus(w[(t + 9) % 16]).plus(s1);
        }
        let [a, b, c, d, e, f, g, h] = *v;
        let t1 = h.plus(w[t].plus(k[t])).plus((e & f) ^ (!e & g)).plus(e.big_sigma_1(aim));
        let next = t1.plus((a & b) ^ (a & c) ^ (b & c)).plus(a.big_sigma_0(aim));
        *v = [next, a, b, c, d.plus(t1), e, f, g];
    }
}

#[inline(always)]
fn compress<W: Word>(state: &mut [W; 8], mut w: [W; 16], at: Position) {
    let mut v = *state;
    rounds(&mut v, &mut w, &W::K[0], true, at.aim);
    let later = |i: usize| rounds(&mut v, &mut w, &W::K[i], false, at.aim);
    // A lone warp waits for each instruction that misses the cache, so it loops. But a block of mere
    // padding has a constant schedule, which only unrolling folds away.
    if at.aim == Aim::Throughput || (at.aim == Aim::Latency && at.remaining <= 0) {
        (1..W::K.len()).for_each(later)
    } else {
        rolled(1..W::K.len()).for_each(later)
    }
    *state = from_fn(|i| state[i].plus(v[i]));
}

/// The padding of SHA-1 and SHA-2: a one bit, zeros, and the length in bits, big-endian.
#[inline(always)]
pub fn pad<B: Words>(block: &mut B, at: Position) {
    set_byte(block, at.remaining, 0x80);
    if at.is_last {
        let words = block.as_mut();
        (words[B::COUNT - 2], words[B::COUNT - 1]) = split((at.len_bytes << 3).swap_bytes());
    }
}

/// The start of SHA-256, which BLAKE3 shares.
pub const IV_256: [u32; 8] = halves(&SQUARE_ROOTS[0], 32);
/// The start of SHA-512, which BLAKE2b shares.
pub const IV_512: [u64; 8] = SQUARE_ROOTS[0];

/// SHA-224 or SHA-256, by the number of words in the digest.
#[derive(Clone, Copy)]
pub struct Sha256<const WORDS: usize = 8>;

impl<const WORDS: usize> BlockHash for Sha256<WORDS> {
    type State = [u32; 8];
    type Block = [u32; 16];
    type Digest = [u32; WORDS];
    const START: [u32; 8] = if WORDS == 7 { halves(&SQUARE_ROOTS[1], 0) } else { IV_256 };
    const PADDING: usize = 9;
    const TUNING: Tuning = Tuning::long(160.0, 2_200.0);

    #[inline(always)]
    fn pad(block: &mut [u32; 16], at: Position) {
        pad(block, at);
    }

    #[inline(always)]
    fn compress(state: &mut [u32; 8], block: [u32; 16], at: Position) {
        compress(state, block.map(u32::swap_bytes), at);
    }

    #[inline(always)]
    fn digest(state: [u32; 8]) -> [u32; WORDS] {
        from_fn(|i| state[i].swap_bytes())
    }
}

/// SHA-512/224, SHA-512/256, SHA-384 or SHA-512, by the number of 32-bit words in the digest.
#[derive(Clone, Copy)]
pub struct Sha512<const WORDS: usize = 16>;

impl<const WORDS: usize> BlockHash for Sha512<WORDS> {
    type State = [u64; 8];
    type Block = [u32; 32];
    type Digest = [u32; WORDS];
    const START: [u64; 8] = match WORDS {
        7 => TRUNCATED[0],
        8 => TRUNCATED[1],
        12 => SQUARE_ROOTS[1],
        _ => IV_512,
    };
    const PADDING: usize = 17;
    const TUNING: Tuning = Tuning::long(550.0, 3_300.0);

    #[inline(always)]
    fn pad(block: &mut [u32; 32], at: Position) {
        pad(block, at);
    }

    #[inline(always)]
    fn compress(state: &mut [u64; 8], block: [u32; 32], at: Position) {
        compress(state, from_fn(|i| join(block[2 * i + 1].swap_bytes(), block[2 * i].swap_bytes())), at);
    }

    #[inline(always)]
    fn digest(state: [u64; 8]) -> [u32; WORDS] {
        from_fn(|i| ((state[i / 2] >> (32 - 32 * (i % 2))) as u32).swap_bytes())
    }
}
