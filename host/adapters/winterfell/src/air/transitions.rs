//! Tracing an AIR's transition constraints, and checking the result against the AIR itself.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use hashgrove::air::Row;
use hashgrove::{Error, Result};
use winter_air::AuxRandElements;
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::crypto::{DefaultRandomCoin, RandomCoin};
use winter_prover::math::{ExtensionOf, FieldElement};
use winter_prover::{Air, EvaluationFrame};

use super::symbol::{Symbol, record};
use super::tape::{Leaf, Tape};
use crate::convert::drawn;
use crate::convert::element::{Element, F};

/// Two different polynomials agree on a random frame with a chance of their degree in 2^64.
const RANDOM_FRAMES: usize = 2;

/// The tape that a prover traced last, with what it reads.
#[derive(Default)]
pub struct LastTape(Mutex<Option<(Inputs<Leaf, Leaf>, Tape)>>);

/// What the constraints read: the main frame and the periodic values in `B`, and the rest in `E`.
#[derive(Clone, PartialEq)]
pub struct Inputs<B, E> {
    main: [Vec<B>; 2],
    periodic: Vec<B>,
    aux: [Vec<E>; 2],
    random: Vec<E>,
}

impl Inputs<Leaf, Leaf> {
    /// The main segment is matrix 0, and any auxiliary one matrix 1. The random elements are the first parameters.
    pub fn new(air: &impl Air, periodic: Vec<Leaf>, random_count: usize, degree: usize) -> Self {
        let frame = |matrix, width, degree| {
            [Row::Current, Row::Next]
                .map(|row| (0..width).map(|i| Leaf::Cell { matrix, column: i * degree, row, degree }).collect())
        };
        Self {
            main: frame(0, air.trace_info().main_trace_width(), 1),
            periodic,
            aux: frame(1, air.trace_info().aux_segment_width(), degree),
            random: (0..random_count).map(|i| Leaf::Parameter { index: i * degree, degree }).collect(),
        }
    }

    /// The tape of the main constraints, and then the auxiliary ones. The last tape serves again if it agrees with `air`.
    ///
    /// The symbols report most of what cannot be traced. Random frames catch the rest, such as a branch on the type.
    pub fn trace<E: Element>(self, air: &impl Air<BaseField = F>, last: &LastTape) -> Result<Tape> {
        let lock = || last.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().clone().filter(|(inputs, _)| *inputs == self);
        if let Some((_, tape)) = known
            && self.first_difference::<E>(air, &tape)?.is_none()
        {
            return Ok(tape);
        }
        let _span = tracing::info_span!("trace the AIR").entered();
        let refusal = |reason: &str| Error::Unsupported(format!("the AIR cannot be traced, because it {reason}"));
        let tape = record(|| self.map(Symbol::leaf, Symbol::leaf).evaluate(air)).map_err(refusal)?;
        if let Some(index) = self.first_difference::<E>(air, &tape)? {
            return Err(refusal(&format!("gives another value for constraint {index} in the real field")));
        }
        *lock() = Some((self, tape.clone()));
        Ok(tape)
    }

    /// The first constraint on which `tape` and `air` differ for some random frame.
    fn first_difference<E: Element>(&self, air: &impl Air<BaseField = F>, tape: &Tape) -> Result<Option<usize>> {
        let mut coin = DefaultRandomCoin::<Blake3_256<F>>::new(&[]);
        for _ in 0..RANDOM_FRAMES {
            let mut values = HashMap::<Leaf, E>::new();
            for &leaf in self.main.iter().flatten().chain(&self.periodic) {
                values.insert(leaf, drawn(coin.draw::<F>())?.into());
            }
            for &leaf in self.aux.iter().flatten().chain(&self.random) {
                values.insert(leaf, drawn(coin.draw())?);
            }
            let ours = tape.evaluate(|leaf| values[&leaf]);
            let theirs = self.map(|leaf| values[&leaf].base_element(0), |leaf| values[&leaf]).evaluate(air);
            if ours != theirs {
                return Ok(Some(ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count()));
            }
        }
        Ok(None)
    }

    fn map<B, E>(&self, base: impl Fn(Leaf) -> B, extension: impl Fn(Leaf) -> E) -> Inputs<B, E> {
        let base = |leaves: &Vec<Leaf>| leaves.iter().copied().map(&base).collect();
        let extension = |leaves: &Vec<Leaf>| leaves.iter().copied().map(&extension).collect();
        Inputs {
            main: self.main.each_ref().map(base),
            periodic: base(&self.periodic),
            aux: self.aux.each_ref().map(extension),
            random: extension(&self.random),
        }
    }
}

impl<B: Element, E: Element + ExtensionOf<B>> Inputs<B, E> {
    fn evaluate(self, air: &impl Air<BaseField = F>) -> Vec<E> {
        let mut main = vec![B::ZERO; air.context().num_main_transition_constraints()];
        let mut aux = vec![E::ZERO; air.context().num_aux_transition_constraints()];
        let main_frame = frame(self.main);
        air.evaluate_transition(&main_frame, &self.periodic, &mut main);
        if air.trace_info().is_multi_segment() {
            let random = AuxRandElements::new(self.random);
            air.evaluate_aux_transition(&main_frame, &frame(self.aux), &self.periodic, &random, &mut aux);
        }
        main.into_iter().map(E::from).chain(aux).collect()
    }
}

fn frame<E: FieldElement>([current, next]: [Vec<E>; 2]) -> EvaluationFrame<E> {
    EvaluationFrame::from_rows(current, next)
}
