//! Device memory, and its reuse in stream order.
//!
//! A job that has dropped a block may still have kernels queued on it. It gives the block back with a
//! *fence*, an event after those kernels. Its own stream can reuse the block at once, and any other
//! stream after it has followed the fence.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use hashgrove_kernels::abi::Span;

use super::codes;
use super::driver::{self, Context, Handle, InContext, call};
use super::stream::Event;

use crate::util::lock;
use crate::{Error, Result};

/// Up to this size a block is rounded up to a power of two, so that it fits more requests.
const LARGEST_ROUNDED: usize = 2 << 20;

/// An event after the last queued use of a block. Each job has one, so it also identifies the stream.
pub type Fence = Arc<Event>;

/// Device memory that is freed when dropped.
struct Block {
    address: u64,
    capacity: usize,
    context: Arc<Context>,
    /// See [`MemoryPool::held_bytes`].
    held_bytes: Arc<AtomicUsize>,
}

impl Drop for Block {
    fn drop(&mut self) {
        let _current = self.context.report(self.context.enter());
        // SAFETY: the block came from `cuMemAlloc`, and it is held until the work on it has been waited for.
        self.context.report(unsafe { call!(cuMemFree_v2(self.address)) });
        self.held_bytes.fetch_sub(self.capacity, Ordering::Relaxed);
    }
}

/// Allocates on one card, and keeps freed blocks for reuse, because the driver takes longer to allocate
/// a block than a job takes to fill it. The context must be current.
pub struct MemoryPool {
    /// Blocks that nothing uses, oldest first.
    free_blocks: Mutex<Vec<Block>>,
    /// Blocks that a running job has dropped. They do not count against the limit until it waits.
    fenced_blocks: Mutex<Vec<(Block, Fence)>>,
    staged_bytes: AtomicUsize,
    /// The limit on the free blocks and the staging memory together.
    spare_bytes: AtomicUsize,
    /// The size of all blocks, in use or not, and the limit on that.
    held_bytes: Arc<AtomicUsize>,
    limit: AtomicUsize,
    /// The most that has been in use at once.
    peak_bytes: AtomicUsize,
    context: Arc<Context>,
}

impl MemoryPool {
    pub fn new(context: &Arc<Context>) -> Arc<Self> {
        let (free_blocks, fenced_blocks, staged_bytes, spare_bytes, held_bytes, peak_bytes) = Default::default();
        let limit = usize::MAX.into();
        let context = context.clone();
        Arc::new(Self { free_blocks, fenced_blocks, staged_bytes, spare_bytes, held_bytes, limit, peak_bytes, context })
    }

    /// The bytes of the blocks that wait to be reused.
    fn unused_bytes(&self) -> usize {
        let free: usize = lock(&self.free_blocks).iter().map(|block| block.capacity).sum();
        free + lock(&self.fenced_blocks).iter().map(|(block, _)| block.capacity).sum::<usize>()
    }

    fn used_bytes(&self) -> usize {
        self.held_bytes.load(Ordering::Relaxed).saturating_sub(self.unused_bytes())
    }

    /// How much more could be allocated, if unused blocks and `reclaimable` bytes in use were freed first.
    pub fn available_bytes(&self, reclaimable: usize) -> Result<u64> {
        let within_limit =
            self.limit.load(Ordering::Relaxed).saturating_sub(self.used_bytes().saturating_sub(reclaimable));
        Ok((self.usage()?.0 + (self.unused_bytes() + reclaimable) as u64).min(within_limit as u64))
    }

    /// The most that has been in use at once since the last call.
    pub fn take_peak(&self) -> usize {
        let now = self.used_bytes();
        self.peak_bytes.swap(now, Ordering::Relaxed).max(now)
    }

    /// The bytes that are free, and the card's total.
    pub fn usage(&self) -> Result<(u64, u64)> {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: the call writes two sizes.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok((free as u64, total as u64))
    }

    /// New memory. If it is a block that queued work may still use, `follow` is first called with its fence.
    pub fn allocate(self: &Arc<Self>, len: usize, follow: impl FnOnce(&Fence) -> Result<()>) -> Result<Allocation> {
        let block = (len > 0).then(|| self.block(len, follow)).transpose()?;
        self.peak_bytes.fetch_max(self.used_bytes(), Ordering::Relaxed);
        Ok(self.region(block.as_ref().map_or(0, |block| block.address), len, block, None))
    }

    fn block(&self, len: usize, follow: impl FnOnce(&Fence) -> Result<()>) -> Result<Block> {
        let capacity = if len <= LARGEST_ROUNDED { len.next_power_of_two().max(512) } else { len };
        let mut free = lock(&self.free_blocks);
        if let Some(at) = free.iter().rposition(|block| block.capacity == capacity) {
            return Ok(free.remove(at));
        }
        drop(free);
        let mut fenced = lock(&self.fenced_blocks);
        if let Some(at) = fenced.iter().position(|(block, _)| block.capacity == capacity) {
            follow(&fenced[at].1)?;
            return Ok(fenced.remove(at).0);
        }
        drop(fenced);

        // The oldest spare blocks make room within the limit. The driver is asked again only once they are all gone.
        let is_within_limit =
            || self.held_bytes.load(Ordering::Relaxed).saturating_add(capacity) <= self.limit.load(Ordering::Relaxed);
        lock(&self.free_blocks).extract_if(.., |_| !is_within_limit()).for_each(drop);
        if let Some(block) = self.new_block(capacity)? {
            return Ok(block);
        }
        self.free_all()?;
        match self.new_block(capacity)? {
            Some(block) => Ok(block),
            None => Err(Error::OutOfMemory { needed: len as u64, free: Some(self.available_bytes(0)?) }),
        }
    }

    /// A block from the driver, unless the card or the limit has no room for it.
    fn new_block(&self, capacity: usize) -> Result<Option<Block>> {
        let held_bytes = &self.held_bytes;
        let limit = self.limit.load(Ordering::Relaxed);
        let mut address = 0;
        let with_block = |held: usize| held.checked_add(capacity).filter(|&held| held <= limit);
        if held_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, with_block).is_err() {
            return Ok(None);
        }
        // SAFETY: the call writes one address.
        let code = unsafe { driver::cuMemAlloc_v2(&mut address, capacity) };
        if code == 0 {
            return Ok(Some(Block {
                address,
                capacity,
                context: self.context.clone(),
                held_bytes: held_bytes.clone(),
            }));
        }
        held_bytes.fetch_sub(capacity, Ordering::Relaxed);
        if code == codes::OUT_OF_MEMORY { Ok(None) } else { codes::check("cuMemAlloc_v2", code).map(|()| None) }
    }

    fn region(self: &Arc<Self>, address: u64, len: usize, block: Option<Block>, ready: Ready) -> Allocation {
        Allocation(Arc::new(Region { address, len, block, ready, is_suspect: false.into(), pool: self.clone() }))
    }

    /// Gives every spare block back to the driver.
    fn free_all(&self) -> Result<()> {
        lock(&self.free_blocks).clear();
        let mut fenced = lock(&self.fenced_blocks);
        fenced.iter().try_for_each(|(_, fence)| fence.wait())?;
        fenced.clear();
        Ok(())
    }

    /// Takes back an allocation whose queued work ends before `fence`. If it is still shared, only this
    /// share is dropped, so the caller must have checked [`Allocation::is_unshared`].
    pub fn retire(&self, allocation: Allocation, fence: &Fence) {
        let block = Arc::into_inner(allocation.0).and_then(|mut region| region.block.take());
        lock(&self.fenced_blocks).extend(block.map(|block| (block, fence.clone())));
    }

    /// Lifts a fence whose stream has been waited for. If the wait failed, its blocks are not reused.
    pub fn lift(&self, fence: &Fence, has_finished: bool) {
        let blocks: Vec<_> = lock(&self.fenced_blocks).extract_if(.., |(_, own)| Arc::ptr_eq(own, fence)).collect();
        if has_finished {
            blocks.into_iter().for_each(|(block, _)| self.keep(block));
        }
    }

    fn keep(&self, block: Block) {
        if block.capacity <= self.spare_bytes.load(Ordering::Relaxed) {
            lock(&self.free_blocks).push(block);
            self.trim();
        }
    }

    /// Frees kept blocks until the rest are within the limit. The largest go first, since a free
    /// costs the same at any size, but the newest is spared where it fits.
    fn trim(&self) {
        let mut kept = lock(&self.free_blocks);
        let room = self.spare_bytes.load(Ordering::Relaxed).saturating_sub(self.staged_bytes.load(Ordering::Relaxed));
        while kept.iter().map(|block| block.capacity).sum::<usize>() > room {
            let older = kept.len() - usize::from(kept.last().is_some_and(|newest| newest.capacity <= room));
            let largest = (0..older).rev().max_by_key(|&i| kept[i].capacity).unwrap_or(0);
            kept.remove(largest);
        }
    }

    /// Sets the limits on the blocks that are kept for reuse, and on all blocks.
    pub fn set_limits(&self, spare: usize, all: usize) {
        self.spare_bytes.store(spare.min(all), Ordering::Relaxed);
        self.limit.store(all, Ordering::Relaxed);
        self.trim();
    }

    /// Counts `len` bytes of staging memory against the limit while `transfer` runs.
    pub fn staging<T>(&self, len: usize, transfer: impl FnOnce() -> T) -> T {
        struct Counted<'a>(&'a AtomicUsize, usize);
        impl Drop for Counted<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(self.1, Ordering::Relaxed);
            }
        }
        self.staged_bytes.fetch_add(len, Ordering::Relaxed);
        let _counted = Counted(&self.staged_bytes, len);
        self.trim();
        transfer()
    }

    /// # Safety
    ///
    /// As for [`crate::Device::borrow`].
    pub unsafe fn borrow(self: &Arc<Self>, address: u64, len: usize, stream: Handle) -> Result<Allocation> {
        let ready = Event::new(&self.context)?;
        // SAFETY: the caller vouches for the stream.
        unsafe { ready.record_on(stream) }?;
        Ok(self.region(address, len, None, Some(InContext::new(&self.context, ready))))
    }
}

/// For borrowed memory, an event after the work that its owner had queued.
type Ready = Option<InContext<Event>>;

struct Region {
    address: u64,
    len: usize,
    block: Option<Block>,
    ready: Ready,
    /// Whether a wait for work on it failed, so that the work may not have ended.
    is_suspect: AtomicBool,
    pool: Arc<MemoryPool>,
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(block) = self.block.take().filter(|_| !*self.is_suspect.get_mut()) {
            self.pool.keep(block);
        }
    }
}

/// A share in device memory: ours, or borrowed.
#[derive(Clone)]
pub struct Allocation(Arc<Region>);

impl Allocation {
    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    pub fn span(&self) -> Span {
        Span { address: self.0.address, len_bytes: self.0.len as u64 }
    }

    pub fn is_in(&self, context: &Context) -> bool {
        self.0.pool.context.device == context.device
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether this is the last share in memory of `pool` that may be reused.
    pub fn is_unshared(&self, pool: &Arc<MemoryPool>) -> bool {
        let is_reusable = Arc::ptr_eq(&self.0.pool, pool) && !self.0.is_suspect.load(Ordering::Relaxed);
        is_reusable && self.share_count() == 1
    }

    /// The number of clones of this allocation, itself included.
    pub fn share_count(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    /// Keeps the memory out of the pool for good.
    pub fn mark_suspect(&self) {
        self.0.is_suspect.store(true, Ordering::Relaxed);
    }

    /// The address, for code whose work on the memory we cannot wait for. The memory is never reused.
    pub fn export(&self) -> u64 {
        self.mark_suspect();
        self.address()
    }

    /// The event to wait for before reading.
    pub fn ready(&self) -> Option<&Event> {
        self.0.ready.as_deref()
    }
}
