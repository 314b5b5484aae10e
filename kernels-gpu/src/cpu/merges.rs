//! BLAKE3 merges eight at a time. The `blake3` crate has no public way to hash many short inputs at once.

use bytemuck::{bytes_of, pod_read_unaligned};

use crate::hash::blake2b::QUARTERS;
use crate::hash::sha2::IV_256 as IV;

const LANES: usize = 8;
/// One word of each of eight merges. Loops over it become vector instructions.
type Words = [u32; LANES];

/// The message word that each step of a round takes, from the order of the round before.
const NEXT_ORDER: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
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

#[target_feature(enable = "avx2")]
fn merge_eight(pairs: &[u8; 64 * LANES], parents: &mut [u8; 32 * LANES]) {
    let blocks: [[u32; 16]; LANES] = pod_read_unaligned(pairs);
    let (mut m, mut v) = ([[0; LANES]; 16], [[0; LANES]; 16]);
    for i in 0..16 {
        v[i] = [if i < 12 { IV[i % 8] } else { PARAMETERS[i - 12] }; LANES];
        for lane in 0..LANES {
            m[i][lane] = blocks[lane][i];
        }
    }
    let mut order: [usize; 16] = core::array::from_fn(|i| i);
    for _ in 0..7 {
        macro_rules! mixes {
            ($($i:literal)*) => {$(
                half_mix::<16, 12>(&mut v, QUARTERS[$i], &m[order[2 * $i] % 16]);
                half_mix::<8, 7>(&mut v, QUARTERS[$i], &m[order[2 * $i + 1] % 16]);
            )*};
        }
        mixes!(0 1 2 3 4 5 6 7);
        order = NEXT_ORDER.map(|i| order[i]);
    }
    let digests: [[u32; 8]; LANES] = core::array::from_fn(|lane| core::array::from_fn(|i| v[i][lane] ^ v[i + 8][lane]));
    parents.copy_from_slice(bytes_of(&digests));
}

#[inline(always)]
fn half_mix<const FIRST: u32, const SECOND: u32>(v: &mut [Words; 16], [a, b, c, d]: [usize; 4], x: &Words) {
    for lane in 0..LANES {
        v[a][lane] = v[a][lane].wrapping_add(v[b][lane]).wrapping_add(x[lane]);
        v[d][lane] = (v[d][lane] ^ v[a][lane]).rotate_right(FIRST);
        v[c][lane] = v[c][lane].wrapping_add(v[d][lane]);
        v[b][lane] = (v[b][lane] ^ v[c][lane]).rotate_right(SECOND);
    }
}
