//! The prover of one AIR.

use std::fmt;
use std::ops::Deref;
use std::slice;
use std::sync::OnceLock;

use hashgrove::{Device, Hash, MemoryPlan, ProofCounts, ProofReport, Result, Rows};
use rand::Rng;
use tracing::info_span;

use super::air::{CompiledAir, other_preprocessed_width};
use super::engine::Engine;
use super::p3::air::symbolic::SymbolicAirBuilder;
use super::p3::air::{Air, BaseAir};
use super::p3::fri::FriParameters;
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::uni_stark::{PreprocessedProverData, Proof, Val, get_log_num_quotient_chunks};
use super::preprocessed::Preprocessed;
use super::single_steps::{Single, StockPreprocessed};
use super::table::Table;
use super::{Config, ProverAir, Trace};
use crate::require;

/// Makes `p3-uni-stark` proofs on a GPU, with the bytes of the stock prover on one thread.
///
/// It replaces `prove`, and `setup_preprocessed` with `prove_with_preprocessed`. `A` points to the AIR: a reference, a
/// `Box` or an `Arc`. Any number of threads may prove at once. The [crate's page](crate) has an example.
///
/// Each proof takes the fastest [`MemoryPlan`] that fits the card and [`Device::limit_memory`]. On [`Device::cuda`], a
/// proof that the GPU cannot make is an error. On [`Device::auto`] the stock prover makes it after a warning, and also
/// makes those of tiny traces. On [`Device::cpu`] the stock prover makes them all.
///
/// With a `HidingFriPcs` or salted trees, each proof has fresh masks from the device, so no two proofs have the same bytes.
///
/// Until it is dropped, a prover lets its device keep the memory of its largest proof for the next one.
pub struct Prover<SC: Config, A> {
    engine: Engine<SC>,
    air: A,
    compiled: CompiledAir,
    preprocessed: Preprocessed<SC>,
    stock_preprocessed: StockPreprocessed<SC>,
}

impl<SC: Config, A: Deref<Target: ProverAir<SC> + Sized>> Prover<SC, A> {
    /// Compiles the constraints, starts the driver, loads the kernels and commits to any preprocessed columns.
    ///
    /// A config does not reveal its parts. So `fri` is the parameters that its `Pcs` was built with, and `hash` is what
    /// its `Mmcs` computes. Both are checked by a small opening.
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid), saying what differs, if `fri` or `hash` does not match the config, and for
    /// an AIR that contradicts itself. The same for preprocessed columns in a salted tree, which need
    /// [`GpuConfig::salted_prover`](super::GpuConfig::salted_prover). [`Unsupported`](hashgrove::Error::Unsupported) for an extension field or a hash of
    /// FRI that hashgrove lacks. The device's errors, as for [`Self::prove`].
    pub fn new<M>(device: &Device, config: &SC, fri: &FriParameters<M>, air: A, hash: impl Into<Hash>) -> Result<Self> {
        Self::on(Engine::new(device, config, fri, hash.into())?, air, None, None)
    }

    /// See [`GpuConfig::salted_prover`](super::GpuConfig::salted_prover) for `data` and `rng`.
    pub(super) fn on(
        engine: Engine<SC>,
        air: A,
        data: Option<PreprocessedProverData<SC>>,
        rng: Option<&mut dyn Rng>,
    ) -> Result<Self> {
        let _span = info_span!("set up the prover").entered();
        let target = &*air;
        let compiled = CompiledAir::new(target, &[], &engine.programs, |layout| {
            let mut builder = SymbolicAirBuilder::<Val<SC>, SC::Challenge>::new(layout);
            target.eval(&mut builder);
            (builder.base_constraints(), builder.extension_constraints(), builder.constraint_layout())
        })?;
        if compiled.preprocessed_height.is_none() && target.preprocessed_width() > 0 {
            return Err(other_preprocessed_width(target.preprocessed_width(), 0));
        }
        if let Some(data) = &data {
            let is_same = compiled.has_preprocessed(&engine.rules, Some([data.degree_bits, data.width]));
            require!(is_same, "the preprocessed columns have another shape in the prover data");
        }
        let stock_cap = data.as_ref().map(|data| data.commitment.clone());
        let preprocessed = Preprocessed::new(&engine, slice::from_ref(&compiled), stock_cap, rng)?;
        let stock_preprocessed = data.map_or_else(OnceLock::new, |data| Some(data).into());
        let prover = Self { engine, air, compiled, preprocessed, stock_preprocessed };
        prover.prepare()?;
        Ok(prover)
    }

    /// Does what the first proof would otherwise wait for.
    fn prepare(&self) -> Result<()> {
        let engine = &self.engine;
        if let Some(height) = self.compiled.preprocessed_height {
            let (trace, public_values) = self.compiled.blank(height);
            let airs = slice::from_ref(&*self.air);
            let statement = self.statement(trace, &public_values)?;
            engine.runner.share(&statement, |attempt| self.preprocessed.commit(engine, attempt, airs))?;
        }
        let (table, trace) = self.compiled.warm_up(&engine.rules);
        engine.warm_up(&self.statement_of(table, trace), false)
    }

    /// Makes every proof under `plan`. A proof that does not fit under it counts as one that fits no plan.
    #[must_use]
    pub fn with_plan(mut self, plan: MemoryPlan) -> Self {
        self.engine.runner.choose_plan(plan);
        self
    }

    /// Never uses the stock prover. Without a GPU, hashgrove's steps run on its CPU back end. That is slower, but it lets
    /// a test with no card compare their bytes with the stock prover's.
    #[must_use]
    pub fn with_own_steps(mut self) -> Self {
        self.engine.runner.never_fall_back();
        self
    }

    /// Proves that `trace` meets the AIR's constraints.
    ///
    /// # Errors
    ///
    /// - [`Invalid`](hashgrove::Error::Invalid) if the trace or the public values do not fit the AIR, or the height is not
    ///   a power of two, is too large for the field, or is too small for FRI's final polynomial or to hide the openings.
    /// - [`FalseTrace`](hashgrove::Error::FalseTrace), with the first row that breaks a constraint.
    /// - [`Cancelled`](hashgrove::Error::Cancelled), once the flag of [`Device::cancelled_by`] is set.
    /// - Where the stock prover does not take over: [`OutOfMemory`](hashgrove::Error::OutOfMemory) if no plan fits,
    ///   [`Mismatch`](hashgrove::Error::Mismatch) if the card gave a wrong result, or the driver's error.
    pub fn prove(&self, trace: &RowMajorMatrix<Val<SC>>, public_values: &[Val<SC>]) -> Result<Proof<SC>> {
        Ok(self.prove_with_report(trace, public_values)?.0)
    }

    /// As [`Self::prove`], from any [`Rows`], such as those of a trace on the device.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`] and [`Pipeline::upload`](hashgrove::Pipeline::upload). The GPU's own error, if it failed and
    /// so the trace cannot be read back for the stock prover.
    pub fn prove_rows(&self, trace: Rows, public_values: &[Val<SC>]) -> Result<Proof<SC>> {
        Ok(self.prove_with_report(trace, public_values)?.0)
    }

    /// As [`Self::prove`], from any kind of [`Trace`], such as a filler with its inputs or a [`PinnedTrace`](super::PinnedTrace).
    ///
    /// # Errors
    ///
    /// As for [`Self::prove_rows`] and [`Pipeline::fill`](hashgrove::Pipeline::fill).
    pub fn prove_from<'a>(&self, trace: impl Into<Trace<'a, Val<SC>>>, public_values: &[Val<SC>]) -> Result<Proof<SC>>
    where
        Val<SC>: 'a,
    {
        Ok(self.prove_with_report(trace, public_values)?.0)
    }

    /// The same, and also tells where the proof was made, under which plan, and why.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove_from`].
    pub fn prove_with_report<'a>(
        &self,
        trace: impl Into<Trace<'a, Val<SC>>>,
        public_values: &[Val<SC>],
    ) -> Result<(Proof<SC>, ProofReport)>
    where
        Val<SC>: 'a,
    {
        let _span = info_span!("prove").entered();
        self.engine.prove(&self.statement(trace.into(), public_values)?)
    }

    /// The most device memory, in bytes, that the proof of a trace on the host has in use at once under `plan`. The
    /// preprocessed columns are not counted. This needs no GPU.
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid) for a height that [`Self::prove`] refuses.
    pub fn memory_needed(&self, height: usize, plan: MemoryPlan) -> Result<u64> {
        self.memory_needed_for(Trace::blank(height, self.compiled.layout.main_width), plan)
    }

    /// The same for any kind of [`Trace`], which is not read. One that is on the device already is not counted.
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid) for a shape that [`Self::prove_from`] refuses.
    pub fn memory_needed_for<'a>(&self, trace: impl Into<Trace<'a, Val<SC>>>, plan: MemoryPlan) -> Result<u64>
    where
        Val<SC>: 'a,
    {
        let statement = self.statement(trace.into(), &self.compiled.blank_public_values())?;
        self.engine.runner.memory_needed(&statement, plan)
    }

    /// Gives the memory that the device keeps for the next proof back to the rest of the process, as dropping the prover
    /// does. Only the preprocessed columns stay.
    pub fn release_memory(&self) {
        self.engine.runner.release_memory();
    }

    /// How many proofs it has made, and where.
    pub fn counts(&self) -> ProofCounts {
        self.engine.runner.counts()
    }

    fn statement<'a>(
        &'a self,
        trace: Trace<'a, Val<SC>>,
        public_values: &[Val<SC>],
    ) -> Result<Single<'a, SC, A::Target>> {
        let air = &*self.air;
        let rules = &self.engine.rules;
        let layout = self.compiled.layout;
        let height = trace.source().height();
        let log_chunks =
            || get_log_num_quotient_chunks::<Val<SC>, _>(air, layout, height, rules.log_padding() as usize);
        let table = self.compiled.table(air, rules, &trace, public_values, log_chunks)?;
        Ok(self.statement_of(table, trace))
    }

    fn statement_of<'a>(&'a self, table: Table<'a, Val<SC>>, trace: Trace<'a, Val<SC>>) -> Single<'a, SC, A::Target> {
        let Self { engine, air, preprocessed, stock_preprocessed, .. } = self;
        Single { engine, air, table, trace, preprocessed, stock_preprocessed }
    }
}

impl<SC: Config, A> fmt::Debug for Prover<SC, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover")
            .field("device", self.engine.runner.device())
            .field("rules", &self.engine.rules)
            .field("program", &self.compiled.program)
            .finish_non_exhaustive()
    }
}
