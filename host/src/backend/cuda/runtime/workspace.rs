//! One large block that a job splits among its allocations, so that work of any mix of sizes can be repeated without
//! the driver.
//!
//! Only that job allocates in it, so its stream keeps the uses of each part in order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::footprint::Footprint;
use super::gpu::Gpu;
use super::memory::{Allocation, Backing};
use super::places::Places;
use super::pool::{Block, MemoryPool, rounded};
use crate::Result;
use crate::util::lock;

pub struct Workspace {
    address: u64,
    /// Empty only while the workspace is dropped.
    block: Option<Block>,
    pub places: Mutex<Places>,
    /// Whether work that we have not waited for may still use a part.
    is_suspect: AtomicBool,
    pub pool: Arc<MemoryPool>,
}

impl Workspace {
    /// A workspace for work with this footprint, unless the device may not keep one or is short of memory.
    ///
    /// Work that strays from its dry run can leave gaps that it cannot use. So a workspace is taken only if the whole
    /// peak would still fit beside it. Work therefore never fails with one where it would succeed without.
    pub fn new(gpu: &Gpu, footprint: &Footprint) -> Result<Option<Arc<Self>>> {
        let tables = lock(&gpu.tables).len_bytes();
        let block = gpu.pool.workspace_block(footprint.plan.len, footprint.peak() as usize, tables)?;
        Ok(block.map(|block| {
            Arc::new(Self {
                address: block.address,
                places: Mutex::new(Places::new(block.capacity, &footprint.plan)),
                block: Some(block),
                is_suspect: false.into(),
                pool: gpu.pool.clone(),
            })
        }))
    }

    /// A part for `len` bytes, unless there is no room or the dry run saw this allocation outlive the job.
    pub fn allocate(self: &Arc<Self>, len: usize) -> Option<Allocation> {
        let start = lock(&self.places).take(rounded(len))?;
        Some(Allocation::new(&self.pool, self.address + start as u64, len, Backing::Workspace(self.clone())))
    }

    /// Frees the part at `address`. Only the workspace's own job may still have work queued on it.
    pub fn give_back(&self, address: u64) {
        lock(&self.places).give_back((address - self.address) as usize);
    }

    /// Keeps the block out of the pool for good.
    pub fn mark_suspect(&self) {
        self.is_suspect.store(true, Ordering::Relaxed);
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if let Some(block) = self.block.take().filter(|_| !*self.is_suspect.get_mut()) {
            self.pool.keep_workspace(block);
        }
    }
}
