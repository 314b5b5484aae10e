//! The trace of `p3-blake3-air`: a row for each compression. The steps are those of BLAKE3's specification, section 2.2.

use std::array::from_fn;

use hashgrove::fill::{Builder, Fill, Filler, Row, Shape, U32};
use hashgrove::{Data, Result};

use super::Element;

const COLUMNS: usize = 9168;
const ROUNDS: usize = 7;
/// The first half of the initial value.
const IV: [u32; 4] = [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a];
const MESSAGE_PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
/// The two rotations of each half of the function G.
const ROTATIONS: [[u32; 2]; 2] = [[16, 12], [8, 7]];

/// The filler of `p3_blake3_air::Blake3Air`. An input is a block and then a chaining value, and has one row.
///
/// As in Plonky3, the counter is the number of the row, the block's length is the trace's height, and no flag is set.
///
/// # Errors
///
/// As for [`Filler::new`].
pub fn blake3<F: Element>() -> Result<Filler<[u32; 24]>> {
    super::new::<F, _>(Blake3)
}

struct Blake3;

impl Fill for Blake3 {
    type Input = [u32; 24];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        inputs.as_flattened().into()
    }

    fn shape(&self) -> Shape {
        Shape::new(COLUMNS).with_filled_padding()
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let mut message: [_; 16] = from_fn(|index| row.input_u32(index));
        let chaining: [[_; 4]; 2] = from_fn(|half| from_fn(|index| row.input_u32(16 + 4 * half + index)));
        let parameters = [row.index(), 0.into(), row.height(), 0.into()];
        let mut state = [chaining[0], chaining[1], IV.map(U32::from), parameters];
        push_bits(row, &message);
        push_bits(row, chaining.as_flattened());
        push_bits(row, &parameters);
        push_limbs(row, &state[0]);
        push_limbs(row, &state[2]);

        for _ in 0..ROUNDS {
            // The columns are mixed first, and then the diagonals. The trace has the state after each half of G.
            for (slant, half) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                for first in 0..4 {
                    let word = message[8 * slant + 2 * first + half];
                    mix(&mut state, from_fn(|line| (first + slant * line) % 4), word, ROTATIONS[half]);
                }
                push_limbs(row, &state[0]);
                push_bits(row, &state[1]);
                push_limbs(row, &state[2]);
                push_bits(row, &state[3]);
            }
            message = MESSAGE_PERMUTATION.map(|index| message[index]);
        }

        push_bits(row, &state[2]);
        for (line, other) in state.iter().zip([state[2], state[3], chaining[0], chaining[1]]) {
            push_bits(row, &from_fn::<_, 4, _>(|index| line[index] ^ other[index]));
        }
    }
}

/// One half of G, on the word at one of `places` in each line of the state.
fn mix<B: Builder>(state: &mut [[U32<B>; 4]; 4], places: [usize; 4], word: U32<B>, rotations: [u32; 2]) {
    let [mut a, mut b, mut c, mut d] = from_fn(|line| state[line][places[line]]);
    a += b + word;
    d = (d ^ a).rotate_right(rotations[0]);
    c += d;
    b = (b ^ c).rotate_right(rotations[1]);
    for (line, mixed) in [a, b, c, d].into_iter().enumerate() {
        state[line][places[line]] = mixed;
    }
}

fn push_bits<B: Builder>(row: &mut Row<B>, words: &[U32<B>]) {
    words.iter().for_each(|&word| row.push_bits(word, 32));
}

fn push_limbs<B: Builder>(row: &mut Row<B>, words: &[U32<B>]) {
    words.iter().for_each(|&word| row.push_limbs(word, 16, 2));
}
