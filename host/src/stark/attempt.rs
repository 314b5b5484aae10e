//! One attempt at one proof. Each step adds its methods in a file of its own.

use std::sync::{Mutex, OnceLock};

use super::hiding::Hiding;
use super::{Commitment, Grinder, Spec};
use crate::backend::Footprint;
use crate::util::lock;
use crate::{Device, Pipeline, Result};

/// How a proof trades time for device memory. Every plan gives the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryPlan {
    /// LDEs and trees are computed once, and kept.
    Fastest,
    /// Only coefficients and trees are kept. An LDE is computed a coset at a time, whenever it is needed.
    Cosets,
    /// As `Cosets`, and only the top of each tree is kept. The rest is built again for the queries.
    Least,
}

impl MemoryPlan {
    /// Every plan, from the fastest on.
    pub const ALL: [Self; 3] = [Self::Fastest, Self::Cosets, Self::Least];
}

/// Why the steps are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Proof,
    /// To load the kernels, with a trace of zeros.
    WarmUp,
    /// To count the memory. Nothing is computed, and all that the device gives back is zeros.
    DryRun,
}

/// The commitment that all proofs of one prover share, once it has been made.
pub(super) type SharedCommitment = Mutex<Option<Commitment>>;

/// One of the checks that the host makes of a proof.
pub(super) type Check<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

/// How to run the steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting<'a> {
    pub spec: Spec,
    pub plan: MemoryPlan,
    pub purpose: Purpose,
    pub shared: &'a SharedCommitment,
}

/// The steps of one proof, queued on one pipeline under one [`MemoryPlan`].
#[derive(Debug)]
pub struct Attempt<'a, 'p> {
    pub(super) pipeline: &'a mut Pipeline<'p>,
    pub(super) spec: Spec,
    pub(super) plan: MemoryPlan,
    pub(super) hiding: Option<Hiding>,
    purpose: Purpose,
    shared: &'a SharedCommitment,
    grinder: Grinder,
}

impl Setting<'_> {
    /// Runs `work` as one job of `device`.
    pub fn run<T>(self, device: &Device, work: impl FnOnce(&mut Attempt) -> Result<T>) -> Result<T> {
        device.pipeline(|pipeline| self.run_on(pipeline, work))
    }

    /// The same, for work whose dry run gave `footprint`.
    pub fn run_in<T>(
        self,
        device: &Device,
        footprint: &Footprint,
        work: impl FnOnce(&mut Attempt) -> Result<T>,
    ) -> Result<T> {
        device.pipeline_in(footprint, |pipeline| self.run_on(pipeline, work))
    }

    /// Runs `work` on a job that only counts, and also gives the memory that it takes.
    pub fn count<T>(self, device: &Device, work: impl FnOnce(&mut Attempt) -> Result<T>) -> Result<(T, Footprint)> {
        device.dry_run(|pipeline| Self { purpose: Purpose::DryRun, ..self }.run_on(pipeline, work))
    }

    fn run_on<T>(self, pipeline: &mut Pipeline, work: impl FnOnce(&mut Attempt) -> Result<T>) -> Result<T> {
        let Self { spec, plan, purpose, shared } = self;
        let grinder = Grinder::of_attempt(pipeline.device());
        let mut attempt = Attempt { pipeline, spec, plan, hiding: None, purpose, shared, grinder };
        let result = work(&mut attempt);
        attempt.grinder.take_error().map_or(result, Err)
    }
}

impl<'p> Attempt<'_, 'p> {
    /// Runs some steps under the fastest plan, with no [`Runner`](super::Runner). Commitments outlive the call.
    pub fn run<T>(device: &Device, spec: Spec, work: impl FnOnce(&mut Attempt) -> Result<T>) -> Result<T> {
        let shared = &Mutex::default();
        Setting { spec, plan: MemoryPlan::Fastest, purpose: Purpose::Proof, shared }.run(device, work)
    }

    /// The pipeline, for a step that only one prover has.
    pub fn pipeline(&mut self) -> &mut Pipeline<'p> {
        self.pipeline
    }

    /// What the commitments share.
    pub fn spec(&self) -> Spec {
        self.spec
    }

    /// The grinder for this attempt's transcript. If its search fails, so does the attempt.
    pub fn grinder(&self) -> Grinder {
        self.grinder.clone()
    }

    /// Whether the result is a proof. In a warm-up or a dry run the trace is blank, so nothing should be checked.
    pub fn is_proof(&self) -> bool {
        self.purpose == Purpose::Proof
    }

    /// Whether the device only counts memory, and gives zeros for every result.
    pub fn is_dry_run(&self) -> bool {
        self.purpose == Purpose::DryRun
    }

    /// Runs `work`, while another thread runs `check`. A check that fails should give [`Mismatch`](crate::Error::Mismatch),
    /// after which the runner looks for a false row. Only a proof is checked.
    pub fn checking<T>(
        &mut self,
        check: impl FnOnce() -> Result<()> + Send,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.checking_all(vec![Box::new(check)], work)
    }

    /// The same for several checks, which share the threads.
    pub(super) fn checking_all<T>(
        &mut self,
        checks: Vec<Check>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if !self.is_proof() {
            return work(self);
        }
        let first_fault = OnceLock::new();
        // This thread queues every check itself. The system may wake a thread on this very core, where it stands still
        // until the work is done, so no check may depend on one thread to be started.
        let (result, _waiting) = rayon::in_place_scope(|scope| {
            for check in checks {
                scope.spawn(|_| {
                    if let Err(fault) = check() {
                        first_fault.get_or_init(|| fault);
                    }
                });
            }
            (work(self), tracing::info_span!("wait for the check").entered())
        });
        let result = result?;
        first_fault.into_inner().map_or(Ok(result), Err)
    }

    /// The commitment that all proofs of this runner share, such as that to preprocessed columns. The first attempt makes
    /// it by `commit`, as a job of its own, so it outlives a failure and is not part of a proof's memory.
    pub fn shared_commitment(&mut self, commit: impl FnOnce(&mut Attempt) -> Result<Commitment>) -> Result<Commitment> {
        if let Some(commitment) = &*lock(self.shared) {
            return Ok(commitment.clone());
        }
        let device = self.pipeline.device();
        let setting = Setting { spec: self.spec, plan: self.plan, purpose: self.purpose, shared: self.shared };
        if self.is_dry_run() {
            return Ok(setting.count(device, commit)?.0);
        }
        // The lock is not held meanwhile, because a rayon thread that waits for an upload may start another proof.
        let commitment = setting.run(device, commit)?;
        Ok(lock(self.shared).get_or_insert(commitment).clone())
    }
}
