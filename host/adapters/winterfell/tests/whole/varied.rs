//! An AIR over any field, in which a test chooses the shape, the assertions and how the constraints are written.
//!
//! Column 0 counts through a period of 4. Each further column becomes its power plus its neighbour and the periodic
//! values. An auxiliary column is a running product.

use winter_air::AuxRandElements;
use winter_prover::math::{ExtensibleField, ExtensionOf, FieldElement, StarkField, ToElements};
use winter_prover::matrix::ColMatrix;
use winter_prover::{
    Air, AirContext, Assertion, EvaluationFrame, ProofOptions, Trace, TraceInfo, TransitionConstraintDegree,
};

use crate::provers::Witness;

pub trait Base: StarkField + ExtensibleField<2> + ExtensibleField<3> + 'static {}
impl<B: StarkField + ExtensibleField<2> + ExtensibleField<3> + 'static> Base for B {}

/// The steps of an assertion.
#[derive(Clone, Copy, Debug)]
pub enum Steps {
    Single(usize),
    /// From this step on, at every 4th. Only column 0 has that period.
    Periodic(usize),
    Sequence {
        first: usize,
        stride: usize,
    },
}

/// A way to write a term that is zero, or the same, in the real field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    None,
    DividesByAConstant,
    Inverts,
    Compares,
    ReadsACoefficient,
    ReadsASlice,
    Conjugates,
    Formats,
    BranchesOnSize,
    PanicsOnSize,
    UsesAThread,
}

#[derive(Clone, Debug)]
pub struct Design {
    pub log_rows: usize,
    pub width: usize,
    pub aux_width: usize,
    pub degree: u32,
    pub periods: Vec<usize>,
    pub exemptions: usize,
    /// The column of each, where auxiliary columns follow the main ones. Each segment needs one.
    pub assertions: Vec<(usize, Steps)>,
    /// A public input that becomes a constant of the constraints.
    pub constant: u32,
    pub quirk: Quirk,
    /// Makes every row the same.
    pub is_constant: bool,
}

impl Default for Design {
    fn default() -> Self {
        let assertions = vec![(1, Steps::Single(0))];
        Self {
            log_rows: 4,
            width: 3,
            aux_width: 0,
            degree: 3,
            periods: vec![],
            exemptions: 1,
            assertions,
            constant: 5,
            quirk: Quirk::None,
            is_constant: false,
        }
    }
}

impl Design {
    fn periodic<B: Base>(&self) -> Vec<Vec<B>> {
        let counter = [1u8, 1, 1].map(B::from).into_iter().chain([-B::from(3u8)]).collect();
        let column = |&period: &usize| (0..period as u32).map(|i| B::from(i + 2).exp(11u32.into())).collect();
        [counter].into_iter().chain(self.periods.iter().map(column)).collect()
    }

    fn next_row<E: FieldElement>(&self, row: &[E], periodic: &[E]) -> Vec<E> {
        if self.is_constant {
            return row.to_vec();
        }
        let added = periodic[1..].iter().fold(E::from(self.constant), |sum, &value| sum + value);
        let cell = |i: usize| row[i].exp(self.degree.into()) + row[i - 1] + added;
        [row[0] + periodic[0]].into_iter().chain((1..self.width).map(cell)).collect()
    }

    /// `first` is the number of the segment's first column.
    fn assertions<E: FieldElement>(&self, cells: &ColMatrix<E>, first: usize) -> Vec<Assertion<E>> {
        let own = self.assertions.iter().filter(|(column, _)| (first..first + cells.num_cols()).contains(column));
        let assertion = |&(column, steps): &(usize, Steps)| {
            let (column, values) = (column - first, cells.get_column(column - first));
            match steps {
                Steps::Single(step) => Assertion::single(column, step, values[step]),
                Steps::Periodic(step) => Assertion::periodic(column, step, 4, values[step]),
                Steps::Sequence { first, stride } => Assertion::sequence(
                    column,
                    first,
                    stride,
                    values[first..].iter().step_by(stride).copied().collect(),
                ),
            }
        };
        own.map(assertion).collect()
    }

    pub fn trace<B: Base>(&self) -> Varied<B> {
        let rows = 1 << self.log_rows;
        let periodic = self.periodic::<B>();
        let mut row = Vec::from_iter((7..).map(<B as From<u32>>::from).take(self.width));
        let mut cells = ColMatrix::new(vec![vec![B::ZERO; rows]; self.width]);
        for step in 0..rows {
            cells.update_row(step, &row);
            row = self.next_row(&row, &Vec::from_iter(periodic.iter().map(|column| column[step % column.len()])));
            // The exempt rows break the constraints.
            row[1] += B::from(u8::from(step + self.exemptions >= rows));
        }
        let info = TraceInfo::new_multi_segment(self.width, self.aux_width, self.aux_width, rows, vec![]);
        Varied { design: self.clone(), info, cells }
    }
}

/// The trace, which is also the public input: the AIR reads the asserted values from it.
#[derive(Clone)]
pub struct Varied<B: Base> {
    design: Design,
    info: TraceInfo,
    pub cells: ColMatrix<B>,
}

impl<B: Base> ToElements<B> for Varied<B> {
    fn to_elements(&self) -> Vec<B> {
        vec![self.design.constant.into()]
    }
}

impl<B: Base> Trace for Varied<B> {
    type BaseField = B;

    fn info(&self) -> &TraceInfo {
        &self.info
    }

    fn main_segment(&self) -> &ColMatrix<B> {
        &self.cells
    }

    fn read_main_frame(&self, step: usize, frame: &mut EvaluationFrame<B>) {
        self.cells.read_row_into(step, frame.current_mut());
        self.cells.read_row_into((step + 1) % self.length(), frame.next_mut());
    }
}

impl<B: Base> Witness for Varied<B> {
    type Air = VariedAir<B>;

    fn public_inputs(&self) -> Self {
        self.clone()
    }

    fn aux_segment<E: FieldElement<BaseField = B>>(&self, random: &AuxRandElements<E>) -> ColMatrix<E> {
        let products = |&random: &E| {
            let step = |product: &mut E, &cell| Some(std::mem::replace(product, *product * (E::from(cell) + random)));
            self.cells.get_column(1).iter().scan(random, step).collect()
        };
        ColMatrix::new(random.rand_elements().iter().map(products).collect())
    }
}

pub struct VariedAir<B: Base>(AirContext<B>, Varied<B>);

impl<B: Base> Air for VariedAir<B> {
    type BaseField = B;
    type PublicInputs = Varied<B>;

    fn new(info: TraceInfo, trace: Varied<B>, options: ProofOptions) -> Self {
        let Design { width, aux_width, degree, exemptions, ref assertions, .. } = trace.design;
        let degrees = |degree, count| vec![TransitionConstraintDegree::new(degree); count];
        let main_count = assertions.iter().filter(|(column, _)| *column < width).count();
        let main = degrees(degree as usize, width);
        let aux = degrees(2, aux_width);
        let context =
            AirContext::new_multi_segment(info, main, aux, main_count, assertions.len() - main_count, options);
        Self(context.set_num_transition_exemptions(exemptions), trace)
    }

    fn context(&self) -> &AirContext<B> {
        &self.0
    }

    fn get_periodic_column_values(&self) -> Vec<Vec<B>> {
        self.1.design.periodic()
    }

    fn evaluate_transition<E: FieldElement<BaseField = B>>(
        &self,
        frame: &EvaluationFrame<E>,
        periodic: &[E],
        out: &mut [E],
    ) {
        let design = &self.1.design;
        let x = frame.current()[1];
        let three = E::from(3u8);
        for ((out, &next), expected) in out.iter_mut().zip(frame.next()).zip(design.next_row(frame.current(), periodic))
        {
            *out += next - expected;
        }
        // A debug build of Winterfell wants every constraint to have the degree that it declares.
        out[0] += out[1];
        let is_real = size_of::<E>() == E::ELEMENT_BYTES;
        out[1] += x - match design.quirk {
            Quirk::None => x,
            Quirk::DividesByAConstant => -(x / three) * -three.inv().inv(),
            Quirk::Inverts => x.inv().inv(),
            Quirk::Compares => {
                if x == three {
                    three
                } else {
                    x
                }
            }
            Quirk::ReadsACoefficient => x + E::from(x.base_element(0) - x.base_element(0)),
            Quirk::ReadsASlice => E::slice_from_base_elements(E::slice_as_base_elements(&[x]))[0],
            Quirk::Conjugates => x + x.conjugate() - x.conjugate(),
            Quirk::Formats => x * E::from(u8::from(!x.to_string().is_empty())),
            Quirk::BranchesOnSize => {
                if is_real {
                    x
                } else {
                    x.double()
                }
            }
            Quirk::PanicsOnSize => Some(x).filter(|_| is_real).unwrap(),
            Quirk::UsesAThread => std::thread::scope(|scope| scope.spawn(|| x.double() - x).join().unwrap()),
        };
    }

    fn evaluate_aux_transition<F, E>(
        &self,
        main: &EvaluationFrame<F>,
        aux: &EvaluationFrame<E>,
        _: &[F],
        random: &AuxRandElements<E>,
        out: &mut [E],
    ) where
        F: FieldElement<BaseField = B>,
        E: FieldElement<BaseField = B> + ExtensionOf<F>,
    {
        for (i, &random) in random.rand_elements().iter().enumerate() {
            out[i] = aux.next()[i] - aux.current()[i].mul_base(main.current()[1]) - aux.current()[i] * random;
        }
    }

    fn get_assertions(&self) -> Vec<Assertion<B>> {
        self.1.design.assertions(&self.1.cells, 0)
    }

    fn get_aux_assertions<E: FieldElement<BaseField = B>>(&self, random: &AuxRandElements<E>) -> Vec<Assertion<E>> {
        self.1.design.assertions(&self.1.aux_segment(random), self.1.design.width)
    }
}
