//! A statement of any width. At each step, every cell of a row becomes its cube plus its neighbour. The first cell of the
//! last row has a given value.
//!
//! An auxiliary segment, if there is one, holds running products of the first cell plus a random element.

use winter_air::AuxRandElements;
use winter_prover::math::{ExtensionOf, FieldElement};
use winter_prover::matrix::ColMatrix;
use winter_prover::{
    Air, AirContext, Assertion, EvaluationFrame, ProofOptions, Trace, TraceInfo, TransitionConstraintDegree,
};

use crate::provers::Witness;
use harness::Shape;

pub type F = winter_prover::math::fields::f64::BaseElement;

fn first_row(columns: usize) -> impl Iterator<Item = F> {
    (2..).map(F::new).take(columns)
}

fn next_row<E: FieldElement>(row: &[E]) -> impl Iterator<Item = E> {
    row.iter().zip(row.iter().cycle().skip(1)).map(|(&cell, &neighbour)| cell.cube() + neighbour)
}

#[derive(Clone)]
pub struct CubicTrace {
    info: TraceInfo,
    cells: ColMatrix<F>,
}

impl CubicTrace {
    pub fn new(shape: Shape, aux_columns: usize) -> Self {
        let mut row: Vec<_> = first_row(shape.columns).collect();
        let rows = 1 << shape.log_rows;
        let mut cells = ColMatrix::new(vec![vec![F::ZERO; rows]; shape.columns]);
        for step in 0..rows {
            cells.update_row(step, &row);
            row = next_row(&row).collect();
        }
        Self { info: TraceInfo::new_multi_segment(shape.columns, aux_columns, aux_columns, rows, vec![]), cells }
    }
}

impl Witness for CubicTrace {
    type Air = CubicAir;

    /// The first cell of the last row.
    fn public_inputs(&self) -> F {
        self.cells.get(0, self.length() - 1)
    }

    fn aux_segment<E: FieldElement<BaseField = F>>(&self, random: &AuxRandElements<E>) -> ColMatrix<E> {
        let products = |&random: &E| {
            let step = |product: &mut E, &cell| Some(std::mem::replace(product, *product * (E::from(cell) + random)));
            self.cells.get_column(0).iter().scan(E::ONE, step).collect()
        };
        ColMatrix::new(random.rand_elements().iter().map(products).collect())
    }
}

impl Trace for CubicTrace {
    type BaseField = F;

    fn info(&self) -> &TraceInfo {
        &self.info
    }

    fn main_segment(&self) -> &ColMatrix<F> {
        &self.cells
    }

    fn read_main_frame(&self, step: usize, frame: &mut EvaluationFrame<F>) {
        self.cells.read_row_into(step, frame.current_mut());
        self.cells.read_row_into((step + 1) % self.length(), frame.next_mut());
    }
}

pub struct CubicAir {
    context: AirContext<F>,
    result: F,
}

impl Air for CubicAir {
    type BaseField = F;
    type PublicInputs = F;

    fn new(info: TraceInfo, result: F, options: ProofOptions) -> Self {
        let main = info.main_trace_width();
        let aux = info.aux_segment_width();
        let degrees = |degree, count| vec![TransitionConstraintDegree::new(degree); count];
        let context = AirContext::new_multi_segment(info, degrees(3, main), degrees(2, aux), main + 1, aux, options);
        Self { context, result }
    }

    fn context(&self) -> &AirContext<F> {
        &self.context
    }

    fn evaluate_transition<E: FieldElement<BaseField = F>>(&self, frame: &EvaluationFrame<E>, _: &[E], out: &mut [E]) {
        for ((out, &next), expected) in out.iter_mut().zip(frame.next()).zip(next_row(frame.current())) {
            *out = next - expected;
        }
    }

    fn get_assertions(&self) -> Vec<Assertion<F>> {
        let start = first_row(self.trace_info().main_trace_width()).enumerate();
        let end = Assertion::single(0, self.trace_length() - 1, self.result);
        start.map(|(column, cell)| Assertion::single(column, 0, cell)).chain([end]).collect()
    }

    fn evaluate_aux_transition<B, E>(
        &self,
        main: &EvaluationFrame<B>,
        aux: &EvaluationFrame<E>,
        _: &[B],
        random: &AuxRandElements<E>,
        out: &mut [E],
    ) where
        B: FieldElement<BaseField = F>,
        E: FieldElement<BaseField = F> + ExtensionOf<B>,
    {
        for (column, &random) in random.rand_elements().iter().enumerate() {
            out[column] = aux.next()[column] - aux.current()[column] * (E::from(main.current()[0]) + random);
        }
    }

    fn get_aux_assertions<E: FieldElement<BaseField = F>>(&self, _: &AuxRandElements<E>) -> Vec<Assertion<E>> {
        (0..self.trace_info().aux_segment_width()).map(|column| Assertion::single(column, 0, E::ONE)).collect()
    }
}
