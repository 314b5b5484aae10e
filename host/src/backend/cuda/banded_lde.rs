//! Extending and hashing a band of columns while the next bands cross the bus.

use std::ops::Range;

use hashgrove_kernels::abi::{Arguments, Layout, ResumeArgs, Span};

use super::Job;
use super::copy::upload_piece;
use super::long_rows::Load;
use super::runtime::direct::PinnedRows;
use super::runtime::launch::LaunchConfig;
use super::runtime::relay::{BUFFERS, Parts};
use super::runtime::staging::{PIECE, StagingRing};
use super::runtime::stream::rest;
use crate::backend::{
    BandedLde, Copies, Extended, Joined, Matrices, MatrixShape, MessageLayout, Operand, Output, Rearrangement,
    Transform, Transforms, View,
};
use crate::{Hash, Result};

/// The rows' sponges.
#[derive(Clone, Copy)]
struct Sponges<'a> {
    hash: &'a Hash,
    states: Span,
    leaves: Span,
}

impl Job<'_> {
    pub(super) fn extend_bands(&mut self, job: &BandedLde) -> Result<Extended> {
        let Rearrangement { from: whole, to: MatrixShape { layout, .. }, .. } = job.upload;
        let size = whole.field.element_len();
        let height = job.to.size();
        let mut matrix = self.allocate(MatrixShape { height, ..whole }.len_bytes()?)?;

        let resumes = |hash: &&Hash| hash.module().kernels.contains(&ResumeArgs::KERNEL);
        let rows = Load::uniform(height, whole.width * size);
        let hash = job.hash.filter(resumes).filter(|hash| !self.router(hash, true).prefers_host(rows));
        let leaves = hash.map(|hash| self.allocate(height * hash.digest_len())).transpose()?;
        let mut sponges = None;
        if let Some((hash, leaves)) = hash.zip(leaves.as_ref()) {
            let width = hash.routines().permutation.as_ref().map_or(0, |permutation| permutation.width);
            let states = self.scratch(height * width * size)?;
            sponges = Some(Sponges { hash, states, leaves: self.span(leaves.view())? });
        }

        let count = whole.width.div_ceil(job.band_width);
        let piece_rows = (PIECE / (job.band_width * size)).max(1);
        let parts = Parts { count, pieces: whole.height.div_ceil(piece_rows), len: whole.len_bytes()? };
        let buffers = (0..BUFFERS).map(|_| self.allocate(whole.height * job.band_width * size));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let spans = buffers.iter().map(|buffer| self.span(buffer.view())).collect::<Result<Vec<_>>>()?;

        let send = |ring: &mut StagingRing, band: usize, piece: usize| {
            let first = piece * piece_rows;
            let rows = (job.band)(job.columns(band));
            let to = rest(spans[band % BUFFERS], first * rows.len);
            let end = whole.height.min(first + piece_rows);
            // SAFETY: the buffers are held until the end of the step.
            unsafe {
                upload_piece(ring, &Joined { encoding: rows.encoding, first: 0, parts: &[rows] }, first..end, to, 1)
            }
        };
        let mut extend = |this: &mut Self, band: usize| {
            let columns = job.columns(band);
            let upload = Rearrangement::new(MatrixShape { width: columns.len(), ..whole }, layout);
            let uploaded = buffers[band % BUFFERS].view().slice(0..upload.from.len_bytes()?);
            let values = this.rearrange(&upload, Operand::Shared(uploaded))?;
            let is_free = this.mark()?;
            let lde = this.extend(&Transform::new(upload.to, job.to), job.from, Operand::Owned(values))?;
            let place = Output { memory: &mut matrix, start: columns.start * size, stride: whole.width * size };
            this.scatter(lde.view(), columns.len() * size, columns.len() * size, place)?;
            sponges.map_or(Ok(()), |sponges| this.absorb_band(job, columns, lde.view(), sponges))?;
            Ok(is_free)
        };
        let consume = |this: &mut Self, band| this.scoped(|this| extend(this, band));
        match (0..count).map(|band| self.pinned_band(job, band)).collect::<Option<Vec<_>>>() {
            Some(bands) => self.relay_pinned(&bands, &spans, consume),
            None => self.relay(parts, send, consume),
        }?;
        Ok(Extended { matrix, leaves })
    }

    /// A band, if it lies row after row in the caller's pinned memory.
    fn pinned_band<'b>(&self, job: &BandedLde<'b>, band: usize) -> Option<PinnedRows<'b>> {
        let rows = (job.band)(job.columns(band));
        let (Some(View::Host(bytes)), MessageLayout::Strided) = (rows.view(), rows.shape) else { return None };
        self.pinned_rows(&bytes[rows.skip..rows.range_of(rows.count - 1).end], rows.len, rows.stride)
    }

    /// Takes a band into each row's sponge.
    fn absorb_band(&mut self, job: &BandedLde, columns: Range<usize>, lde: View, sponges: Sponges) -> Result<()> {
        let MatrixShape { field, width, layout, .. } = job.upload.to;
        let Sponges { hash, states, leaves } = sponges;
        let count = job.to.size() as u64;
        let len_bytes = (columns.len() * field.element_len()) as u64;
        let data = self.span(lde)?;
        let encoding = layout.encoding.id() as u64;
        let parts = Layout { data, count, len_bytes, stride: len_bytes, encoding, ..Layout::default() };

        let is_first = (columns.start == 0).into();
        let digests = if columns.end == width { leaves } else { Span::default() };
        let arguments = ResumeArgs { hash: self.params(hash.instance())?, parts, states, is_first, digests };
        // SAFETY: the band, the states and the leaves each have a row for every point.
        unsafe { self.launch_hash(hash, &arguments, LaunchConfig::of(parts.count)) }
    }
}
