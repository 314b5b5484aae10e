//! Where a proof is made, and what happens when that fails. This is the only policy on either.
//!
//! | | `Device::cuda` | `Device::auto` | `Device::cpu` |
//! |---|---|---|---|
//! | a small trace | our steps | the stock prover | the stock prover |
//! | no GPU | | the stock prover, after one warning | the stock prover |
//! | a fault, no plan that fits, or a statement that is not supported | the error | the stock prover, after a warning | |
//! | bad input, a false trace, or a cancellation | the error | the error | the error |

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Once};

use super::attempt::{Purpose, Setting, SharedCommitment};
use super::{Attempt, Commitment, Evaluator, FilledBy, MemoryPlan, Place, ProofCounts, ProofReport, Reason, Spec};
use crate::backend::Footprint;
use crate::device::memory::MemoryLease;
use crate::types::error::Severity;
use crate::util::{lock, warn};
use crate::{Device, Error, Result};

/// A batch can come in any number of shapes, so a runner forgets their footprints when it knows this many.
const MOST_FOOTPRINTS: usize = 256;

/// One proof that an adapter wants.
pub trait Statement {
    /// The prover's own type of proof.
    type Proof;

    /// What the proof's commitments share.
    fn spec(&self) -> Result<Spec>;

    /// Whether the stock prover would be done before a GPU's launches are.
    fn is_small(&self) -> bool;

    /// Numbers that are equal for two statements of one runner if their proofs take the same memory, such as the heights.
    fn shape(&self) -> Vec<usize>;

    /// The protocol. It may be called again: as a dry run, and under another plan.
    fn prove(&self, attempt: &mut Attempt) -> Result<Self::Proof>;

    /// Evaluates the constraints on every row, on the host, and gives [`Error::FalseTrace`] for the first that fails.
    fn check_trace(&self) -> Result<()>;
}

/// The error for a proof that failed its check with this `fault`, although no GPU took part in it.
pub fn blame_input(statement: &impl Statement, fault: &str) -> Error {
    let cause = "although every row meets the constraints; does the AIR declare too low a degree?";
    statement.check_trace().err().unwrap_or_else(|| Error::Invalid(format!("{fault}, {cause}")))
}

/// What a [`Runner`] did with a statement.
#[derive(Debug)]
#[must_use]
pub struct Outcome<P> {
    /// `None` leaves the proof to the stock prover.
    pub proof: Option<P>,
    /// Where the proof is made, and why.
    pub report: ProofReport,
}

/// What a runner may do in place of a proof on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fallback {
    /// As the table at the top of this file has it.
    ByDevice,
    /// It never uses the stock prover.
    Never,
    /// It uses the stock prover on any device, and also after a cancellation.
    Always,
}

/// Runs a prover's statements on its device, each under the fastest [`MemoryPlan`] that fits.
///
/// While it lives, the device may keep the memory of its largest proof for the next. Any number of threads may use it.
#[derive(Debug)]
pub struct Runner {
    device: Device,
    plan: Option<MemoryPlan>,
    fallback: Fallback,
    shared: SharedCommitment,
    /// The results of dry runs, by [`Statement::shape`].
    footprints: Mutex<HashMap<(Vec<usize>, MemoryPlan), Footprint>>,
    /// This and the warning are shared with its [siblings](Self::sibling).
    lease: Arc<Mutex<Option<MemoryLease>>>,
    counts: Mutex<ProofCounts>,
    no_gpu_warning: Arc<Once>,
}

impl Runner {
    /// A runner that has made no proof. This starts nothing.
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            plan: None,
            fallback: Fallback::ByDevice,
            shared: Mutex::default(),
            footprints: Mutex::default(),
            lease: Arc::default(),
            counts: Mutex::default(),
            no_gpu_warning: Arc::new(Once::new()),
        }
    }

    /// A runner for other AIRs, with the same settings. The device keeps one proof's memory for both, until both are dropped.
    #[must_use]
    pub fn sibling(&self) -> Self {
        let lease = self.lease.clone();
        let no_gpu_warning = self.no_gpu_warning.clone();
        Self { plan: self.plan, fallback: self.fallback, lease, no_gpu_warning, ..Self::new(&self.device) }
    }

    /// Makes every proof under `plan`, and the [shared commitment](Attempt::shared_commitment) too.
    pub fn choose_plan(&mut self, plan: MemoryPlan) {
        self.plan = Some(plan);
        self.forget_shared();
    }

    /// Never leaves a proof to the stock prover. Without a GPU, the steps run on the CPU back end.
    pub fn never_fall_back(&mut self) {
        self.fallback = Fallback::Never;
    }

    /// Leaves the proof to the stock prover after any error but a false trace, whatever the device. It is for an entry that
    /// cannot return our errors.
    pub fn always_fall_back(&mut self) {
        self.fallback = Fallback::Always;
    }

    /// The device that it was made for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// How many proofs it has been asked for, and where they went.
    pub fn counts(&self) -> ProofCounts {
        *lock(&self.counts)
    }

    /// Gives the memory that was kept for the next proof back to the driver.
    pub fn release_memory(&self) {
        *lock(&self.lease) = None;
        self.device.release_memory();
    }

    /// The most device memory that the proof has in use at once under `plan`, beside the shared commitment. This runs the
    /// statement's steps on a job that only counts, so it needs no GPU.
    pub fn memory_needed(&self, statement: &impl Statement, plan: MemoryPlan) -> Result<u64> {
        Ok(self.dry_run(statement, plan)?.peak())
    }

    fn dry_run(&self, statement: &impl Statement, plan: MemoryPlan) -> Result<Footprint> {
        let _span = tracing::info_span!("count the memory").entered();
        let setting = Setting { spec: statement.spec()?, plan, purpose: Purpose::DryRun, shared: &self.shared };
        Ok(setting.count(&self.device, |attempt| statement.prove(attempt).map(drop))?.1)
    }

    /// Loads the kernels by proving a statement with a blank trace, if there is a GPU. The proof is not checked or counted.
    pub fn warm_up(&self, statement: &impl Statement) -> Result<()> {
        self.prepare(|| self.make(statement, Purpose::WarmUp).map(drop))
    }

    /// The same, unless the device has been warmed up under this name. The name stands for the kernels that are needed.
    pub fn warm_up_once(&self, name: String, statement: &impl Statement) -> Result<()> {
        if !lock(self.device.warm_ups()).contains(&name) {
            self.warm_up(statement)?;
            lock(self.device.warm_ups()).insert(name);
        }
        self.device.check_cancelled()
    }

    /// Makes the [shared commitment](Attempt::shared_commitment) now, if there is a GPU. It takes the first plan that
    /// `statement` fits, and proves nothing.
    pub fn share(&self, statement: &impl Statement, commit: impl Fn(&mut Attempt) -> Result<Commitment>) -> Result<()> {
        let under = |plan, is_last| {
            self.check_room(statement, plan, is_last)?;
            let setting = Setting { spec: statement.spec()?, plan, purpose: Purpose::WarmUp, shared: &self.shared };
            *lock(&self.shared) = Some(setting.run(&self.device, &commit)?);
            Ok(())
        };
        self.prepare(|| self.first_that_fits(under).map(drop))
    }

    /// Runs work that only saves the first proof some time, so an error that the proof would fall back after is a warning.
    fn prepare(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.device.check_cancelled()?;
        if self.device.gpu().is_none() {
            return Ok(());
        }
        work().or_else(|error| self.fall_back_after(error).map(drop))
    }

    /// Makes the proof, or leaves it to the stock prover.
    pub fn prove<S: Statement>(&self, statement: &S) -> Result<Outcome<S::Proof>> {
        let to_stock = |reason| Outcome { proof: None, report: ProofReport::of_stock(reason) };
        let outcome =
            self.device.check_cancelled().and_then(|()| match self.reason_not_to_try(|| statement.is_small()) {
                Some(reason) => Ok(to_stock(reason)),
                None => self.make_or_diagnose(statement).map(|(proof, report)| Outcome { proof: Some(proof), report }),
            });
        let outcome = outcome.or_else(|error| self.fall_back_after(error).map(to_stock))?;
        self.record(&outcome.report);
        Ok(outcome)
    }

    /// Leaves to the stock prover a proof that the adapter has no [`Statement`] for, where [`Self::prove`] would do so after
    /// `error`. That is an [`Unsupported`](Error::Unsupported), which says what is missing.
    pub fn decline(&self, error: Error) -> Result<ProofReport> {
        self.device.check_cancelled()?;
        let reason = self.reason_not_to_try(|| false).map_or_else(|| self.fall_back_after(error), Ok)?;
        let report = ProofReport::of_stock(reason);
        self.record(&report);
        Ok(report)
    }

    /// Makes a proof that the stock prover cannot make in our place. Without a GPU, the steps run on the CPU back end.
    pub fn prove_without_fallback<S: Statement>(&self, statement: &S) -> Result<(S::Proof, ProofReport)> {
        self.make_or_diagnose(statement).inspect(|(_, report)| self.record(report))
    }

    fn record(&self, report: &ProofReport) {
        tracing::info!("the proof is {report}");
        lock(&self.counts).add(report);
    }

    fn reason_not_to_try(&self, is_small: impl FnOnce() -> bool) -> Option<Reason> {
        if self.fallback == Fallback::Never {
            return None;
        }
        let is_small = self.device.is_auto() && is_small();
        // A small proof does not start the driver. A build without CUDA has none to start, and says so even then.
        let no_gpu = if is_small && cfg!(feature = "cuda") { None } else { self.device.require_gpu().err() };
        if let Some(error) = no_gpu.as_ref().filter(|_| self.device.is_auto()) {
            static BUILD_WARNING: Once = Once::new();
            let warning = if cfg!(feature = "cuda") { &*self.no_gpu_warning } else { &BUILD_WARNING };
            warning.call_once(|| warn(format_args!("leaving its proofs to the stock prover: {error}")));
        }
        if is_small { Some(Reason::TooSmall) } else { no_gpu.map(|error| Reason::NoGpu(error.to_string())) }
    }

    /// Why the stock prover takes over after `error`, or else the error.
    fn fall_back_after(&self, error: Error) -> Result<Reason> {
        let is_always = self.fallback == Fallback::Always;
        let is_allowed = is_always || (self.fallback == Fallback::ByDevice && self.device.is_auto());
        let is_failure = error.severity() != Severity::BadInput;
        let reason = match &error {
            Error::FalseTrace { .. } => return Err(error),
            Error::Unsupported(what) if is_allowed => Reason::Unsupported(what.clone()),
            _ if is_always || (is_allowed && is_failure) => Reason::Failed(error.to_string()),
            _ => return Err(error),
        };
        warn(format_args!("leaving this proof to the stock prover: {error}"));
        if matches!(reason, Reason::Failed(_)) {
            self.device.record_fallback(error);
        }
        Ok(reason)
    }

    /// Makes the proof. If a check fails, this finds out whether the trace or the card is at fault.
    fn make_or_diagnose<S: Statement>(&self, statement: &S) -> Result<(S::Proof, ProofReport)> {
        let outcome = self.make(statement, Purpose::Proof);
        let Err(Error::Mismatch(fault)) = &outcome else { return outcome };
        if self.device.gpu().is_none() {
            return Err(blame_input(statement, fault));
        }
        statement.check_trace()?;
        // The wrong word may be in something that the card keeps for later proofs.
        self.forget_shared();
        self.device.release_memory();
        Err(Error::Mismatch(format!("{fault}, although every row meets the constraints")))
    }

    /// Makes the proof under the first plan that fits.
    fn make<S: Statement>(&self, statement: &S, purpose: Purpose) -> Result<(S::Proof, ProofReport)> {
        let place = if self.device.gpu().is_some() { Place::Gpu } else { Place::Cpu };
        let prove = |attempt: &mut Attempt| {
            let proof = statement.prove(attempt)?;
            attempt.pipeline.step(|backend| Ok((proof, Evaluator::of(backend.runs()), FilledBy::of(backend.fills()))))
        };
        let ((proof, evaluator, filled_by), plan, reason) = self.first_that_fits(|plan, is_last| {
            let setting = Setting { spec: statement.spec()?, plan, purpose, shared: &self.shared };
            if place == Place::Cpu {
                return setting.run(&self.device, prove);
            }
            let footprint = self.check_room(statement, plan, is_last)?;
            self.keep_memory_of(&footprint);
            setting.run_in(&self.device, &footprint, prove)
        })?;
        Ok((proof, ProofReport { place, plan: Some(plan), reason, evaluator, filled_by }))
    }

    /// Gives `work` each plan in turn, and whether that is the last, until it has the memory.
    fn first_that_fits<T>(&self, work: impl Fn(MemoryPlan, bool) -> Result<T>) -> Result<(T, MemoryPlan, Reason)> {
        let plans = self.plan.as_ref().map_or(&MemoryPlan::ALL[..], std::slice::from_ref);
        let mut reason = if self.plan.is_some() { Reason::Chosen } else { Reason::Fastest };
        for (index, &plan) in plans.iter().enumerate() {
            let is_last = index + 1 == plans.len();
            match work(plan, is_last) {
                // Another thread may take the memory after the check, so a plan that seems to fit can still run out.
                Err(error @ Error::OutOfMemory { free: Some(_), .. }) if !is_last => {
                    reason = Reason::ShortOfMemory(error.to_string());
                }
                result => return Ok((result?, plan, reason)),
            }
        }
        unreachable!("the last plan returns its result")
    }

    /// The footprint of a proof that fits.
    fn check_room(&self, statement: &impl Statement, plan: MemoryPlan, is_last_plan: bool) -> Result<Footprint> {
        let footprint = self.footprint(statement, plan)?;
        // Where a GPU shares the host's memory, its driver counts the page cache as used. So the last plan is tried
        // unless a limit rules it out.
        if !is_last_plan || self.device.has_memory_limit() {
            self.device.check_memory(footprint.peak())?;
        }
        Ok(footprint)
    }

    /// Lets the device keep the memory of this proof for the next.
    fn keep_memory_of(&self, footprint: &Footprint) {
        let mut lease = lock(&self.lease);
        if lease.as_ref().is_none_or(|lease| lease.bytes() < footprint.kept_bytes()) {
            *lease = Some(self.device.lease_memory(footprint.kept_bytes()));
        }
    }

    fn footprint(&self, statement: &impl Statement, plan: MemoryPlan) -> Result<Footprint> {
        let key = (statement.shape(), plan);
        if let Some(footprint) = lock(&self.footprints).get(&key) {
            return Ok(footprint.clone());
        }
        let footprint = self.dry_run(statement, plan)?;
        let mut footprints = lock(&self.footprints);
        if footprints.len() == MOST_FOOTPRINTS {
            footprints.clear();
        }
        footprints.insert(key, footprint.clone());
        Ok(footprint)
    }

    /// The footprints depend on the plan that the shared commitment was made under, so they go with it.
    fn forget_shared(&self) {
        *lock(&self.shared) = None;
        lock(&self.footprints).clear();
    }
}
