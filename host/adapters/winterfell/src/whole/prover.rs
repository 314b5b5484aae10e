//! A prover with a device of its own.

use std::fmt;
use std::ops::Deref;

use hashgrove::stark::{Outcome, Statement as _};
use hashgrove::{Device, Error, MemoryPlan, ProofCounts, ProofReport, Result, Rows};
use winter_prover::{Air, Proof, ProverError, TraceInfo};

use super::GpuProver;
use super::statement::{Statement, Witness};
use super::stock::prove_with_stock;
use crate::air::LastTraced;
use crate::process::Engine;

type TraceOf<P> = <<P as Deref>::Target as winter_prover::Prover>::Trace;
type InputsOf<P> = <<<P as Deref>::Target as winter_prover::Prover>::Air as Air>::PublicInputs;

/// Makes Winterfell's proofs on one device, with the bytes of the stock prover on one thread.
///
/// `P` points to your `impl Prover`: a reference, a `Box` or an `Arc`. That supplies the options, the public inputs, the
/// auxiliary trace and the coin. The first proof traces and compiles the AIR, and later ones do so again only if their
/// public inputs change its constraints. Any number of threads may prove at once.
///
/// ```
/// use hashgrove_winterfell::hashgrove::{Device, Result};
/// use hashgrove_winterfell::{GpuProver, Prover};
///
/// fn prove_all<P: GpuProver>(stock: &P, traces: Vec<P::Trace>) -> Result<Vec<winter_prover::Proof>> {
///     let gpu = Prover::new(&Device::auto(), stock);
///     traces.into_iter().map(|trace| gpu.prove(trace)).collect()
/// }
/// ```
///
/// Each proof takes the fastest [`MemoryPlan`] that fits the card and [`Device::limit_memory`]. On [`Device::cuda`], a
/// proof that the GPU cannot make is an error. On [`Device::auto`] the stock prover makes it after a warning, and also
/// makes those of tiny traces. On [`Device::cpu`] the stock prover makes them all.
///
/// Until it is dropped, a prover lets its device keep the memory of its largest proof for the next one.
pub struct Prover<P> {
    stock: P,
    engine: Engine,
    last_traced: LastTraced,
}

impl<P: Deref<Target: GpuProver + Sized>> Prover<P> {
    /// A prover that has made no proof. This starts nothing.
    pub fn new(device: &Device, stock: P) -> Self {
        Self { stock, engine: Engine::new(device), last_traced: LastTraced::default() }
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
    /// - [`Error::Invalid`] if a segment does not have the size that the AIR declares.
    /// - [`Error::FalseTrace`], with the first row that breaks a constraint or an assertion.
    /// - [`Error::Cancelled`], once the flag of [`Device::cancelled_by`] is set.
    /// - Where the stock prover does not take over: [`Error::Unsupported`] for `f128` or an AIR that cannot be traced,
    ///   [`Error::OutOfMemory`] if no plan fits, [`Error::Mismatch`] if the card gave a wrong result, or the driver's error.
    pub fn prove(&self, trace: TraceOf<P>) -> Result<Proof> {
        Ok(self.prove_with_report(trace)?.0)
    }

    /// As [`Self::prove`], and also tells where the proof was made, under which plan, and why.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`].
    pub fn prove_with_report(&self, trace: TraceOf<P>) -> Result<(Proof, ProofReport)> {
        let _span = tracing::info_span!("prove").entered();
        let statement = self.statement(&trace);
        let Outcome { proof, report } = self.engine.runner.prove(&statement)?;
        if let Some(proof) = proof {
            return Ok((proof, report));
        }
        // The stock prover consumes the trace, so that is checked first.
        statement.check_trace()?;
        drop(statement);
        let proof = prove_with_stock(&*self.stock, trace).map_err(|error| match error {
            ProverError::UnsupportedFieldExtension(_) => Error::Unsupported(error.to_string()),
            _ => Error::Invalid(format!("the stock prover failed: {error}")),
        })?;
        Ok((proof, report))
    }

    /// Proves a trace of one segment from any [`Rows`], such as those of a [`Matrix`](hashgrove::Matrix) or a
    /// [`Buffer`](hashgrove::Buffer) on the device. They are not changed.
    ///
    /// The stock prover takes only your own type of trace, so it never makes this proof. Without a GPU, hashgrove's steps
    /// run on the CPU.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`] and [`Pipeline::upload`](hashgrove::Pipeline::upload). [`Error::Unsupported`] if `info` has an
    /// auxiliary segment, since your prover builds that from a trace on the host.
    pub fn prove_rows(&self, trace: Rows, info: TraceInfo, inputs: InputsOf<P>) -> Result<(Proof, ProofReport)> {
        let _span = tracing::info_span!("prove").entered();
        let statement =
            Statement::new(&self.engine, &self.last_traced, &*self.stock, Witness::Rows(trace), info, inputs);
        self.engine.runner.prove_without_fallback(&statement)
    }

    /// The most device memory, in bytes, that the proof of this trace has in use at once under `plan`. This needs no GPU.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`], with the reason, if the GPU cannot make this proof.
    pub fn memory_needed(&self, trace: &TraceOf<P>, plan: MemoryPlan) -> Result<u64> {
        self.engine.runner.memory_needed(&self.statement(trace), plan)
    }

    /// Gives the memory that the device keeps for the next proof back to the rest of the process, as dropping the prover
    /// does.
    pub fn release_memory(&self) {
        self.engine.runner.release_memory();
    }

    /// How many proofs it has made, and where.
    pub fn counts(&self) -> ProofCounts {
        self.engine.runner.counts()
    }

    fn statement<'a>(&'a self, trace: &'a TraceOf<P>) -> Statement<'a, P::Target> {
        Statement::of_trace(&self.engine, &self.last_traced, &self.stock, trace)
    }
}

impl<P> fmt::Debug for Prover<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("device", self.engine.runner.device()).finish_non_exhaustive()
    }
}
