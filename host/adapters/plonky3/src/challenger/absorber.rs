//! Sends `observe` through a faster permutation, for the opened values.
//!
//! It is a type of its own because a blanket `CanObserve<T>`, which commitments need, would overlap its `CanObserve<F>`.

use p3_challenger::{CanObserve, CanSample, CanSampleBits, GrindingChallenger};
use p3_field::Field;

pub struct Absorber<'a, C, F> {
    pub challenger: &'a mut C,
    /// It has the effect of the challenger's `observe`.
    pub absorb: fn(&mut C, F),
}

impl<C, F> CanObserve<F> for Absorber<'_, C, F> {
    fn observe(&mut self, value: F) {
        (self.absorb)(self.challenger, value);
    }
}

impl<C: CanSample<F>, F> CanSample<F> for Absorber<'_, C, F> {
    fn sample(&mut self) -> F {
        self.challenger.sample()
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
}
