//! Streams and events. Both are made, used and dropped with their context current.

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use hashgrove_kernels::abi::Span;

use super::driver::{Context, Handle, RowCopy, RowCopySide, call};
use crate::Result;

/// A queue of copies and kernels that run in order.
pub struct Stream {
    handle: Handle,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    /// A non-blocking stream: other code's work on the default stream neither waits for ours nor holds it up.
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        const NON_BLOCKING: u32 = 1;
        let mut handle = null_mut();
        // SAFETY: the call writes one handle.
        unsafe { call!(context => cuStreamCreate(&mut handle, NON_BLOCKING)) }?;
        Ok(Self { handle, context: context.clone() })
    }

    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// Blocks until all that is queued has run.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(self.context => cuStreamSynchronize(self.handle)) }
    }

    /// Makes later work on this stream wait for the event's last record. The host does not wait.
    pub fn follow(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { call!(self.context => cuStreamWaitEvent(self.handle, event.handle, 0)) }
    }

    /// Queues a copy to the device.
    ///
    /// # Safety
    ///
    /// `from` must be pinned. Until the copy has run it must not change, and `to` must stay allocated.
    pub unsafe fn upload(&self, from: &[u8], to: Span) -> Result<()> {
        assert!(from.len() as u64 <= to.len_bytes);
        if from.is_empty() {
            return Ok(());
        }
        // SAFETY: the lengths fit, and the caller keeps both sides alive.
        unsafe {
            call!(self.context => cuMemcpyHtoDAsync_v2(to.address, from.as_ptr().cast(), from.len(), self.handle))
        }
    }

    /// The same for rows of `row_bytes`, which start `stride` bytes apart and end with `from`. They arrive back to back.
    ///
    /// # Safety
    ///
    /// As for [`Self::upload`].
    pub unsafe fn upload_rows(&self, from: &[u8], row_bytes: usize, stride: usize, to: Span) -> Result<()> {
        const HOST: u32 = 1;
        const DEVICE: u32 = 2;
        let rows = from.len().div_ceil(stride);
        assert!(from.len() == (rows - 1) * stride + row_bytes && (rows * row_bytes) as u64 <= to.len_bytes);
        let host_address = from.as_ptr().expose_provenance();
        let copy = RowCopy {
            from: RowCopySide { kind: HOST, host_address, stride, ..RowCopySide::default() },
            to: RowCopySide { kind: DEVICE, device_address: to.address, stride: row_bytes, ..RowCopySide::default() },
            row_bytes,
            rows,
        };
        // SAFETY: the rows fit both sides, and the caller keeps those alive. The driver reads `copy` before it returns.
        unsafe { call!(self.context => cuMemcpy2DAsync_v2(&copy, self.handle)) }
    }

    /// Queues a copy to the host.
    ///
    /// # Safety
    ///
    /// `to` must be pinned. Until the copy has run it must not be used, and `from` must stay allocated.
    pub unsafe fn download(&self, from: Span, to: &mut [u8]) -> Result<()> {
        assert!(to.len() as u64 <= from.len_bytes);
        // SAFETY: the lengths fit, and the caller keeps both sides alive.
        unsafe {
            call!(self.context => cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from.address, to.len(), self.handle))
        }
    }

    /// Queues the zeroing of a span.
    ///
    /// # Safety
    ///
    /// The span must stay allocated until the zeroing has run.
    pub unsafe fn clear(&self, span: Span) -> Result<()> {
        if span.len_bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller keeps the span alive.
        unsafe { call!(self.context => cuMemsetD8Async(span.address, 0, span.len_bytes as usize, self.handle)) }
    }

    /// Queues a copy within the device.
    ///
    /// # Safety
    ///
    /// The spans must not overlap, and must stay allocated until the copy has run.
    pub unsafe fn copy(&self, from: Span, to: Span) -> Result<()> {
        assert!(from.len_bytes <= to.len_bytes);
        if from.len_bytes == 0 {
            return Ok(());
        }
        // SAFETY: the lengths fit, and the caller keeps both sides alive.
        unsafe {
            call!(self.context => cuMemcpyDtoDAsync_v2(to.address, from.address, from.len_bytes as usize, self.handle))
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours, and is not used again.
        self.context.report(unsafe { call!(self.context => cuStreamDestroy_v2(self.handle)) });
    }
}

/// A point in a stream, which the host or another stream can wait for.
pub struct Event {
    handle: Handle,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    /// An event that only orders work, which is cheaper than one that takes the time.
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        const DISABLE_TIMING: u32 = 2;
        Self::with_flags(context, DISABLE_TIMING)
    }

    /// An event for [`Self::since`].
    pub fn timed(context: &Arc<Context>) -> Result<Self> {
        Self::with_flags(context, 0)
    }

    fn with_flags(context: &Arc<Context>, flags: u32) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the call writes one handle.
        unsafe { call!(context => cuEventCreate(&mut handle, flags)) }?;
        Ok(Self { handle, context: context.clone() })
    }

    /// Moves the event to the end of what is now queued on `stream`.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { self.record_on(stream.handle) }
    }

    /// # Safety
    ///
    /// `stream` must be a live stream of this context, or null for the default stream.
    pub unsafe fn record_on(&self, stream: Handle) -> Result<()> {
        // SAFETY: the event is alive, and the caller vouches for the stream.
        unsafe { call!(self.context => cuEventRecord(self.handle, stream)) }
    }

    /// Blocks until the stream has reached the event.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(self.context => cuEventSynchronize(self.handle)) }
    }

    /// The time between two timed events that have both been reached.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the events are alive, and the call writes one number.
        unsafe { call!(self.context => cuEventElapsedTime(&mut milliseconds, start.handle, self.handle)) }?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and is not used again.
        self.context.report(unsafe { call!(self.context => cuEventDestroy_v2(self.handle)) });
    }
}

/// Part of a span. Panics outside it, as a slice does.
pub fn part(span: Span, start: usize, len: usize) -> Span {
    assert!((start + len) as u64 <= span.len_bytes, "{len} bytes at {start} are outside {span:?}");
    Span { address: span.address + start as u64, len_bytes: len as u64 }
}

/// The address after a span.
pub fn end(span: Span) -> u64 {
    span.address.saturating_add(span.len_bytes)
}

pub fn overlap(a: Span, b: Span) -> bool {
    a.address < end(b) && b.address < end(a)
}

/// A span from byte `start` on.
pub fn rest(span: Span, start: usize) -> Span {
    part(span, start, (span.len_bytes as usize).saturating_sub(start))
}
