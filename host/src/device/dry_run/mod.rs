//! Finding the memory that work takes by running it on a card that only counts.

use std::sync::OnceLock;

use super::pipeline::Pipeline;
use super::{Choice, Device};
use crate::Result;
use crate::backend::{Footprint, Gpu};

impl Device {
    /// Runs `work` through the CUDA back end's planning, with no card, and gives its footprint.
    ///
    /// Launches and uploads do nothing, downloads give zeros, and no search finds a nonce. The pipeline's device is a new
    /// one, on which other jobs count too. It plans for this device's card once started, and otherwise for an
    /// H100. Matrices and trees of any card or dry run may be inputs, and are not counted.
    pub(crate) fn dry_run<T>(&self, work: impl FnOnce(&mut Pipeline<'_>) -> Result<T>) -> Result<(T, Footprint)> {
        let (output, recorder) = self.dry()?.pipeline(|pipeline| {
            let recorder = pipeline.job().expect("a dry device has a card").record()?;
            Ok((work(pipeline)?, recorder))
        })?;
        Ok((output, recorder.finish()))
    }

    fn dry(&self) -> Result<Self> {
        let gpu = Gpu::dry_like(self.running_gpu())?;
        let mut device = Self::new(Choice::Cuda(0), OnceLock::from(Ok(gpu)));
        device.cancellation = self.cancellation.clone();
        device.keep_memory(u64::MAX);
        Ok(device)
    }

    /// Whether this is the device of a [dry run](Self::dry_run).
    pub(crate) fn is_dry_run(&self) -> bool {
        self.running_gpu().is_some_and(Gpu::is_dry)
    }

    /// As [`Self::pipeline`], for work whose dry run gave `footprint`.
    ///
    /// Its allocations share one block, so under a lease of [`Footprint::kept_bytes`] it needs nothing of the driver
    /// after the first time. Afterwards the cached tables count against the leases too.
    pub(crate) fn pipeline_in<T>(
        &self,
        footprint: &Footprint,
        work: impl FnOnce(&mut Pipeline<'_>) -> Result<T>,
    ) -> Result<T> {
        let result = self.pipeline(|pipeline| {
            if let Some(job) = pipeline.job() {
                job.follow(footprint)?;
            }
            work(pipeline)
        });
        self.trim_to_leases();
        result
    }
}

#[cfg(test)]
mod tests;
