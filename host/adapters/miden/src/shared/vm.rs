//! The prover of the VM's executions.

use std::fmt;
use std::sync::{Arc, LazyLock};

use hashgrove::{Device, Error, MemoryPlan, ProofCounts, ProofReport};
use tracing::info_span;

use super::config::{Config, Scheme};
use super::engine::{Engine, Settings};
use super::release::miden_air::config::{RELATION_DIGEST, pcs_params};
use super::release::miden_air::{AIRS, NUM_PUBLIC_VALUES};
use super::release::miden_core::proof::{
    ExecutionProof, HashFunction, PrecompileProof, PrecompileStatus, StarkProof, VmProof,
};
use super::release::miden_processor::advice::AdviceInputs;
use super::release::miden_processor::trace::{VmTrace, build_trace_with_budget};
use super::release::miden_processor::{
    ExecutionError, ExecutionOptions, ExecutionWitness, FastProcessor, PrecompileWitness, Program, StackInputs,
    StackOutputs, SyncHost, VmWitness,
};
use super::release::miden_prover::{self, ProverError};
use super::release::{DEFAULT_HASH_FN, Stock, vm_statement, vm_traces};
use super::table::{AuxBuilder, Table};
use super::{Felt, ProverStatement};

static TABLES: LazyLock<Vec<Table>> =
    LazyLock::new(|| AIRS.iter().map(|air| Table::new(air, AuxBuilder::LogUp)).collect());

/// Stands in for `miden_prover::Prover`, and makes the VM's proof on a GPU. The bytes are those of the stock prover on one
/// thread.
///
/// It has the stock prover's methods, with their types of error. There an error of hashgrove's is a `ProvingError` with its
/// text. [`Self::prove_trace`] gives the error itself, and tells where the proof was made.
///
/// Each proof takes the fastest [`MemoryPlan`] that fits the card and [`Device::limit_memory`]. On [`Device::cuda`], a proof
/// that the GPU cannot make is an error. On [`Device::auto`], the default, the stock prover makes it after a warning. On
/// [`Device::cpu`] the stock prover makes them all. The GPU cannot make a proof with RPO or RPX, or that of a precompile.
///
/// Any number of threads may prove at once, and clones share their counts. Until the last is dropped, a prover lets its
/// device keep the memory of its largest proof for the next one.
#[derive(Clone)]
pub struct Prover {
    pub(in super::super) stock: Stock,
    hash_fn: HashFunction,
    engine: Arc<Engine>,
}

impl Default for Prover {
    fn default() -> Self {
        Self::new()
    }
}

impl Prover {
    /// The stock prover's default for [`Self::with_max_prover_memory_bytes`].
    pub const DEFAULT_MAX_PROVER_MEMORY_BYTES: u64 = miden_prover::Prover::DEFAULT_MAX_PROVER_MEMORY_BYTES;
    /// The stock prover's default for [`Self::with_max_precompile_prover_memory_bytes`].
    pub const DEFAULT_MAX_PRECOMPILE_PROVER_MEMORY_BYTES: u64 =
        miden_prover::Prover::DEFAULT_MAX_PRECOMPILE_PROVER_MEMORY_BYTES;

    /// A prover with the release's default hash, on [`Device::auto`]. This starts nothing.
    pub fn new() -> Self {
        Self { stock: Stock::default(), hash_fn: DEFAULT_HASH_FN, engine: Engine::new(Settings::default()).into() }
    }

    /// Sets the hash of the proofs.
    #[must_use]
    pub fn with_hash_fn(mut self, hash_fn: HashFunction) -> Self {
        self.stock.prover = self.stock.prover.with_hash_fn(hash_fn);
        Self { hash_fn, ..self }.with_settings(|_| ())
    }

    /// Refuses an execution whose proof would take the stock prover more host memory than this, by Miden's own estimate.
    /// [`Device::limit_memory`] limits the card's.
    #[must_use]
    pub fn with_max_prover_memory_bytes(mut self, bytes: u64) -> Self {
        self.stock.prover = self.stock.prover.with_max_prover_memory_bytes(bytes);
        self
    }

    /// The limit of [`Self::with_max_prover_memory_bytes`].
    pub const fn max_prover_memory_bytes(&self) -> u64 {
        self.stock.prover.max_prover_memory_bytes()
    }

    /// The same limit, for a precompile's proof.
    #[must_use]
    pub fn with_max_precompile_prover_memory_bytes(mut self, bytes: u64) -> Self {
        self.stock.prover = self.stock.prover.with_max_precompile_prover_memory_bytes(bytes);
        self
    }

    /// The limit of [`Self::with_max_precompile_prover_memory_bytes`].
    pub const fn max_precompile_prover_memory_bytes(&self) -> u64 {
        self.stock.prover.max_precompile_prover_memory_bytes()
    }

    /// Proves on `device`.
    #[must_use]
    pub fn with_device(self, device: &Device) -> Self {
        self.with_settings(|settings| settings.device = device.clone())
    }

    /// Makes every proof under `plan`. A proof that does not fit under it counts as one that fits no plan.
    #[must_use]
    pub fn with_plan(self, plan: MemoryPlan) -> Self {
        self.with_settings(|settings| settings.plan = Some(plan))
    }

    /// Never uses the stock prover. Without a GPU, hashgrove's steps run on its CPU back end. That is slower, but it lets a
    /// test with no card compare their bytes with the stock prover's.
    #[must_use]
    pub fn with_own_steps(self) -> Self {
        self.with_settings(|settings| settings.has_own_steps = true)
    }

    /// The same prover with a new engine, since what the old one keeps may no longer apply.
    fn with_settings(self, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = self.engine.settings.clone();
        change(&mut settings);
        Self { engine: Engine::new(settings).into(), ..self }
    }

    /// Proves the VM's part of an execution. If it used a precompile, the proof carries that witness for later.
    ///
    /// # Errors
    ///
    /// `TraceGeneration` as for the stock prover, and `VmProofGeneration` for an error of [`Self::prove_trace`].
    pub fn prove(&self, witness: ExecutionWitness) -> Result<ExecutionProof, ProverError> {
        if self.is_left_to_stock()? {
            return self.stock.prover.prove(witness);
        }
        let (vm, precompile) = witness.into_parts();
        let status = precompile.map_or(PrecompileStatus::Empty, PrecompileStatus::Deferred);
        Ok(ExecutionProof::new(self.prove_vm(self.build_trace(vm)?)?, status))
    }

    /// Proves an execution and its precompiles.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`] and [`Self::prove_precompiles`].
    pub fn prove_full(&self, witness: ExecutionWitness) -> Result<ExecutionProof, ProverError> {
        if self.is_left_to_stock()? {
            return self.stock.prover.prove_full(witness);
        }
        let (vm, precompile) = witness.into_parts();
        self.prove_both(self.build_trace(vm)?, precompile)
    }

    /// Proves an execution that used no precompile.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`], and `VmWitnessHasPrecompiles`.
    pub fn prove_vm_witness(&self, witness: VmWitness) -> Result<ExecutionProof, ProverError> {
        if witness.has_precompiles() || self.is_left_to_stock()? {
            return self.stock.prover.prove_vm_witness(witness);
        }
        self.prove_both(self.build_trace(witness)?, None)
    }

    /// Has the stock prover prove a batch of precompile witnesses. Miden keeps their traces private, so no other prover can.
    ///
    /// # Errors
    ///
    /// Those of the stock prover. `VmProofGeneration` where it may not take over, as on [`Device::cuda`].
    pub fn prove_precompiles(&self, witnesses: Vec<PrecompileWitness>) -> Result<PrecompileProof, ProverError> {
        self.decline_precompiles()?;
        self.stock.prover.prove_precompiles(witnesses)
    }

    /// Proves a finished trace, and tells where the proof was made, under which plan, and why.
    ///
    /// # Errors
    ///
    /// - [`Unsupported`](Error::Unsupported) for RPO and RPX.
    /// - [`FalseTrace`](Error::FalseTrace), with the first row that breaks a constraint. Where the stock prover made the
    ///   proof, a false trace is [`Invalid`](Error::Invalid).
    /// - [`Cancelled`](Error::Cancelled), once the flag of [`Device::cancelled_by`] is set.
    /// - Where the stock prover does not take over: [`OutOfMemory`](Error::OutOfMemory) if no plan fits,
    ///   [`Mismatch`](Error::Mismatch) if the card gave a wrong result, or the driver's error.
    pub fn prove_trace(&self, trace: VmTrace) -> hashgrove::Result<(VmProof, ProofReport)> {
        let config = self.config()?;
        let precompile_root = trace.precompile_root();
        let (public_values, aux_inputs) = trace.public_inputs().to_air_inputs();
        let statement = vm_statement(public_values, aux_inputs).map_err(invalid)?;
        let statement = ProverStatement::new(statement, vm_traces(trace)).map_err(invalid)?;
        let (bytes, report) = self.engine.prove(&config, &TABLES, statement)?;
        Ok((VmProof { proof: StarkProof::new(bytes, self.hash_fn), precompile_root }, report))
    }

    /// The most device memory, in bytes, that a proof has in use at once under `plan`. `heights` has the rows of each table,
    /// in the order of `miden_air::AIRS`. The preprocessed columns are not counted. This needs no GPU.
    ///
    /// # Errors
    ///
    /// [`Invalid`](Error::Invalid) for heights that no trace has, and [`Unsupported`](Error::Unsupported) for RPO and RPX.
    pub fn memory_needed(&self, heights: &[usize], plan: MemoryPlan) -> hashgrove::Result<u64> {
        // The auxiliary inputs begin with two digests: the program's, and that of its precompiles.
        let statement = vm_statement(vec![Felt::ZERO; NUM_PUBLIC_VALUES], vec![Felt::ZERO; 8]).map_err(invalid)?;
        self.engine.memory_needed(&self.config()?, &TABLES, &statement, heights, plan)
    }

    /// Gives the memory that the device keeps for the next proof back to the rest of the process, as dropping the prover
    /// does. Only the preprocessed columns stay.
    pub fn release_memory(&self) {
        self.engine.runner.release_memory();
    }

    /// How many proofs it has made, and where. A precompile's proof counts beside the VM's.
    pub fn counts(&self) -> ProofCounts {
        self.engine.runner.counts()
    }

    fn config(&self) -> hashgrove::Result<Config> {
        Ok(Config { scheme: Scheme::of(self.hash_fn)?, params: pcs_params(), relation_digest: RELATION_DIGEST })
    }

    /// Whether hashgrove lacks the hash. That is an error if the stock prover may not take over.
    fn is_left_to_stock(&self) -> Result<bool, ProverError> {
        let Err(error) = self.config() else { return Ok(false) };
        self.engine.runner.decline(error).map(|_| true).map_err(proving_error)
    }

    fn decline_precompiles(&self) -> Result<(), ProverError> {
        let error = Error::Unsupported("only Miden's own prover can reach the traces of a precompile".into());
        self.engine.runner.decline(error).map(drop).map_err(proving_error)
    }

    fn build_trace(&self, witness: VmWitness) -> Result<VmTrace, ProverError> {
        let _span = info_span!("build the traces").entered();
        build_trace_with_budget(witness, self.max_prover_memory_bytes()).map_err(ProverError::TraceGeneration)
    }

    fn prove_vm(&self, trace: VmTrace) -> Result<VmProof, ProverError> {
        self.prove_trace(trace).map(|(proof, _)| proof).map_err(proving_error)
    }

    fn prove_both(&self, trace: VmTrace, precompile: Option<PrecompileWitness>) -> Result<ExecutionProof, ProverError> {
        let Some(witness) = precompile else {
            return Ok(ExecutionProof::new(self.prove_vm(trace)?, PrecompileStatus::Empty));
        };
        self.decline_precompiles()?;
        let vm = self.prove_vm(trace)?;
        let precompile = self.stock.prove_precompile(witness, vm.precompile_root, self.hash_fn)?;
        Ok(ExecutionProof::new(vm, PrecompileStatus::Proven(precompile)))
    }
}

/// Stands in for `miden_prover::prove_sync`: runs a program, and proves its execution and its precompiles.
///
/// # Errors
///
/// Miden's own error for a program that fails, and a `ProvingError` for an error of [`Prover::prove_full`].
pub fn prove_sync(
    prover: &Prover,
    program: &Program,
    stack_inputs: StackInputs,
    advice_inputs: AdviceInputs,
    host: &mut impl SyncHost,
    options: ExecutionOptions,
) -> Result<(StackOutputs, ExecutionProof), ExecutionError> {
    if prover.is_left_to_stock().map_err(execution_error)? {
        return miden_prover::prove_sync(&prover.stock.prover, program, stack_inputs, advice_inputs, host, options);
    }
    let is_overlapped = options.overlapped_trace_build();
    let processor = FastProcessor::new_with_options(stack_inputs, advice_inputs, options)
        .map_err(ExecutionError::advice_error_no_context)?;
    let (trace, precompile) = info_span!("execute").in_scope(|| {
        if is_overlapped {
            return processor.execute_and_build_trace_sync(program, host, prover.max_prover_memory_bytes());
        }
        let (vm, precompile) = processor.execute_for_proving_sync(program, host)?.into_parts();
        Ok((prover.build_trace(vm).map_err(execution_error)?, precompile))
    })?;
    let outputs = *trace.stack_outputs();
    Ok((outputs, prover.prove_both(trace, precompile).map_err(execution_error)?))
}

fn invalid(error: impl fmt::Display) -> Error {
    Error::Invalid(error.to_string())
}

fn proving_error(error: Error) -> ProverError {
    ProverError::VmProofGeneration(ExecutionError::ProvingError(error.to_string()))
}

fn execution_error(error: ProverError) -> ExecutionError {
    match error {
        ProverError::TraceGeneration(cause) | ProverError::VmProofGeneration(cause) => cause,
        ProverError::PrecompileProofGeneration(cause) => ExecutionError::ProvingError(cause.to_string()),
        other => ExecutionError::ProvingError(other.to_string()),
    }
}

impl fmt::Debug for Prover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover")
            .field("stock", &self.stock.prover)
            .field("settings", &self.engine.settings)
            .finish_non_exhaustive()
    }
}
