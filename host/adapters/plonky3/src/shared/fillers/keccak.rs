//! The trace of `p3-keccak-air`: a row for each round of Keccak-f[1600]. The steps are those of FIPS 202, section 3.2.

use std::array::from_fn;

use hashgrove::fill::{Builder, Fill, Filler, Row, Shape, U64};
use hashgrove::{Data, Result};

use super::Element;

const COLUMNS: usize = 2633;
const ROUNDS: usize = 24;
/// Lane `(x, y)` is at `x + 5 * y`.
const LANES: usize = 25;

/// The filler of `p3_keccak_air::KeccakAir`. An input is a state, and has 24 rows.
///
/// # Errors
///
/// As for [`Filler::new`].
pub fn keccak<F: Element>() -> Result<Filler<[u64; LANES]>> {
    super::new::<F, _>(Keccak)
}

struct Keccak;

impl Fill for Keccak {
    type Input = [u64; LANES];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        inputs.as_flattened().into()
    }

    fn shape(&self) -> Shape {
        Shape::new(COLUMNS).rows_per_input(ROUNDS).with_filled_padding()
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let round = row.step();
        let preimage: [_; LANES] = from_fn(|lane| row.input_u64(lane));
        let state = preimage.map(|lane| row.state(lane));
        let before = state.map(|(lane, _)| lane);
        (0..ROUNDS as u32).for_each(|flag| row.push(round.equals(flag)));
        // The column `export`, which Plonky3 leaves at zero.
        row.push(0);
        push_limbs(row, &preimage);
        push_limbs(row, &before);

        // θ
        let parity: [_; 5] = from_fn(|x| (1..5).fold(before[x], |parity, y| parity ^ before[x + 5 * y]));
        let effect: [_; 5] = from_fn(|x| parity[(x + 4) % 5] ^ parity[(x + 1) % 5].rotate_left(1));
        let mixed: [_; LANES] = from_fn(|lane| before[lane] ^ effect[lane % 5]);
        push_bits(row, &parity);
        push_bits(row, &from_fn::<_, 5, _>(|x| parity[x] ^ effect[x]));
        push_bits(row, &mixed);

        // ρ, π and χ
        let moved = |x: usize, y: usize| {
            let source = (x + 3 * y) % 5 + 5 * (x % 5);
            mixed[source].rotate_left(ROTATIONS[source])
        };
        let moved: [_; LANES] = from_fn(|lane| moved(lane % 5, lane / 5));
        let along = |lane: usize, distance: usize| moved[lane - lane % 5 + (lane + distance) % 5];
        let mut after: [_; LANES] = from_fn(|lane| moved[lane] ^ !along(lane, 1) & along(lane, 2));
        push_limbs(row, &after);

        // ι
        push_bits(row, &after[..1]);
        after[0] ^= row.read(&ROUND_CONSTANTS, round);
        push_limbs(row, &after[..1]);
        for ((_, slot), lane) in state.into_iter().zip(after) {
            row.carry(slot, lane);
        }
    }
}

fn push_bits<B: Builder>(row: &mut Row<B>, lanes: &[U64<B>]) {
    lanes.iter().for_each(|&lane| row.push_bits(lane, 64));
}

fn push_limbs<B: Builder>(row: &mut Row<B>, lanes: &[U64<B>]) {
    lanes.iter().for_each(|&lane| row.push_limbs(lane, 16, 4));
}

/// The offsets of ρ, from table 2 of FIPS 202, modulo 64.
const ROTATIONS: [u32; LANES] =
    [0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14];

/// The constants of ι, from the shift register of its algorithm 5.
const ROUND_CONSTANTS: [u64; ROUNDS] = {
    let mut constants = [0; ROUNDS];
    let mut register = 1u8;
    let mut step = 0;
    while step < 7 * ROUNDS {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};
