//! The self-test's probe of field arithmetic.

use hashgrove_kernels::abi::ProbeArgs;
use hashgrove_kernels::probe;
use hashgrove_kernels::registry::modules;

use super::runtime::launch::LaunchConfig;
use super::{Gpu, Job};
use crate::backend::Cancellation;
use crate::{Field, Result, Stats};

impl Gpu {
    /// Runs [`hashgrove_kernels::probe::probe`] on each pair.
    pub fn probe(&self, field: Field, pairs: &[[u64; 2]]) -> Result<Vec<u64>> {
        let count = probe::result_count(field.id());
        let mut results = vec![0; pairs.len() * count];
        let mut stats = Stats::default();
        let mut job = Job::start(self, &mut stats, Cancellation::NEVER)?;
        job.step(|job| {
            let input = job.upload_small(bytemuck::cast_slice(pairs))?;
            let out = job.scratch(size_of_val(&results[..]))?;
            let probe = ProbeArgs { field: field.id().code(), pairs: input, result_count: count as u64, out };
            // SAFETY: there is room for the results of every pair.
            unsafe { job.launch(&modules::PROBE, &probe, LaunchConfig::of(pairs.len() as u64)) }?;
            job.download(out, bytemuck::cast_slice_mut(&mut results))
        })?;
        job.finish().map(|()| results)
    }
}
