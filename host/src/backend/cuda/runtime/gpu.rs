//! One card, and what is kept on it between jobs.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use hashgrove_kernels::registry::Module;

use super::card::Card;
use super::codes::while_loading;
use super::compiler::{self, Compiler};
use super::driver::Context;
use super::job::StreamSlot;
use super::memory::Allocation;
use super::module::{Kernel, Loaded};
use super::pool::MemoryPool;
use super::query;
use super::staging::StagingRing;
use super::tables::Tables;
use crate::backend::{Capacity, Choices, Listing};
use crate::util::lock;
use crate::{GpuInfo, Result};

pub struct Gpu {
    card: Card,
    choices: Mutex<Choices>,
    modules: Mutex<HashMap<&'static str, Loaded>>,
    pub(in crate::backend::cuda) compiler: Compiler,
    pub(super) tables: Mutex<Tables>,
    /// Streams that no job is using.
    pub(super) slots: Mutex<Vec<StreamSlot>>,
    /// Staging rings that no transfer is using.
    pub(super) staging_rings: Mutex<Vec<StagingRing>>,
    pub(super) pool: Arc<MemoryPool>,
    pub(super) context: Arc<Context>,
}

impl Gpu {
    pub fn count() -> Result<u32> {
        query::count()
    }

    pub fn is_in_use(ordinal: u32) -> bool {
        query::is_in_use(ordinal)
    }

    /// Starts a card, with the choices that `choose` makes for it.
    pub fn start(ordinal: u32, choose: impl FnOnce(&Card) -> Result<Choices>) -> Result<Self> {
        let _span = tracing::info_span!("open", ordinal).entered();
        let card = query::card(ordinal)?;
        let choices = choose(&card)?;
        let context = Context::retain(card.device)?;
        Ok(Self::new(card, choices, context))
    }

    /// An empty card for dry runs. Its jobs allocate as real ones would, and do nothing else.
    pub fn dry(card: Card, choices: Choices) -> Self {
        Self::new(card, choices, Context::dry())
    }

    fn new(card: Card, choices: Choices, context: Arc<Context>) -> Self {
        Self {
            card,
            choices: Mutex::new(choices),
            modules: Mutex::default(),
            compiler: Compiler::default(),
            tables: Mutex::default(),
            slots: Mutex::default(),
            staging_rings: Mutex::default(),
            pool: MemoryPool::new(&context),
            context,
        }
    }

    pub fn is_dry(&self) -> bool {
        self.context.is_dry()
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    pub fn info(&self) -> Result<GpuInfo> {
        let (free_memory, total_memory) = self.context.with(|| self.pool.usage())?;
        Ok(GpuInfo { free_memory, total_memory, ..self.card.info.clone() })
    }

    pub fn multiprocessors(&self) -> u32 {
        self.card.capacity.multiprocessors
    }

    pub fn capacity(&self) -> Capacity {
        self.card.capacity
    }

    pub fn choices(&self) -> Choices {
        *lock(&self.choices)
    }

    pub fn change_choices(&self, change: impl FnOnce(&mut Choices)) {
        change(&mut lock(&self.choices));
    }

    /// Runs `work` with the launches that another card would get.
    pub fn with_choices<T>(&self, change: impl FnOnce(&mut Choices), work: impl FnOnce() -> T) -> T {
        let before = self.choices();
        self.change_choices(change);
        let result = work();
        *lock(&self.choices) = before;
        result
    }

    /// See [`crate::Device::keep_memory`] and [`crate::Device::limit_memory`].
    pub fn set_memory_limits(&self, kept: usize, all: usize) {
        self.pool.set_limits(kept, all);
    }

    /// Frees kept blocks, and then the least recently used tables, until both together take at most `bytes`. The largest
    /// workspace that fits is spared.
    pub fn trim_memory(&self, bytes: usize) {
        let mut tables = lock(&self.tables);
        tables.trim(bytes - self.pool.largest_workspace(bytes));
        self.pool.trim_to(bytes - tables.len_bytes());
    }

    /// See [`crate::Device::check_memory`].
    pub fn available_memory(&self) -> Result<u64> {
        let tables = lock(&self.tables).len_bytes();
        self.context.with(|| self.pool.available_bytes(tables))
    }

    /// See [`crate::Device::take_peak_memory`].
    pub fn take_peak_memory(&self) -> u64 {
        self.pool.take_peak() as u64
    }

    /// How many blocks have come from the driver, and the bytes of those that are still held.
    #[cfg(test)]
    pub fn blocks(&self) -> (usize, usize) {
        (self.pool.new_blocks.load(std::sync::atomic::Ordering::Relaxed), self.pool.held_bytes())
    }

    /// # Safety
    ///
    /// As for [`crate::Device::borrow`].
    pub unsafe fn borrow(&self, address: u64, len: usize, stream: *mut c_void) -> Result<Allocation> {
        // SAFETY: the caller's promise is the one that this asks for.
        self.context.with(|| unsafe { Allocation::borrow(&self.pool, address, len, stream) })
    }

    /// Starts to compile `listing`, which calls the functions in `module`.
    pub fn compile(&self, module: &'static Module, listing: &Arc<Listing>) -> Arc<compiler::Entry> {
        self.compiler.start(&self.context, module, listing)
    }

    /// See [`crate::Device::wait_for_compiler`].
    pub fn wait_for_compiler(&self) {
        self.compiler.wait();
    }

    /// A kernel that `module` offers. The module that holds its code is loaded on first use.
    pub fn kernel(&self, module: &Module, name: &str) -> Result<Arc<Kernel>> {
        if self.is_dry() {
            return Ok(Arc::new(Kernel::dry(&self.context, self.card.shared_bytes)));
        }
        let holder = module.shared(name).unwrap_or(module);
        match lock(&self.modules).entry(holder.name) {
            Entry::Occupied(loaded) => loaded.get().kernel(name),
            Entry::Vacant(place) => {
                let load = || Loaded::new(&self.context, holder, self.card.arch(), self.card.shared_bytes);
                place.insert(self.context.with(load).map_err(while_loading)?).kernel(name)
            }
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let _current = self.context.report(self.context.enter());
        lock(&self.slots).clear();
        lock(&self.staging_rings).clear();
    }
}
