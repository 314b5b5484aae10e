//! The proof of one AIR, in the order of `p3-uni-stark`'s `prove_with_preprocessed`.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use hashgrove::{Device, Error, Hash, Matrix, Messages, Pipeline, Result, RowOrder, Rows};
use p3_air::symbolic::SymbolicAirBuilder;
use p3_air::{Air, BaseAir};
use p3_field::PrimeCharacteristicRing;
use p3_fri::FriParameters;
use p3_matrix::Matrix as _;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{
    Com, Commitments, PreprocessedProverData, Proof, StarkProverTranscript, StarkShape, Val,
    get_log_num_quotient_chunks, prove_with_preprocessed, setup_preprocessed,
};
use tracing::info_span;

use super::engine::{Engine, is_small};
use super::table::{Inputs, Shape, Table, opened_values};
use super::{Config, ProofCounts, ProverAir, memory};
use crate::element::{download, layout, numbers, upload, zeros};
use crate::pcs::{Committed, FriPcs, MemoryPlan};
use crate::{get_or_make, require};

/// Makes `p3-uni-stark` proofs on a GPU, with the bytes of the stock prover on one thread.
///
/// It replaces `prove`, and `setup_preprocessed` with `prove_with_preprocessed`. `A` points to the AIR: a reference, a
/// `Box` or an `Arc`. Any number of threads may prove at once. The [crate's page](crate) has an example.
///
/// Each proof takes the fastest [`MemoryPlan`] that fits the card and [`Device::limit_memory`]. The stock prover makes
/// the proof if there is no GPU, if an [automatic](Device::auto) device is given a tiny trace, and with a warning if the
/// GPU fails or no plan fits. [`Self::counts`] tells.
///
/// Until it is dropped, a prover lets its device keep the memory of its largest proof for the next one.
/// [`Device::keep_memory`] overrides that.
pub struct Prover<SC: Config, A> {
    engine: Engine<SC>,
    air: A,
    table: Table<Val<SC>>,
    /// The preprocessed columns, for each side that has needed them.
    preprocessed: OnceLock<Committed>,
    stock_preprocessed: OnceLock<Option<PreprocessedProverData<SC>>>,
}

impl<SC: Config, A: Deref<Target: ProverAir<SC> + Sized>> Prover<SC, A> {
    /// Compiles the constraints, starts the driver, loads the kernels and commits to any preprocessed columns.
    ///
    /// A config does not reveal its parts. So `fri` is the parameters that its `Pcs` was built with, and `hash` is what
    /// its `Mmcs` computes. Both are checked by a small opening.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], saying what differs, if `fri` or `hash` does not match the config. The same for an extension
    /// field that is not supported, and for an AIR that contradicts itself.
    pub fn new<M>(device: &Device, config: &SC, fri: &FriParameters<M>, air: A, hash: impl Into<Hash>) -> Result<Self> {
        let _span = info_span!("set up the prover").entered();
        let (engine, target) = (Engine::new(device, config, fri, hash.into())?, &*air);
        let table = Table::new(target, &[], &engine.scheme, |layout| {
            let mut builder = SymbolicAirBuilder::<Val<SC>, SC::Challenge>::new(layout);
            target.eval(&mut builder);
            (builder.base_constraints(), builder.extension_constraints(), builder.constraint_layout())
        })?;
        let prover = Self { engine, air, table, preprocessed: OnceLock::new(), stock_preprocessed: OnceLock::new() };

        // A proof of zeros loads every module that a real one needs.
        let (height, layout) = (prover.table.short_height(&prover.engine.scheme), prover.table.layout);
        let (shape, public_values) = (prover.shape(height)?, vec![Val::<SC>::ZERO; layout.num_public_values]);
        let on_gpu = |pipeline: &mut Pipeline, plan| {
            let trace = zeros::<Val<SC>>(pipeline, height, layout.main_width, RowOrder::Natural)?;
            let commit = |pipeline: &mut Pipeline| prover.commit(pipeline, plan, &shape, trace);
            prover.prove_on_gpu(pipeline, plan, &shape, commit, &public_values)
        };
        prover.engine.runner.warm_up(|plan| prover.memory(&shape, plan), on_gpu)?;
        Ok(prover)
    }

    /// Proves that `trace` meets the AIR's constraints. Like the stock prover in a release build, the GPU does not check
    /// that: a false trace gives a proof that the verifier rejects.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the trace or the public values do not fit the AIR, or the height is not a power of two, is
    /// too large for the field or is too small for FRI's final polynomial.
    pub fn prove(&self, trace: &RowMajorMatrix<Val<SC>>, public_values: &[Val<SC>]) -> Result<Proof<SC>> {
        let _span = info_span!("prove", rows = trace.height(), columns = trace.width).entered();
        self.table.check_widths(trace.width, public_values.len())?;
        let shape = self.shape(trace.height())?;
        let on_gpu = |pipeline: &mut Pipeline, plan| {
            let commit = |pipeline: &mut Pipeline| Committed::of_trace(pipeline, &self.engine.scheme, plan, trace);
            self.prove_on_gpu(pipeline, plan, &shape, commit, public_values)
        };
        let stock = || self.prove_with_stock(trace.clone(), public_values);
        self.engine.prove(is_small(trace.height(), trace.values.len()), |plan| self.memory(&shape, plan), on_gpu, stock)
    }

    /// As [`Self::prove`], from any [`Rows`]. They may be in a [`Matrix`] or a [`Buffer`](hashgrove::Buffer) on the
    /// device, also one that [`Device::borrow`] made of memory that other CUDA code owns. They are not changed.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`] and [`Pipeline::upload`]. The GPU's own error, if it failed and so the trace cannot be
    /// read back for the stock prover.
    pub fn prove_rows(&self, trace: Rows, public_values: &[Val<SC>]) -> Result<Proof<SC>> {
        let _span = info_span!("prove").entered();
        let shape = self.shape(Messages::from(trace.clone()).count())?;
        let copy = |pipeline: &mut Pipeline| {
            let (trace, field) =
                (pipeline.upload(trace.clone(), layout::<Val<SC>>())?, self.engine.scheme.extension.field());
            require!(trace.field() == field, "the trace is over {}, but the config is over {field}", trace.field());
            self.table.check_widths(trace.width(), public_values.len()).map(|()| trace)
        };
        let on_gpu = |pipeline: &mut Pipeline, plan| {
            let trace = copy(pipeline)?;
            let commit = |pipeline: &mut Pipeline| self.commit(pipeline, plan, &shape, trace);
            self.prove_on_gpu(pipeline, plan, &shape, commit, public_values)
        };
        let on_host =
            |device: &Device| device.pipeline(|pipeline| copy(pipeline).and_then(|trace| download(pipeline, trace)));
        // The CPU can read only rows that are on the host.
        let stock = || {
            self.prove_with_stock(on_host(&Device::cpu()).or_else(|_| on_host(self.engine.device()))?, public_values)
        };
        self.engine.prove(false, |plan| self.memory(&shape, plan), on_gpu, stock)
    }

    /// The bytes of device memory that a proof of this height needs under `plan`, beside the preprocessed columns.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a height that [`Self::prove`] refuses.
    pub fn memory_needed(&self, height: usize, plan: MemoryPlan) -> Result<u64> {
        Ok(self.memory(&self.shape(height)?, plan))
    }

    /// How many proofs it has made, and where.
    pub fn counts(&self) -> ProofCounts {
        self.engine.runner.counts()
    }

    fn shape(&self, height: usize) -> Result<Shape<'_, Val<SC>>> {
        let (air, layout) = (&*self.air, self.table.layout);
        self.table
            .shape(&self.engine.scheme, height, || get_log_num_quotient_chunks::<Val<SC>, _>(air, layout, height, 0))
    }

    fn memory(&self, shape: &Shape<Val<SC>>, plan: MemoryPlan) -> u64 {
        memory::needed(&self.engine.scheme, plan, std::slice::from_ref(shape))
    }

    fn prove_with_stock(&self, trace: RowMajorMatrix<Val<SC>>, public_values: &[Val<SC>]) -> Result<Proof<SC>> {
        let (config, refusal) =
            (&self.engine.config, |error| Error::Invalid(format!("the stock prover failed: {error}")));
        let setup =
            || setup_preprocessed(config, &*self.air, trace.height().ilog2() as usize).map(|both| both.unzip().0);
        let preprocessed = get_or_make(&self.stock_preprocessed, setup).map_err(refusal)?;
        prove_with_preprocessed(config, &*self.air, trace, public_values, preprocessed.as_ref()).map_err(refusal)
    }

    fn commit(
        &self,
        pipeline: &mut Pipeline,
        plan: MemoryPlan,
        shape: &Shape<Val<SC>>,
        values: Matrix,
    ) -> Result<Committed> {
        let columns = shape.columns(pipeline, &self.engine.scheme, plan, values)?;
        self.engine.commit(pipeline, plan, vec![columns])
    }

    /// They are made in a pipeline of their own, so that they outlive a proof that fails.
    fn preprocessed(&self, plan: MemoryPlan, shape: &Shape<Val<SC>>) -> Result<Option<&Committed>> {
        let commit = |pipeline: &mut Pipeline| {
            let matrix = upload(pipeline, &self.air.preprocessed_trace().expect("the AIR had preprocessed columns"))?;
            self.commit(pipeline, plan, shape, matrix)
        };
        let make = || get_or_make(&self.preprocessed, || self.engine.device().pipeline(commit));
        self.table.preprocessed_height.is_some().then(make).transpose()
    }

    fn prove_on_gpu(
        &self,
        pipeline: &mut Pipeline,
        plan: MemoryPlan,
        shape: &Shape<Val<SC>>,
        commit_to_trace: impl FnOnce(&mut Pipeline) -> Result<Committed>,
        public_values: &[Val<SC>],
    ) -> Result<Proof<SC>> {
        let (Engine { config, scheme, .. }, cap, preprocessed) =
            (&self.engine, Engine::<SC>::cap, self.preprocessed(plan, shape)?);
        let main = info_span!("commit to the trace").in_scope(|| commit_to_trace(pipeline))?;

        let (width, log_height, chunks) =
            (self.table.layout.preprocessed_width, shape.log_height as usize, 1 << shape.log_chunks);
        let layout =
            StarkShape::new(&*self.air, width, log_height, log_height, chunks, false, config.ood_proof_of_work_bits());
        let mut challenger = self.engine.challenger();
        let mut transcript = StarkProverTranscript::<_, Val<SC>, SC::Challenge>::new(&mut challenger, layout);
        let mut steps = || {
            let alpha = transcript.constraint_phase::<Com<SC>>(cap(&main), preprocessed.map(cap), public_values);
            let quotient = info_span!("compute and commit to the quotient").in_scope(|| {
                let inputs = Inputs {
                    main: &main.columns[0],
                    preprocessed: preprocessed.map(|it| &it.columns[0]),
                    lookups: None,
                };
                let chunks =
                    shape.quotient(pipeline, (scheme, plan), inputs, &numbers::<Val<SC>, _>(public_values), alpha)?;
                self.engine.commit(pipeline, plan, chunks)
            })?;
            let (zeta, ood_witness) = transcript.ood_phase::<Com<SC>>(cap(&quotient), None);

            let [main_points, preprocessed_points, _] = shape.points(scheme, zeta)?;
            let mut requests = vec![(&main, vec![main_points]), (&quotient, vec![vec![zeta]; chunks])];
            requests.extend(preprocessed.map(|committed| (committed, vec![preprocessed_points])));
            let (values, opening_proof) =
                transcript.delegate(|challenger| SC::Pcs::open_on_device(pipeline, scheme, &requests, challenger))?;

            let mut values = values.into_iter().flatten();
            let (trace, chunks): (_, Vec<_>) =
                (values.next().expect("the trace was opened"), values.by_ref().take(chunks).collect());
            Ok(Proof {
                commitments: Commitments { trace: cap(&main), quotient_chunks: cap(&quotient), random: None },
                opened_values: opened_values(trace, values.next(), chunks.into_iter()),
                opening_proof,
                degree_bits: log_height,
                ood_pow_witness: ood_witness.unwrap_or(Val::<SC>::ZERO),
            })
        };
        // A transcript panics if it is dropped unfinished.
        let proof = steps().inspect_err(|_: &Error| transcript.abort())?;
        transcript.finish();
        Ok(proof)
    }
}

impl<SC: Config, A> fmt::Debug for Prover<SC, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut prover = f.debug_struct("Prover");
        prover
            .field("device", self.engine.device())
            .field("scheme", &self.engine.scheme)
            .field("program", &self.table.program);
        prover.finish_non_exhaustive()
    }
}
