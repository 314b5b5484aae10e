//! Tracing an AIR's transition constraints, and checking the result against the AIR itself.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};

use hashgrove::air::{Expr, Graph, Row};
use hashgrove::{Error, Result};
use winter_air::AuxRandElements;
use winter_prover::math::ExtensionOf;
use winter_prover::{Air, EvaluationFrame};

use super::leaf::{Leaf, cells, parameters};
use super::symbol::{Symbol, record};
use crate::convert::element::{Element, F, elements};

/// Two different polynomials agree on a random frame with a chance of their degree in 2^64.
const RANDOM_FRAMES: usize = 2;

/// The transitions that a prover traced last, with what they read.
#[derive(Default)]
pub struct LastTraced(Mutex<Option<Arc<(Inputs, Graph)>>>);

/// What the transitions read. The main segment is matrix 0, and any auxiliary one matrix 1. The random elements are the first
/// parameters.
#[derive(PartialEq)]
pub struct Inputs {
    pub main_width: usize,
    pub aux_width: usize,
    pub periodic: Vec<Vec<Leaf>>,
    pub random_count: usize,
    /// The degree of the random elements and of the auxiliary columns.
    pub degree: usize,
}

impl Inputs {
    /// A graph with the main constraints and then the auxiliary ones as its expressions. The last one that was traced serves
    /// again if it agrees with `air`.
    ///
    /// The symbols report most of what cannot be traced. Random frames catch the rest, such as a branch on the type.
    pub fn trace<E: Element>(self, air: &impl Air<BaseField = F>, last: &LastTraced) -> Result<(Graph, Vec<Expr>)> {
        let lock = || last.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().clone();
        if let Some((inputs, graph)) = known.as_deref()
            && *inputs == self
            && self.compare::<E>(air, graph).is_ok()
        {
            return Ok(graph.fork());
        }
        let _span = tracing::info_span!("trace the AIR").entered();
        let refusal = |reason: &str| Error::Unsupported(format!("the AIR cannot be traced, because it {reason}"));
        let graph = record(E::ON_DEVICE, || self.evaluate(air, Symbol::of, Symbol::of)).map_err(refusal)?;
        self.compare::<E>(air, &graph).map_err(|reason| refusal(&reason))?;
        let fork = graph.fork();
        *lock() = Some(Arc::new((self, graph)));
        Ok(fork)
    }

    /// Compares `graph` with `air` on random frames. The error is what the AIR does to make them differ.
    fn compare<E: Element>(&self, air: &impl Air<BaseField = F>, graph: &Graph) -> Result<(), String> {
        for _ in 0..RANDOM_FRAMES {
            let frame = RandomState::new();
            let number = |leaf: Leaf| frame.hash_one(leaf);
            let base = |element: &[Leaf]| F::new(number(element[0]));
            let extension =
                |element: &[Leaf]| E::slice_from_base_elements(&Vec::from_iter(element.chunks(1).map(base)))[0];
            let cell = |matrix, column, row| number(Leaf::Cell { matrix, column, row });
            let ours = graph.evaluate(&cell, &|index| number(Leaf::Parameter(index)));
            let ours = elements::<E>(&ours.map_err(|_| "uses a value from another thread or another call")?);
            let theirs = self.evaluate(air, base, extension);
            if ours != theirs {
                let index = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
                return Err(format!("gives another value for constraint {index} in the real field"));
            }
        }
        Ok(())
    }

    /// The AIR's constraints, given the main cells and the periodic values in `B`, and the rest in `E`.
    fn evaluate<B: Element, E: Element + ExtensionOf<B>>(
        &self,
        air: &impl Air<BaseField = F>,
        base: impl Fn(&[Leaf]) -> B,
        extension: impl Fn(&[Leaf]) -> E,
    ) -> Vec<E> {
        let main_frame = frame(self.main_width, |column, row| base(&cells(0, column, row, 1)));
        let periodic: Vec<_> = self.periodic.iter().map(|element| base(element)).collect();
        let mut main = vec![B::ZERO; air.context().num_main_transition_constraints()];
        let mut aux = vec![E::ZERO; air.context().num_aux_transition_constraints()];
        air.evaluate_transition(&main_frame, &periodic, &mut main);
        if self.aux_width > 0 {
            let degree = self.degree;
            let aux_frame = frame(self.aux_width, |i, row| extension(&cells(1, i * degree, row, degree)));
            let random = (0..self.random_count).map(|i| extension(&parameters(i * degree, degree))).collect();
            air.evaluate_aux_transition(&main_frame, &aux_frame, &periodic, &AuxRandElements::new(random), &mut aux);
        }
        main.into_iter().map(E::from).chain(aux).collect()
    }
}

fn frame<E: Element>(width: usize, cell: impl Fn(usize, Row) -> E) -> EvaluationFrame<E> {
    let row = |row| (0..width).map(|column| cell(column, row)).collect();
    EvaluationFrame::from_rows(row(Row::Current), row(Row::Next))
}
