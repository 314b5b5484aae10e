//! Extending and hashing a band of columns while the next bands cross the bus.

use std::collections::VecDeque;

use hashgrove_kernels::abi::{Arguments, Layout, ResumeArgs, Span};

use super::Job;
use super::runtime::launch::LaunchConfig;
use super::runtime::transfer::After;
use crate::Result;
use crate::backend::{
    BandedLde, Copies, Extended, Joined, Matrices, MatrixShape, Operand, Output, Rearrangement, Transform, Transforms,
};

impl Job<'_> {
    pub(super) fn extend_bands(&mut self, job: &BandedLde) -> Result<Extended> {
        let Rearrangement { from: whole, to: MatrixShape { layout, .. }, .. } = job.upload;
        let (size, height) = (whole.field.element_len(), job.to.size());
        let upload = Rearrangement::new(MatrixShape { width: job.band_width, ..whole }, layout);
        let (transform, row_len) = (Transform { input: upload.to, domain: job.to }, job.band_width * size);
        let mut matrix = self.allocate(MatrixShape { height, ..whole }.len_bytes()?)?;

        let (module, routines) = (job.hash.module(), job.hash.routines());
        let sponge = routines.permutation.as_ref().filter(|_| module.kernels.contains(&ResumeArgs::KERNEL));
        let leaves = sponge.map(|_| self.allocate(height * routines.digest_bytes)).transpose()?;
        let states = self.scratch(sponge.map_or(0, |sponge| height * sponge.width * size))?;

        // Uploads take turns in two buffers, each of which is free again once its band has been converted.
        let mut buffers = VecDeque::new();
        for _ in 0..2 {
            buffers.push_back((self.allocate(upload.from.len_bytes()?)?, self.mark()?));
        }
        for (columns, overlap) in job.bands() {
            let (buffer, is_free) = buffers.pop_front().expect("each buffer is put back");
            let (rows, to) = (job.rows.columns(columns.start * size..columns.end * size), self.span(buffer.view())?);
            let rows = Joined { encoding: rows.encoding, first: 0, parts: &[rows] };
            self.upload_messages(&rows, 0..whole.height, to, After::Mark(&is_free))?;
            self.scoped(|this| {
                let values = this.rearrange(&upload, Operand::Shared(buffer.view()))?;
                buffers.push_back((buffer, this.mark()?));
                let band = this.extend(&transform, job.from, Operand::Owned(values))?;
                let place = Output { memory: &mut matrix, start: columns.start * size, stride: whole.width * size };
                this.scatter(band.view(), row_len, row_len, place)?;

                let Some(leaves) = &leaves else { return Ok(()) };
                let parts = Layout {
                    data: this.span(band.view())?.after((overlap * size) as u64),
                    count: height as u64,
                    len_bytes: (row_len - overlap * size) as u64,
                    stride: row_len as u64,
                    encoding: layout.encoding.id() as u64,
                    ..Layout::default()
                };
                let (hash, is_first) = (this.params(job.hash.instance())?, (columns.start == 0).into());
                let digests = if columns.end == whole.width { this.span(leaves.view())? } else { Span::default() };
                // SAFETY: the band, the states and the leaves each have a row for every point.
                unsafe {
                    let arguments = ResumeArgs { hash, parts, states, is_first, digests };
                    this.launch(module, &arguments, LaunchConfig::of(parts.count))
                }
            })?;
        }
        Ok(Extended { matrix, leaves })
    }
}
