//! The challenger of a probe.

use std::any::Any;

use super::Element;
use super::p3::challenger::{CanObserve, CanSample, CanSampleBits, FieldChallenger, GrindingChallenger};

/// A challenger that does no work, and whose samples depend on nothing. It gives the number of bits as a witness.
#[derive(Clone, Default)]
pub struct Recorder<F> {
    /// The elements that it has observed, which include the parameters that a transcript binds.
    pub observed: Vec<F>,
    /// The bits in a query.
    pub index_bits: usize,
    samples: u64,
}

impl<F: Element, T: Any> CanObserve<T> for Recorder<F> {
    fn observe(&mut self, value: T) {
        self.observed.extend((&value as &dyn Any).downcast_ref::<F>());
    }
}

impl<F: Element> CanSample<F> for Recorder<F> {
    fn sample(&mut self) -> F {
        self.samples += 1;
        F::GENERATOR.exp_u64(self.samples)
    }
}

impl<F> CanSampleBits<usize> for Recorder<F> {
    fn sample_bits(&mut self, bits: usize) -> usize {
        self.index_bits = bits;
        0
    }
}

impl<F: Element> FieldChallenger<F> for Recorder<F> {}

impl<F: Element> GrindingChallenger for Recorder<F> {
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        F::from_usize(bits)
    }

    fn check_witness(&mut self, _bits: usize, _witness: F) -> bool {
        true
    }
}
