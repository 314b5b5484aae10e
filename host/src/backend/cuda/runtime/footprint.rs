//! The memory that some work takes, as its dry run found.

use std::sync::Arc;

use super::job::Job;
use super::places::Plan;
use super::workspace::Workspace;
use crate::Result;
use crate::util::lock;

/// The workspace of a dry run, which holds any work that a card could.
const BOUNDLESS: usize = 1 << (usize::BITS - 2);

/// See [`crate::Device::dry_run`]. Clones share the plan.
#[derive(Clone, Debug)]
pub struct Footprint {
    peak: u64,
    kept_bytes: u64,
    pub(super) plan: Arc<Plan>,
}

impl Footprint {
    /// What [`crate::Device::take_peak_memory`] gives after the work, on a device that held nothing before.
    pub fn peak(&self) -> u64 {
        self.peak
    }

    /// What a device must keep to repeat the work without the driver: the workspace, the tables, and the blocks of any
    /// jobs that the work starts. It passes the peak by the tables and blocks that come only after the peak.
    pub fn kept_bytes(&self) -> u64 {
        self.kept_bytes
    }
}

/// Watches the allocations of a dry run's job.
pub struct Recorder(Arc<Workspace>);

impl Job<'_> {
    /// Makes the job's further allocations in a workspace, if it can have one.
    pub fn follow(&mut self, footprint: &Footprint) -> Result<()> {
        self.workspace = self.step(|job| Workspace::new(job.gpu, footprint))?;
        Ok(())
    }

    /// Starts to record a dry run, on a card that may keep any amount.
    pub fn record(&mut self) -> Result<Recorder> {
        self.follow(&Footprint { peak: 0, kept_bytes: 0, plan: Arc::new(Plan::empty(BOUNDLESS)) })?;
        Ok(Recorder(self.workspace.clone().expect("a dry run's card has room")))
    }
}

impl Recorder {
    /// The footprint of the job, which has finished.
    pub fn finish(self) -> Footprint {
        let Workspace { places, pool, .. } = &*self.0;
        let plan = Plan::new(lock(places).lifetimes());
        let kept_bytes = plan.len + (pool.held_bytes() - BOUNDLESS);
        Footprint { peak: pool.take_peak() as u64, kept_bytes: kept_bytes as u64, plan: Arc::new(plan) }
    }
}
