//! Where a whole proof is made: on the GPU under one of the memory plans, or by the caller's own prover.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::Mutex;

use super::Device;
use super::fallback::print_if_unheard;
use super::memory::MemoryLease;
use super::pipeline::Pipeline;
use crate::util::lock;
use crate::{Error, Result};

/// How a proof trades time for device memory. Every plan gives the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryPlan {
    /// Extensions and trees are computed once, and kept.
    Fastest,
    /// Only coefficients and trees are kept. An extension is computed a coset at a time, whenever it is needed.
    Cosets,
    /// As `Cosets`, and only the top of each tree is kept. The rest is built again for the queries.
    Least,
}

/// Where a prover's proofs were made. The last four kinds came from the stock prover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProofCounts {
    /// On the GPU.
    pub on_gpu: u64,
    /// Those among them that took a slower [`MemoryPlan`], because the fastest did not fit.
    pub with_less_memory: u64,
    /// The device is automatic, and the trace was too small to gain.
    pub too_small: u64,
    /// The device has no GPU. [`Device::gpu_info`] says why.
    pub without_gpu: u64,
    /// The GPU failed or ran out of memory. [`Device::fallback_reason`] has the first such error.
    pub after_failure: u64,
    /// The statement needs something that the GPU's prover lacks. A warning said what.
    pub unsupported: u64,
}

/// Runs a prover's pipeline under the fastest [`MemoryPlan`] that fits, and counts where its proofs were made.
///
/// It is for hashgrove's own adapters, and may change in any release. While it lives, the device may keep the memory of
/// its largest proof for the next.
///
/// ```
/// use hashgrove::{Device, ProofRunner};
///
/// let runner = ProofRunner::new(&Device::cpu());
/// let proof = runner.prove(|_plan| 1 << 20, |_pipeline, _plan| Ok("ours"))?;
/// assert_eq!((proof.unwrap_or("stock"), runner.counts().without_gpu), ("stock", 1));
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Debug)]
pub struct ProofRunner {
    device: Device,
    lease: Mutex<MemoryLease>,
    counts: Mutex<ProofCounts>,
}

enum Outcome<P> {
    Proved(P, MemoryPlan),
    NoGpu,
    Failed,
}

impl ProofRunner {
    /// A runner that has made no proof. This starts nothing.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), lease: Mutex::new(device.lease_memory(0)), counts: Mutex::default() }
    }

    /// The device that it was made for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// How many proofs it has been asked for, and where they went.
    pub fn counts(&self) -> ProofCounts {
        *lock(&self.counts)
    }

    /// Whether a proof is worth preparing for the GPU. It is not without one, nor if it `is_small` and the device is
    /// automatic. Such a proof is counted here as the stock prover's.
    pub fn accepts(&self, is_small: bool) -> bool {
        let is_too_small = is_small && self.device.is_auto();
        let has_no_gpu = !is_too_small && self.device.require_gpu().is_err();
        let counts = &mut *lock(&self.counts);
        counts.too_small += u64::from(is_too_small);
        counts.without_gpu += u64::from(has_no_gpu);
        !is_too_small && !has_no_gpu
    }

    /// Counts a proof that the GPU cannot make, and warns with the `reason`, as [`Device::with_fallback`] does.
    pub fn refuse(&self, reason: impl Display) {
        print_if_unheard(format_args!("leaving this proof to the stock prover: {reason}"));
        tracing::warn!("leaving this proof to the stock prover: {reason}");
        lock(&self.counts).unsupported += 1;
    }

    /// Runs `work` on the GPU. `memory` gives the bytes that it needs under a plan. If it runs out of memory even so, it
    /// starts again under the next.
    ///
    /// `None` leaves the proof to the stock prover: there is no GPU, or, after a warning, it failed or no plan fits.
    ///
    /// # Errors
    ///
    /// Those errors of `work` that are the input's fault, such as [`Error::Invalid`]. They are not counted.
    pub fn prove<P>(
        &self,
        memory: impl Fn(MemoryPlan) -> u64,
        work: impl Fn(&mut Pipeline, MemoryPlan) -> Result<P>,
    ) -> Result<Option<P>> {
        let outcome = self.attempt(memory, work)?;
        let counts = &mut *lock(&self.counts);
        match outcome {
            Outcome::Proved(proof, plan) => {
                counts.on_gpu += 1;
                counts.with_less_memory += u64::from(plan != MemoryPlan::Fastest);
                return Ok(Some(proof));
            }
            Outcome::NoGpu => counts.without_gpu += 1,
            Outcome::Failed => counts.after_failure += 1,
        }
        Ok(None)
    }

    /// As [`Self::prove`], for a proof that only loads the kernels and is not counted.
    ///
    /// # Errors
    ///
    /// As for [`Self::prove`].
    pub fn warm_up<P>(
        &self,
        memory: impl Fn(MemoryPlan) -> u64,
        work: impl Fn(&mut Pipeline, MemoryPlan) -> Result<P>,
    ) -> Result<()> {
        self.attempt(memory, work).map(drop)
    }

    fn attempt<P>(
        &self,
        memory: impl Fn(MemoryPlan) -> u64,
        work: impl Fn(&mut Pipeline, MemoryPlan) -> Result<P>,
    ) -> Result<Outcome<P>> {
        let is_retry = Cell::new(false);
        self.device.with_fallback(|device| {
            let mut outcome = Ok(Outcome::Failed);
            if is_retry.replace(true) {
                return outcome;
            }
            for plan in [MemoryPlan::Fastest, MemoryPlan::Cosets, MemoryPlan::Least] {
                // Another thread may take the memory after the check, so a plan can still run out.
                let needed = memory(plan);
                outcome = device.check_memory(needed).and_then(|()| {
                    self.keep_memory(needed);
                    device.pipeline(|pipeline| Ok(Outcome::Proved(work(pipeline, plan)?, plan)))
                });
                match outcome {
                    Err(Error::NoGpu(_)) => return Ok(Outcome::NoGpu),
                    Err(Error::OutOfMemory { .. }) => {}
                    _ => break,
                }
            }
            outcome
        })
    }

    /// A block is reused only for its own size, so a proof allocates more in all than it holds at once.
    fn keep_memory(&self, peak: u64) {
        let (bytes, mut lease) = (peak.saturating_mul(3), lock(&self.lease));
        if bytes > lease.bytes() {
            *lease = self.device.lease_memory(bytes);
        }
    }
}
