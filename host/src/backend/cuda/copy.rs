//! Memory and copies.

use std::ops::Range;

use hashgrove_kernels::abi::{SCATTER_WORDS, ScatterArgs, Span};
use hashgrove_kernels::registry::modules;

use super::Job;
use super::runtime::launch::LaunchConfig;
use super::runtime::staging::{PIECE, StagingRing, threads_for};
use super::runtime::stream::{part, rest};
use super::runtime::transfer::After;
use crate::Result;
use crate::backend::{Copies, Joined, Memory, Output, View};

impl Copies for Job<'_> {
    fn allocate(&mut self, len: usize) -> Result<Memory> {
        Ok(Memory::Gpu(self.allocation(len)?))
    }

    fn zeros(&mut self, len: usize) -> Result<Memory> {
        let memory = self.allocate(len)?;
        let span = self.span(memory.view())?;
        self.clear(span).map(|()| memory)
    }

    fn write(&mut self, from: View, to: &mut Memory, at: usize) -> Result<()> {
        let after = self.order_for_upload(to);
        let to = part(self.span(to.view())?, at, from.len());
        match from {
            View::Host(bytes) => self.upload(bytes, to, after),
            View::Gpu { .. } => self.span(from).and_then(|from| self.copy_within(from, to)),
        }
    }

    fn write_messages(&mut self, messages: &Joined, to: &mut Memory) -> Result<()> {
        let after = self.order_for_upload(to);
        let to = self.span(to.view())?;
        self.upload_messages(messages, 0..messages.count(), to, after)
    }

    fn read(&mut self, from: View, to: &mut [u8]) -> Result<()> {
        match from {
            View::Host(bytes) => to.copy_from_slice(bytes),
            View::Gpu { .. } => self.span(from).and_then(|from| self.download(from, to))?,
        }
        Ok(())
    }

    fn scatter(&mut self, from: View, size: usize, stride: usize, to: Output) -> Result<()> {
        let count = from.len().div_ceil(stride);
        let run_words = size as u64 / 4;
        let from = self.span(from)?;
        let out = self.output(&to, count, size)?;
        let count = count as u64;
        let from_stride = stride as u64;
        let out_stride = to.stride as u64;
        assert!((from.address | from_stride).is_multiple_of(4), "the items are not made of aligned words");
        let scatter = ScatterArgs { from, from_stride, count, run_words, out, out_stride };
        // SAFETY: both spans are aligned, and hold `count` items.
        unsafe {
            self.launch(&modules::COMMON, &scatter, LaunchConfig::of((count * run_words).div_ceil(SCATTER_WORDS)))
        }
    }

    fn owns(&self, view: View) -> bool {
        let View::Gpu { allocation, start, .. } = view else { return false };
        self.is_on_this_card(allocation) && (allocation.address() + start as u64).is_multiple_of(16)
    }

    fn may_overwrite(&self, memory: &Memory) -> bool {
        matches!(memory, Memory::Gpu(allocation) if allocation.share_count() == 1 + self.shares_in(allocation))
    }
}

impl Job<'_> {
    /// The span of `count` results of `size` bytes in an output.
    pub(super) fn output(&mut self, to: &Output, count: usize, size: usize) -> Result<Span> {
        Ok(part(self.span(to.memory.view())?, to.start, count.checked_sub(1).map_or(0, |last| last * to.stride + size)))
    }

    /// An upload to memory that no queued work touches runs beside that work.
    fn order_for_upload(&self, to: &Memory) -> After<'static> {
        match to {
            Memory::Gpu(allocation) if self.shares_in(allocation) == 0 => After::Nothing,
            _ => After::Queued,
        }
    }

    /// Queues the upload of these messages of the host, back to back.
    pub(super) fn upload_messages(
        &mut self,
        messages: &Joined,
        range: Range<usize>,
        to: Span,
        after: After,
    ) -> Result<()> {
        if let Some(bytes) = messages.contiguous(range.clone()) {
            return self.upload(bytes, to, after);
        }
        self.assert_holds(to);
        if self.is_dry() {
            return Ok(());
        }
        // Every thread gets as many pieces as any other.
        let fewest = messages.packed_len(range.clone()).div_ceil(PIECE).max(1);
        let count = fewest.next_multiple_of(threads_for(fewest));
        let pieces = messages.ranges(range.clone(), PIECE, range.len().div_ceil(count).max(1));
        let helpers = rayon::current_num_threads() / pieces.len().max(1);
        self.upload_pieces(messages.packed_len(range.clone()), pieces.len(), after, |ring, i| {
            let piece = pieces[i].clone();
            let to = rest(to, messages.packed_len(range.start..piece.start));
            // SAFETY: the job holds the span.
            unsafe { upload_piece(ring, messages, piece, to, helpers) }
        })
    }
}

/// Queues the upload of these messages to the start of `to`. Up to `threads` threads pack them.
///
/// # Safety
///
/// As for [`StagingRing::upload`].
pub(super) unsafe fn upload_piece(
    ring: &mut StagingRing,
    messages: &Joined,
    piece: Range<usize>,
    to: Span,
    threads: usize,
) -> Result<()> {
    let len = messages.packed_len(piece.clone());
    // SAFETY: the caller's promise is the one that this asks for.
    unsafe {
        match len {
            0..=PIECE => ring.upload(part(to, 0, len), |pinned| messages.pack_in_parts(piece, pinned, threads)),
            _ => messages.with_packed(piece, |bytes| ring.upload_bytes(bytes, to)),
        }
    }
}
