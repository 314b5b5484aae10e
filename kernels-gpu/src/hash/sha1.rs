//! SHA-1, from FIPS 180-4. Collisions are known: it is here for formats that still require it.

use core::array::from_fn;

use super::blocks::{BlockHash, Position};
use super::sha2;
use crate::tuning::Tuning;
use crate::word::add32;

/// SHA-1.
#[derive(Clone, Copy)]
pub struct Sha1;

impl BlockHash for Sha1 {
    /// Five words, and a sixth that only rounds the size up to whole 64-bit words.
    type State = [u32; 6];
    type Block = [u32; 16];
    type Digest = [u32; 5];
    const START: [u32; 6] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0, 0];
    const PADDING: usize = 9;
    const TUNING: Tuning = Tuning::light(100.0, 1_000.0);

    #[inline(always)]
    fn pad(block: &mut [u32; 16], at: Position) {
        sha2::pad(block, at);
    }

    #[inline(always)]
    fn compress(state: &mut [u32; 6], block: [u32; 16], _: Position) {
        let mut w = block.map(u32::swap_bytes);
        let mut v: [u32; 5] = from_fn(|i| state[i]);
        for t in 0..80 {
            if t >= 16 {
                w[t % 16] = (w[(t + 13) % 16] ^ w[(t + 8) % 16] ^ w[(t + 2) % 16] ^ w[t % 16]).rotate_left(1);
            }
            let [a, b, c, d, e] = v;
            let (f, k) = match t / 20 {
                0 => ((b & c) ^ (!b & d), 0x5a82_7999),
                1 => (b ^ c ^ d, 0x6ed9_eba1),
                2 => ((b & c) ^ (b & d) ^ (c & d), 0x8f1b_bcdc),
                _ => (b ^ c ^ d, 0xca62_c1d6),
            };
            let sum = add32(add32(e, add32(w[t % 16], k)), f);
            v = [sum.wrapping_add(a.rotate_left(5)), a, b.rotate_left(30), c, d];
        }
        for i in 0..5 {
            state[i] = state[i].wrapping_add(v[i]);
        }
    }

    #[inline(always)]
    fn digest(state: [u32; 6]) -> [u32; 5] {
        from_fn(|i| state[i].swap_bytes())
    }
}
