//! The quotient of a table's constraints, a coset at a time.

use super::{Attempt, Polynomials, Scalars, reverse_bits};
use crate::air::Program;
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
    /// The quotient's values on each of its cosets, with that coset. The cosets are in natural order: point `i` of coset `j`
    /// is point `i * 2^log_cosets + j` of their union. Provers differ in how they turn these into committed columns.
    pub fn quotient(&mut self, job: &Quotient) -> Result<Vec<(Matrix, Domain)>> {
        let subgroup = self.spec.subgroup(job.log_height)?;
        // The next row of a point is in its own coset, so one coset of the inputs is enough.
        let on_coset = |index| {
            let place = reverse_bits(index, job.log_cosets);
            let on = self.spec.coset(job.log_height, place)?;
            let matrices =
                job.inputs.iter().map(|input| self.input_on(input, on, place)).collect::<Result<Vec<_>>>()?;
            let matrices: Vec<_> = matrices.iter().collect();
            let weights = job.weights.numbers();
            Ok((self.pipeline.quotient(job.program, subgroup, on, &matrices, job.parameters, weights)?, on))
        };
        (0..1 << job.log_cosets).map(on_coset).collect()
    }

    fn input_on(&mut self, input: &Input, on: Domain, place: usize) -> Result<Matrix> {
        match input {
            Input::Committed(polynomials) => self.coset(polynomials, place),
            Input::Periodic { coefficients, log_period } => {
                let shift = on.field().power(on.shift(), (on.size() >> log_period) as u64);
                let powers = self.spec.subgroup(*log_period)?.shifted(shift)?;
                self.pipeline.evaluate(coefficients.clone(), powers, RowOrder::BitReversed)
            }
        }
    }
}
