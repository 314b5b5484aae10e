//! How much GPU memory a device may use, and how much of what it frees it keeps for reuse.

use super::Device;
use crate::backend::Gpu;
use crate::util::lock;
use crate::{Error, Result};

/// The limit on kept memory if the user sets none. Small leases do not lower it, since other work would slow down.
const DEFAULT_KEPT_BYTES: u128 = 48 << 20;

#[derive(Default)]
pub(super) struct Limits {
    /// See [`Device::keep_memory`].
    kept: Option<u64>,
    /// The sum of all leases.
    leased: u128,
    /// See [`Device::limit_memory`].
    all: Option<u64>,
}

impl Limits {
    pub fn apply_to(&self, gpu: &Gpu) {
        gpu.set_memory_limits(self.kept_bytes(), saturate(self.all.unwrap_or(u64::MAX).into()));
    }

    fn kept_bytes(&self) -> usize {
        saturate(self.kept.map_or(DEFAULT_KEPT_BYTES.max(self.leased), u128::from))
    }
}

fn saturate(bytes: u128) -> usize {
    bytes.try_into().unwrap_or(usize::MAX)
}

/// Lets a device keep more freed memory until this is dropped. See [`Device::lease_memory`].
#[derive(Debug)]
#[must_use = "the lease ends when this is dropped"]
pub(crate) struct MemoryLease {
    device: Device,
    bytes: u64,
}

impl Device {
    /// Lets the device and its clones keep this many bytes of freed GPU memory for reuse, in place of
    /// 48 MiB or what its provers ask for.
    ///
    /// The driver takes about as long to allocate and free a tree as a GPU takes to build it, so this
    /// pays where trees of the same sizes come and go. What is kept is freed if a job runs short.
    ///
    /// ```
    /// hashgrove::Device::auto().keep_memory(1 << 30);
    /// ```
    pub fn keep_memory(&self, bytes: u64) {
        self.change_limits(|limits| limits.kept = Some(bytes));
    }

    /// Lets the device keep as much as its leases add up to, where the sum is over 48 MiB. When the last lease ends, all kept
    /// memory is [released](Self::release_memory). A lease allocates nothing, and has no effect once
    /// [`Self::keep_memory`] has been called.
    pub(crate) fn lease_memory(&self, bytes: u64) -> MemoryLease {
        self.change_limits(|limits| limits.leased += u128::from(bytes));
        MemoryLease { device: self.clone(), bytes }
    }

    /// Gives all the GPU memory that is kept for reuse, and the cached tables, back to the driver. The next job builds
    /// what it needs again.
    ///
    /// ```
    /// hashgrove::Device::auto().release_memory();
    /// ```
    pub fn release_memory(&self) {
        if let Some(gpu) = self.running_gpu() {
            gpu.trim_memory(0);
        }
    }

    /// Limits all the GPU memory that this device and its clones hold, as if the card were that small. A job that would
    /// pass the limit gets [`Error::OutOfMemory`]. The driver's own memory, some hundred MB, does not count, nor do
    /// the 32 bytes of each stream.
    ///
    /// ```
    /// hashgrove::Device::auto().limit_memory(3_000_000_000);
    /// ```
    pub fn limit_memory(&self, bytes: u64) {
        self.change_limits(|limits| limits.all = Some(bytes));
    }

    /// Whether [`Self::limit_memory`] has been called. If not, work that [`Self::check_memory`] refuses is still worth
    /// a try: on a Grace machine the driver does not count the page cache as free, but takes it when asked.
    pub(crate) fn has_memory_limit(&self) -> bool {
        lock(&self.shared.limits).all.is_some()
    }

    /// Checks that this many more bytes could be allocated now, on the card and within the
    /// [limit](Self::limit_memory). Kept memory and cached tables count as free. This starts the driver.
    pub(crate) fn check_memory(&self, needed: u64) -> Result<()> {
        let gpu = self.require_gpu()?;
        lock(&self.shared.limits).apply_to(gpu);
        let free = gpu.available_memory()?;
        if needed <= free { Ok(()) } else { Err(Error::OutOfMemory { needed, free: Some(free) }) }
    }

    /// The most GPU memory that has been in use at once since the last call, with cached tables but without kept
    /// memory. It is 0 while no GPU has been started.
    ///
    /// ```
    /// assert_eq!(hashgrove::Device::cpu().take_peak_memory(), 0);
    /// ```
    pub fn take_peak_memory(&self) -> u64 {
        self.running_gpu().map_or(0, Gpu::take_peak_memory)
    }

    /// While there are leases, makes the cached tables fit in them beside the kept blocks.
    pub(super) fn trim_to_leases(&self) {
        let limits = lock(&self.shared.limits);
        if let Some(gpu) = self.running_gpu().filter(|_| limits.kept.is_none() && limits.leased > 0) {
            gpu.trim_memory(limits.kept_bytes());
        }
    }

    pub(super) fn running_gpu(&self) -> Option<&Gpu> {
        self.shared.gpu.get()?.as_ref().ok()
    }

    fn change_limits(&self, change: impl FnOnce(&mut Limits)) {
        let mut limits = lock(&self.shared.limits);
        change(&mut limits);
        if let Some(gpu) = self.running_gpu() {
            limits.apply_to(gpu);
        }
    }
}

impl MemoryLease {
    /// How much it adds to the limit.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Drop for MemoryLease {
    fn drop(&mut self) {
        let mut was_last = false;
        self.device.change_limits(|limits| {
            limits.leased -= u128::from(self.bytes);
            was_last = self.bytes > 0 && limits.leased == 0 && limits.kept.is_none();
        });
        if was_last { self.device.release_memory() } else { self.device.trim_to_leases() }
    }
}
