//! A job's copies between the host and the device.
//!
//! Every copy passes through pinned memory, because CUDA does not say when it reads or writes any other.
//! Each safe copy asserts that the job holds its spans.
//!
//! An upload returns once the host's bytes have been read, without waiting for the job's kernels.

use std::ops::Range;
use std::sync::Mutex;

use hashgrove_kernels::abi::Span;

use super::clock::Activity;
use super::job::{Job, StreamSlot};
use super::staging::{MAX_THREADS, PIECE, StagingRing, threads_for};
use super::stream::{Event, overlap, part, rest};
use super::uncached;
use crate::Result;
use crate::backend::View;
use crate::util::lock;

/// Up to this size a copy goes through the job's own pinned buffer, on the calling thread.
pub(super) const SMALL_COPY: usize = 256 << 10;

/// What the copies of a large upload must wait for.
#[derive(Clone, Copy)]
pub enum After<'a> {
    /// Nothing, because no queued work touches their target.
    Nothing,
    /// All that is queued on the job's stream.
    Queued,
    /// An event from [`Job::mark`].
    Mark(&'a Event),
}

impl Job<'_> {
    /// Queues a copy of parameters to a span of this job. It is left out of the statistics.
    pub fn put(&mut self, bytes: &[u8], to: Span) -> Result<()> {
        self.assert_holds(to);
        for (i, piece) in bytes.chunks(SMALL_COPY).enumerate() {
            let place = self.reserve_pinned(piece.len())?;
            if self.is_dry() {
                continue;
            }
            let StreamSlot { stream, pinned, .. } = self.slot();
            // SAFETY: this part of the buffer is reserved until the next wait, and the job holds the span.
            unsafe {
                let pinned = pinned.bytes(place);
                pinned.copy_from_slice(piece);
                stream.upload(pinned, rest(to, i * SMALL_COPY))?;
            }
        }
        Ok(())
    }

    /// As [`Self::put`], to new memory that lasts until the end of the scope.
    pub fn upload_small(&mut self, bytes: &[u8]) -> Result<Span> {
        let span = self.scratch(bytes.len())?;
        self.put(bytes, span)?;
        Ok(span)
    }

    /// Waits for the stream and copies a few bytes of a span to the host. The clock runs on.
    pub fn fetch(&mut self, from: Span, to: &mut [u8]) -> Result<()> {
        self.download_small(from, to, Self::synchronize)
    }

    fn download_small(&mut self, from: Span, to: &mut [u8], wait: fn(&mut Self) -> Result<()>) -> Result<()> {
        self.assert_holds(from);
        let place = self.reserve_pinned(to.len())?;
        if self.is_dry() {
            to.fill(0);
            return wait(self);
        }
        let StreamSlot { stream, pinned, .. } = self.slot();
        // SAFETY: this part of the buffer is reserved, the job holds the span, and the copy is waited for.
        unsafe {
            stream.download(from, pinned.bytes(place.clone()))?;
            wait(self)?;
            to.copy_from_slice(self.slot().pinned.bytes(place));
        }
        Ok(())
    }

    /// A part of the pinned buffer that no queued copy uses.
    fn reserve_pinned(&mut self, len: usize) -> Result<Range<usize>> {
        assert!(len <= SMALL_COPY);
        if self.pinned_used + len > SMALL_COPY {
            self.synchronize()?;
        }
        self.pinned_used += len;
        Ok(self.pinned_used - len..self.pinned_used)
    }

    /// Where `view` is on the device, after a copy if it was on the host.
    pub fn resident(&mut self, view: View) -> Result<Span> {
        let View::Host(bytes) = view else { return self.span(view) };
        let span = self.scratch(bytes.len())?;
        self.upload(bytes, span, After::Queued)?;
        Ok(span)
    }

    /// Queues a copy between two spans of this job.
    pub fn copy_within(&mut self, from: Span, to: Span) -> Result<()> {
        self.assert_holds(from);
        self.assert_holds(to);
        // A dry run's addresses mean nothing.
        assert!(!overlap(from, to) || self.is_dry(), "{from:?} overlaps {to:?}");
        // SAFETY: the job holds both spans, and they are apart.
        unsafe { self.slot().stream.copy(from, to) }
    }

    /// Queues the zeroing of a span of this job.
    pub fn clear(&mut self, span: Span) -> Result<()> {
        self.assert_holds(span);
        // SAFETY: the job holds the span.
        unsafe { self.slot().stream.clear(span) }
    }

    /// Queues a copy of the caller's input to a span of this job.
    pub fn upload(&mut self, bytes: &[u8], to: Span, after: After) -> Result<()> {
        self.assert_holds(to);
        if bytes.len() <= SMALL_COPY {
            return self.transfer(Activity::Upload, bytes.len(), |job| job.put(bytes, to));
        }
        if self.is_pinned(bytes) {
            // SAFETY: the job holds the span, and the copy is waited for: after an error, when the ring is dropped.
            let copy =
                |ring: &mut StagingRing, _| unsafe { ring.stream.upload(bytes, to) }.and_then(|()| ring.stream.wait());
            return self.upload_pieces(bytes.len(), 1, after, copy);
        }
        // The bus is idle until the first pieces are full. So an upload of up to 64 MiB uses smaller pieces, and fills them
        // with stores that bypass the CPU's cache. On an H100 that gains 4 to 10% of a proof whose trace has 8 to 64 MiB.
        // Larger uploads gained nothing.
        let size = (bytes.len() / (4 * MAX_THREADS)).next_power_of_two().clamp(PIECE / 4, PIECE);
        self.upload_pieces(bytes.len(), bytes.len().div_ceil(size), after, |ring, i| {
            let piece = &bytes[i * size..bytes.len().min((i + 1) * size)];
            let fill = |pinned: &mut [u8]| {
                match size {
                    PIECE => pinned.copy_from_slice(piece),
                    _ => uncached::copy(piece, pinned),
                }
                Ok(())
            };
            // SAFETY: the job holds the span.
            unsafe { ring.upload(part(to, i * size, piece.len()), fill) }
        })
    }

    /// Runs `work` for each of `count` pieces of an upload of `len` bytes, on several threads.
    pub fn upload_pieces(
        &mut self,
        len: usize,
        count: usize,
        after: After,
        work: impl Fn(&mut StagingRing, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        self.transfer(Activity::Upload, len, |job| job.in_rings(count, after, work))
    }

    /// The same, for input that is consumed as it arrives. `work` is also given device memory for one piece,
    /// which belongs to its ring. The ring's stream keeps a piece from being overwritten before its kernel ends.
    pub fn stream_pieces(
        &mut self,
        len: usize,
        count: usize,
        work: impl Fn(&mut StagingRing, Span, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        self.scoped(|job| {
            let scratch = job.scratch(threads_for(count) * PIECE)?;
            let work = |ring: &mut StagingRing, i| work(ring, part(scratch, ring.number * PIECE, PIECE), i);
            job.gpu.pool.staging(scratch.len_bytes as usize, || {
                job.transfer(Activity::Streaming, len, |job| job.in_rings(count, After::Queued, work))
            })
        })
    }

    /// Counts all that `work` queues as input that is consumed as it arrives.
    pub fn streaming(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.switch(Activity::Streaming)?;
        self.is_streaming = true;
        let result = work(self);
        self.is_streaming = false;
        result.and_then(|()| self.switch(Activity::Idle))
    }

    /// Copies a span of this job to the host, after all that is queued.
    pub fn download(&mut self, from: Span, to: &mut [u8]) -> Result<()> {
        if to.is_empty() {
            return Ok(());
        }
        if to.len() > SMALL_COPY {
            return self.download_all([(from, to)]);
        }
        self.stats.downloaded_bytes += to.len() as u64;
        self.switch(Activity::Download)?;
        self.download_small(from, to, Self::wait)
    }

    /// The same for any number of spans, on several threads.
    pub fn download_all<'b>(&mut self, copies: impl IntoIterator<Item = (Span, &'b mut [u8])>) -> Result<()> {
        self.switch(Activity::Download)?;
        let mut pieces = Vec::new();
        for (from, to) in copies {
            self.assert_holds(from);
            self.stats.downloaded_bytes += to.len() as u64;
            if self.is_dry() {
                to.fill(0);
            }
            pieces
                .extend(to.chunks_mut(PIECE).enumerate().map(|(i, piece)| (rest(from, i * PIECE), Mutex::new(piece))));
        }
        self.in_rings(pieces.len(), After::Queued, |ring, i| {
            let (from, piece) = &pieces[i];
            // SAFETY: the job holds the span.
            unsafe { ring.download(*from, &mut lock(piece)) }
        })?;
        self.wait()
    }

    /// A new event after all that is queued. It must be dropped within the job's current step.
    pub fn mark(&mut self) -> Result<Event> {
        let event = Event::new(&self.gpu.context)?;
        event.record(&self.slot().stream)?;
        Ok(event)
    }

    fn transfer(&mut self, activity: Activity, len: usize, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.stats.uploaded_bytes += len as u64;
        self.switch(activity)?;
        work(self)?;
        self.switch(Activity::Idle)
    }

    fn in_rings(
        &mut self,
        count: usize,
        after: After,
        work: impl Fn(&mut StagingRing, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        if self.is_dry() {
            return Ok(());
        }
        let gpu = self.gpu;
        let cancellation = self.cancellation;
        let is_secret = self.is_secret;
        let StreamSlot { stream, fence, .. } = self.slot();
        let after = match after {
            After::Nothing => None,
            // Recording a fence again only moves it later, which is safe for the blocks behind it.
            After::Queued => fence.record(stream).map(|()| Some(&**fence))?,
            After::Mark(event) => Some(event),
        };
        gpu.in_rings(
            count,
            is_secret,
            after,
            |done| stream.follow(done),
            |ring, i| cancellation.check().and_then(|()| work(ring, i)),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stats;
    use crate::backend::{Cancellation, Gpu};

    #[test]
    #[should_panic(expected = "has outlived its scope")]
    fn a_span_of_a_closed_scope_is_refused() {
        let gpu = Gpu::dry_like(None).unwrap();
        let mut stats = Stats::default();
        let mut job = Job::start(&gpu, &mut stats, Cancellation::NEVER).unwrap();
        let span = job.step(|job| job.scratch(100)).unwrap();
        job.put(&[0; 100], span).unwrap();
    }
}
