//! Shares in device memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hashgrove_kernels::abi::Span;

use super::driver::{Context, Handle, InContext};
use super::pool::{Block, Fence, MemoryPool};
use super::stream::Event;
use super::workspace::Workspace;
use crate::Result;

/// Where the bytes of a region come from.
pub(super) enum Backing {
    /// There are none.
    Empty,
    Block(Block),
    Workspace(Arc<Workspace>),
    /// Other code owns them. The event comes after the work that it had queued.
    Borrowed(InContext<Event>),
}

struct Region {
    address: u64,
    len: usize,
    backing: Backing,
    /// Whether work that we have not waited for may still use it.
    is_suspect: AtomicBool,
    pool: Arc<MemoryPool>,
}

impl Region {
    /// Gives the memory back. Without a `fence`, no queued work uses it.
    fn release(&mut self, fence: Option<&Fence>) {
        let is_suspect = *self.is_suspect.get_mut();
        match (std::mem::replace(&mut self.backing, Backing::Empty), fence) {
            (Backing::Empty | Backing::Borrowed(_), _) => return,
            (Backing::Block(block), _) if is_suspect => drop(block),
            (Backing::Block(block), Some(fence)) => self.pool.retire(block, fence),
            (Backing::Block(block), None) => self.pool.keep(block),
            (Backing::Workspace(workspace), _) if is_suspect => workspace.mark_suspect(),
            (Backing::Workspace(workspace), _) => workspace.give_back(self.address),
        }
        self.pool.discount(self.len);
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.release(None);
    }
}

/// A share in device memory: ours, or borrowed.
#[derive(Clone)]
pub struct Allocation(Arc<Region>);

impl Allocation {
    pub(super) fn new(pool: &Arc<MemoryPool>, address: u64, len: usize, backing: Backing) -> Self {
        if let Backing::Block(_) | Backing::Workspace(_) = backing {
            pool.count(len);
        }
        Self(Arc::new(Region { address, len, backing, is_suspect: false.into(), pool: pool.clone() }))
    }

    /// # Safety
    ///
    /// As for [`crate::Device::borrow`].
    pub(super) unsafe fn borrow(pool: &Arc<MemoryPool>, address: u64, len: usize, stream: Handle) -> Result<Self> {
        let ready = Event::new(&pool.context)?;
        // SAFETY: the caller vouches for the stream.
        unsafe { ready.record_on(stream) }?;
        Ok(Self::new(pool, address, len, Backing::Borrowed(InContext::new(&pool.context, ready))))
    }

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

    /// Whether this is the last share in a block of `pool` that may be reused.
    pub(super) fn is_last_in_pool(&self, pool: &Arc<MemoryPool>) -> bool {
        self.is_last() && Arc::ptr_eq(&self.0.pool, pool) && !matches!(self.0.backing, Backing::Workspace(_))
    }

    /// Whether this is the last share in a part of `workspace` that may be reused.
    pub(super) fn is_last_in_workspace(&self, workspace: &Arc<Workspace>) -> bool {
        self.is_last() && matches!(&self.0.backing, Backing::Workspace(own) if Arc::ptr_eq(own, workspace))
    }

    fn is_last(&self) -> bool {
        self.share_count() == 1 && !self.0.is_suspect.load(Ordering::Relaxed)
    }

    /// Drops the [last share](Self::is_last_in_pool) in a block whose queued work ends before `fence`.
    pub(super) fn retire(self, fence: &Fence) {
        if let Some(mut region) = Arc::into_inner(self.0) {
            region.release(Some(fence));
        }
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
        if let Backing::Borrowed(ready) = &self.0.backing { Some(ready) } else { None }
    }
}
