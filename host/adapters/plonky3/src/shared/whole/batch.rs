//! The prover of several AIRs that are joined by lookups.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use hashgrove::air::ProgramCache;
use hashgrove::{Device, Error, Hash, MemoryPlan, ProofCounts, ProofReport, Result};
use rand::Rng;
use rayon::prelude::*;
use tracing::info_span;

use super::air::CompiledAir;
use super::batch_steps::Batch;
use super::engine::Engine;
use super::p3::air::symbolic::SymbolicExpressionExt;
use super::p3::batch_stark::symbolic::get_log_num_quotient_chunks;
use super::p3::batch_stark::{BatchProof, ProverData};
use super::p3::field::Algebra;
use super::p3::fri::FriParameters;
use super::p3::lookup::{
    InteractionSymbolicBuilder, LogUpGadget, LookupProtocol, Lookups, check_multiplicity_height_bound,
};
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::uni_stark::Val;
use super::preprocessed::Preprocessed;
use super::table::Table;
use super::{BatchAir, Config, Trace};
use crate::require;

/// Makes `p3-batch-stark` proofs on a GPU, with the bytes of the stock prover on one thread.
///
/// It replaces `prove_batch`. Memory, the stock prover's part and threads are as for [`Prover`](super::Prover).
///
/// [`Self::new`] borrows the AIRs and the prover data. [`GpuConfig::batch_prover`](super::GpuConfig::batch_prover) also takes a
/// `Vec` of AIRs and any pointer `D` to the data. So a struct can hold a `BatchProver<'static, SC, A, Rc<ProverData<SC>>>`.
///
/// ```
/// # use p3_air::{Air, BaseAir, WindowAccess};
/// # use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16 as permutation};
/// # use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
/// /// A table whose column is sent over a bus, or received from it.
/// #[derive(Clone)]
/// struct Side(i32);
/// # impl BaseAir<BabyBear> for Side {
/// #     fn width(&self) -> usize { 1 }
/// # }
///
/// impl<AB: p3_lookup::InteractionBuilder<F = BabyBear>> Air<AB> for Side {
///     fn eval(&self, builder: &mut AB) {
///         let cell: AB::Expr = builder.main().current_slice()[0].into();
///         builder.push_interaction("bus", [cell], self.0);
///     }
/// }
/// # type Challenge = p3_field::extension::BinomialExtensionField<BabyBear, 4>;
/// # let sponge = PaddingFreeSponge::<_, 16, 8, 8>::new(permutation());
/// # let compress = TruncatedPermutation::<_, 2, 8, 16>::new(permutation());
/// # let mmcs = p3_merkle_tree::MerkleTreeMmcs::<BabyBear, BabyBear, _, _, 2, 8>::new(sponge, compress, 0);
/// # let fri = p3_fri::FriParameters::new_testing(p3_commit::ExtensionMmcs::<_, Challenge, _>::new(mmcs.clone()), 0);
/// # let pcs = p3_fri::TwoAdicFriPcs::<BabyBear, _, _, _>::new(p3_dft::Radix2Dit::default(), mmcs, fri.clone());
/// # let challenger = p3_challenger::DuplexChallenger::<BabyBear, _, 16, 8>::new(permutation());
/// # let config = p3_uni_stark::StarkConfig::<_, Challenge, _>::new(pcs, challenger);
/// # use hashgrove_plonky3::{BatchProver, hashgrove::{Device, Hash}};
/// # use p3_matrix::dense::RowMajorMatrix;
///
/// let airs = [Side(1), Side(-1)];
/// let sent = RowMajorMatrix::new_col((0..64).map(BabyBear::new).collect());
/// let received = RowMajorMatrix::new_col((0..64).rev().map(BabyBear::new).collect());
/// let public_values = [vec![], vec![]];
/// let data = p3_batch_stark::ProverData::from_airs_and_degrees(&config, &airs, &[6, 6]).unwrap();
///
/// let gpu = BatchProver::new(&Device::auto(), &config, &fri, &airs, &data, Hash::POSEIDON2_BABYBEAR_16)?;
/// let proof = gpu.prove(&[&sent, &received], &public_values)?;
/// assert!(p3_batch_stark::verify_batch(&config, &airs, &proof, &public_values, &data.common).is_ok());
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub struct BatchProver<'a, SC: Config, A: Clone, D = &'a ProverData<SC>> {
    engine: Engine<SC>,
    airs: Cow<'a, [A]>,
    data: D,
    compiled: Vec<CompiledAir>,
    preprocessed: Preprocessed<SC>,
}

impl<'a, SC: Config, A: BatchAir<SC>> BatchProver<'a, SC, A>
where
    SymbolicExpressionExt<Val<SC>, SC::Challenge>: Algebra<SC::Challenge>,
{
    /// As [`Prover::new`](super::Prover::new), for each of `airs`. `data` was made from those, and gives their lookups.
    ///
    /// # Errors
    ///
    /// The same, and [`Error::Invalid`] if `data` was made from other AIRs, as far as their preprocessed columns show.
    pub fn new<M>(
        device: &Device,
        config: &SC,
        fri: &FriParameters<M>,
        airs: &'a [A],
        data: &'a ProverData<SC>,
        hash: impl Into<Hash>,
    ) -> Result<Self> {
        // A recursive prover pays for this in every proof, so the AIRs are compiled while the config is checked.
        let lookups = &data.common.lookups;
        let mut compiled = Ok(Vec::new());
        let engine = rayon::in_place_scope(|scope| {
            scope.spawn(|_| compiled = compile::<SC>(airs, lookups, &ProgramCache::default()));
            Engine::new(device, config, fri, hash.into())
        });
        Self::of_compiled(engine?, airs.into(), data, compiled?, None)
    }
}

impl<'a, SC: Config, A: BatchAir<SC>, D: Deref<Target = ProverData<SC>>> BatchProver<'a, SC, A, D>
where
    SymbolicExpressionExt<Val<SC>, SC::Challenge>: Algebra<SC::Challenge>,
{
    /// See [`GpuConfig::salted_prover`](super::GpuConfig::salted_prover) for `rng`.
    pub(super) fn on(engine: Engine<SC>, airs: Cow<'a, [A]>, data: D, rng: Option<&mut dyn Rng>) -> Result<Self> {
        let compiled = compile::<SC>(&airs, &data.common.lookups, &engine.programs)?;
        Self::of_compiled(engine, airs, data, compiled, rng)
    }

    fn of_compiled(
        engine: Engine<SC>,
        airs: Cow<'a, [A]>,
        data: D,
        compiled: Vec<CompiledAir>,
        rng: Option<&mut dyn Rng>,
    ) -> Result<Self> {
        let _span = info_span!("set up the prover").entered();
        let stock = data.common.preprocessed.as_ref();
        for (index, air) in compiled.iter().enumerate() {
            let theirs = stock.and_then(|all| all.instances.get(index)?.as_ref());
            require!(
                air.has_preprocessed(&engine.rules, theirs.map(|meta| [meta.degree_bits, meta.width])),
                "the preprocessed columns of table {index} have another shape in the prover data"
            );
        }
        let preprocessed = Preprocessed::new(&engine, &compiled, stock.map(|all| all.commitment.clone()), rng)?;
        let prover = Self { engine, airs, data, compiled, preprocessed };
        prover.prepare()?;
        Ok(prover)
    }

    /// Does what the first proof would otherwise wait for.
    fn prepare(&self) -> Result<()> {
        let engine = &self.engine;
        if self.data.common.preprocessed.is_some() {
            let heights: Vec<_> = self.compiled.iter().map(|air| air.short_height(&engine.rules)).collect();
            let statement = self.blank_statement(&heights)?;
            engine.runner.share(&statement, |attempt| self.preprocessed.commit(engine, attempt, &self.airs))?;
        }
        let (tables, traces) = self.compiled.iter().map(|air| air.warm_up(&engine.rules)).unzip();
        let has_lookups = self.compiled.iter().any(|air| air.lookups.is_some());
        engine.warm_up(&self.statement_of(tables, traces), has_lookups)
    }

    /// As [`Prover::with_plan`](super::Prover::with_plan).
    #[must_use]
    pub fn with_plan(mut self, plan: MemoryPlan) -> Self {
        self.engine.runner.choose_plan(plan);
        self
    }

    /// As [`Prover::with_own_steps`](super::Prover::with_own_steps).
    #[must_use]
    pub fn with_own_steps(mut self) -> Self {
        self.engine.runner.never_fall_back();
        self
    }

    /// Proves a trace and public values for each AIR.
    ///
    /// # Errors
    ///
    /// As for [`Prover::prove`](super::Prover::prove), naming the table. [`Error::FalseTrace`] also for lookups that do not
    /// balance. [`Error::Invalid`] if the heights let a multiplicity wrap round the field. From hashgrove's steps, the same
    /// with its row for a lookup whose denominator is zero or whose flags are not exclusive, where the stock prover panics.
    pub fn prove(&self, traces: &[&RowMajorMatrix<Val<SC>>], public_values: &[Vec<Val<SC>>]) -> Result<BatchProof<SC>> {
        Ok(self.prove_with_report(traces.iter().copied(), public_values)?.0)
    }

    /// As [`Self::prove`], from any mix of kinds of [`Trace`]. What a filler counts is added to the lookup table's trace.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`] and [`Prover::prove_from`](super::Prover::prove_from).
    pub fn prove_from<'t>(
        &self,
        traces: impl IntoIterator<Item: Into<Trace<'t, Val<SC>>>>,
        public_values: &[Vec<Val<SC>>],
    ) -> Result<BatchProof<SC>>
    where
        Val<SC>: 't,
    {
        Ok(self.prove_with_report(traces, public_values)?.0)
    }

    /// The same, and also tells where the proof was made, under which plan, and why.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove_from`].
    pub fn prove_with_report<'t>(
        &self,
        traces: impl IntoIterator<Item: Into<Trace<'t, Val<SC>>>>,
        public_values: &[Vec<Val<SC>>],
    ) -> Result<(BatchProof<SC>, ProofReport)>
    where
        Val<SC>: 't,
    {
        let _span = info_span!("prove").entered();
        let traces: Vec<Trace<'t, _>> = traces.into_iter().map(Into::into).collect();
        self.engine.prove(&self.statement(traces, public_values)?)
    }

    /// As [`Prover::memory_needed`](super::Prover::memory_needed), for traces of these heights.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for heights that [`Self::prove`] refuses.
    pub fn memory_needed(&self, heights: &[usize], plan: MemoryPlan) -> Result<u64> {
        self.engine.runner.memory_needed(&self.blank_statement(heights)?, plan)
    }

    /// As [`Prover::memory_needed_for`](super::Prover::memory_needed_for).
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for shapes that [`Self::prove_from`] refuses.
    pub fn memory_needed_for<'t>(
        &self,
        traces: impl IntoIterator<Item: Into<Trace<'t, Val<SC>>>>,
        plan: MemoryPlan,
    ) -> Result<u64>
    where
        Val<SC>: 't,
    {
        let traces: Vec<Trace<'t, _>> = traces.into_iter().map(Into::into).collect();
        let public_values = Vec::from_iter(self.compiled.iter().map(CompiledAir::blank_public_values));
        self.engine.runner.memory_needed(&self.statement(traces, &public_values)?, plan)
    }

    /// As [`Prover::release_memory`](super::Prover::release_memory).
    pub fn release_memory(&self) {
        self.engine.runner.release_memory();
    }

    /// How many proofs it has made, and where.
    pub fn counts(&self) -> ProofCounts {
        self.engine.runner.counts()
    }

    fn check_count(&self, traces: usize) -> Result<()> {
        let airs = self.airs.len();
        require!(traces == airs, "there are {traces} traces, but the batch has {airs} AIRs");
        Ok(())
    }

    fn blank_statement(&self, heights: &[usize]) -> Result<Batch<'_, SC, A>> {
        self.check_count(heights.len())?;
        let blanks = self.compiled.iter().zip(heights).map(|(air, &height)| air.blank(height));
        let (traces, public_values): (_, Vec<_>) = blanks.unzip();
        self.statement(traces, &public_values)
    }

    fn statement<'s>(
        &'s self,
        traces: Vec<Trace<'s, Val<SC>>>,
        public_values: &[Vec<Val<SC>>],
    ) -> Result<Batch<'s, SC, A>> {
        self.check_count(traces.len())?;
        require!(
            public_values.len() == traces.len(),
            "there are {} lists of public values for {} traces",
            public_values.len(),
            traces.len()
        );
        let lookups = &self.data.common.lookups;
        let heights: Vec<_> = traces.iter().map(|trace| trace.source().height()).collect();
        check_multiplicity_height_bound(lookups, &heights).map_err(|error| Error::Invalid(error.to_string()))?;

        let rules = &self.engine.rules;
        let is_zk = rules.log_padding() as usize;
        let table = |(index, compiled): (usize, &'s CompiledAir)| {
            let air = &self.airs[index];
            let lookups = &lookups[index][..];
            let layout = compiled.layout;
            let height = heights[index];
            let gadget = LogUpGadget::new();
            let log_chunks = || {
                get_log_num_quotient_chunks::<Val<SC>, SC::Challenge, _, _>(
                    air, layout, height, lookups, is_zk, &gadget,
                )
            };
            compiled.table(air, rules, &traces[index], &public_values[index], log_chunks).map_err(in_table(index))
        };
        let tables = self.compiled.iter().enumerate().map(table).collect::<Result<_>>()?;
        Ok(self.statement_of(tables, traces))
    }

    fn statement_of<'s>(
        &'s self,
        tables: Vec<Table<'s, Val<SC>>>,
        traces: Vec<Trace<'s, Val<SC>>>,
    ) -> Batch<'s, SC, A> {
        let Self { engine, airs, data, preprocessed, .. } = self;
        Batch { engine, airs, data, preprocessed, tables, traces }
    }
}

/// Compiles the tables side by side.
fn compile<SC: Config>(
    airs: &[impl BatchAir<SC>],
    lookups: &[Lookups<Val<SC>>],
    programs: &ProgramCache,
) -> Result<Vec<CompiledAir>>
where
    SymbolicExpressionExt<Val<SC>, SC::Challenge>: Algebra<SC::Challenge>,
{
    require!(!airs.is_empty(), "a batch needs an AIR");
    require!(
        airs.len() == lookups.len(),
        "there are {} AIRs, but the prover data is for {}",
        airs.len(),
        lookups.len()
    );
    let each = airs.par_iter().zip(lookups).map(|(air, lookups)| {
        CompiledAir::new(air, lookups, programs, |layout| {
            let mut builder = InteractionSymbolicBuilder::<Val<SC>, SC::Challenge>::new(layout);
            LogUpGadget::new().eval_air_and_lookups(air, &mut builder, lookups);
            (builder.base_constraints(), builder.extension_constraints(), builder.constraint_layout())
        })
    });
    let results: Vec<_> = each.collect();
    results.into_iter().enumerate().map(|(index, result)| result.map_err(in_table(index))).collect()
}

/// Names the table in an error about its input.
fn in_table(index: usize) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid(message) => Error::Invalid(format!("table {index}: {message}")),
        error => error,
    }
}

impl<SC: Config, A: Clone, D> fmt::Debug for BatchProver<'_, SC, A, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchProver")
            .field("device", self.engine.runner.device())
            .field("rules", &self.engine.rules)
            .field("tables", &self.compiled.len())
            .finish_non_exhaustive()
    }
}
