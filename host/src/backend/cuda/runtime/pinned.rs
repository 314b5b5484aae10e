//! Host memory that the card copies from and to directly.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use super::driver::{Context, call};
use crate::Result;

/// Pinned memory. It is made and dropped with its context current. In a dry run it is empty.
pub struct Pinned {
    pointer: *mut u8,
    len: usize,
    context: Arc<Context>,
}

// SAFETY: it owns its memory, like a `Vec`.
unsafe impl Send for Pinned {}
// SAFETY: as above.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        if context.is_dry() {
            return Ok(Self { pointer: std::ptr::dangling_mut(), len: 0, context: context.clone() });
        }
        let mut pointer = null_mut();
        // SAFETY: the call writes one pointer, and on success that is valid for `len` bytes.
        unsafe {
            call!(cuMemHostAlloc(&mut pointer, len, 0))?;
            pointer.cast::<u8>().write_bytes(0, len);
        }
        Ok(Self { pointer: pointer.cast(), len, context: context.clone() })
    }

    pub fn as_ptr(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.pointer, self.len)
    }

    /// # Safety
    ///
    /// While a copy to or from this range is under way, the slice must not be used.
    pub unsafe fn bytes(&mut self, range: Range<usize>) -> &mut [u8] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is ours and initialised, and the caller keeps the card away from it.
        unsafe { std::slice::from_raw_parts_mut(self.pointer.add(range.start), range.len()) }
    }

    /// # Safety
    ///
    /// No copy to or from this memory is under way.
    pub unsafe fn clear(&mut self) {
        // SAFETY: the caller's promise is the one that this asks for.
        unsafe { self.bytes(0..self.len) }.fill(0);
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the memory came from `cuMemHostAlloc`, and its owner has waited for its copies.
        self.context.report(unsafe { call!(self.context => cuMemFreeHost(self.pointer.cast())) });
    }
}
