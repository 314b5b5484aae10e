//! Sends the opened values through a faster permutation.
//!
//! It is a type of its own because a blanket `CanObserve<T>`, which commitments need, would overlap its `CanObserve<F>`.

use super::p3::challenger::{CanObserve, CanSample, CanSampleBits, GrindingChallenger};
use super::p3::field::Field;

/// Functions with the effect of a challenger's `observe` and `observe_slice`.
pub struct Absorb<C, F> {
    pub one: fn(&mut C, F),
    pub slice: fn(&mut C, &[F]),
}

impl<C: CanObserve<F>, F: Clone> Absorb<C, F> {
    /// Those very methods.
    pub fn plainly() -> Self {
        Self { one: C::observe, slice: C::observe_slice }
    }
}

pub struct Absorber<'a, C, F> {
    pub challenger: &'a mut C,
    pub absorb: Absorb<C, F>,
}

impl<C, F> CanObserve<F> for Absorber<'_, C, F> {
    fn observe(&mut self, value: F) {
        (self.absorb.one)(self.challenger, value);
    }

    fn observe_slice(&mut self, values: &[F]) {
        (self.absorb.slice)(self.challenger, values);
    }
}

impl<C: CanSample<F>, F> CanSample<F> for Absorber<'_, C, F> {
    fn sample(&mut self) -> F {
        self.challenger.sample()
    }

    fn sample_into_slice(&mut self, values: &mut [F]) {
        self.challenger.sample_into_slice(values);
    }

    fn sample_array<const N: usize>(&mut self) -> [F; N] {
        self.challenger.sample_array()
    }

    fn sample_vec(&mut self, count: usize) -> Vec<F> {
        self.challenger.sample_vec(count)
    }
}

impl<C: CanSampleBits<usize>, F> CanSampleBits<usize> for Absorber<'_, C, F> {
    fn sample_bits(&mut self, bits: usize) -> usize {
        self.challenger.sample_bits(bits)
    }
}

impl<C: GrindingChallenger<Witness = F>, F: Field> GrindingChallenger for Absorber<'_, C, F> {
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        self.challenger.grind(bits)
    }

    fn check_witness(&mut self, bits: usize, witness: F) -> bool {
        self.challenger.check_witness(bits, witness)
    }
}
