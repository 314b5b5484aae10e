//! Changing the layout of a matrix.

use hashgrove_kernels::abi::{REARRANGE_THREADS, REARRANGE_TILE, RearrangeArgs, Span};

use super::runtime::launch::LaunchConfig;
use super::{Job, module_for};
use crate::backend::{Copies, Matrices, MatrixShape, Memory, Operand, Rearrangement};
use crate::{Encoding, Major, Result};

/// A tile is this wide if the matrix allows. A warp then moves whole cache lines along rows and along columns.
const TILE_WIDTH: usize = 64;

impl Rearrangement {
    /// Whether every element keeps its address.
    fn can_be_in_place(&self) -> bool {
        self.from.layout.major == self.to.layout.major && !self.reverses_bits() && self.stride == self.from.runs().1
    }
}

impl Matrices for Job<'_> {
    fn rearrange(&mut self, job: &Rearrangement, from: Operand) -> Result<Memory> {
        let MatrixShape { field, height, width, layout } = job.from;
        let mut source = self.span(from.view())?;
        if !source.address.is_multiple_of(field.element_len() as u64) {
            let aligned = self.scratch(source.len_bytes as usize)?;
            self.copy_within(source, aligned)?;
            source = aligned;
        }
        let memory = match from {
            Operand::Owned(memory) if job.can_be_in_place() => memory,
            _ => self.allocate(job.to.len_bytes()?)?,
        };

        let rows = height.next_power_of_two();
        let tile_width = width.next_power_of_two().min(TILE_WIDTH.max(REARRANGE_TILE / rows));
        let tile_height = rows.min(REARRANGE_TILE / tile_width);
        // With bit reversal, a tile's rows are split so that runs are about equally long on both sides.
        let row_bits = |shape: MatrixShape| if shape.layout.major == Major::Row { tile_width.ilog2() } else { 0 };
        let balanced = (tile_height.ilog2() + row_bits(job.to)).saturating_sub(row_bits(job.from)) / 2;
        let from_steps = job.from.steps(job.stride);
        let to_steps = job.to.steps(job.to.runs().1);
        let arguments = RearrangeArgs {
            from: source,
            to: self.span(memory.view())?,
            fault: if layout.encoding == Encoding::Canonical { self.fault(Some(field)) } else { Span::default() },
            height: height as u64,
            width: width as u64,
            from_steps: [from_steps.0 as u64, from_steps.1 as u64],
            to_steps: [to_steps.0 as u64, to_steps.1 as u64],
            encodings: [layout.encoding, job.to.layout.encoding].map(|encoding| encoding.id() as u64),
            log_tile: [tile_height.ilog2().into(), tile_width.ilog2().into()],
            log_run: tile_height.ilog2().min(if job.reverses_bits() { balanced } else { u32::MAX }).into(),
            reversed_bits: if job.reverses_bits() { height.ilog2().into() } else { 0 },
        };
        let config = LaunchConfig {
            blocks: (height.div_ceil(tile_height) * width.div_ceil(tile_width)) as u64,
            threads: REARRANGE_THREADS,
            shared_bytes: (tile_height * (tile_width | 1) * field.element_len()) as u32,
        };
        // SAFETY: both spans are aligned and hold the matrix at these steps, and they are the same only if the steps
        // and the order are. There is a block for each tile, with the shared memory for it.
        unsafe { self.launch(module_for("matrix", field), &arguments, config) }?;
        Ok(memory)
    }
}
