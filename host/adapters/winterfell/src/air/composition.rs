//! The constraint composition polynomial: every constraint over its own divisor, as one program.
//!
//! The device divides by `x^n - 1`. So a transition constraint is multiplied by `x - p` for each exempt point `p`, and an
//! assertion with the divisor `x^a - b` by the polynomial `(x^n - 1) / (x^a - b)`.

use hashgrove::Result;
use hashgrove::air::{Expr, Graph, ProgramCache, Row, Selector};
use hashgrove::stark::{Attempt, Input, Polynomials, Quotient, Source};
use winter_air::{AuxRandElements, BoundaryConstraints, TransitionConstraints};
use winter_prover::math::{ExtensionOf, FieldElement, get_power_series};
use winter_prover::{Air, BoundaryConstraintGroup, ConstraintCompositionCoefficients};

use super::leaf::{cells, expression, parameters};
use super::periodic::PeriodicColumns;
use super::transitions::{Inputs, LastTraced};
use crate::convert::any_random_elements;
use crate::convert::element::{Element, F, numbers, scalars};

/// The AIR's constraints with the challenges of one proof.
pub struct Drawn<E: FieldElement> {
    /// The random elements of the auxiliary segment.
    pub random: Option<AuxRandElements<E>>,
    pub transitions: TransitionConstraints<E>,
    pub assertions: BoundaryConstraints<E>,
}

impl<E: Element> Drawn<E> {
    pub fn new(
        air: &impl Air<BaseField = F>,
        random: Option<AuxRandElements<E>>,
        weights: &ConstraintCompositionCoefficients<E>,
    ) -> Self {
        let transitions = air.get_transition_constraints(&weights.transition);
        let assertions = air.get_boundary_constraints(random.as_ref(), &weights.boundary);
        Self { random, transitions, assertions }
    }
}

/// Constraints, and all that they read beside the trace.
pub struct Constraints {
    graph: Graph,
    transitions: Vec<Expr>,
    periodic: PeriodicColumns,
    parameters: Vec<u64>,
}

impl Constraints {
    /// The transition constraints, which do not depend on the transcript.
    pub fn of_transitions<E: Element>(air: &impl Air<BaseField = F>, last_traced: &LastTraced) -> Result<Self> {
        let mut periodic = PeriodicColumns::after(air.trace_info().num_segments());
        let inputs = Inputs {
            main_width: air.trace_info().main_trace_width(),
            aux_width: air.trace_info().aux_segment_width(),
            periodic: air.get_periodic_column_polys().iter().map(|poly| periodic.add(poly.len(), poly)).collect(),
            random_count: any_random_elements(air)?.map_or(0, |random| random.rand_elements().len()),
            degree: E::EXTENSION_DEGREE,
        };
        let (graph, transitions) = inputs.trace::<E>(air, last_traced)?;
        Ok(Self { graph, transitions, periodic, parameters: Vec::new() })
    }

    /// The composition polynomial's coefficients, cut into the columns of `E` that are committed to.
    pub fn compose<'a, E: Element>(
        mut self,
        attempt: &mut Attempt,
        air: &impl Air<BaseField = F>,
        challenges: &Drawn<E>,
        programs: &ProgramCache,
        segments: impl Iterator<Item = &'a Polynomials>,
    ) -> Result<Source<'static>> {
        let weights = self.add_divisors_and_assertions(air, challenges);
        let inputs = segments.map(Input::Committed).chain(self.periodic.upload(attempt)?).collect();
        let cosets = attempt.quotient(&Quotient {
            program: &programs.compile(self.graph)?,
            log_height: air.trace_length().ilog2(),
            log_cosets: air.ce_blowup_factor().ilog2(),
            inputs,
            parameters: &self.parameters,
            weights: &scalars(&weights),
        })?;
        attempt.chunks_by_degree(cosets, air.context().num_constraint_composition_columns(), E::EXTENSION_DEGREE)
    }

    /// Completes the graph, and gives the weight of each of its constraints.
    fn add_divisors_and_assertions<E: Element>(&mut self, air: &impl Air<BaseField = F>, drawn: &Drawn<E>) -> Vec<E> {
        let Drawn { random, transitions, assertions } = drawn;
        for &element in random.iter().flat_map(AuxRandElements::rand_elements) {
            self.parameter(element);
        }
        let mut weights = [transitions.main_constraint_coef(), transitions.aux_constraint_coef()].concat();
        let last_point = air.trace_domain_generator().inv();
        for &point in transitions.divisor().exemptions() {
            let mut factor = self.graph.selector(Selector::Transition);
            if point != last_point {
                let distance = self.parameter(last_point - point);
                factor = self.graph.add(factor, distance);
            }
            self.transitions.iter_mut().for_each(|constraint| *constraint = self.graph.mul(*constraint, factor));
        }
        self.transitions.iter().for_each(|&constraint| self.graph.assert_zero(constraint));

        let rows = air.trace_length();
        for group in assertions.main_constraints() {
            weights.extend(self.add_assertions(0, group, rows, last_point));
        }
        for group in assertions.aux_constraints() {
            weights.extend(self.add_assertions(1, group, rows, last_point));
        }
        weights
    }

    /// Adds assertions about the segment `matrix` that share a divisor, and gives their weights.
    fn add_assertions<B: Element, E: Element + ExtensionOf<B>>(
        &mut self,
        matrix: usize,
        group: &BoundaryConstraintGroup<B, E>,
        rows: usize,
        last_point: F,
    ) -> Vec<E> {
        let selector = match group.divisor().numerator()[0] {
            (1, b) if b == F::ONE => self.graph.selector(Selector::FirstRow),
            (1, b) if b == last_point => self.graph.selector(Selector::LastRow),
            // With y = x^a and m = n / a, this is (y^m - b^m) / (y - b) = y^(m-1) + b y^(m-2) + ... + b^(m-1).
            (a, b) => self.polynomial(rows / a, &Vec::from_iter(get_power_series(b, rows / a).into_iter().rev())),
        };
        let degree = B::EXTENSION_DEGREE;
        for assertion in group.constraints() {
            let cell = expression(&mut self.graph, &cells(matrix, assertion.column() * degree, Row::Current, degree));
            let expected = match assertion.poly() {
                &[value] => self.parameter(value),
                sequence => {
                    let powers = get_power_series(assertion.poly_offset().1, sequence.len());
                    let shifted =
                        sequence.iter().zip(powers).map(|(&term, power)| ExtensionOf::<F>::mul_base(term, power));
                    self.polynomial(rows, &Vec::from_iter(shifted))
                }
            };
            let difference = self.graph.sub(cell, expected);
            let constraint = self.graph.mul(difference, selector);
            self.graph.assert_zero(constraint);
        }
        group.constraints().iter().map(|assertion| *assertion.cc()).collect()
    }

    fn parameter<E: Element>(&mut self, value: E) -> Expr {
        let element = parameters(self.parameters.len(), E::EXTENSION_DEGREE);
        self.parameters.extend(&numbers(&[value])[..E::EXTENSION_DEGREE]);
        expression(&mut self.graph, &element)
    }

    fn polynomial<E: Element>(&mut self, period: usize, coefficients: &[E]) -> Expr {
        let element = self.periodic.add(period, coefficients);
        expression(&mut self.graph, &element)
    }
}
