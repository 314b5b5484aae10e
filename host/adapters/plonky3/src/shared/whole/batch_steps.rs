//! The proof of a batch, in the order of `p3-batch-stark`'s `prove_batch`.

use std::borrow::Cow;

use hashgrove::stark::{self, Attempt, Commitment, Source, Spec, Statement, fill_traces};
use hashgrove::{Error, Result, RowOrder};
use tracing::info_span;

use super::check::batch::{BatchCheck, LookupValues};
use super::check::point::Point;
use super::convert::constraints::STACK_BYTES;
use super::convert::element::elements;
use super::engine::{Engine, StockStatement, stock_failure};
use super::p3::air::symbolic::SymbolicExpressionExt;
use super::p3::batch_stark::proof::OpenedValuesWithLookups;
use super::p3::batch_stark::{
    BatchCommitments, BatchOpenedValues, BatchProof, BatchProverTranscript, BatchShape, BatchVerifierTranscript,
    ProverData, StarkInstance, prove_batch,
};
use super::p3::commit::OpenedValues;
use super::p3::field::Algebra;
use super::p3::lookup::{LogUpGadget, Lookup, LookupTerminal};
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::uni_stark::{Com, StarkGenericConfig, Val};
use super::pcs::{FriPcs, opening};
use super::preprocessed::Preprocessed;
use super::table::{Columns, Table, local_and_next, opened_values};
use super::trace::{are_small, on_host};
use super::{BatchAir, Config, GpuChallenger, HIDING_BATCH_CAN_HANG, Trace};

type Transcript<'a, SC> = BatchProverTranscript<
    'a,
    GpuChallenger<<SC as StarkGenericConfig>::Challenger>,
    Val<SC>,
    <SC as StarkGenericConfig>::Challenge,
    Com<SC>,
>;

pub struct Batch<'a, SC: Config, A> {
    pub engine: &'a Engine<SC>,
    pub airs: &'a [A],
    pub data: &'a ProverData<SC>,
    pub preprocessed: &'a Preprocessed<SC>,
    pub tables: Vec<Table<'a, Val<SC>>>,
    pub traces: Vec<Trace<'a, Val<SC>>>,
}

/// The commitments that the constraints read. Each has a matrix only for the tables that have such columns.
#[derive(Clone, Copy)]
struct Committed<'a> {
    main: &'a Commitment,
    preprocessed: Option<&'a Commitment>,
    lookups: Option<&'a Commitment>,
}

impl<SC: Config, A: BatchAir<SC>> Batch<'_, SC, A> {
    fn protocol(&self, attempt: &mut Attempt, transcript: &mut Transcript<SC>) -> Result<BatchProof<SC>> {
        let cap = Engine::<SC>::cap;
        let rules = &self.engine.rules;
        let log_heights: Vec<_> = self.tables.iter().map(|table| table.log_height).collect();
        let degree_bits: Vec<_> = log_heights.iter().map(|log| (log + rules.log_padding()) as usize).collect();
        transcript.instance_bindings(&degree_bits);

        let preprocessed = self.preprocessed.of_proof(self.engine, attempt, self.airs, &self.tables)?;
        let preprocessed = preprocessed.as_ref();
        let mut main = self.commit_to_traces(attempt)?;
        transcript.main_phase(cap(&main), &self.public_values());
        transcript.preprocessed_phase(preprocessed.map(cap));

        let (challenges, lookup_pow_witness) = transcript.lookup_phase(&self.lookups(), &LogUpGadget::new());
        let (sums, lookup_values) = self.commit_to_lookups(attempt, &mut main, preprocessed, challenges)?;
        let alpha = transcript.permutation_phase(sums.as_ref().map(cap), &lookup_values.present_totals());

        let committed = Committed { main: &main, preprocessed, lookups: sums.as_ref() };
        let quotient = info_span!("compute and commit to the quotients").in_scope(|| {
            let mut chunks = Vec::new();
            for (index, (table, columns)) in self.tables.iter().zip(self.columns(committed)).enumerate() {
                chunks.extend(table.quotient(attempt, columns, &lookup_values.of_table(index), alpha)?);
            }
            self.engine.commit(attempt, chunks)
        })?;
        let random = self.engine.commit_to_random(attempt, &log_heights)?;
        transcript.quotient_phase(cap(&quotient), random.as_ref().map(cap));
        let (zeta, ood_pow_witness) = transcript.ood_phase();

        let evaluated = opening::evaluate(attempt, &self.requests(committed, &quotient, random.as_ref(), zeta))?;
        let opened_values = self.by_table(evaluated.values());
        let check = self.check();
        let opening_proof = attempt.checking(
            || check.at_point(&opened_values, &lookup_values, Point { alpha, zeta }),
            |attempt| transcript.delegate(|challenger| SC::Pcs::prove_opening(attempt, rules, evaluated, challenger)),
        )?;
        Ok(BatchProof {
            commitments: BatchCommitments {
                main: cap(&main),
                permutation: sums.as_ref().map(cap),
                quotient_chunks: cap(&quotient),
                random: random.as_ref().map(cap),
            },
            opened_values,
            opening_proof,
            lookup_terminals: lookup_values.totals.into_iter().map(|total| total.map(LookupTerminal)).collect(),
            degree_bits,
            lookup_pow_witness,
            ood_pow_witness,
        })
    }

    fn commit_to_traces(&self, attempt: &mut Attempt) -> Result<Commitment> {
        let _span = info_span!("commit to the traces").entered();
        let traces = fill_traces(attempt.pipeline(), self.traces.iter().map(Trace::source).collect())?;
        let sources = self.tables.iter().zip(traces).map(|(table, trace)| match table.air.lookups {
            Some(_) => Source::KeptTrace(trace),
            None => Source::Trace(trace),
        });
        self.engine.commit(attempt, sources.collect())
    }

    /// The commitment to the lookups' columns, if there are any, and their totals.
    fn commit_to_lookups(
        &self,
        attempt: &mut Attempt,
        main: &mut Commitment,
        preprocessed: Option<&Commitment>,
        challenges: Vec<Vec<SC::Challenge>>,
    ) -> Result<(Option<Commitment>, LookupValues<SC::Challenge>)> {
        let _span = info_span!("compute and commit to the lookups").entered();
        let mut sources = Vec::new();
        let mut pending = Vec::new();
        let mut owners = Vec::new();
        let columns = self.columns(Committed { main, preprocessed, lookups: None });
        for (index, (table, columns)) in self.tables.iter().zip(columns).enumerate() {
            let Some(lookups) = &table.air.lookups else { continue };
            let subgroup = attempt.spec().subgroup(table.log_height)?;
            let mut rows = vec![attempt.values_on(columns.main, subgroup, RowOrder::Natural)?];
            if let Some(preprocessed) = columns.preprocessed {
                rows.push(attempt.values_on(preprocessed, subgroup, RowOrder::BitReversed)?);
            }
            let (matrix, sum) = lookups.columns(attempt.pipeline(), rows, &table.parameters(&challenges[index]))?;
            sources.push(Source::Trace(stark::Trace::Matrix(matrix)));
            pending.push(sum);
            owners.push((index, lookups));
        }
        main.drop_traces();
        let commitment = (!sources.is_empty()).then(|| self.engine.commit(attempt, sources)).transpose()?;

        let mut totals = vec![None; self.tables.len()];
        for ((index, lookups), sum) in owners.into_iter().zip(attempt.pipeline().wait_all(pending)?) {
            if attempt.is_proof() {
                lookups.check_rows(index, &sum)?;
            }
            totals[index] = elements::<Val<SC>, _>(&sum.total).pop();
        }
        Ok((commitment, LookupValues { challenges, totals }))
    }

    /// The columns of each table.
    fn columns<'c>(&'c self, committed: Committed<'c>) -> impl Iterator<Item = Columns<'c>> {
        let mut preprocessed = committed.preprocessed.into_iter().flat_map(Commitment::polynomials);
        let mut lookups = committed.lookups.into_iter().flat_map(Commitment::polynomials);
        self.tables.iter().zip(committed.main.polynomials()).map(move |(table, main)| Columns {
            main,
            preprocessed: table.air.preprocessed_height.and_then(|_| preprocessed.next()),
            lookups: table.air.lookups.as_ref().and_then(|_| lookups.next()),
        })
    }

    /// Each commitment with its points, in Plonky3's order.
    fn requests<'c>(
        &self,
        committed: Committed<'c>,
        quotient: &'c Commitment,
        random: Option<&'c Commitment>,
        zeta: SC::Challenge,
    ) -> Vec<opening::Request<'c, SC::Challenge>> {
        let tables = || self.tables.iter();
        let main_points = tables().map(|table| table.points(zeta, table.air.opens_next_main_row));
        let with_preprocessed = tables().filter(|table| table.air.preprocessed_height.is_some());
        let preprocessed_points =
            with_preprocessed.map(|table| table.points(zeta, table.air.opens_next_preprocessed_row));
        let lookup_points = tables().filter(|table| table.air.lookups.is_some()).map(|table| table.points(zeta, true));

        let at_zeta = |commitment: &'c Commitment| (commitment, vec![vec![zeta]; commitment.polynomials().len()]);
        let mut requests = Vec::from_iter(random.map(at_zeta));
        requests.extend([(committed.main, main_points.collect()), at_zeta(quotient)]);
        requests.extend(committed.preprocessed.map(|commitment| (commitment, preprocessed_points.collect())));
        requests.extend(committed.lookups.map(|commitment| (commitment, lookup_points.collect())));
        requests
    }

    /// Regroups the values of [`Self::requests`] by table.
    fn by_table(&self, mut values: OpenedValues<SC::Challenge>) -> BatchOpenedValues<SC::Challenge> {
        if self.engine.rules.random_columns == 0 {
            values.insert(0, Vec::new());
        }
        if self.data.common.preprocessed.is_none() {
            values.insert(3, Vec::new());
        }
        let mut values = values.into_iter();
        let [mut random, main, mut chunks, mut preprocessed, mut sums] =
            [(); 5].map(|()| values.next().unwrap_or_default().into_iter());
        let instances = self.tables.iter().zip(main).map(|(table, main)| {
            let preprocessed = table.air.preprocessed_height.and_then(|_| preprocessed.next());
            let sums = table.air.lookups.as_ref().and_then(|_| sums.next());
            let (permutation_local, next) = sums.map(local_and_next).unwrap_or_default();
            OpenedValuesWithLookups {
                base_opened_values: opened_values(
                    main,
                    preprocessed,
                    chunks.by_ref().take(1 << table.log_chunks),
                    random.next(),
                ),
                permutation_local,
                permutation_next: next.unwrap_or_default(),
            }
        });
        BatchOpenedValues { instances: instances.collect() }
    }

    fn public_values(&self) -> Vec<Vec<Val<SC>>> {
        self.tables.iter().map(|table| table.public_values.clone()).collect()
    }

    fn lookups(&self) -> Vec<&[Lookup<Val<SC>>]> {
        self.data.common.lookups.iter().map(|lookups| &lookups[..]).collect()
    }

    fn check(&self) -> BatchCheck<'_, SC, A> {
        BatchCheck { airs: self.airs, tables: &self.tables, lookups: self.lookups(), spec: self.engine.rules.spec }
    }

    fn transcript_shape(&self) -> BatchShape {
        let layouts = self.tables.iter().map(|table| table.air.layout);
        BatchShape {
            trace_widths: layouts.clone().map(|layout| layout.main_width).collect(),
            public_value_counts: layouts.clone().map(|layout| layout.num_public_values).collect(),
            preprocessed_widths: layouts.map(|layout| layout.preprocessed_width).collect(),
            has_preprocessed_commitment: self.data.common.preprocessed.is_some(),
            num_lookup_instances: self.tables.iter().filter(|table| table.air.lookups.is_some()).count(),
            lookup_pow_bits: self.engine.config.lookup_proof_of_work_bits(),
            has_randomization_commitment: self.engine.rules.random_columns > 0,
            ood_pow_bits: self.engine.config.ood_proof_of_work_bits(),
        }
    }

    fn traces_on_host(&self) -> Result<Vec<Cow<'_, RowMajorMatrix<Val<SC>>>>> {
        on_host(&self.traces, self.engine.runner.device(), self.engine.rules.is_random())
    }
}

impl<SC: Config, A: BatchAir<SC>> Statement for Batch<'_, SC, A> {
    type Proof = BatchProof<SC>;

    fn spec(&self) -> Result<Spec> {
        Ok(self.engine.rules.spec)
    }

    fn is_small(&self) -> bool {
        are_small(&self.traces)
    }

    fn shape(&self) -> Vec<usize> {
        let of_traces = self.traces.iter().flat_map(|trace| trace.source().memory_shape());
        of_traces.chain(self.tables.iter().flat_map(Table::shape)).collect()
    }

    fn prove(&self, attempt: &mut Attempt) -> Result<BatchProof<SC>> {
        let mut challenger = self.engine.begin(attempt)?;
        let mut transcript = Transcript::<SC>::new(&mut challenger, self.transcript_shape());
        // A transcript panics if it is dropped unfinished.
        let proof = self.protocol(attempt, &mut transcript).inspect_err(|_: &Error| transcript.abort())?;
        transcript.finish();
        Ok(proof)
    }

    fn check_trace(&self) -> Result<()> {
        self.check().every_row(&self.traces_on_host()?)
    }
}

impl<SC: Config, A: BatchAir<SC>> StockStatement for Batch<'_, SC, A>
where
    SymbolicExpressionExt<Val<SC>, SC::Challenge>: Algebra<SC::Challenge>,
{
    fn prove_with_stock(&self) -> Result<BatchProof<SC>> {
        let traces = self.traces_on_host()?;
        let traces: Vec<&RowMajorMatrix<_>> = traces.iter().map(AsRef::as_ref).collect();
        let instances = StarkInstance::new_multiple(self.airs, &traces, &self.public_values());
        let config = &*self.engine.stock_config();
        let data = self.data;
        let prove = || prove_batch(config, &instances, data).map_err(stock_failure);
        if !(HIDING_BATCH_CAN_HANG && self.engine.rules.random_columns > 0) {
            return prove();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build();
        pool.map_err(std::io::Error::other)?.install(prove)
    }

    fn check_stock_proof(&self, proof: &BatchProof<SC>) -> Result<()> {
        let BatchCommitments { main, permutation, quotient_chunks, random } = &proof.commitments;
        let mut challenger = self.engine.config.initialise_challenger();
        let mut transcript = BatchVerifierTranscript::<_, Val<SC>, SC::Challenge, Com<SC>>::new(
            &mut challenger,
            self.transcript_shape(),
        );
        transcript.instance_bindings(&proof.degree_bits);
        transcript.main_phase(main.clone(), &self.public_values());
        transcript.preprocessed_phase(self.data.common.preprocessed.as_ref().map(|all| all.commitment.clone()));
        let challenges = transcript.lookup_phase(&self.lookups(), &LogUpGadget::new(), proof.lookup_pow_witness);
        let totals = proof.lookup_terminals.iter().map(|terminal| terminal.as_ref().map(|total| total.0)).collect();
        let lookup_values = LookupValues { challenges: challenges.map_err(stock_failure)?, totals };
        let alpha = transcript.permutation_phase(permutation.clone(), &lookup_values.present_totals());
        transcript.quotient_phase(quotient_chunks.clone(), random.clone());
        let zeta = transcript.ood_phase(proof.ood_pow_witness).map_err(stock_failure)?;
        transcript.abort();
        self.check().at_point(&proof.opened_values, &lookup_values, Point { alpha, zeta })
    }
}
