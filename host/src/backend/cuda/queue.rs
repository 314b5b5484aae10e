//! A stream, and the one place where kernels are launched.

use std::ffi::c_void;
use std::ptr::null_mut;

use cust::stream::{Stream, StreamFlags};
use hashgrove_kernels::launch::{Arguments, Span};

use super::driver::{During, Handle, call};
use super::module::Kernel;
use crate::Result;
use crate::error::require;

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub blocks: u64,
    pub threads: u32,
    pub shared_bytes: u32,
}

impl Shape {
    /// At least `count` threads, in blocks of 128 with no shared memory.
    pub fn of(count: u64) -> Self {
        Self { blocks: count.div_ceil(128), threads: 128, shared_bytes: 0 }
    }

    /// The same, with this much shared memory for each thread.
    pub fn sharing(self, bytes_per_thread: u64) -> Self {
        Self { shared_bytes: self.threads * bytes_per_thread as u32, ..self }
    }
}

/// Work that runs in order. It is made, used and dropped in its context.
pub struct Queue(pub Stream);

impl Queue {
    pub fn new() -> Result<Self> {
        Stream::new(StreamFlags::DEFAULT, None).during("cuStreamCreate").map(Self)
    }

    pub fn handle(&self) -> Handle {
        self.0.as_inner().cast()
    }

    pub fn wait(&self) -> Result<()> {
        self.0.synchronize().during("cuStreamSynchronize")
    }

    /// Queues a kernel, unless there are no blocks.
    ///
    /// # Safety
    ///
    /// The arguments and the shape must be as `launch.rs` describes them for this kernel: every span
    /// large enough, aligned, and allocated until the queue has been waited for.
    pub unsafe fn launch(&self, kernel: &Kernel, arguments: &impl Arguments, shape: Shape) -> Result<()> {
        let Shape { blocks, threads, shared_bytes } = shape;
        require!(blocks <= i32::MAX as u64, "the job needs {blocks} blocks, more than one launch takes; split it");
        require!(
            threads <= kernel.max_threads,
            "this GPU runs at most {} threads of a kernel that needs {threads}",
            kernel.max_threads
        );
        if blocks == 0 {
            return Ok(());
        }
        let mut words = arguments.to_words();
        let mut parameters = words.each_mut().map(|word| std::ptr::from_mut(word).cast::<c_void>());
        let (parameters, stream) = (parameters.as_mut_ptr(), self.handle());
        // SAFETY: every kernel takes these words, which the driver copies. The caller vouches for their meaning.
        unsafe {
            call!(cuLaunchKernel(
                kernel.handle,
                blocks as u32,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream,
                parameters,
                null_mut()
            ))
        }
    }

    /// Queues a copy to the device.
    ///
    /// # Safety
    ///
    /// `to` must stay allocated, and pinned memory unchanged, until the copy is done. Ordinary memory
    /// has been read when this returns.
    pub unsafe fn upload(&self, from: &[u8], to: Span) -> Result<()> {
        assert!(from.len() as u64 <= to.len_bytes);
        if from.is_empty() {
            return Ok(());
        }
        // SAFETY: the lengths fit, and the caller keeps both sides alive.
        unsafe { call!(cuMemcpyHtoDAsync_v2(to.address, from.as_ptr().cast(), from.len(), self.handle())) }
    }

    /// Copies to the host, after all that is queued.
    ///
    /// # Safety
    ///
    /// `from` must be allocated.
    pub unsafe fn download(&self, from: Span, to: &mut [u8]) -> Result<()> {
        assert!(to.len() as u64 <= from.len_bytes);
        // SAFETY: the lengths fit, and the copy is waited for while `to` is still borrowed.
        unsafe { call!(cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from.address, to.len(), self.handle())) }?;
        self.wait()
    }
}

/// Part of a span. Panics outside it, as a slice does.
pub fn part(span: Span, start: usize, len: usize) -> Span {
    assert!((start + len) as u64 <= span.len_bytes, "{len} bytes at {start} are outside {span:?}");
    Span { address: span.address + start as u64, len_bytes: len as u64 }
}

/// A span from byte `start` on.
pub fn rest(span: Span, start: usize) -> Span {
    part(span, start, (span.len_bytes as usize).saturating_sub(start))
}
