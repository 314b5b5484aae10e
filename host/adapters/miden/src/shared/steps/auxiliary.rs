//! The auxiliary traces, which depend on the first challenges.

use hashgrove::stark::{Attempt, Source, Trace};
use hashgrove::{Error, Matrix, Result, RowOrder};
use p3_field::PrimeCharacteristicRing;
use p3_matrix::Matrix as _;
use tracing::info_span;

use super::super::air::MultiAir;
use super::super::convert::{extension_elements, rows, scalars};
use super::super::release::build_aux_trace;
use super::super::table::LogUp;
use super::{Committed, Felt, Job, QuadFelt};

impl<MA: MultiAir<Felt, QuadFelt>> Job<'_, MA> {
    /// The auxiliary traces in the proof's order, and their values in the order of the AIRs.
    pub(super) fn aux_traces(
        &self,
        attempt: &mut Attempt,
        committed: &Committed,
        challenges: &[QuadFelt],
    ) -> Result<(Vec<Source<'static>>, Vec<Vec<QuadFelt>>)> {
        let _span = info_span!("build the auxiliary traces").entered();
        let mut sources = Vec::new();
        let mut aux_values = vec![Vec::new(); self.instance.tables.len()];
        for (rank, &index) in self.instance.order.iter().enumerate() {
            let (trace, values) = match &self.programs(index)?.log_up {
                Some(log_up) => self.log_up_trace(attempt, committed, rank, log_up, challenges)?,
                None => self.stock_aux_trace(attempt, index, challenges)?,
            };
            sources.push(Source::Trace(Trace::Matrix(trace)));
            aux_values[index] = values;
        }
        Ok((sources, aux_values))
    }

    fn log_up_trace(
        &self,
        attempt: &mut Attempt,
        committed: &Committed,
        rank: usize,
        log_up: &LogUp,
        challenges: &[QuadFelt],
    ) -> Result<(Matrix, Vec<QuadFelt>)> {
        let index = self.instance.order[rank];
        let log_height = self.instance.log_height(index);
        let subgroup = attempt.spec().subgroup(log_height)?;
        let mut matrices = Vec::new();
        for polynomials in self.polynomials(committed, rank) {
            matrices.push(attempt.values_on(polynomials, subgroup, RowOrder::Natural)?);
        }
        if let Some(period) = &self.instance.tables[index].periodic {
            matrices.push(attempt.upload(Trace::Rows(rows(period)))?);
        }

        let pipeline = attempt.pipeline();
        let parameters = self.parameters(index, challenges, &[]);
        let (columns, sum) = pipeline.running_sum(&log_up.fractions, &Vec::from_iter(&matrices), &parameters)?;
        let mean = extension_elements(&pipeline.wait(sum)?.total)[0].div_2exp_u64(log_height.into());
        let (centred, _) = pipeline.running_sum(&log_up.centred, &[&columns], scalars(&[mean]).numbers())?;
        // The running sum of `columns` and the fraction of column 0 give way to the centred sum.
        let parts = [(&centred, 0..2), (&columns, 4..columns.width())];
        let trace = pipeline.join(&Vec::from_iter(parts.into_iter().filter(|(_, range)| !range.is_empty())))?;
        Ok((trace, vec![mean]))
    }

    fn stock_aux_trace(
        &self,
        attempt: &mut Attempt,
        index: usize,
        challenges: &[QuadFelt],
    ) -> Result<(Matrix, Vec<QuadFelt>)> {
        let table = &self.instance.tables[index];
        let layout = table.layout;
        let width = 2 * layout.permutation_width;
        if width == 0 {
            return Err(Error::Unsupported(format!("table {index} has no auxiliary column")));
        }
        let Some(traces) = self.traces.filter(|_| attempt.is_proof()) else {
            return Ok((
                attempt.upload(self.blank(index, width))?,
                vec![QuadFelt::ZERO; layout.num_permutation_values],
            ));
        };
        let challenges = &challenges[..layout.num_permutation_challenges];
        let main = &traces[index];
        let (trace, values) =
            build_aux_trace(self.instance.statement, index, main, table.preprocessed.as_ref(), challenges);
        if [trace.height(), trace.width, values.len()]
            != [main.height(), layout.permutation_width, layout.num_permutation_values]
        {
            return Err(Error::Invalid(format!("table {index} builds other auxiliary columns than it declares")));
        }
        Ok((attempt.upload(Trace::Rows(rows(&trace.flatten_to_base())))?, values))
    }
}
