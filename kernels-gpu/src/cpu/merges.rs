//! BLAKE3 merges eight at a time. The `blake3` crate has no public way to hash many short inputs at once.

use core::arch::x86_64::{
    __m256i, _mm256_add_epi32 as add, _mm256_or_si256 as or, _mm256_set1_epi32 as splat,
    _mm256_slli_epi32 as shift_left, _mm256_srli_epi32 as shift_right, _mm256_xor_si256 as xor,
};
use core::array::from_fn;

use bytemuck::{bytes_of, must_cast, pod_read_unaligned};

use crate::hash::blake2b::QUARTERS;
use crate::hash::sha2::IV_256 as IV;

const LANES: usize = 8;

/// How the message words move between rounds.
const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
/// The counter, length and flags of a block that is a whole input.
const PARAMETERS: [u32; 4] = [0, 0, 64, 11];

/// Merges as many whole eights as the CPU's vectors allow, and says how many parents that made.
pub fn merge_eights(children: &[u8], parents: &mut [u8]) -> usize {
    if !std::arch::is_x86_feature_detected!("avx2") {
        return 0;
    }
    let groups = children.as_chunks().0;
    // SAFETY: the CPU has AVX2.
    groups.iter().zip(parents.as_chunks_mut().0).for_each(|(pairs, parents)| unsafe { merge_eight(pairs, parents) });
    groups.len() * LANES
}

/// Each vector holds one word of all eight merges.
#[target_feature(enable = "avx2")]
fn merge_eight(pairs: &[u8; 64 * LANES], parents: &mut [u8; 32 * LANES]) {
    let blocks: [[u32; 16]; LANES] = pod_read_unaligned(pairs);
    let (mut m, mut v) = ([splat(0); 16], [splat(0); 16]);
    for i in 0..16 {
        v[i] = splat(if i < 12 { IV[i % 8] } else { PARAMETERS[i - 12] } as i32);
        m[i] = must_cast::<[u32; LANES], _>(from_fn(|lane| blocks[lane][i]));
    }
    for _ in 0..7 {
        macro_rules! mixes {
            ($($i:literal)*) => {$(
                half_mix::<16, 16, 12, 20>(&mut v, QUARTERS[$i], m[2 * $i]);
                half_mix::<8, 24, 7, 25>(&mut v, QUARTERS[$i], m[2 * $i + 1]);
            )*};
        }
        mixes!(0 1 2 3 4 5 6 7);
        m = from_fn(|i| m[PERMUTATION[i]]);
    }
    let words: [[u32; LANES]; 16] = must_cast(v);
    let digests: [[u32; 8]; LANES] = from_fn(|lane| from_fn(|i| words[i][lane] ^ words[i + 8][lane]));
    parents.copy_from_slice(bytes_of(&digests));
}

/// Half of the function G. Each of its two rotations is given as a shift right and a shift left.
#[inline]
#[target_feature(enable = "avx2")]
fn half_mix<const R1: i32, const L1: i32, const R2: i32, const L2: i32>(
    v: &mut [__m256i; 16],
    [a, b, c, d]: [usize; 4],
    x: __m256i,
) {
    v[a] = add(add(v[a], x), v[b]);
    v[d] = xor(v[d], v[a]);
    v[d] = or(shift_right::<R1>(v[d]), shift_left::<L1>(v[d]));
    v[c] = add(v[c], v[d]);
    v[b] = xor(v[b], v[c]);
    v[b] = or(shift_right::<R2>(v[b]), shift_left::<L2>(v[b]));
}
