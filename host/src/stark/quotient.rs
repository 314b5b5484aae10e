//! The quotient of a table's constraints, a coset at a time.

use super::{Attempt, MemoryPlan, Polynomials, Scalars, Trace, reverse_bits};
use crate::air::Program;
use crate::backend::{MatrixShape, Pieces};
use crate::{Domain, Matrix, Result, RowOrder};

/// The constraints of one table, and all that they read.
#[derive(Debug)]
pub struct Quotient<'a> {
    /// The constraints.
    pub program: &'a Program,
    /// The table has `2^log_height` rows.
    pub log_height: u32,
    /// The quotient is evaluated on `2^log_cosets` cosets, as its degree demands.
    pub log_cosets: u32,
    /// The program's matrices.
    pub inputs: Vec<Input<'a>>,
    /// The program's parameters, as canonical numbers.
    pub parameters: &'a [u64],
    /// A weight for each constraint.
    pub weights: &'a Scalars,
}

/// A matrix that constraints read.
#[derive(Debug)]
pub enum Input<'a> {
    /// Columns of a commitment.
    Committed(&'a Polynomials),
    /// Public columns that repeat every `2^log_period` rows. With `n` rows in all, each is a polynomial in
    /// `x^(n / period)`.
    Periodic {
        /// The coefficients of those polynomials, which may be fewer than the period.
        coefficients: Matrix,
        /// The base-2 logarithm of the period.
        log_period: u32,
    },
}

impl Attempt<'_, '_> {
    /// Periodic columns, from their values over one period.
    pub fn periodic(&mut self, period: Trace) -> Result<Input<'static>> {
        let subgroup = self.domain_of(&period)?;
        let values = self.upload(period)?;
        let coefficients = self.pipeline.interpolate(values, subgroup, RowOrder::Natural)?;
        Ok(Input::Periodic { coefficients, log_period: subgroup.log_size() })
    }

    /// The quotient's values on each of its cosets, with that coset. The cosets are in natural order: point `i` of coset `j`
    /// is point `i * 2^log_cosets + j` of their union. Provers differ in how they turn these into committed columns.
    pub fn quotient(&mut self, job: &Quotient) -> Result<Vec<(Matrix, Domain)>> {
        // Masked polynomials have twice as many coefficients as the table has rows, so each of their cosets is two of these.
        let log_shared = u32::from(self.random_columns() > 0);
        let mut by_place = Vec::new();
        for place in 0..1 << job.log_cosets.saturating_sub(log_shared) {
            let on = self.spec.coset(job.log_height + log_shared, place)?;
            let values = self.quotient_on(job, on, |attempt, polynomials| attempt.coset(polynomials, place))?;
            for part in 0..1 << log_shared {
                let rows = values.slice(part << job.log_height..(part + 1) << job.log_height)?;
                by_place.push((rows, self.spec.coset(job.log_height, by_place.len())?));
            }
        }
        Ok((0..1 << job.log_cosets).map(|index| by_place[reverse_bits(index, job.log_cosets)].clone()).collect())
    }

    /// The quotient's values on the first `2^log_cosets` cosets, as one column in bit-reversed order. If those are more than
    /// its degree demands, it is extended to the others.
    pub fn whole_quotient(&mut self, job: &Quotient, log_cosets: u32) -> Result<Matrix> {
        let on = self.spec.first_cosets(job.log_height, job.log_cosets)?;
        let values = if self.plan == MemoryPlan::Fastest {
            self.quotient_on(job, on, |attempt, polynomials| attempt.values_on(polynomials, on, RowOrder::BitReversed))?
        } else {
            let cosets = self.quotient(job)?;
            let by_place = (0..cosets.len()).map(|place| &cosets[reverse_bits(place, job.log_cosets)].0);
            self.stack(&Vec::from_iter(by_place))?
        };
        if log_cosets == job.log_cosets {
            return Ok(values);
        }
        self.pipeline.lde(values, on, self.spec.first_cosets(job.log_height, log_cosets)?, RowOrder::BitReversed)
    }

    /// The quotient on some whole cosets. The next row of a point is in its own coset, so the inputs need no others.
    fn quotient_on(
        &mut self,
        job: &Quotient,
        on: Domain,
        values_of: impl Fn(&mut Self, &Polynomials) -> Result<Matrix>,
    ) -> Result<Matrix> {
        let mut matrices = Vec::new();
        for input in &job.inputs {
            matrices.push(match input {
                Input::Committed(polynomials) => values_of(self, polynomials)?,
                Input::Periodic { coefficients, log_period } => {
                    let log_repeats = job.log_height - log_period;
                    let shift = on.field().power(on.shift(), 1 << log_repeats);
                    let powers = self.spec.subgroup(on.log_size() - log_repeats)?.shifted(shift)?;
                    self.pipeline.evaluate(coefficients.clone(), powers, RowOrder::BitReversed)?
                }
            });
        }
        let subgroup = self.spec.subgroup(job.log_height)?;
        let matrices = Vec::from_iter(&matrices);
        self.pipeline.quotient(job.program, subgroup, on, &matrices, job.parameters, job.weights.numbers())
    }

    /// Row-major matrices of one shape, each below the one before.
    fn stack(&mut self, matrices: &[&Matrix]) -> Result<Matrix> {
        let mut pieces = Vec::new();
        for matrix in matrices {
            pieces.push(Pieces::whole(self.pipeline.view(matrix)?));
        }
        let memory = self.pipeline.step(|backend| backend.concatenate(&pieces))?;
        let shape = matrices[0].shape();
        Ok(self.pipeline.matrix(memory, MatrixShape { height: shape.height * matrices.len(), ..shape }))
    }
}
