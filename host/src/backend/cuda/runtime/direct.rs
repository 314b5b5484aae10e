//! Uploads from the caller's own pinned memory, which the card reads with no staging and no thread of the host.
//!
//! An input is only a slice, so it is known by its address. As with any upload, the bytes have been read when the call returns.

use std::ops::Range;
use std::sync::Mutex;

use hashgrove_kernels::abi::Span;

use super::driver::InContext;
use super::gpu::Gpu;
use super::job::Job;
use super::pinned::Pinned;
use super::stream::{Event, Stream};
use crate::util::lock;
use crate::{Error, Result};

/// The card and the addresses of each live [`PinnedInput`].
static PINNED: Mutex<Vec<(Option<i32>, Range<usize>)>> = Mutex::new(Vec::new());

/// Pinned memory that the caller writes. The card only ever reads it.
pub struct PinnedInput(InContext<Pinned>);

impl PinnedInput {
    /// `len` zeros, at least one.
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        const OUT_OF_MEMORY: i32 = 2;
        let pinned = gpu.context.with(|| Pinned::new(&gpu.context, len)).map_err(|error| match error {
            Error::Driver { code: OUT_OF_MEMORY, .. } => Error::OutOfMemory { needed: len as u64, free: None },
            error => error,
        })?;
        let input = Self(InContext::new(&gpu.context, pinned));
        lock(&PINNED).push((gpu.context.device, addresses(input.bytes())));
        Ok(input)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the memory is ours and initialised, and only `bytes_mut` can change it.
        unsafe { &*self.0.as_ptr() }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let len = self.bytes().len();
        // SAFETY: an upload borrows the bytes, and waits for its copy. So none is under way.
        unsafe { self.0.bytes(0..len) }
    }
}

impl Drop for PinnedInput {
    fn drop(&mut self) {
        let own = addresses(self.bytes());
        lock(&PINNED).retain(|(_, known)| *known != own);
    }
}

fn addresses(bytes: &[u8]) -> Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

/// Rows in pinned memory: see [`Stream::upload_rows`].
pub struct PinnedRows<'a> {
    bytes: &'a [u8],
    row_bytes: usize,
    stride: usize,
}

/// A stream that is waited for when it is dropped, so that no copy outlives its borrow after an error or a panic.
struct Awaited(Stream);

impl Drop for Awaited {
    fn drop(&mut self) {
        // If this fails, the context runs no more copies, and the job's own wait reports it.
        _ = self.0.wait();
    }
}

impl Job<'_> {
    /// Whether this job's card can read `bytes` where they lie.
    pub fn is_pinned(&self, bytes: &[u8]) -> bool {
        let own = addresses(bytes);
        let holds = |known: &Range<usize>| known.start <= own.start && own.end <= known.end;
        lock(&PINNED).iter().any(|(card, known)| *card == self.gpu.context.device && holds(known))
    }

    /// Rows of `row_bytes` that start `stride` bytes apart and end with `bytes`, if the card can read them where they lie.
    pub fn pinned_rows<'b>(&self, bytes: &'b [u8], row_bytes: usize, stride: usize) -> Option<PinnedRows<'b>> {
        // The driver takes no longer stride.
        (i32::try_from(stride).is_ok() && self.is_pinned(bytes)).then_some(PinnedRows { bytes, row_bytes, stride })
    }

    /// As [`Self::relay`], for parts that take turns in `buffers`.
    pub fn relay_pinned(
        &mut self,
        parts: &[PinnedRows],
        buffers: &[Span],
        mut consume: impl FnMut(&mut Self, usize) -> Result<Event>,
    ) -> Result<()> {
        buffers.iter().for_each(|&buffer| self.assert_holds(buffer));
        self.streaming(|job| {
            let copies = Awaited(Stream::new(&job.gpu.context)?);
            let mut turns = buffers.iter().map(|_| job.mark()).collect::<Result<Vec<_>>>()?;
            for (part, &PinnedRows { bytes, row_bytes, stride }) in parts.iter().enumerate() {
                copies.0.follow(&turns[part])?;
                // SAFETY: the bytes are pinned and borrowed, the job holds the buffer, and the stream is waited for.
                unsafe { copies.0.upload_rows(bytes, row_bytes, stride, buffers[part % buffers.len()]) }?;
                let landed = Event::new(&job.gpu.context)?;
                landed.record(&copies.0)?;
                job.slot().stream.follow(&landed)?;
                job.stats.uploaded_bytes += (bytes.len().div_ceil(stride) * row_bytes) as u64;
                turns.push(consume(job, part)?);
            }
            copies.0.wait()
        })
    }
}
