//! The protocol of Miden's lifted STARK, as steps on a device.

mod auxiliary;
mod opening;
mod quotient;

use hashgrove::stark::{self, Attempt, Commitment, Source, Spec, Trace, blank_rows};
use hashgrove::{Encoding, Field, Result};
use p3_matrix::dense::RowMajorMatrix;
use tracing::info_span;

use self::opening::hint;
use super::air::MultiAir;
use super::check::{Claims, check_rows};
use super::convert::{coefficients, extension_elements, numbers, rows, scalars};
use super::instance::Instance;
use super::release::public_values;
use super::table::Programs;
use super::{Felt, QuadFelt};

/// With no more cells than this in its main traces, the stock prover is done as soon as a GPU.
const SMALL_CELLS: usize = 1 << 13;

/// One proof.
pub struct Job<'a, MA: MultiAir<Felt, QuadFelt>> {
    pub instance: Instance<'a, MA>,
    /// In the order of the AIRs. A job that only counts its memory has none.
    pub traces: Option<&'a [RowMajorMatrix<Felt>]>,
}

/// The commitments that the constraints read. Each has its matrices in the proof's order.
struct Committed<'a> {
    preprocessed: Option<&'a Commitment>,
    main: &'a Commitment,
}

impl<MA: MultiAir<Felt, QuadFelt> + Sync> stark::Statement for Job<'_, MA> {
    type Proof = Vec<u8>;

    fn spec(&self) -> Result<Spec> {
        self.instance.config.spec()
    }

    fn is_small(&self) -> bool {
        let cells = self.instance.tables.iter().zip(&self.instance.log_heights);
        cells.map(|(table, &log_height)| table.layout.main_width << log_height).sum::<usize>() <= SMALL_CELLS
    }

    fn shape(&self) -> Vec<usize> {
        self.instance.log_heights.iter().map(|&log_height| log_height.into()).collect()
    }

    fn prove(&self, attempt: &mut Attempt) -> Result<Vec<u8>> {
        let instance = &self.instance;
        let params = instance.config.params;
        let trees = instance.config.trees();
        let fri_rules = instance.config.fri(instance.log_tallest())?;
        let grinder = attempt.grinder();

        let preprocessed = self.commit_to_preprocessed(attempt)?;
        let mut transcript = instance.transcript(preprocessed.as_ref().map(|commitment| &commitment.cap()[0]))?;

        let sources = instance.order.iter().map(|&index| Source::KeptTrace(self.main_trace(index))).collect();
        let mut main = info_span!("commit to the main traces").in_scope(|| attempt.commit(&trees, sources))?;
        transcript.send_root(&main.cap()[0]);
        let challenges = instance.sample_challenges(&mut transcript);

        let committed = Committed { preprocessed: preprocessed.as_ref(), main: &main };
        let (sources, aux_values) = self.aux_traces(attempt, &committed, &challenges)?;
        main.drop_traces();
        let aux = info_span!("commit to the auxiliary traces").in_scope(|| attempt.commit(&trees, sources))?;
        transcript.send_root(&aux.cap()[0]);
        instance.order.iter().for_each(|&index| transcript.send(&aux_values[index]));
        let alpha = transcript.sample();
        let beta = transcript.sample();

        let committed = Committed { preprocessed: preprocessed.as_ref(), main: &main };
        let chunks = self.quotient(attempt, &committed, &aux, &challenges, &aux_values, [alpha, beta])?;
        let quotient = info_span!("commit to the quotient").in_scope(|| attempt.commit(&trees, vec![chunks]))?;
        transcript.send_root(&quotient.cap()[0]);
        let point = instance.sample_point(&mut transcript)?;

        let commitments = Vec::from_iter(preprocessed.iter().chain([&main, &aux, &quotient]));
        let opened = self.evaluate(attempt, &commitments, point)?;
        let values = [0, 1].map(|which| self.aligned_values(&opened, which));
        values.iter().for_each(|values| transcript.send(values));

        let claims = Claims { challenges, aux_values, alpha, beta, point, values };
        let open = |attempt: &mut Attempt| {
            transcript.grind(&grinder, params.deep_pow_bits());
            let weights = self.deep_weights(&mut transcript, &commitments);
            let deep = attempt.deep(opened, weights)?;
            let fri = attempt.fri(&fri_rules, deep, |cap| {
                transcript.send_root(&cap[0]);
                transcript.grind(&grinder, params.folding_pow_bits());
                Ok(scalars(&[transcript.sample()]))
            })?;
            let mut highest_first = extension_elements(fri.final_polynomial().numbers());
            highest_first.reverse();
            transcript.send(&highest_first);

            transcript.grind(&grinder, params.query_pow_bits());
            let log_size = instance.log_tallest() + u32::from(params.log_blowup());
            let positions: Vec<_> = (0..params.num_queries()).map(|_| transcript.sample_bits(log_size)).collect();
            attempt.answer(&fri, &positions, |inputs, layers| {
                inputs.iter().for_each(|answer| hint(&mut transcript, answer, |width| instance.config.aligned(width)));
                layers.iter().for_each(|answer| hint(&mut transcript, answer, |width| width));
            })
        };
        attempt.checking(|| claims.check(instance), open)?;
        Ok(transcript.into_proof(&instance.log_heights))
    }

    fn check_trace(&self) -> Result<()> {
        self.traces.map_or(Ok(()), |traces| check_rows(&self.instance, traces))
    }
}

impl<'a, MA: MultiAir<Felt, QuadFelt>> Job<'a, MA> {
    fn main_trace(&self, index: usize) -> Trace<'a> {
        let blank = || self.blank(index, self.instance.tables[index].layout.main_width);
        self.traces.map_or_else(blank, |traces| Trace::Rows(rows(&traces[index])))
    }

    fn blank(&self, index: usize, width: usize) -> Trace<'a> {
        let rows = blank_rows(Field::Goldilocks, 1 << self.instance.log_height(index), width);
        Trace::Rows(rows.encoding(Encoding::Unreduced))
    }

    fn programs(&self, index: usize) -> Result<&'a Programs> {
        self.instance.tables[index].programs(&self.instance.statement.airs()[index])
    }

    /// The public values and then these elements, as a program's parameters.
    fn parameters(&self, index: usize, challenges: &[QuadFelt], aux_values: &[QuadFelt]) -> Vec<u64> {
        let public_values = public_values(self.instance.statement, index).iter().copied();
        let challenges = &challenges[..self.instance.tables[index].layout.num_permutation_challenges];
        numbers(public_values.chain(coefficients(challenges)).chain(coefficients(aux_values)))
    }

    /// The polynomials of the main trace of the table at this place of the proof, and of any preprocessed columns.
    fn polynomials<'c>(&self, committed: &Committed<'c>, rank: usize) -> Vec<&'c stark::Polynomials> {
        let has_preprocessed = |&&index: &&usize| self.instance.tables[index].preprocessed.is_some();
        let before = self.instance.order[..rank].iter().filter(has_preprocessed).count();
        let preprocessed = committed.preprocessed.filter(|_| has_preprocessed(&&self.instance.order[rank]));
        let preprocessed = preprocessed.map(|commitment| &commitment.polynomials()[before]);
        [&committed.main.polynomials()[rank]].into_iter().chain(preprocessed).collect()
    }

    fn commit_to_preprocessed(&self, attempt: &mut Attempt) -> Result<Option<Commitment>> {
        let Instance { config, tables, order, .. } = &self.instance;
        let matrices = order.iter().filter_map(|&index| tables[index].preprocessed.as_ref());
        let sources: Vec<_> = matrices.map(|matrix| Source::KeptTrace(Trace::Rows(rows(matrix)))).collect();
        if sources.is_empty() {
            return Ok(None);
        }
        attempt.shared_commitment(|attempt| attempt.commit(&config.trees(), sources)).map(Some)
    }
}
