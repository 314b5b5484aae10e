//! Uniform field elements from ChaCha12, D. J. Bernstein's stream cipher with 12 rounds.
//!
//! Each element depends only on the key, its stream and its place there, so any number of threads can draw at once.

use crate::field::Field;
use crate::word::{Words, forbid_unrolling};

/// "expand 32-byte k".
const CONSTANTS: [u32; 4] = [0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574];
const DOUBLE_ROUNDS: usize = 6;

/// The elements are drawn this many bytes at a time, which is a quarter of a block.
pub const VECTOR_BYTES: usize = 16;

/// Vector `index` of a stream: four elements of a 31-bit field, or two of Goldilocks. Each word is below the modulus.
///
/// Each quarter of a block has a candidate for every element, which takes the first that is below the modulus. Reducing a
/// candidate would favour the small values. If all four are refused, the next try has a block of its own.
#[inline(always)]
pub fn vector<F: Field>(key: [u32; 8], stream: u32, index: u64) -> [u32; 4] {
    let count = VECTOR_BYTES / size_of::<F>();
    let spare_bits = F::MODULUS.leading_zeros() % 32;
    let mut elements = [u64::MAX; 4];
    let mut tries = 0;
    while (0..count).any(|lane| elements[lane] >= F::MODULUS) {
        forbid_unrolling();
        let words = block(key, [index as u32, (index >> 32) as u32, stream, tries]);
        for candidate in 0..4 * count {
            if elements[candidate % count] >= F::MODULUS {
                elements[candidate % count] = F::ID.word(&words, candidate) >> spare_bits;
            }
        }
        tries += 1;
    }
    if count == 4 { Words::from_fn(|lane| elements[lane] as u32) } else { Words::from_longs(|lane| elements[lane]) }
}

/// The block whose counter and nonce are `position`.
#[inline(always)]
pub fn block(key: [u32; 8], position: [u32; 4]) -> [u32; 16] {
    let input: [u32; 16] = Words::from_fn(|index| match index {
        ..4 => CONSTANTS[index],
        4..12 => key[index - 4],
        _ => position[index - 12],
    });
    let mut state = input;
    for _ in 0..DOUBLE_ROUNDS {
        // The columns, and then the diagonals.
        for slant in 0..2 {
            for column in 0..4 {
                quarter_round(&mut state, Words::from_fn(|row| (4 * row + (column + slant * row) % 4) as u32));
            }
        }
    }
    Words::from_fn(|index| state[index].wrapping_add(input[index]))
}

#[inline(always)]
fn quarter_round(state: &mut [u32; 16], [a, b, c, d]: [u32; 4]) {
    let mut step = |sum: u32, term: u32, mixed: u32, bits: u32| {
        state[sum as usize] = state[sum as usize].wrapping_add(state[term as usize]);
        state[mixed as usize] = (state[mixed as usize] ^ state[sum as usize]).rotate_left(bits);
    };
    step(a, b, d, 16);
    step(c, d, b, 12);
    step(a, b, d, 8);
    step(c, d, b, 7);
}
