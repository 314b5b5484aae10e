//! The proof of one AIR, in the order of `p3-uni-stark`'s `prove_with_preprocessed`.

use std::borrow::Cow;
use std::slice;
use std::sync::OnceLock;

use hashgrove::stark::{Attempt, Source, Spec, Statement};
use hashgrove::{Error, Result};
use tracing::info_span;

use super::check::point::{self, Point};
use super::check::rows;
use super::engine::{Engine, StockStatement, stock_failure};
use super::p3::field::PrimeCharacteristicRing;
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::uni_stark::{
    Com, Commitments, OpenedValues, PreprocessedProverData, Proof, StarkGenericConfig, StarkProverTranscript,
    StarkShape, StarkVerifierTranscript, Val, prove_with_preprocessed, setup_preprocessed,
};
use super::pcs::{FriPcs, opening};
use super::preprocessed::Preprocessed;
use super::table::{Columns, Table, opened_values};
use super::trace::{are_small, on_host};
use super::{Config, GpuChallenger, ProverAir, Trace};
use crate::get_or_make;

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
    pub preprocessed: &'a Preprocessed<SC>,
    pub stock_preprocessed: &'a StockPreprocessed<SC>,
}

impl<SC: Config, A: ProverAir<SC>> Single<'_, SC, A> {
    fn protocol(&self, attempt: &mut Attempt, transcript: &mut Transcript<SC>) -> Result<Proof<SC>> {
        let Self { engine, table, air, .. } = self;
        let cap = Engine::<SC>::cap;

        let preprocessed =
            self.preprocessed.of_proof(engine, attempt, slice::from_ref(*air), slice::from_ref(table))?;
        let main = info_span!("commit to the trace")
            .in_scope(|| engine.commit(attempt, vec![Source::Trace(self.trace.source())]))?;
        let alpha =
            transcript.constraint_phase::<Com<SC>>(cap(&main), preprocessed.as_ref().map(cap), &table.public_values);

        let quotient = info_span!("compute and commit to the quotient").in_scope(|| {
            let preprocessed = preprocessed.as_ref().map(|commitment| &commitment.polynomials()[0]);
            let columns = Columns { main: &main.polynomials()[0], preprocessed, lookups: None };
            let chunks = table.quotient(attempt, columns, &[], alpha)?;
            engine.commit(attempt, chunks)
        })?;
        let random = engine.commit_to_random(attempt, &[table.log_height])?;
        let (zeta, ood_witness) = transcript.ood_phase::<Com<SC>>(cap(&quotient), random.as_ref().map(cap));

        let mut requests = Vec::from_iter(random.iter().map(|random| (random, vec![vec![zeta]])));
        requests.push((&main, vec![table.points(zeta, table.air.opens_next_main_row)]));
        requests.push((&quotient, vec![vec![zeta]; 1 << table.log_chunks]));
        if let Some(preprocessed) = &preprocessed {
            requests.push((preprocessed, vec![table.points(zeta, table.air.opens_next_preprocessed_row)]));
        }
        let evaluated = opening::evaluate(attempt, &requests)?;
        let mut values = evaluated.values().into_iter().flatten();
        let random_values = random.as_ref().and_then(|_| values.next());
        let main_values = values.next().unwrap_or_default();
        let chunks: Vec<_> = values.by_ref().take(1 << table.log_chunks).collect();
        let opened_values = opened_values(main_values, values.next(), chunks.into_iter(), random_values);

        let rules = &engine.rules;
        let opening_proof = attempt.checking(
            || check_at::<SC>(*air, table, &rules.spec, &opened_values, Point { alpha, zeta }),
            |attempt| transcript.delegate(|challenger| SC::Pcs::prove_opening(attempt, rules, evaluated, challenger)),
        )?;
        Ok(Proof {
            commitments: Commitments {
                trace: cap(&main),
                quotient_chunks: cap(&quotient),
                random: random.as_ref().map(cap),
            },
            opened_values,
            opening_proof,
            degree_bits: (table.log_height + rules.log_padding()) as usize,
            ood_pow_witness: ood_witness.unwrap_or(Val::<SC>::ZERO),
        })
    }

    fn transcript_shape(&self) -> StarkShape {
        let width = self.table.air.layout.preprocessed_width;
        let log_height = self.table.log_height as usize;
        let bits = self.engine.config.ood_proof_of_work_bits();
        let log_padding = self.engine.rules.log_padding() as usize;
        let chunks = 1 << self.table.log_chunks;
        StarkShape::new(self.air, width, log_height + log_padding, log_height, chunks, log_padding > 0, bits)
    }

    fn trace_on_host(&self) -> Result<Cow<'_, RowMajorMatrix<Val<SC>>>> {
        let Engine { runner, rules, .. } = self.engine;
        Ok(on_host(slice::from_ref(&self.trace), runner.device(), rules.is_random())?.remove(0))
    }

    fn stock_preprocessed(&self) -> Result<Option<&PreprocessedProverData<SC>>> {
        let set_up = || {
            let data_and_key =
                setup_preprocessed(&*self.engine.stock_config(), self.air, self.table.log_height as usize);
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
        are_small(slice::from_ref(&self.trace))
    }

    fn shape(&self) -> Vec<usize> {
        [self.trace.source().memory_shape(), self.table.shape().into()].concat()
    }

    fn prove(&self, attempt: &mut Attempt) -> Result<Proof<SC>> {
        let mut challenger = self.engine.begin(attempt)?;
        let mut transcript = Transcript::<SC>::new(&mut challenger, self.transcript_shape());
        // A transcript panics if it is dropped unfinished.
        let proof = self.protocol(attempt, &mut transcript).inspect_err(|_| transcript.abort())?;
        transcript.finish();
        Ok(proof)
    }

    fn check_trace(&self) -> Result<()> {
        let air = self.air;
        let trace = self.trace_on_host()?;
        rows::check::<SC>(air, "the AIR", &trace, &self.table.public_values, |mut folder| {
            air.eval(&mut folder);
            folder
        })
    }
}

impl<SC: Config, A: ProverAir<SC>> StockStatement for Single<'_, SC, A> {
    fn prove_with_stock(&self) -> Result<Proof<SC>> {
        let trace = self.trace_on_host()?.into_owned();
        let preprocessed = self.stock_preprocessed()?;
        prove_with_preprocessed(&*self.engine.stock_config(), self.air, trace, &self.table.public_values, preprocessed)
            .map_err(stock_failure)
    }

    fn check_stock_proof(&self, proof: &Proof<SC>) -> Result<()> {
        let Commitments { trace, quotient_chunks, random } = &proof.commitments;
        let preprocessed = self.stock_preprocessed()?.map(|data| data.commitment.clone());
        let mut challenger = self.engine.config.initialise_challenger();
        let mut transcript = StarkVerifierTranscript::<_, Val<SC>, _>::new(&mut challenger, self.transcript_shape());
        let alpha = transcript
            .constraint_phase::<Com<SC>>(trace.clone(), preprocessed, &self.table.public_values)
            .map_err(stock_failure)?;
        let zeta = transcript
            .ood_phase::<Com<SC>>(quotient_chunks.clone(), random.clone(), proof.ood_pow_witness)
            .map_err(stock_failure)?;
        transcript.delegate(|_| ());
        transcript.finish();
        check_at::<SC>(self.air, &self.table, &self.engine.rules.spec, &proof.opened_values, Point { alpha, zeta })
    }
}
