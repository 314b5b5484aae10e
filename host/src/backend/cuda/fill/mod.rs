//! Filling a trace by the filler's own kernel, or on the CPU until that is ready.
//!
//! A thread fills a row, so the stores of a warp are adjacent only in a column-major matrix. That is transposed afterwards.
//! State is found first, by a launch for each row of an input but the last.

mod check;

use std::sync::Arc;

use hashgrove_kernels::abi::{FillArgs, Span};

use super::Job;
use super::runtime::launch::LaunchConfig;
use super::runtime::module::Kernel;
use super::runtime::stream::rest;
use super::runtime::transfer::After;
use crate::backend::cpu::fill_on_host;
use crate::backend::{
    Copies, Cpu, FillJob, Fillers, Matrices, MatrixShape, Memory, Operand, OutOfRange, Rearrangement,
};
use crate::{Error, Major, Result};

/// The CPU fills and sends a smaller trace in about the time of a few launches, so that does not start the compiler.
const LEAST_CELLS: usize = 1 << 16;

/// The fault word while every index has been in range.
const NO_FAULT: u64 = u64::MAX;

/// The memory of [`FillArgs`]. It has room for a job, and for any shorter one.
struct Spans {
    inputs: Span,
    constants: Span,
    states: Span,
    counts: Span,
    cells: Span,
    fault: Span,
}

impl Fillers for Job<'_> {
    /// Both ways allocate the same, so the memory of a proof does not depend on the compiler.
    fn fill(&mut self, job: &FillJob) -> Result<[Memory; 2]> {
        let code = job.code;
        let output = job.output();
        let cells = self.allocate(output.len_bytes()?)?;
        let counts = self.allocate(code.count_words.saturating_mul(8))?;
        let spans = Spans {
            inputs: self.scratch(job.height.div_ceil(code.rows_per_input).saturating_mul(code.input_bytes))?,
            constants: self.scratch(size_of_val(&code.constants[..]))?,
            states: self.scratch(job.height.saturating_mul(8 * code.state_words))?,
            counts: self.span(counts.view())?,
            cells: self.span(cells.view())?,
            fault: self.scratch(8)?,
        };
        let major = if self.is_dry() { Major::Column } else { self.fill_spans(job, &spans)? };
        let filled = MatrixShape { layout: output.layout.major(major), ..output };
        let trace = self.rearrange(&Rearrangement::new(filled, output.layout), Operand::Shared(cells.view()))?;
        Ok([trace, counts])
    }

    fn fills(&self) -> [u64; 2] {
        [self.stats.cpu_fills, self.stats.gpu_fills]
    }
}

impl Job<'_> {
    /// Fills the cells and the counts, and tells how the cells lie.
    fn fill_spans(&mut self, job: &FillJob, spans: &Spans) -> Result<Major> {
        let Some(kernel) = self.filler_kernel(job, spans)? else {
            self.stats.cpu_fills += 1;
            for (from, to) in Cpu.fill(job)?.iter().zip([spans.cells, spans.counts]) {
                self.upload(from.view().on_host()?, to, After::Queued)?;
            }
            return Ok(Major::Row);
        };
        self.stats.gpu_fills += 1;
        // SAFETY: the kernel is the job's, and the spans were made for it.
        let Some(row) = unsafe { self.run_filler(&kernel, job, spans) }? else { return Ok(Major::Column) };
        // Only the CPU can say which index it was.
        let unexplained = || Error::Mismatch(format!("a filler had an index out of range in row {row}"));
        Err(fill_on_host(job)?.1.map_or_else(unexplained, OutOfRange::into_error))
    }

    fn filler_kernel(&mut self, job: &FillJob, spans: &Spans) -> Result<Option<Arc<Kernel>>> {
        // With no input, the spans are too small to check the kernel in.
        let Some(listing) = job.code.listing.as_ref().filter(|_| job.input_count > 0) else { return Ok(None) };
        let pays = job.height * job.code.width >= LEAST_CELLS;
        self.trusted_kernel(listing, pays, "filling a trace on the CPU", |this, kernel| {
            // SAFETY: the kernel is the job's, and the spans were made for it.
            unsafe { this.agrees_with_cpu(kernel, job, spans) }
        })
    }

    /// Fills the cells column-major, and waits for the first row that had an index out of range.
    ///
    /// # Safety
    ///
    /// `kernel` was compiled from the job's listing, and the spans have room for the job.
    unsafe fn run_filler(&mut self, kernel: &Arc<Kernel>, job: &FillJob, spans: &Spans) -> Result<Option<u64>> {
        let rows = job.filled_rows() as u64;
        self.upload(job.inputs, spans.inputs, After::Queued)?;
        self.upload(bytemuck::cast_slice(&job.code.constants), spans.constants, After::Queued)?;
        self.put(&NO_FAULT.to_le_bytes(), spans.fault)?;
        for span in [rest(spans.inputs, job.inputs.len()), spans.states, spans.counts] {
            self.clear(span)?;
        }
        if job.filled_rows() < job.height {
            self.clear(spans.cells)?;
        }

        let has_state = job.code.state_words > 0;
        let all_rows = FillArgs {
            first_part: has_state.into(),
            points: rows,
            first_row: 0,
            row_step: 1,
            height: job.height as u64,
            inputs: spans.inputs.address,
            input_count: job.input_count as u64,
            constants: spans.constants.address,
            states: spans.states.address,
            counts: spans.counts.address,
            cells: spans.cells.address,
            fault: spans.fault.address,
        };
        let row_step = job.code.rows_per_input as u64;
        let steps_with_state = if has_state { row_step - 1 } else { 0 };
        // The last input of the padding may be cut short, so each launch has only the rows that have a next one.
        let states = (0..steps_with_state).map(|first_row| {
            let points = (rows - first_row - 1).div_ceil(row_step);
            (FillArgs { first_part: 0, points, first_row, row_step, ..all_rows }, 1)
        });
        let part_count = job.code.listing.as_ref().map_or(0, |listing| listing.part_count as u64);
        for (arguments, parts) in states.chain([(all_rows, part_count - all_rows.first_part)]) {
            let one_part = LaunchConfig::of(arguments.points);
            let config = LaunchConfig { blocks: parts * one_part.blocks, ..one_part };
            // SAFETY: each thread's row is below the height, and the listing keeps every other index in range.
            unsafe { self.launch_kernel(kernel, &arguments, config) }?;
        }
        let mut fault = [0; 8];
        self.fetch(spans.fault, &mut fault)?;
        Ok(Some(u64::from_le_bytes(fault)).filter(|&row| row != NO_FAULT))
    }
}
