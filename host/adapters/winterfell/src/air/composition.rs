//! The constraint composition polynomial: every constraint over its own divisor, as one program.
//!
//! The device divides by `x^n - 1`. So a transition constraint is multiplied by `x - p` for each exempt point `p`, and an
//! assertion with the divisor `x^a - b` by the polynomial `(x^n - 1) / (x^a - b)`.

use hashgrove::Result;
use hashgrove::air::{Program, Row, Selector};
use hashgrove::stark::{Attempt, Input, Polynomials, Quotient, Scalars, Source, Trace};
use winter_air::{AuxRandElements, BoundaryConstraints, TransitionConstraints};
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::crypto::{DefaultRandomCoin, RandomCoin};
use winter_prover::math::{ExtensionOf, FieldElement, get_power_series};
use winter_prover::{Air, BoundaryConstraintGroup, ConstraintCompositionCoefficients};

use super::tape::{Leaf, Operation, Programs, Tape};
use super::transitions::{Inputs, LastTape};
use crate::convert::drawn;
use crate::convert::element::{Element, F, numbers, rows_of, scalars};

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

/// Public polynomials of one length, whose values on a coset of the trace's domain repeat with one period.
struct PeriodicColumns {
    /// Each is a polynomial in `x^(n / period)`.
    period: usize,
    /// Their coefficients.
    columns: Vec<Vec<F>>,
}

/// Constraints, and all that they read beside the trace.
pub struct Constraints {
    tape: Tape,
    /// The matrices that follow the trace's segments.
    tables: Vec<PeriodicColumns>,
    segment_count: usize,
    parameters: Vec<u64>,
}

/// The same compiled, with the weights of one proof.
pub struct Composition {
    program: Program,
    tables: Vec<PeriodicColumns>,
    parameters: Vec<u64>,
    weights: Scalars,
}

impl Constraints {
    /// The transition constraints, which do not depend on the transcript.
    pub fn of_transitions<E: Element>(air: &impl Air<BaseField = F>, last_tape: &LastTape) -> Result<Self> {
        // Any coin shows how many random elements there are.
        let coin = &mut DefaultRandomCoin::<Blake3_256<F>>::new(&[]);
        let random = air.trace_info().is_multi_segment().then(|| drawn(air.get_aux_rand_elements::<E, _>(coin)));
        let random_count = random.transpose()?.map_or(0, |random| random.rand_elements().len());
        let segment_count = air.trace_info().num_segments();
        let mut this = Self { tape: Tape::default(), tables: Vec::new(), segment_count, parameters: Vec::new() };
        let periodic =
            air.get_periodic_column_polys().into_iter().map(|poly| this.polynomial(poly.len(), &poly)).collect();
        this.tape = Inputs::new(air, periodic, random_count, E::EXTENSION_DEGREE).trace::<E>(air, last_tape)?;
        Ok(this)
    }

    /// Adds the divisors and the assertions, and compiles the whole.
    pub fn compose<E: Element>(
        mut self,
        air: &impl Air<BaseField = F>,
        Drawn { random, transitions, assertions }: &Drawn<E>,
        programs: &Programs,
    ) -> Result<Composition> {
        for &element in random.iter().flat_map(AuxRandElements::rand_elements) {
            self.parameter(element);
        }
        let mut weights = [transitions.main_constraint_coef(), transitions.aux_constraint_coef()].concat();
        let last_point = air.trace_domain_generator().inv();
        for &point in transitions.divisor().exemptions() {
            let mut factor = self.leaf(Leaf::Selector(Selector::Transition));
            if point != last_point {
                let distance = self.parameter(last_point - point);
                factor = self.tape.push(Operation::Add([factor, distance]));
            }
            for i in 0..self.tape.constraints.len() {
                self.tape.constraints[i] = self.tape.push(Operation::Mul([self.tape.constraints[i], factor]));
            }
        }

        let rows = air.trace_length();
        for group in assertions.main_constraints() {
            weights.extend(self.add_assertions(0, group, rows, last_point));
        }
        for group in assertions.aux_constraints() {
            weights.extend(self.add_assertions(1, group, rows, last_point));
        }
        let Self { tape, tables, parameters, .. } = self;
        let program = programs.get_or_compile((E::ON_DEVICE, tape), |(extension, tape)| tape.compile(*extension))?;
        Ok(Composition { program, tables, parameters, weights: scalars(&weights) })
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
            (1, b) if b == F::ONE => Leaf::Selector(Selector::FirstRow),
            (1, b) if b == last_point => Leaf::Selector(Selector::LastRow),
            // With y = x^a and m = n / a, this is (y^m - b^m) / (y - b) = y^(m-1) + b y^(m-2) + ... + b^(m-1).
            (a, b) => self.polynomial(rows / a, &Vec::from_iter(get_power_series(b, rows / a).into_iter().rev())),
        };
        let selector = self.leaf(selector);
        let degree = B::EXTENSION_DEGREE;
        for assertion in group.constraints() {
            let cell = self.leaf(Leaf::Cell { matrix, column: assertion.column() * degree, row: Row::Current, degree });
            let expected = match assertion.poly() {
                &[value] => self.parameter(value),
                sequence => {
                    let powers = get_power_series(assertion.poly_offset().1, sequence.len());
                    let shifted =
                        sequence.iter().zip(powers).map(|(&term, power)| ExtensionOf::<F>::mul_base(term, power));
                    let leaf = self.polynomial(rows, &Vec::from_iter(shifted));
                    self.leaf(leaf)
                }
            };
            let difference = self.tape.push(Operation::Sub([cell, expected]));
            let constraint = self.tape.push(Operation::Mul([difference, selector]));
            self.tape.constraints.push(constraint);
        }
        group.constraints().iter().map(|assertion| *assertion.cc()).collect()
    }

    fn leaf(&mut self, leaf: Leaf) -> usize {
        self.tape.push(Operation::Leaf(leaf))
    }

    fn parameter<E: Element>(&mut self, value: E) -> usize {
        let index = self.parameters.len();
        let degree = E::EXTENSION_DEGREE;
        self.parameters.extend(&numbers(&[value])[..degree]);
        self.leaf(Leaf::Parameter { index, degree })
    }

    /// Puts a polynomial in the table that suits it.
    fn polynomial<E: Element>(&mut self, period: usize, coefficients: &[E]) -> Leaf {
        let suits = |table: &PeriodicColumns| (table.period, table.columns[0].len()) == (period, coefficients.len());
        let index = self.tables.iter().position(suits).unwrap_or_else(|| {
            self.tables.push(PeriodicColumns { period, columns: Vec::new() });
            self.tables.len() - 1
        });
        let columns = &mut self.tables[index].columns;
        let degree = E::EXTENSION_DEGREE;
        let leaf = Leaf::Cell { matrix: self.segment_count + index, column: columns.len(), row: Row::Current, degree };
        columns.extend((0..degree).map(|i| coefficients.iter().map(|term| term.base_element(i)).collect()));
        leaf
    }
}

impl Composition {
    /// The polynomial's coefficients, cut into the columns of `E` that are committed to.
    pub fn columns<'a, E: Element>(
        &self,
        attempt: &mut Attempt,
        air: &impl Air,
        segments: impl Iterator<Item = &'a Polynomials>,
    ) -> Result<Source<'static>> {
        let mut inputs: Vec<_> = segments.map(Input::Committed).collect();
        for PeriodicColumns { period, columns } in &self.tables {
            let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
            let coefficients = attempt.upload(Trace::Rows(rows_of(&columns)))?;
            inputs.push(Input::Periodic { coefficients, log_period: period.ilog2() });
        }
        let cosets = attempt.quotient(&Quotient {
            program: &self.program,
            log_height: air.trace_length().ilog2(),
            log_cosets: air.ce_blowup_factor().ilog2(),
            inputs,
            parameters: &self.parameters,
            weights: &self.weights,
        })?;
        attempt.chunks_by_degree(cosets, air.context().num_constraint_composition_columns(), E::EXTENSION_DEGREE)
    }
}
