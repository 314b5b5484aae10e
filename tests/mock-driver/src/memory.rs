//! Device memory, pinned memory and copies. Both are memory of this process, at their own addresses.

use std::alloc::{Layout, alloc, dealloc};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;

use crate::Out;
use crate::state::{Driver, Failure, Handle, INVALID_VALUE, OUT_OF_MEMORY, Result, demand};

const ALIGNMENT: usize = 256;
/// What fresh memory holds: neither of the values, 0 and all ones, that a word is ever set to first.
const POISON: u8 = 0xa5;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Device,
    Pinned,
}

pub struct Region {
    address: u64,
    layout: Layout,
    side: Side,
}

impl Region {
    fn new(len: u64, side: Side) -> Option<Self> {
        let layout = Layout::from_size_align(len as usize, ALIGNMENT).ok().filter(|_| len > 0)?;
        // SAFETY: the size is not zero.
        let start = std::ptr::NonNull::new(unsafe { alloc(layout) })?;
        // SAFETY: that many bytes were just allocated.
        unsafe { start.write_bytes(POISON, layout.size()) };
        Some(Self { address: start.as_ptr().expose_provenance() as u64, layout, side })
    }

    pub fn device_bytes(&self) -> u64 {
        if self.side == Side::Device { self.layout.size() as u64 } else { 0 }
    }

    /// Whether there is a secret, and it lies here at a multiple of 4 bytes.
    pub fn holds(&self, secret: Option<u64>) -> bool {
        let Some(secret) = secret else { return false };
        // SAFETY: the region owns these bytes, which are initialised. A test with a secret reads its counter between jobs.
        let bytes = unsafe { std::slice::from_raw_parts(pointer::<u8>(self.address as usize), self.layout.size()) };
        bytes.windows(8).step_by(4).any(|word| word == secret.to_le_bytes())
    }

    pub fn range(&self) -> Range<u64> {
        self.address..self.address + self.layout.size() as u64
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(pointer(self.address as usize), self.layout) }
    }
}

/// # Safety
///
/// Both must be addresses of `len` live bytes.
unsafe fn copy(to: u64, from: u64, len: u64) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::copy(pointer::<u8>(from as usize), pointer(to as usize), len as usize) }
}

/// The simulated time of a copy.
fn copy_nanoseconds(len: u64) -> u64 {
    1000 + len / 10
}

impl Driver {
    fn free_bytes(&self) -> u64 {
        self.settings.memory_bytes().saturating_sub(self.card().device_bytes())
    }

    fn allocate(&mut self, address: Out<u64>, len: u64, side: Side) -> Result {
        demand(len > 0, INVALID_VALUE, "an allocation of 0 bytes")?;
        let fits = side == Side::Pinned || len <= self.free_bytes();
        let region = fits.then(|| Region::new(len, side)).flatten().ok_or(Failure::Refused(OUT_OF_MEMORY))?;
        address.set(region.address)?;
        self.card_mut().regions.insert(region.address, region);
        self.counters.peak_bytes = self.counters.peak_bytes.max(self.card().device_bytes());
        Ok(())
    }

    fn free(&mut self, address: u64, side: Side) -> Result {
        let region = self.card_mut().regions.remove(&address);
        self.counters.freed_secrets += u64::from(region.as_ref().is_some_and(|it| it.holds(self.settings.secret)));
        demand(region.is_some_and(|region| region.side == side), INVALID_VALUE, "that is no such allocation")
    }

    fn holds(&self, address: u64, len: u64, side: Side) -> bool {
        let region = self.card().regions.range(..=address).next_back();
        region.is_some_and(|(_, region)| region.side == side && address.saturating_add(len) <= region.range().end)
    }

    fn check(&self, address: u64, len: u64, side: Side) -> Result {
        demand(len == 0 || self.holds(address, len, side), INVALID_VALUE, "a copy reaches memory that is not allocated")
    }

    /// Queues a copy between allocations, which must be alive both now and when it runs.
    fn copy_later(&mut self, to: (u64, Side), from: (u64, Side), len: u64, stream: Handle) -> Result {
        let check = move |driver: &Self| driver.check(to.0, len, to.1).and(driver.check(from.0, len, from.1));
        check(self)?;
        self.enqueue(stream, move |driver| {
            driver.card_mut().nanoseconds += copy_nanoseconds(len);
            // SAFETY: both have just passed the check.
            check(driver).map(|()| unsafe { copy(to.0, from.0, len) })
        })
    }

    /// Queues the writing of `bytes`, `count` times over.
    fn fill_later(&mut self, to: u64, bytes: Vec<u8>, count: u64, stream: Handle) -> Result {
        let len = bytes.len() as u64 * count;
        self.check(to, len, Side::Device)?;
        self.enqueue(stream, move |driver| {
            driver.card_mut().nanoseconds += copy_nanoseconds(len);
            driver.check(to, len, Side::Device)?;
            // SAFETY: it has just passed the check, and the source is as long.
            unsafe { copy(to, bytes.repeat(count as usize).as_ptr().expose_provenance() as u64, len) };
            Ok(())
        })
    }

    /// Pinned memory is read when the copy runs, and any other at once.
    ///
    /// # Safety
    ///
    /// `from` must be the address of `len` live bytes.
    unsafe fn upload(&mut self, to: u64, from: u64, len: u64, stream: Handle) -> Result {
        if self.holds(from, len, Side::Pinned) {
            return self.copy_later((to, Side::Device), (from, Side::Pinned), len, stream);
        }
        self.counters.pageable_copies += 1;
        let mut bytes = vec![0u8; len as usize];
        // SAFETY: the caller's promise.
        unsafe { copy(bytes.as_mut_ptr().expose_provenance() as u64, from, len) };
        self.fill_later(to, bytes, 1, stream)
    }

    /// Pinned memory is written when the copy runs. Any other makes the call wait for the stream.
    ///
    /// # Safety
    ///
    /// `to` must be the address of `len` live bytes.
    unsafe fn download(&mut self, to: u64, from: u64, len: u64, stream: Handle) -> Result {
        if self.holds(to, len, Side::Pinned) {
            return self.copy_later((to, Side::Pinned), (from, Side::Device), len, stream);
        }
        self.counters.pageable_copies += 1;
        self.finish(stream)?;
        self.card_mut().nanoseconds += copy_nanoseconds(len);
        // SAFETY: the caller's promise, and the check.
        self.check(from, len, Side::Device).map(|()| unsafe { copy(to, from, len) })
    }
}

exports! {
    Work fn cuMemGetInfo_v2(driver, free: Out<u64>, total: Out<u64>) {
        free.set(driver.free_bytes().saturating_sub(driver.settings.cached_bytes))?;
        total.set(driver.settings.memory_bytes())
    }

    Work fn cuMemAlloc_v2(driver, address: Out<u64>, len: u64) {
        driver.allocate(address, len, Side::Device)
    }

    Work fn cuMemAllocAsync(driver, address: Out<u64>, len: u64, _stream: Handle) {
        driver.allocate(address, len, Side::Device)
    }

    Work fn cuMemAllocHost_v2(driver, address: Out<u64>, len: u64) {
        driver.allocate(address, len, Side::Pinned)
    }

    Work fn cuMemHostAlloc(driver, address: Out<u64>, len: u64, _flags: u32) {
        driver.allocate(address, len, Side::Pinned)
    }

    // A real driver waits for queued work before it frees. The mock does not, so that relying on the wait shows.
    Finish fn cuMemFree_v2(driver, address: u64) {
        driver.free(address, Side::Device)
    }

    Finish fn cuMemFreeHost(driver, address: u64) {
        driver.free(address, Side::Pinned)
    }

    Finish fn cuMemFreeAsync(driver, address: u64, stream: Handle) {
        driver.finish(stream)?;
        driver.free(address, Side::Device)
    }

    Work fn cuMemsetD8_v2(driver, to: u64, byte: u8, len: u64) {
        driver.fill_later(to, vec![byte], len, 0)
    }

    Work fn cuMemsetD8Async(driver, to: u64, byte: u8, len: u64, stream: Handle) {
        driver.fill_later(to, vec![byte], len, stream)
    }

    Work fn cuMemsetD32Async(driver, to: u64, word: u32, count: u64, stream: Handle) {
        driver.fill_later(to, word.to_le_bytes().into(), count, stream)
    }

    Work fn cuMemcpyHtoD_v2(driver, to: u64, from: u64, len: u64) {
        // SAFETY: the caller vouches for the host's memory.
        unsafe { driver.upload(to, from, len, 0) }
    }

    Work fn cuMemcpyHtoDAsync_v2(driver, to: u64, from: u64, len: u64, stream: Handle) {
        // SAFETY: the caller vouches for the host's memory.
        unsafe { driver.upload(to, from, len, stream) }
    }

    Work fn cuMemcpy2DAsync_v2(driver, copy: *const [u64; 16], stream: Handle) {
        // SAFETY: the caller passes a `CUDA_MEMCPY2D`, which is this many words.
        let copy = unsafe { copy.read() };
        let [from_x, from_y, from_kind, from, _, _, from_stride, to_x, to_y, to_kind, _, to, _, to_stride, len, rows] = copy;
        let is_upload = [from_x, from_y, to_x, to_y] == [0; 4] && [from_kind as u32, to_kind as u32] == [1, 2];
        demand(is_upload, INVALID_VALUE, "the mock copies only rows from the host, with no offset")?;
        demand(len <= from_stride.min(to_stride), INVALID_VALUE, "a row is longer than its stride")?;
        (0..rows).try_for_each(|row| {
            driver.copy_later((to + row * to_stride, Side::Device), (from + row * from_stride, Side::Pinned), len, stream)
        })
    }

    Work fn cuMemcpyDtoH_v2(driver, to: u64, from: u64, len: u64) {
        // SAFETY: the caller vouches for the host's memory.
        unsafe { driver.download(to, from, len, 0) }
    }

    Work fn cuMemcpyDtoHAsync_v2(driver, to: u64, from: u64, len: u64, stream: Handle) {
        // SAFETY: the caller vouches for the host's memory.
        unsafe { driver.download(to, from, len, stream) }
    }

    Work fn cuMemcpyDtoDAsync_v2(driver, to: u64, from: u64, len: u64, stream: Handle) {
        driver.copy_later((to, Side::Device), (from, Side::Device), len, stream)
    }
}
