//! The one quotient of all tables.

use hashgrove::Result;
use hashgrove::stark::{Attempt, Commitment, Input, Quotient, Source, Trace};
use tracing::info_span;

use super::super::air::MultiAir;
use super::super::convert::{rows, scalars};
use super::super::instance::falling_powers;
use super::{Committed, Felt, Job, QuadFelt};

impl<MA: MultiAir<Felt, QuadFelt>> Job<'_, MA> {
    /// The chunks of the weighted sum of all tables' quotients, side by side. Chunk `t` equals that sum on coset `t`.
    pub(super) fn quotient(
        &self,
        attempt: &mut Attempt,
        committed: &Committed,
        aux: &Commitment,
        challenges: &[QuadFelt],
        aux_values: &[Vec<QuadFelt>],
        [alpha, beta]: [QuadFelt; 2],
    ) -> Result<Source<'static>> {
        let _span = info_span!("evaluate the constraints").entered();
        let instance = &self.instance;
        let log_chunks = instance.log_chunks();
        let mut quotients = Vec::new();
        for (rank, &index) in instance.order.iter().enumerate() {
            let table = &instance.tables[index];
            let mut inputs = Vec::from_iter(self.polynomials(committed, rank).into_iter().map(Input::Committed));
            if let Some(period) = &table.periodic {
                inputs.push(attempt.periodic(Trace::Rows(rows(period)))?);
            }
            inputs.push(Input::Committed(&aux.polynomials()[rank]));
            let program = &self.programs(index)?.constraints;
            let job = Quotient {
                program,
                log_height: instance.log_height(index),
                log_cosets: table.log_degree,
                inputs,
                parameters: &self.parameters(index, challenges, &aux_values[index]),
                weights: &scalars(&falling_powers(alpha, program.constraint_count())),
            };
            quotients.push(attempt.whole_quotient(&job, log_chunks)?);
        }

        // A quotient is a matrix of its two coefficients, so a table's weight also comes times `X`.
        let weights: Vec<_> =
            falling_powers(beta, quotients.len()).into_iter().map(|it| scalars(&[it]).spread(2)).collect();
        let terms = Vec::from_iter(quotients.iter().zip(weights.iter().map(|weights| weights.numbers())));
        let sum = attempt.pipeline().sum_lifted(&terms)?;
        drop(quotients);
        attempt.chunks_by_coset(&sum, log_chunks)
    }
}
