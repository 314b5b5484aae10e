//! The steps of a batch's proof on the device, in the order of `p3-batch-stark`'s `prove_batch`.

use hashgrove::{Matrix, Pipeline, Result, RowOrder};
use p3_batch_stark::proof::OpenedValuesWithLookups;
use p3_batch_stark::{BatchCommitments, BatchOpenedValues, BatchProof, BatchProverTranscript, ProverData};
use p3_commit::OpenedValues;
use p3_lookup::{LogUpGadget, LookupTerminal};
use p3_uni_stark::{Com, StarkGenericConfig, Val};
use tracing::info_span;

use super::Config;
use super::engine::Engine;
use super::table::{Inputs, Shape, local_and_next, opened_values};
use crate::element::{elements, numbers};
use crate::grinder::Grinder;
use crate::pcs::{Columns, Committed, FriPcs, MemoryPlan};

pub type Transcript<'a, 'b, SC> = BatchProverTranscript<
    'a,
    Grinder<'b, <SC as StarkGenericConfig>::Challenger>,
    Val<SC>,
    <SC as StarkGenericConfig>::Challenge,
    Com<SC>,
>;

/// Gives the trace of a table on the device.
pub type Traces<'a> = &'a dyn Fn(&mut Pipeline, usize) -> Result<Matrix>;

pub struct Steps<'a, SC: Config> {
    pub engine: &'a Engine<SC>,
    pub plan: MemoryPlan,
    pub shapes: &'a [Shape<'a, Val<SC>>],
    pub preprocessed: Option<&'a Committed>,
}

impl<SC: Config> Steps<'_, SC> {
    pub fn prove(
        &self,
        pipeline: &mut Pipeline,
        transcript: &mut Transcript<SC>,
        data: &ProverData<SC>,
        traces: Traces,
        public_values: &[Vec<Val<SC>>],
    ) -> Result<BatchProof<SC>> {
        let (scheme, cap) = (&self.engine.scheme, Engine::<SC>::cap);
        let degree_bits: Vec<_> = self.shapes.iter().map(|shape| shape.log_height as usize).collect();
        transcript.instance_bindings(&degree_bits);
        let (main, kept) = self.commit_to_traces(pipeline, traces)?;
        transcript.main_phase(cap(&main), public_values);
        transcript.preprocessed_phase(self.preprocessed.map(cap));

        let lookups: Vec<_> = data.common.lookups.iter().map(|lookups| &lookups[..]).collect();
        let (challenges, lookup_pow_witness) = transcript.lookup_phase(&lookups, &LogUpGadget::new());
        let parameters = |(public, challenges): (&Vec<_>, &Vec<_>)| {
            [numbers::<Val<SC>, Val<SC>>(public), numbers::<Val<SC>, SC::Challenge>(challenges)].concat()
        };
        let mut parameters: Vec<_> = public_values.iter().zip(&challenges).map(parameters).collect();
        let (sums, totals) = self.commit_to_lookups(pipeline, &main, kept, &parameters)?;
        parameters.iter_mut().zip(&totals).for_each(|(parameters, total)| parameters.extend(total));
        let terminals: Vec<Option<SC::Challenge>> =
            totals.iter().map(|total| elements::<Val<SC>, _>(total).pop()).collect();
        let alpha =
            transcript.permutation_phase(sums.as_ref().map(cap), &Vec::from_iter(terminals.iter().flatten().copied()));

        let quotient = info_span!("compute and commit to the quotients").in_scope(|| {
            let mut chunks = Vec::new();
            for ((shape, inputs), parameters) in
                self.shapes.iter().zip(self.inputs(&main, sums.as_ref())).zip(&parameters)
            {
                chunks.extend(shape.quotient(pipeline, (scheme, self.plan), inputs, parameters, alpha)?);
            }
            self.engine.commit(pipeline, self.plan, chunks)
        })?;
        transcript.quotient_phase(cap(&quotient), None);
        let (zeta, ood_pow_witness) = transcript.ood_phase();

        let mut points = [Vec::new(), Vec::new(), Vec::new()];
        for shape in self.shapes {
            let is_present = [true, shape.table.preprocessed_height.is_some(), shape.table.lookups.is_some()];
            let lists = points.iter_mut().zip(shape.points(scheme, zeta)?).zip(is_present);
            lists.filter(|&(_, is_present)| is_present).for_each(|((list, own), _)| list.push(own));
        }
        let [main_points, preprocessed_points, sum_points] = points;
        let mut requests = vec![(&main, main_points), (&quotient, vec![vec![zeta]; quotient.columns.len()])];
        requests.extend(
            self.preprocessed.zip(Some(preprocessed_points)).into_iter().chain(sums.as_ref().zip(Some(sum_points))),
        );
        let (values, opening_proof) =
            transcript.delegate(|challenger| SC::Pcs::open_on_device(pipeline, scheme, &requests, challenger))?;

        Ok(BatchProof {
            commitments: BatchCommitments {
                main: cap(&main),
                permutation: sums.as_ref().map(cap),
                quotient_chunks: cap(&quotient),
                random: None,
            },
            opened_values: self.by_table(values),
            opening_proof,
            lookup_terminals: terminals.into_iter().map(|terminal| terminal.map(LookupTerminal)).collect(),
            degree_bits,
            lookup_pow_witness,
            ood_pow_witness,
        })
    }

    /// Also gives the traces that lookups will read, if the plan has room for them.
    fn commit_to_traces(&self, pipeline: &mut Pipeline, traces: Traces) -> Result<(Committed, Vec<Option<Matrix>>)> {
        let _span = info_span!("commit to the traces").entered();
        let (mut columns, mut kept) = (Vec::new(), Vec::new());
        for (index, shape) in self.shapes.iter().enumerate() {
            let trace = traces(pipeline, index)?;
            kept.push((shape.table.lookups.is_some() && self.plan == MemoryPlan::Fastest).then(|| trace.clone()));
            columns.push(shape.columns(pipeline, &self.engine.scheme, self.plan, trace)?);
        }
        Ok((self.engine.commit(pipeline, self.plan, columns)?, kept))
    }

    /// The commitment to the lookups' columns, and each table's total, which is empty for one without lookups.
    fn commit_to_lookups(
        &self,
        pipeline: &mut Pipeline,
        main: &Committed,
        kept: Vec<Option<Matrix>>,
        parameters: &[Vec<u64>],
    ) -> Result<(Option<Committed>, Vec<Vec<u64>>)> {
        let _span = info_span!("compute and commit to the lookups").entered();
        let (scheme, mut columns, mut pending, mut owners) = (&self.engine.scheme, Vec::new(), Vec::new(), Vec::new());
        for (index, ((shape, inputs), trace)) in self.shapes.iter().zip(self.inputs(main, None)).zip(kept).enumerate() {
            let Some(lookups) = &shape.table.lookups else { continue };
            let mut rows = |columns: &Columns| {
                columns.values_on(pipeline, scheme, scheme.subgroup(shape.log_height)?, RowOrder::BitReversed)
            };
            let trace = trace.map_or_else(|| rows(inputs.main), Ok);
            let matrices = [trace].into_iter().chain(inputs.preprocessed.map(rows)).collect::<Result<_>>()?;
            let (matrix, sum) = lookups.columns(pipeline, matrices, &parameters[index])?;
            columns.push(shape.columns(pipeline, scheme, self.plan, matrix)?);
            pending.push(sum);
            owners.push((index, lookups));
        }
        let sums = (!columns.is_empty()).then(|| self.engine.commit(pipeline, self.plan, columns)).transpose()?;
        let mut totals = vec![Vec::new(); self.shapes.len()];
        for ((index, lookups), sum) in owners.into_iter().zip(pipeline.wait_all(pending)?) {
            totals[index] = lookups.total(index, sum)?;
        }
        Ok((sums, totals))
    }

    /// The columns of each table. A commitment has a matrix only for the tables that have such columns.
    fn inputs<'a>(&'a self, main: &'a Committed, sums: Option<&'a Committed>) -> impl Iterator<Item = Inputs<'a>> {
        let [mut preprocessed, mut sums] =
            [self.preprocessed, sums].map(|committed| committed.into_iter().flat_map(|it| &it.columns));
        self.shapes.iter().zip(&main.columns).map(move |(shape, main)| Inputs {
            main,
            preprocessed: shape.table.preprocessed_height.and_then(|_| preprocessed.next()),
            lookups: shape.table.lookups.as_ref().and_then(|_| sums.next()),
        })
    }

    /// Regroups values that are listed by commitment.
    fn by_table(&self, mut values: OpenedValues<SC::Challenge>) -> BatchOpenedValues<SC::Challenge> {
        if self.preprocessed.is_none() {
            values.insert(2, Vec::new());
        }
        let mut values = values.into_iter();
        let [main, mut chunks, mut preprocessed, mut sums] =
            [(); 4].map(|()| values.next().unwrap_or_default().into_iter());
        let instances = self.shapes.iter().zip(main).map(|(Shape { table, log_chunks, .. }, main)| {
            let preprocessed = table.preprocessed_height.and_then(|_| preprocessed.next());
            let (permutation_local, next) =
                table.lookups.as_ref().and_then(|_| sums.next()).map(local_and_next).unwrap_or_default();
            let base_opened_values = opened_values(main, preprocessed, chunks.by_ref().take(1 << log_chunks));
            OpenedValuesWithLookups {
                base_opened_values,
                permutation_local,
                permutation_next: next.unwrap_or_default(),
            }
        });
        BatchOpenedValues { instances: instances.collect() }
    }
}
