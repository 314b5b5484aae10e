//! Blocks of device memory, and their reuse in stream order.
//!
//! A job that has dropped a block may still have kernels queued on it. It gives the block back with a
//! *fence*, an event after those kernels. Its own stream can reuse the block at once, and any other
//! stream after it has followed the fence.
//!
//! A block is reused only for its own size, so it ends where its contents do, and a sanitizer sees an overrun. Only a
//! [workspace](super::workspace) is split.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::codes::OUT_OF_MEMORY;
use super::driver::{Context, call};
use super::stream::Event;
use crate::util::lock;
use crate::{Error, Result};

/// The driver's alignment. Every allocation counts as a multiple of it.
const ALIGNMENT: usize = 512;
/// Up to this size a block is rounded up to a power of two, so that it fits more requests.
const LARGEST_ROUNDED: usize = 2 << 20;

/// The memory that `len` bytes take.
pub fn rounded(len: usize) -> usize {
    match len {
        0 => 0,
        1..=LARGEST_ROUNDED => len.next_power_of_two().max(ALIGNMENT),
        _ => len.checked_next_multiple_of(ALIGNMENT).unwrap_or(len),
    }
}

/// An event after the last queued use of a block. Each job has one, so it also identifies the stream.
pub type Fence = Arc<Event>;

/// Memory from the driver, which is freed when dropped.
pub struct Block {
    pub address: u64,
    pub capacity: usize,
    context: Arc<Context>,
    /// The total that the block counts in, if any.
    held_bytes: Option<Arc<AtomicUsize>>,
}

impl Drop for Block {
    fn drop(&mut self) {
        let _current = self.context.report(self.context.enter());
        // SAFETY: the block came from `cuMemAlloc`, and for such memory `cuMemFree` first waits for the whole device.
        // Exported memory, and memory whose own wait failed, rely on this wait, which a stream-ordered free would lack.
        self.context.report(unsafe { call!(self.context => cuMemFree_v2(self.address)) });
        if let Some(held_bytes) = &self.held_bytes {
            held_bytes.fetch_sub(self.capacity, Ordering::Relaxed);
        }
    }
}

fn total<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> usize {
    blocks.into_iter().map(|block| block.capacity).sum()
}

/// Allocates on one card, and keeps freed blocks for reuse, because the driver takes longer to allocate
/// a block than a job takes to fill it. Allocating needs the context to be current.
pub struct MemoryPool {
    /// Blocks that nothing uses, oldest first.
    free_blocks: Mutex<Vec<Block>>,
    /// The blocks of workspaces that nothing uses, smallest first.
    workspaces: Mutex<Vec<Block>>,
    /// Blocks that a running job has dropped. They do not count against the limit until it waits.
    fenced_blocks: Mutex<Vec<(Block, Fence)>>,
    staged_bytes: AtomicUsize,
    /// The limit on the free blocks, the workspaces and the staging memory together.
    spare_bytes: AtomicUsize,
    /// The size of all blocks, in use or not, and the limit on that size.
    held_bytes: Arc<AtomicUsize>,
    limit: AtomicUsize,
    /// The [`rounded`] size of all allocations, and the most that it has been.
    used_bytes: AtomicUsize,
    peak_bytes: AtomicUsize,
    /// How many blocks have come from the driver.
    #[cfg(test)]
    pub new_blocks: AtomicUsize,
    pub context: Arc<Context>,
}

impl MemoryPool {
    pub fn new(context: &Arc<Context>) -> Arc<Self> {
        Arc::new(Self {
            free_blocks: Mutex::default(),
            workspaces: Mutex::default(),
            fenced_blocks: Mutex::default(),
            staged_bytes: 0.into(),
            spare_bytes: 0.into(),
            held_bytes: Arc::default(),
            limit: usize::MAX.into(),
            used_bytes: 0.into(),
            peak_bytes: 0.into(),
            #[cfg(test)]
            new_blocks: 0.into(),
            context: context.clone(),
        })
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes.load(Ordering::Relaxed)
    }

    /// The bytes of the blocks that wait to be reused.
    fn unused_bytes(&self) -> usize {
        let free = total(&*lock(&self.free_blocks));
        let workspaces = total(&*lock(&self.workspaces));
        free + workspaces + total(lock(&self.fenced_blocks).iter().map(|(block, _)| block))
    }

    /// How much more could be allocated, if unused blocks and `reclaimable` bytes in use were freed first.
    pub fn available_bytes(&self, reclaimable: usize) -> Result<u64> {
        let spare = self.unused_bytes() + reclaimable;
        let within_limit = self.limit.load(Ordering::Relaxed).saturating_sub(self.held_bytes().saturating_sub(spare));
        Ok(self.usage()?.0.saturating_add(spare as u64).min(within_limit as u64))
    }

    /// Counts a new allocation of `len` bytes.
    pub fn count(&self, len: usize) {
        let before = self.used_bytes.fetch_add(rounded(len), Ordering::Relaxed);
        self.peak_bytes.fetch_max(before + rounded(len), Ordering::Relaxed);
    }

    /// Undoes [`Self::count`].
    pub fn discount(&self, len: usize) {
        self.used_bytes.fetch_sub(rounded(len), Ordering::Relaxed);
    }

    /// The most that has been in use at once since the last call.
    pub fn take_peak(&self) -> usize {
        let now = self.used_bytes.load(Ordering::Relaxed);
        self.peak_bytes.swap(now, Ordering::Relaxed).max(now)
    }

    /// The bytes that are free, and the card's total. A dry run's card has no end.
    pub fn usage(&self) -> Result<(u64, u64)> {
        let mut free = usize::MAX;
        let mut total = usize::MAX;
        // SAFETY: the call writes two sizes.
        unsafe { call!(self.context => cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok((free as u64, total as u64))
    }

    /// A block for `len` bytes, at least one. If queued work may still use it, `follow` is first called with its fence.
    pub fn block(&self, len: usize, follow: impl FnOnce(&Fence) -> Result<()>) -> Result<Block> {
        let capacity = if len <= LARGEST_ROUNDED { rounded(len) } else { len };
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
        let is_within_limit = || self.held_bytes().saturating_add(capacity) <= self.limit.load(Ordering::Relaxed);
        lock(&self.free_blocks).extract_if(.., |_| !is_within_limit()).for_each(drop);
        self.making_room(len, || self.new_block(capacity))
    }

    /// The few words that a stream needs. Like the stream itself, they count in no total and under no limit.
    pub fn uncounted_block(&self, len: usize) -> Result<Block> {
        self.making_room(len, || self.ask_driver(len))
    }

    /// A block of at least `len` bytes for a workspace, if it could be kept afterwards and leaves `headroom` bytes.
    pub fn workspace_block(&self, len: usize, headroom: usize, reclaimable: usize) -> Result<Option<Block>> {
        let room = (self.available_bytes(reclaimable)? as usize).saturating_sub(headroom);
        let fitting = len..=room.min(self.spare_bytes.load(Ordering::Relaxed));
        if len == 0 || fitting.is_empty() {
            return Ok(None);
        }
        let mut kept = lock(&self.workspaces);
        if let Some(at) = kept.iter().position(|block| fitting.contains(&block.capacity)) {
            return Ok(Some(kept.remove(at)));
        }
        drop(kept);
        match self.making_room(len, || self.new_block(len)) {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Tries to allocate `len` bytes, and if there is no room, again after every spare block has been freed.
    fn making_room(&self, len: usize, allocate: impl Fn() -> Result<Option<Block>>) -> Result<Block> {
        if let Some(block) = allocate()? {
            return Ok(block);
        }
        self.trim_to(0);
        let mut fenced = lock(&self.fenced_blocks);
        fenced.iter().try_for_each(|(_, fence)| fence.wait())?;
        fenced.clear();
        drop(fenced);
        match allocate()? {
            Some(block) => Ok(block),
            None => Err(Error::OutOfMemory { needed: len as u64, free: Some(self.available_bytes(0)?) }),
        }
    }

    /// A block from the driver, unless the card or the limit has no room for it.
    fn new_block(&self, capacity: usize) -> Result<Option<Block>> {
        let limit = self.limit.load(Ordering::Relaxed);
        let with_block = |held: usize| held.checked_add(capacity).filter(|&held| held <= limit);
        if self.held_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, with_block).is_err() {
            return Ok(None);
        }
        let mut result = self.ask_driver(capacity);
        match &mut result {
            Ok(Some(block)) => block.held_bytes = Some(self.held_bytes.clone()),
            _ => _ = self.held_bytes.fetch_sub(capacity, Ordering::Relaxed),
        }
        result
    }

    fn ask_driver(&self, capacity: usize) -> Result<Option<Block>> {
        #[cfg(test)]
        self.new_blocks.fetch_add(1, Ordering::Relaxed);
        let mut address = 0;
        // SAFETY: the call writes one address.
        match unsafe { call!(self.context => cuMemAlloc_v2(&mut address, capacity)) } {
            Ok(()) => Ok(Some(Block { address, capacity, context: self.context.clone(), held_bytes: None })),
            Err(Error::Driver { code: OUT_OF_MEMORY, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Takes back a block whose queued work ends before `fence`.
    pub fn retire(&self, block: Block, fence: &Fence) {
        lock(&self.fenced_blocks).push((block, fence.clone()));
    }

    /// Lifts a fence whose stream has been waited for. If the wait failed, its blocks are not reused.
    pub fn lift(&self, fence: &Fence, has_finished: bool) {
        let blocks: Vec<_> = lock(&self.fenced_blocks).extract_if(.., |(_, own)| Arc::ptr_eq(own, fence)).collect();
        if has_finished {
            blocks.into_iter().for_each(|(block, _)| self.keep(block));
        }
    }

    /// Takes back a block that no queued work uses.
    pub fn keep(&self, block: Block) {
        if block.capacity <= self.spare_bytes.load(Ordering::Relaxed) {
            lock(&self.free_blocks).push(block);
            self.trim();
        }
    }

    /// The same for the block of a workspace.
    pub fn keep_workspace(&self, block: Block) {
        let mut kept = lock(&self.workspaces);
        let at = kept.partition_point(|other| other.capacity < block.capacity);
        kept.insert(at, block);
        drop(kept);
        self.trim();
    }

    fn trim(&self) {
        self.trim_to(self.spare_bytes.load(Ordering::Relaxed));
    }

    /// Frees kept blocks until the rest take at most `bytes`. Workspaces go last. Of the others the largest go first,
    /// since a free costs the same at any size, but the newest is spared where it fits.
    pub fn trim_to(&self, bytes: usize) {
        let room = (bytes - self.trim_workspaces(bytes)).saturating_sub(self.staged_bytes.load(Ordering::Relaxed));
        let mut kept = lock(&self.free_blocks);
        while total(&*kept) > room {
            let older = kept.len() - usize::from(kept.last().is_some_and(|newest| newest.capacity <= room));
            let largest = (0..older).rev().max_by_key(|&i| kept[i].capacity).unwrap_or(0);
            kept.remove(largest);
        }
    }

    /// Frees workspaces until the rest take at most `bytes`, and gives their size. The smallest go first, since a larger
    /// one can do their work.
    fn trim_workspaces(&self, bytes: usize) -> usize {
        let mut kept = lock(&self.workspaces);
        kept.retain(|block| block.capacity <= bytes);
        while total(&*kept) > bytes {
            kept.remove(0);
        }
        total(&*kept)
    }

    /// The size of the largest kept workspace that has at most `bytes`, or 0.
    pub fn largest_workspace(&self, bytes: usize) -> usize {
        lock(&self.workspaces).iter().map(|block| block.capacity).rfind(|&capacity| capacity <= bytes).unwrap_or(0)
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
}
