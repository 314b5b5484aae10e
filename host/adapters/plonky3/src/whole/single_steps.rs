//! The proof of one AIR, in the order of `p3-uni-stark`'s `prove_with_preprocessed`.

use std::sync::OnceLock;

use hashgrove::stark::{Attempt, Commitment, Source, Spec, Statement};
use hashgrove::{Error, Result};
use p3_field::PrimeCharacteristicRing;
use p3_uni_stark::{
    Com, Commitments, OpenedValues, PreprocessedProverData, Proof, StarkGenericConfig, StarkProverTranscript,
    StarkShape, StarkVerifierTranscript, Val, prove_with_preprocessed, setup_preprocessed,
};
use tracing::info_span;

use super::check::point::{self, Point};
use super::check::rows;
use super::engine::{Engine, StockStatement, stock_failure};
use super::table::{Columns, Table, opened_values};
use super::trace::are_small;
use super::{Config, ProverAir, Trace};
use crate::pcs::{FriPcs, opening};
use crate::{GpuChallenger, get_or_make};

type Transcript<'a, SC> = StarkProverTranscript<
    'a,
    GpuChallenger<<SC as StarkGenericConfig>::Challenger>,
    Val<SC>,
    <SC as StarkGenericConfig>::Challenge,
>;

/// The stock prover's own commitment to the preprocessed columns, once it has needed one.
pub type StockPreprocessed<SC> = OnceLock<Option<PreprocessedProverData<SC>>>;

pub struct Single<'a, SC: Config, A> {
    pub engine: &'a Engine<SC>,
    pub air: &'a A,
    pub table: Table<'a, Val<SC>>,
    pub trace: Trace<'a, Val<SC>>,
    pub stock_preprocessed: &'a StockPreprocessed<SC>,
}

impl<SC: Config, A: ProverAir<SC>> Single<'_, SC, A> {
    fn protocol(&self, attempt: &mut Attempt, transcript: &mut Transcript<SC>) -> Result<Proof<SC>> {
        let Self { engine, table, air, .. } = self;
        let cap = Engine::<SC>::cap;

        let preprocessed = self.preprocessed(attempt)?;
        let main = info_span!("commit to the trace")
            .in_scope(|| engine.commit(attempt, vec![Source::Trace(self.trace.source())]))?;
        let alpha =
            transcript.constraint_phase::<Com<SC>>(cap(&main), preprocessed.as_ref().map(cap), table.public_values);

        let quotient = info_span!("compute and commit to the quotient").in_scope(|| {
            let preprocessed = preprocessed.as_ref().map(|commitment| &commitment.polynomials()[0]);
            let columns = Columns { main: &main.polynomials()[0], preprocessed, lookups: None };
            let chunks = table.quotient(attempt, columns, &[], alpha)?;
            engine.commit(attempt, chunks)
        })?;
        let (zeta, ood_witness) = transcript.ood_phase::<Com<SC>>(cap(&quotient), None);

        let chunk_count = 1 << table.log_chunks;
        let mut requests = vec![
            (&main, vec![table.points(zeta, table.air.opens_next_main_row)]),
            (&quotient, vec![vec![zeta]; chunk_count]),
        ];
        if let Some(preprocessed) = &preprocessed {
            requests.push((preprocessed, vec![table.points(zeta, table.air.opens_next_preprocessed_row)]));
        }
        let evaluated = opening::evaluate(attempt, &requests)?;
        let values = &evaluated.values;
        let fixed = values.get(2).map(|matrices| matrices[0].clone());
        let opened_values = opened_values(values[0][0].clone(), fixed, values[1].iter().cloned());

        let rules = &engine.rules;
        let opening_proof = attempt.checking(
            || check_at::<SC>(*air, table, &rules.spec, &opened_values, Point { alpha, zeta }),
            |attempt| transcript.delegate(|challenger| SC::Pcs::prove_opening(attempt, rules, evaluated, challenger)),
        )?;
        Ok(Proof {
            commitments: Commitments { trace: cap(&main), quotient_chunks: cap(&quotient), random: None },
            opened_values,
            opening_proof,
            degree_bits: table.log_height as usize,
            ood_pow_witness: ood_witness.unwrap_or(Val::<SC>::ZERO),
        })
    }

    fn preprocessed(&self, attempt: &mut Attempt) -> Result<Option<Commitment>> {
        let commit =
            |attempt: &mut Attempt| self.engine.commit_to_preprocessed(attempt, std::slice::from_ref(self.air));
        self.table.air.preprocessed_height.map(|_| attempt.shared_commitment(commit)).transpose()
    }

    fn transcript_shape(&self) -> StarkShape {
        let width = self.table.air.layout.preprocessed_width;
        let log_height = self.table.log_height as usize;
        let bits = self.engine.config.ood_proof_of_work_bits();
        StarkShape::new(self.air, width, log_height, log_height, 1 << self.table.log_chunks, false, bits)
    }

    fn stock_preprocessed(&self) -> Result<Option<&PreprocessedProverData<SC>>> {
        let set_up = || {
            let data_and_key = setup_preprocessed(&self.engine.config, self.air, self.table.log_height as usize);
            data_and_key.map(|both| both.map(|(data, _)| data))
        };
        Ok(get_or_make(self.stock_preprocessed, set_up).map_err(stock_failure)?.as_ref())
    }
}

fn check_at<SC: Config>(
    air: &impl ProverAir<SC>,
    table: &Table<Val<SC>>,
    spec: &Spec,
    opened: &OpenedValues<SC::Challenge>,
    point: Point<SC::Challenge>,
) -> Result<()> {
    let holds = point::holds::<SC>(air, table, spec, opened, point, |mut folder| {
        air.eval(&mut folder);
        folder.accumulator
    });
    if holds { Ok(()) } else { Err(Error::Mismatch(point::FAULT.into())) }
}

impl<SC: Config, A: ProverAir<SC>> Statement for Single<'_, SC, A> {
    type Proof = Proof<SC>;

    fn spec(&self) -> Result<Spec> {
        Ok(self.engine.rules.spec)
    }

    fn is_small(&self) -> bool {
        are_small(std::slice::from_ref(&self.trace))
    }

    fn shape(&self) -> Vec<usize> {
        self.trace.shape().into()
    }

    fn prove(&self, attempt: &mut Attempt) -> Result<Proof<SC>> {
        let mut challenger = self.engine.challenger(attempt);
        let mut transcript = Transcript::<SC>::new(&mut challenger, self.transcript_shape());
        // A transcript panics if it is dropped unfinished.
        let proof = self.protocol(attempt, &mut transcript).inspect_err(|_| transcript.abort())?;
        transcript.finish();
        Ok(proof)
    }

    fn check_trace(&self) -> Result<()> {
        let air = self.air;
        let trace = self.trace.on_host(self.engine.runner.device())?;
        rows::check::<SC>(air, "the AIR", &trace, self.table.public_values, |mut folder| {
            air.eval(&mut folder);
            folder
        })
    }
}

impl<SC: Config, A: ProverAir<SC>> StockStatement for Single<'_, SC, A> {
    fn prove_with_stock(&self) -> Result<Proof<SC>> {
        let trace = self.trace.on_host(self.engine.runner.device())?.into_owned();
        let preprocessed = self.stock_preprocessed()?;
        prove_with_preprocessed(&self.engine.config, self.air, trace, self.table.public_values, preprocessed)
            .map_err(stock_failure)
    }

    fn check_stock_proof(&self, proof: &Proof<SC>) -> Result<()> {
        let Commitments { trace, quotient_chunks, .. } = &proof.commitments;
        let preprocessed = self.stock_preprocessed()?.map(|data| data.commitment.clone());
        let mut challenger = self.engine.config.initialise_challenger();
        let mut transcript = StarkVerifierTranscript::<_, Val<SC>, _>::new(&mut challenger, self.transcript_shape());
        let alpha = transcript
            .constraint_phase::<Com<SC>>(trace.clone(), preprocessed, self.table.public_values)
            .map_err(stock_failure)?;
        let zeta = transcript
            .ood_phase::<Com<SC>>(quotient_chunks.clone(), None, proof.ood_pow_witness)
            .map_err(stock_failure)?;
        transcript.delegate(|_| ());
        transcript.finish();
        check_at::<SC>(self.air, &self.table, &self.engine.rules.spec, &proof.opened_values, Point { alpha, zeta })
    }
}
