//! The leaves and the weighted sums of lifted matrices: a launch for each tier.

use hashgrove_kernels::abi::{self, AbsorbTierArgs, Span, SumTierArgs, TierMatrix};
use hashgrove_kernels::field::Goldilocks2;
use hashgrove_kernels::registry::modules;

use super::Job;
use super::runtime::launch::LaunchConfig;
use crate::Result;
use crate::backend::{Absorption, Copies, Lifting, Memory, Output, Tier};

impl Lifting for Job<'_> {
    fn absorb_tier(&mut self, job: &Absorption) -> Result<Memory> {
        let states = self.allocate(job.instance.lifted().state_bytes << job.tier.log_height)?;
        let out = self.span(states.view())?;
        // SAFETY: `out` is a whole allocation with a state for each row.
        unsafe { self.launch_absorption(job, out, 0) }?;
        Ok(states)
    }

    fn finish_leaves(&mut self, job: &Absorption, to: Output) -> Result<()> {
        let out = self.output(&to, 1 << job.tier.log_height, job.instance.digest_len)?;
        // SAFETY: `output` has checked that the span is aligned, and has room for the leaves at this stride.
        unsafe { self.launch_absorption(job, out, to.stride as u64) }
    }

    fn sum_tier(&mut self, tier: &Tier, weights: &[Goldilocks2]) -> Result<Memory> {
        let sums = self.allocate(size_of::<Goldilocks2>() << tier.log_height)?;
        let arguments = SumTierArgs {
            tier: self.tier(tier)?,
            weights: self.upload_small(bytemuck::cast_slice(weights))?,
            out: self.span(sums.view())?,
        };
        // SAFETY: the matrices and `out` have the tier's height, and each column has a weight.
        unsafe { self.launch(&modules::LIFTED_SUMS, &arguments, LaunchConfig::of(1 << tier.log_height)) }?;
        Ok(sums)
    }
}

impl Job<'_> {
    /// # Safety
    ///
    /// `out` is as [`AbsorbTierArgs`] describes it for `leaf_stride`.
    unsafe fn launch_absorption(&mut self, job: &Absorption, out: Span, leaf_stride: u64) -> Result<()> {
        let module = job.instance.hash.module().lifted().expect("a hash with lifted routines has their module");
        let arguments = AbsorbTierArgs {
            hash: self.params(job.instance)?,
            tier: self.tier(&job.tier)?,
            aligned_width: job.aligned_width.into(),
            leaf_stride,
            out,
        };
        // SAFETY: the matrices have the tier's height, and the caller answers for `out`.
        unsafe { self.launch(module, &arguments, LaunchConfig::of(1 << job.tier.log_height)) }
    }

    fn tier(&mut self, tier: &Tier) -> Result<abi::Tier> {
        let mut matrices = Vec::new();
        for (columns, encoding) in &tier.matrices {
            let rows = self.span(columns.rows)?;
            matrices.push(TierMatrix { rows, width: columns.width as u64, encoding: encoding.id() as u64 });
        }
        Ok(abi::Tier {
            matrices: self.upload_small(bytemuck::cast_slice(&matrices))?,
            log_height: tier.log_height.into(),
            carried: tier.carried.map_or(Ok(Span::default()), |carried| self.span(carried.results))?,
            log_repeats: tier.carried.map_or(0, |carried| carried.log_repeats.into()),
        })
    }
}
