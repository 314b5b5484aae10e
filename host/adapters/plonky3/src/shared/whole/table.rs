//! One AIR in one proof: its quotient, and where it is opened.

use hashgrove::Result;
use hashgrove::stark::{Attempt, Input, Polynomials, Quotient, Source, Spec, Trace};

use super::Element;
use super::air::CompiledAir;
use super::convert::element::{dense_rows, numbers, scalars};
use super::p3::field::ExtensionField;
use super::p3::matrix::Matrix as _;
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::uni_stark::{OpenedValues, PreprocessedOpenedValues};

pub struct Table<'a, F> {
    pub air: &'a CompiledAir,
    pub log_height: u32,
    /// The quotient has `2^log_chunks` points for each row of the trace.
    pub log_chunks: u32,
    pub public_values: Vec<F>,
    /// The periodic columns, each repeated to the longest period.
    pub periodic: Option<RowMajorMatrix<F>>,
    /// A warm-up has zeros in place of the preprocessed columns, so that it can be shorter than they are.
    pub is_warm_up: bool,
}

/// The committed columns of one table.
pub struct Columns<'a> {
    pub main: &'a Polynomials,
    pub preprocessed: Option<&'a Polynomials>,
    pub lookups: Option<&'a Polynomials>,
}

impl<F: Element> Table<'_, F> {
    /// The parameters of the table's programs: its public values, and then these of its lookups.
    pub fn parameters<EF: ExtensionField<F>>(&self, of_lookups: &[EF]) -> Vec<u64> {
        [numbers::<F, F>(&self.public_values), numbers(of_lookups)].concat()
    }

    /// The chunks of the quotient. `of_lookups` is the challenges of the lookups, and their total.
    pub fn quotient<EF: ExtensionField<F>>(
        &self,
        attempt: &mut Attempt,
        columns: Columns,
        of_lookups: &[EF],
        alpha: EF,
    ) -> Result<Vec<Source<'static>>> {
        let program = &self.air.program;
        // The first constraint has the highest power.
        let mut weights = alpha.powers().take(program.constraint_count()).collect();
        weights.reverse();

        let mut inputs = vec![Input::Committed(columns.main)];
        inputs.extend(columns.preprocessed.map(Input::Committed));
        if let Some(period) = &self.periodic {
            inputs.push(attempt.periodic(Trace::Rows(dense_rows(period)))?);
        }
        inputs.extend(columns.lookups.map(Input::Committed));
        let chunks = attempt.quotient(&Quotient {
            program,
            log_height: self.log_height,
            log_cosets: self.log_chunks,
            inputs,
            parameters: &self.parameters(of_lookups),
            weights: &scalars(program.extension(), &weights),
        })?;
        attempt.chunks(chunks)
    }

    /// `zeta`, and if the next row is opened too, the point after it.
    pub fn points<EF: ExtensionField<F>>(&self, zeta: EF, opens_next_row: bool) -> Vec<EF> {
        let next = zeta * F::two_adic_generator(self.log_height as usize);
        [zeta].into_iter().chain(opens_next_row.then_some(next)).collect()
    }

    /// What the memory of a proof depends on, beside the trace.
    pub fn shape(&self) -> [usize; 3] {
        [self.periodic.as_ref().map_or(0, |table| table.height()), self.log_chunks as usize, self.is_warm_up.into()]
    }

    /// The shift of each chunk's coset.
    pub fn chunk_shifts(&self, spec: &Spec) -> Vec<F> {
        let generator = F::two_adic_generator((self.log_height + self.log_chunks) as usize);
        generator.shifted_powers(F::from_u64(spec.shift)).take(1 << self.log_chunks).collect()
    }
}

/// A matrix's values at its first point, and at its second if it has one.
pub fn local_and_next<EF>(mut values: Vec<Vec<EF>>) -> (Vec<EF>, Option<Vec<EF>>) {
    (values.remove(0), values.pop())
}

/// The part of a proof that has one table's opened values.
pub fn opened_values<EF>(
    main: Vec<Vec<EF>>,
    preprocessed: Option<Vec<Vec<EF>>>,
    chunks: impl Iterator<Item = Vec<Vec<EF>>>,
    random: Option<Vec<Vec<EF>>>,
) -> OpenedValues<EF> {
    let (trace_local, trace_next) = local_and_next(main);
    let preprocessed = preprocessed.map(local_and_next).map(|(local, next)| PreprocessedOpenedValues { local, next });
    let random = random.map(|values| local_and_next(values).0);
    OpenedValues { trace_local, trace_next, preprocessed, quotient_chunks: chunks.flatten().collect(), random }
}
