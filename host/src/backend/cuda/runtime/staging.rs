//! Large transfers, through small reused rings of pinned buffers that several threads fill at once.
//!
//! The driver moves ordinary memory at a seventh of the bus's speed, and pinning a large input takes
//! longer than copying it. So each thread takes a ring: a stream, and two pinned buffers that it fills
//! in turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hashgrove_kernels::abi::Span;
use rayon::prelude::*;

use super::driver::Context;
use super::gpu::Gpu;
use super::pinned::Pinned;
use super::stream::{Event, Stream, part};
use crate::Result;
use crate::util::lock;

/// The size of each buffer.
pub const PIECE: usize = 2 << 20;
/// The most threads that one transfer uses, and the most rings that are kept.
pub const MAX_THREADS: usize = 16;

/// The number of threads that a transfer of `count` pieces uses.
pub fn threads_for(count: usize) -> usize {
    count.min(MAX_THREADS).min(rayon::current_num_threads())
}

pub struct StagingRing {
    pub stream: Stream,
    /// Each buffer, and the event after its last copy.
    buffers: [(Pinned, Event); 2],
    /// The event after its share of a transfer.
    done: Event,
    /// Its number among the rings of the transfer that is using it.
    pub number: usize,
    /// Whether its buffers may hold the bytes of a secret job.
    is_secret: bool,
    context: Arc<Context>,
}

impl StagingRing {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let buffer = || -> Result<_> { Ok((Pinned::new(context, PIECE)?, Event::new(context)?)) };
        let stream = Stream::new(context)?;
        let buffers = [buffer()?, buffer()?];
        let done = Event::new(context)?;
        Ok(Self { stream, buffers, done, number: 0, is_secret: false, context: context.clone() })
    }

    /// Lets `fill` write a piece as long as `to`, and queues its upload.
    ///
    /// # Safety
    ///
    /// `to` must stay allocated until the copy has run.
    pub unsafe fn upload(&mut self, to: Span, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        self.buffers.swap(0, 1);
        let (pinned, copied) = &mut self.buffers[0];
        copied.wait()?;
        // SAFETY: the buffer's last copy is done, and it is not touched again until `copied` says so.
        unsafe {
            let piece = pinned.bytes(0..to.len_bytes as usize);
            fill(piece)?;
            self.stream.upload(piece, to)?;
        }
        copied.record(&self.stream)
    }

    /// Queues the upload of `bytes`, a piece at a time.
    ///
    /// # Safety
    ///
    /// As for [`Self::upload`].
    pub unsafe fn upload_bytes(&mut self, bytes: &[u8], to: Span) -> Result<()> {
        for (i, piece) in bytes.chunks(PIECE).enumerate() {
            let fill = |pinned: &mut [u8]| {
                pinned.copy_from_slice(piece);
                Ok(())
            };
            // SAFETY: the caller's promise is the one that this asks for.
            unsafe { self.upload(part(to, i * PIECE, piece.len()), fill) }?;
        }
        Ok(())
    }

    /// Copies a piece to the host, and waits for it.
    ///
    /// # Safety
    ///
    /// `from` must be allocated.
    pub unsafe fn download(&mut self, from: Span, to: &mut [u8]) -> Result<()> {
        // SAFETY: the stream puts this copy after any that reads the buffer, and it is waited for.
        unsafe {
            self.stream.download(from, self.buffers[0].0.bytes(0..to.len()))?;
            self.stream.wait()?;
            to.copy_from_slice(self.buffers[0].0.bytes(0..to.len()));
        }
        Ok(())
    }

    /// Waits for its copies, and clears what a secret job has left in the buffers.
    fn finish(&mut self) -> Result<()> {
        let waited = self.stream.wait();
        if std::mem::take(&mut self.is_secret) {
            // SAFETY: it has just waited. If that failed, the context runs no more copies.
            self.buffers.iter_mut().for_each(|(pinned, _)| unsafe { pinned.clear() });
        }
        waited
    }
}

/// No copy may outlive its buffer, or the memory of a job that has failed.
impl Drop for StagingRing {
    fn drop(&mut self) {
        let finished = self.finish();
        self.context.report(finished);
    }
}

impl Gpu {
    /// Runs `work` for each of `count` pieces, on several threads with a ring each.
    ///
    /// What `work` queues comes after the event `after`. `then` is given the event after each ring's share, for the job's
    /// stream to follow. A ring on which something failed is waited for and dropped. A ring of a secret job is waited for and
    /// cleared.
    pub(super) fn in_rings(
        &self,
        count: usize,
        is_secret: bool,
        after: Option<&Event>,
        then: impl Fn(&Event) -> Result<()> + Sync,
        work: impl Fn(&mut StagingRing, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let run_ring = |number| {
            if next.load(Ordering::Relaxed) >= count {
                return Ok(());
            }
            let mut ring = { lock(&self.staging_rings).pop() }.map_or_else(|| StagingRing::new(&self.context), Ok)?;
            ring.number = number;
            ring.is_secret = is_secret;
            after.map_or(Ok(()), |event| ring.stream.follow(event))?;
            // Every piece that is taken reaches `work`, because other threads may be waiting for it there.
            let pieces = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            pieces.take_while(|&i| i < count).try_for_each(|piece| work(&mut ring, piece))?;
            ring.done.record(&ring.stream)?;
            then(&ring.done)?;
            if is_secret {
                ring.finish()?;
            }
            let mut rings = lock(&self.staging_rings);
            if rings.len() < MAX_THREADS {
                // At the far end, so that the next thread does not take the ring with the longest queue.
                rings.insert(0, ring);
            }
            Ok(())
        };
        let run_thread =
            |number| self.context.with(|| run_ring(number)).inspect_err(|_| next.store(count, Ordering::Relaxed));
        (0..threads_for(count)).into_par_iter().with_max_len(1).try_for_each(run_thread)
    }
}
