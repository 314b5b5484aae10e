//! The columns of a lookup argument.

use hashgrove_kernels::abi::{DivideArgs, SCAN_RUN, ScanArgs, Span};

use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::cuda::runtime::stream::{part, rest};
use crate::backend::cuda::{module_for, module_for_extension};
use crate::backend::{Copies, Job, Memory, Run, Summation, Tiling};
use crate::{Field, Result};

impl Job<'_> {
    pub(super) fn sum_fractions(&mut self, job: &Summation) -> Result<[Memory; 2]> {
        let Run { code, on, .. } = &job.run;
        let width = job.width();
        let degree = code.extension.degree();
        let element_len = code.extension.degree() * on.field().element_len();
        let matrix = self.allocate(on.size().saturating_mul(width * element_len))?;
        let summary = self.allocate(8 + element_len)?;
        let out = self.span(matrix.view())?;
        let summary_span = self.span(summary.view())?;
        let fault = part(summary_span, 0, 8);
        let columns = self.upload_small(bytemuck::cast_slice(job.columns))?;
        self.put(&Summation::NO_FAULT.to_le_bytes(), fault)?;

        let module = module_for_extension("divide", code.extension);
        self.run_program(&job.run, Span::default(), Tiling::by_chunk(code, on.size()), |this, batch, sums, _| {
            let first_point = batch.start as u64;
            let count = batch.len() as u64;
            let log_height = on.log_size().into();
            let arguments =
                DivideArgs { sums, columns, first_point, count, log_height, width: width as u64, out, fault };
            // SAFETY: the sums have two groups for each fraction, and `out` has every row and each fraction's column.
            unsafe { this.launch(module, &arguments, LaunchConfig::of(count)) }
        })?;

        let height = on.size() as u64;
        let stride = (width * degree) as u64;
        let columns = degree as u64;
        let totals = rest(summary_span, 8);
        self.scan(
            on.field(),
            ScanArgs { values: out, height, stride, columns, starts: Span::default(), writes: 1, totals },
        )?;
        Ok([matrix, summary])
    }

    /// Replaces each value by the sum of those above it, and writes the sum of all to `totals`.
    fn scan(&mut self, field: Field, mut level: ScanArgs) -> Result<()> {
        let module = module_for("air", field);
        let runs = level.height.div_ceil(SCAN_RUN);
        let config = LaunchConfig::of(runs * level.columns);
        if runs > 1 {
            let sums = self.scratch((runs * level.columns) as usize * field.element_len())?;
            // SAFETY: `sums` has a row for each run.
            unsafe { self.launch(module, &ScanArgs { writes: 0, totals: sums, ..level }, config) }?;
            self.scan(field, ScanArgs { values: sums, height: runs, stride: level.columns, ..level })?;
            level.starts = sums;
            level.totals = Span::default();
        }
        // SAFETY: the matrix has these rows and columns, and the other spans are empty or have a row for each run.
        unsafe { self.launch(module, &level, config) }
    }
}
