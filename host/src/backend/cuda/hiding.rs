//! Drawing the masks of a hiding proof, and adding them.

use hashgrove_kernels::abi::{DrawArgs, MixArgs, MixTerm};
use hashgrove_kernels::field::Field as _;
use hashgrove_kernels::hash::chacha::VECTOR_BYTES;
use hashgrove_kernels::with_field;

use super::runtime::launch::LaunchConfig;
use super::runtime::stream::part;
use super::{Job, module_for};
use crate::Result;
use crate::backend::{Copies, Hiding, Memory, Mixture, RandomStream};

impl Hiding for Job<'_> {
    fn draw(&mut self, stream: &RandomStream) -> Result<Memory> {
        let memory = self.allocate(stream.len)?;
        let arguments = DrawArgs {
            key: self.upload_small(bytemuck::cast_slice(stream.key))?,
            stream: stream.number.into(),
            out: self.span(memory.view())?,
        };
        let config = LaunchConfig::of(stream.len.div_ceil(VECTOR_BYTES) as u64);
        // SAFETY: the key and `out` are whole allocations, and so are aligned.
        unsafe { self.launch(module_for("hiding", stream.field), &arguments, config) }?;
        Ok(memory)
    }

    fn mix(&mut self, job: &Mixture) -> Result<Memory> {
        let memory = self.allocate(job.len * job.sums.len())?;
        let out = self.span(memory.view())?;
        for (index, sum) in job.sums.iter().enumerate() {
            let mut terms = Vec::new();
            for &(elements, factor) in sum {
                let factor = with_field!(job.field.id(), |F| F::new(factor).raw());
                terms.push(MixTerm { elements: self.span(elements)?, factor });
            }
            let terms = self.upload_small(bytemuck::cast_slice(&terms))?;
            let arguments = MixArgs { terms, out: part(out, index * job.len, job.len) };
            let config = LaunchConfig::of((job.len / job.field.element_len()) as u64);
            // SAFETY: each list is a matrix, so it is aligned, and it is as long as this part of `out`.
            unsafe { self.launch(module_for("hiding", job.field), &arguments, config) }?;
        }
        Ok(memory)
    }
}
