//! The trace of `p3-poseidon2-air`. The linear layers are Plonky3's own, run over a [`Ring`].

use std::array::from_fn;
use std::marker::PhantomData;

use hashgrove::fill::{Builder, Fill, Filler, Row, Shape};
use hashgrove::{Data, Result};

use super::p3::field::PrimeCharacteristicRing;
use super::p3::poseidon2::GenericPoseidon2LinearLayers;
use super::p3::poseidon2_air::{Poseidon2Air, RoundConstants, VectorizedPoseidon2Air};
use super::{Element, Ring};
use crate::require;

/// The filler of a `Poseidon2Air`. An input is a state. The AIR does not reveal its constants, so they are passed beside it.
///
/// # Errors
///
/// [`Invalid`](hashgrove::Error::Invalid) for an S-box that the AIR itself has no constraints for.
pub fn poseidon2<
    F: Element,
    Layers: GenericPoseidon2LinearLayers<WIDTH> + 'static,
    const WIDTH: usize,
    const DEGREE: u64,
    const REGISTERS: usize,
    const HALF_FULL: usize,
    const PARTIAL: usize,
>(
    _air: &Poseidon2Air<F, Layers, WIDTH, DEGREE, REGISTERS, HALF_FULL, PARTIAL>,
    constants: &RoundConstants<F, WIDTH, HALF_FULL, PARTIAL>,
) -> Result<Filler<[F; WIDTH]>> {
    Poseidon2::<F, Layers, WIDTH>::filler(constants, Sbox { degree: DEGREE, registers: REGISTERS }, 1)
}

/// The same for a `VectorizedPoseidon2Air`, which has `VECTOR_LEN` inputs in each row.
///
/// # Errors
///
/// As for [`poseidon2`].
pub fn vectorized_poseidon2<
    F: Element,
    Layers: GenericPoseidon2LinearLayers<WIDTH> + 'static,
    const WIDTH: usize,
    const DEGREE: u64,
    const REGISTERS: usize,
    const HALF_FULL: usize,
    const PARTIAL: usize,
    const VECTOR_LEN: usize,
>(
    _air: &VectorizedPoseidon2Air<F, Layers, WIDTH, DEGREE, REGISTERS, HALF_FULL, PARTIAL, VECTOR_LEN>,
    constants: &RoundConstants<F, WIDTH, HALF_FULL, PARTIAL>,
) -> Result<Filler<[F; WIDTH]>> {
    Poseidon2::<F, Layers, WIDTH>::filler(constants, Sbox { degree: DEGREE, registers: REGISTERS }, VECTOR_LEN)
}

struct Poseidon2<F, Layers, const WIDTH: usize> {
    first_rounds: Vec<[F; WIDTH]>,
    partial_rounds: Vec<F>,
    last_rounds: Vec<[F; WIDTH]>,
    sbox: Sbox,
    side_by_side: usize,
    layers: PhantomData<fn(Layers)>,
}

impl<F: Element, Layers: GenericPoseidon2LinearLayers<WIDTH> + 'static, const WIDTH: usize>
    Poseidon2<F, Layers, WIDTH>
{
    fn filler<const HALF_FULL: usize, const PARTIAL: usize>(
        constants: &RoundConstants<F, WIDTH, HALF_FULL, PARTIAL>,
        sbox: Sbox,
        side_by_side: usize,
    ) -> Result<Filler<[F; WIDTH]>> {
        let Sbox { degree, registers } = sbox;
        require!(
            matches!((degree, registers), (3 | 5 | 7, 0) | (5 | 7, 1) | (11, 2)),
            "Plonky3's AIR has no S-box of degree {degree} with {registers} registers"
        );
        super::new::<F, _>(Self {
            first_rounds: constants.beginning_full_round_constants().into(),
            partial_rounds: constants.partial_round_constants().into(),
            last_rounds: constants.ending_full_round_constants().into(),
            sbox,
            side_by_side,
            layers: PhantomData,
        })
    }

    fn full_rounds<B: Builder>(&self, row: &mut Row<B>, state: &mut [Ring<F, B>; WIDTH], rounds: &[[F; WIDTH]]) {
        for constants in rounds {
            for (lane, &constant) in state.iter_mut().zip(constants) {
                *lane = self.sbox.apply(row, *lane, constant);
            }
            Layers::external_linear_layer(state);
            state.iter().for_each(|&lane| row.push(lane));
        }
    }
}

impl<F: Element, Layers: GenericPoseidon2LinearLayers<WIDTH> + 'static, const WIDTH: usize> Fill
    for Poseidon2<F, Layers, WIDTH>
{
    type Input = [F; WIDTH];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        super::words(inputs.as_flattened())
    }

    fn shape(&self) -> Shape {
        let sboxes = WIDTH * (self.first_rounds.len() + self.last_rounds.len()) + self.partial_rounds.len();
        Shape::new(WIDTH + sboxes * (self.sbox.registers + 1)).side_by_side(self.side_by_side).with_filled_padding()
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let mut state: [Ring<F, B>; WIDTH] = from_fn(|lane| super::input::<F, B>(row, lane).into());
        state.iter().for_each(|&lane| row.push(lane));
        Layers::external_linear_layer(&mut state);
        self.full_rounds(row, &mut state, &self.first_rounds);
        for &constant in &self.partial_rounds {
            state[0] = self.sbox.apply(row, state[0], constant);
            row.push(state[0]);
            Layers::internal_linear_layer(&mut state);
        }
        self.full_rounds(row, &mut state, &self.last_rounds);
    }
}

#[derive(Clone, Copy)]
struct Sbox {
    degree: u64,
    /// The cells that hold powers on the way: the cube, and then its cube.
    registers: usize,
}

impl Sbox {
    /// The S-box of `lane + constant`, after its registers have been written.
    #[inline]
    fn apply<F: Element, B: Builder>(self, row: &mut Row<B>, lane: Ring<F, B>, constant: F) -> Ring<F, B> {
        let base = lane + Ring::from_prime_subfield(constant);
        let mut power = base;
        for _ in 0..self.registers {
            power = power.cube();
            row.push(power);
        }
        match self.degree {
            3 => base.cube(),
            5 => base.cube() * base.square(),
            7 => base.cube().square() * base,
            _ => power * base.square(),
        }
    }
}
