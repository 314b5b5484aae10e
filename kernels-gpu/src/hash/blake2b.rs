//! BLAKE2b, from RFC 7693, with any digest length and an optional key.

use core::array::from_fn;

use super::ByteHash;
use super::blocks::{BlockHash, Midstate, Position};
use super::sha2::IV_512 as IV;
use crate::tuning::Tuning;
use crate::word::{Words, rotate64, rotate64_by_multiplying};

/// The message schedule (section 2.7).
const SIGMA: [[usize; 16]; 10] = [
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    [14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3],
    [11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4],
    [7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8],
    [9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13],
    [2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9],
    [12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11],
    [13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10],
    [6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5],
    [10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0],
];

/// The words that each mixing of a round takes: four columns, then four diagonals. BLAKE3 has the same.
pub const QUARTERS: [[usize; 4]; 8] = [
    [0, 4, 8, 12],
    [1, 5, 9, 13],
    [2, 6, 10, 14],
    [3, 7, 11, 15],
    [0, 5, 10, 15],
    [1, 6, 11, 12],
    [2, 7, 8, 13],
    [3, 4, 9, 14],
];

/// The mixing function G. Rotating by whole bytes on the multiply pipe gains 12% on an H100.
#[inline(always)]
fn mix(v: &mut [u64; 16], [a, b, c, d]: [usize; 4], x: u64, y: u64) {
    v[a] = v[a].wrapping_add(x).wrapping_add(v[b]);
    v[d] = rotate64(v[d] ^ v[a], 64 - 32);
    v[c] = v[c].wrapping_add(v[d]);
    v[b] = rotate64_by_multiplying(v[b] ^ v[c], 64 - 24);
    v[a] = v[a].wrapping_add(y).wrapping_add(v[b]);
    v[d] = rotate64_by_multiplying(v[d] ^ v[a], 64 - 16);
    v[c] = v[c].wrapping_add(v[d]);
    v[b] = rotate64(v[b] ^ v[c], 64 - 63);
}

/// The compression function F, for a block that brings the message to `len_bytes`.
#[inline(always)]
pub fn compress(h: &mut [u64; 8], m: &[u64; 16], len_bytes: u64, is_last: bool) {
    let mut v: [u64; 16] = from_fn(|i| if i < 8 { h[i] } else { IV[i - 8] });
    v[12] ^= len_bytes;
    v[14] ^= if is_last { u64::MAX } else { 0 };
    // Spelled out, because a CPU build leaves a loop this long rolled and looks the schedule up.
    macro_rules! rounds {
        ($($round:literal)*) => {$(
            for i in 0..8 {
                mix(&mut v, QUARTERS[i], m[SIGMA[$round][2 * i]], m[SIGMA[$round][2 * i + 1]]);
            }
        )*};
    }
    rounds!(0 1 2 3 4 5 6 7 8 9 0 1);
    *h = from_fn(|i| h[i] ^ v[i] ^ v[i + 8]);
}

/// The state that the parameter block gives (section 2.5).
const fn start(digest_bytes: usize, key_bytes: usize) -> [u64; 8] {
    let mut h = IV;
    h[0] ^= 0x0101_0000 ^ (key_bytes << 8 | digest_bytes) as u64;
    h
}

/// BLAKE2b with a digest of 1 to 64 bytes and a key of 0 to 64. Cut its output to `digest_bytes`.
pub fn with_parameters(digest_bytes: usize, key: &[u8]) -> Midstate<Blake2b<16>> {
    let mut hash = Midstate::new(start(digest_bytes, key.len()));
    if !key.is_empty() {
        hash.absorb(key, false);
        hash.absorb(&[0; 128][key.len()..], false);
    }
    hash
}

/// Unkeyed BLAKE2b with a digest of this many 32-bit words.
#[derive(Clone, Copy)]
pub struct Blake2b<const WORDS: usize>;

impl<const WORDS: usize> BlockHash for Blake2b<WORDS> {
    type State = [u64; 8];
    type Block = [u32; 32];
    type Digest = [u32; WORDS];
    const START: [u64; 8] = start(4 * WORDS, 0);
    const PADDING: usize = 0;
    /// The block headers of most proofs of work have 80 bytes at most.
    const SHORT_BYTES: usize = 80;
    const TUNING: Tuning = Tuning::long(90.0, 1_800.0);

    #[inline(always)]
    fn pad(_: &mut [u32; 32], _: Position) {}

    #[inline(always)]
    fn compress(state: &mut [u64; 8], block: [u32; 32], at: Position) {
        let after = (at.remaining - 128).max(0) as u64;
        compress(state, &from_fn(|i| block.long(i)), at.len_bytes - after, at.is_last);
    }

    #[inline(always)]
    fn digest(state: [u64; 8]) -> [u32; WORDS] {
        Words::from_longs(|i| state[i])
    }
}
