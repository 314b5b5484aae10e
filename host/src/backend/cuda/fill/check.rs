//! Comparing a filler's kernel with the CPU, on its first use.

use std::sync::Arc;

use super::Spans;
use crate::Result;
use crate::backend::cpu::fill_on_host;
use crate::backend::cuda::runtime::module::Kernel;
use crate::backend::cuda::runtime::stream::part;
use crate::backend::{FillJob, Job};

/// A sample has about this many rows, if the job does.
const SAMPLE_ROWS: usize = 128;
/// The samples have at least this many made-up inputs between them.
const LEAST_INPUTS: usize = 16;

impl Job<'_> {
    /// Fills short traces both ways: of the job's first inputs, and of random and boundary words. That overwrites the spans,
    /// and allocates nothing on the card.
    ///
    /// # Safety
    ///
    /// As for [`Self::run_filler`].
    pub(super) unsafe fn agrees_with_cpu(
        &mut self,
        kernel: &Arc<Kernel>,
        job: &FillJob,
        spans: &Spans,
    ) -> Result<bool> {
        let _span = tracing::info_span!("check the compiled filler").entered();
        let code = job.code;
        let input_count = job.input_count.min(SAMPLE_ROWS.div_ceil(code.rows_per_input));
        let height = job.height.min((input_count + 1) * code.rows_per_input);
        let mut inputs = job.inputs[..input_count * code.input_bytes].to_vec();
        let mut random = blake3::Hasher::new().finalize_xof();
        for _ in 0..=LEAST_INPUTS.div_ceil(input_count) {
            // SAFETY: the sample is no larger than the job.
            if !unsafe { self.agrees_on(kernel, &FillJob { code, inputs: &inputs, input_count, height }, spans) }? {
                return Ok(false);
            }
            random.fill(&mut inputs);
            inputs.as_chunks_mut().0.iter_mut().for_each(shape_word);
        }
        Ok(true)
    }

    /// # Safety
    ///
    /// As for [`Self::run_filler`].
    unsafe fn agrees_on(&mut self, kernel: &Arc<Kernel>, sample: &FillJob, spans: &Spans) -> Result<bool> {
        let ([cells, counts], fault) = fill_on_host(sample)?;
        let cells = cells.view().on_host()?;
        let counts = counts.view().on_host()?;
        // SAFETY: the caller's promise is the one that this asks for.
        let our_fault = unsafe { self.run_filler(kernel, sample, spans) }?;
        let mut our_columns = vec![0; cells.len()];
        let mut our_counts = vec![0; counts.len()];
        self.download(part(spans.cells, 0, cells.len()), &mut our_columns)?;
        self.download(spans.counts, &mut our_counts)?;

        let size = sample.code.field.element_len();
        let width = sample.code.width;
        let our_cell = |index: usize| &our_columns[(index % width * sample.height + index / width) * size..][..size];
        let has_same_cells = cells.chunks_exact(size).enumerate().all(|(index, cell)| cell == our_cell(index));
        Ok(has_same_cells && our_counts == counts && our_fault == fault.map(|fault| fault.row as u64))
    }
}

/// Leaves half of the words random. Of the others, half are small enough for an index, and half are where carries happen.
fn shape_word(word: &mut [u8; 4]) {
    const EDGES: [u32; 4] = [0, 1, 1 << 31, u32::MAX];
    match word[0] % 4 {
        0 => *word = [word[1], 0, 0, 0],
        1 => *word = EDGES[usize::from(word[1]) % EDGES.len()].to_le_bytes(),
        _ => {}
    }
}
