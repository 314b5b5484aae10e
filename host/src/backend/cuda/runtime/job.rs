//! One job on the GPU: its stream, and the memory that its queued work may still touch.

use std::iter::Take;
use std::sync::Arc;

use hashgrove_kernels::abi::{Arguments, Span};
use hashgrove_kernels::registry::Module;

use super::clock::{Activity, Clock};
use super::gpu::Gpu;
use super::launch::LaunchConfig;
use super::memory::{Allocation, Backing};
use super::module::Kernel;
use super::pinned::Pinned;
use super::pool::{Block, Fence};
use super::stream::{Event, Stream, end, overlap, part};
use super::transfer::SMALL_COPY;
use super::workspace::Workspace;
use crate::backend::{Cancellation, View, wrong_device};
use crate::util::lock;
use crate::{Error, Field, Result, Stats};

/// The fault word of a field in which no kernel has found an element out of range.
const NO_FAULT: u64 = u64::MAX;
const FAULT_BYTES: usize = 8 * Field::ALL.len();

/// What a job needs of the driver. A job that ends well passes it on to the next.
pub struct StreamSlot {
    pub(super) stream: Stream,
    /// [`SMALL_COPY`] bytes that small transfers pass through, and then room for the fault words.
    pub(super) pinned: Pinned,
    pub(super) fence: Fence,
    clock: Clock,
    /// A fault word for each field, and then the word of [`Job::arrivals`].
    words: Block,
}

impl StreamSlot {
    fn words(&self) -> Span {
        Span { address: self.words.address, len_bytes: self.words.capacity as u64 }
    }
}

/// A job under way. Its methods need the context to be current, which [`Self::step`] sees to.
pub struct Job<'a> {
    pub gpu: &'a Gpu,
    pub stats: &'a mut Stats,
    /// It is read before each launch, and before each piece of a large copy.
    pub(super) cancellation: Cancellation<'a>,
    /// Empty only once the job has finished.
    slot: Option<StreamSlot>,
    /// The memory behind the spans of the open scopes, which more work may be queued on.
    held: Vec<Allocation>,
    /// The memory of closed scopes, and reused blocks, until the work that is queued on them has run.
    pub(super) in_flight: Vec<Allocation>,
    /// Whether it [clears its memory](super::secrets), and the allocations that it has yet to clear.
    pub(super) is_secret: bool,
    pub(super) secrets: Vec<Allocation>,
    /// The kernels from the compiler that it has queued. The card may drop those at any time.
    compiled: Vec<Arc<Kernel>>,
    /// Where the job allocates first, if it follows a footprint.
    pub(super) workspace: Option<Arc<Workspace>>,
    /// The parts of the workspace that are free again, but that queued work may still use.
    retired: Vec<Span>,
    /// The bytes at the start of the pinned buffer that queued copies may still use.
    pub(super) pinned_used: usize,
    has_fault_words: bool,
    /// While this is set, the clock counts everything as [`Activity::Streaming`].
    pub(super) is_streaming: bool,
}

impl<'a> Job<'a> {
    pub fn start(gpu: &'a Gpu, stats: &'a mut Stats, cancellation: Cancellation<'a>) -> Result<Self> {
        gpu.context.with(|| {
            stats.gpu_jobs += 1;
            let spare = lock(&gpu.slots).pop();
            let is_new = spare.is_none();
            let mut job = Self {
                gpu,
                stats,
                cancellation,
                slot: Some(spare.map_or_else(|| new_slot(gpu), Ok)?),
                held: Vec::new(),
                in_flight: Vec::new(),
                is_secret: false,
                secrets: Vec::new(),
                compiled: Vec::new(),
                workspace: None,
                retired: Vec::new(),
                pinned_used: 0,
                has_fault_words: false,
                is_streaming: false,
            };
            if is_new {
                let idle_words = [&[NO_FAULT; Field::ALL.len()][..], &[0]].concat();
                let words = job.slot().words();
                job.put(bytemuck::cast_slice(&idle_words), words)?;
                // Staging streams use the fault words too.
                job.synchronize()?;
            }
            Ok(job)
        })
    }

    /// Queues one operation, in a scope of its own and with the context current.
    pub fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gpu.context.with(|| self.scoped(work))
    }

    /// Waits for all that the job queued.
    pub fn finish(mut self) -> Result<()> {
        self.step(|job| job.clear_secrets(|_, _| true).and_then(|()| job.wait()))?;
        // SAFETY: it has just waited.
        unsafe { self.clear_pinned() };
        lock(&self.gpu.slots).extend(self.slot.take());
        Ok(())
    }

    /// Whether the job only counts its memory. It then reads and writes nothing, and its downloads give zeros.
    pub fn is_dry(&self) -> bool {
        self.gpu.is_dry()
    }

    pub fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }

    /// The passes of a loop in which none takes more memory than the first. A dry run makes only the first.
    pub fn passes<I: IntoIterator>(&self, all: I) -> Take<I::IntoIter> {
        all.into_iter().take(if self.is_dry() { 1 } else { usize::MAX })
    }

    pub(super) fn slot(&mut self) -> &mut StreamSlot {
        self.slot.as_mut().expect("a job has its slot until it is consumed")
    }

    /// Runs `work`. The spans that it is given last until it returns. After that the job reuses their
    /// memory as soon as nothing else holds it, without waiting: the stream keeps the uses in order.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.held.len();
        let result = work(self);
        self.close_scope(outer);
        result
    }

    /// Lets go of all but the first `outer` allocations.
    fn close_scope(&mut self, outer: usize) {
        for allocation in self.held.split_off(outer) {
            self.put_in_flight(allocation);
        }
    }

    /// Holds memory until the work that is queued on it has run.
    pub(super) fn put_in_flight(&mut self, allocation: Allocation) {
        if !self.in_flight.iter().any(|known| known.is(&allocation)) {
            self.in_flight.push(allocation);
        }
    }

    /// Where `view` is, until the end of the scope. If it is borrowed, its owner's work comes first.
    pub fn span(&mut self, view: View) -> Result<Span> {
        let View::Gpu { allocation, start, len } = view else { return Err(wrong_device()) };
        if !self.is_on_this_card(allocation) {
            return Err(wrong_device());
        }
        if !self.held.iter().rev().any(|held| held.is(allocation)) {
            allocation.ready().map_or(Ok(()), |event| self.slot().stream.follow(event))?;
            self.held.push(allocation.clone());
        }
        Ok(Span { address: allocation.address() + start as u64, len_bytes: len as u64 })
    }

    /// A dry run takes any card's memory as input.
    pub fn is_on_this_card(&self, allocation: &Allocation) -> bool {
        self.is_dry() || allocation.is_in(&self.gpu.context)
    }

    /// Panics unless `span` lies in memory that an open scope holds. A span is only a pair of numbers, so it can outlive
    /// its scope, and the safe copies must not trust it.
    #[track_caller]
    pub fn assert_holds(&mut self, span: Span) {
        let contains = |outer: Span| outer.address <= span.address && end(span) <= end(outer);
        let is_held = self.held.iter().rev().map(Allocation::span).any(contains) || contains(self.slot().words());
        assert!(is_held || span.len_bytes == 0, "{span:?} has outlived its scope");
    }

    /// How many shares in `allocation` this job holds. With none, no work that it has queued touches the memory.
    pub fn shares_in(&self, allocation: &Allocation) -> usize {
        self.held.iter().chain(&self.in_flight).chain(&self.secrets).filter(|known| known.is(allocation)).count()
    }

    /// New memory, in the job's workspace where there is room.
    pub fn allocation(&mut self, len: usize) -> Result<Allocation> {
        if len == 0 {
            return Ok(Allocation::new(&self.gpu.pool, 0, 0, Backing::Empty));
        }
        self.retire_dropped()?;
        let allocation = match self.workspace.as_ref().and_then(|workspace| workspace.allocate(len)) {
            Some(part) => {
                if self.retired.iter().any(|&span| overlap(span, part.span())) {
                    self.in_flight.push(part.clone());
                }
                part
            }
            None => self.own_block(len)?,
        };
        self.secrets.extend(self.is_secret.then(|| allocation.clone()));
        Ok(allocation)
    }

    /// New memory in a block of its own, which may outlive the job. Cached tables make way for it if the card is full.
    pub(super) fn own_block(&mut self, len: usize) -> Result<Allocation> {
        match self.allocate_from_pool(len) {
            Err(Error::OutOfMemory { .. }) if lock(&self.gpu.tables).trim(0) => self.allocate_from_pool(len),
            result => result,
        }
    }

    fn allocate_from_pool(&mut self, len: usize) -> Result<Allocation> {
        self.retire_dropped()?;
        let pool = &self.gpu.pool;
        let mut is_reused = false;
        let StreamSlot { stream, fence, .. } = self.slot();
        let block = pool.block(len, |theirs| {
            is_reused = true;
            if Arc::ptr_eq(theirs, fence) { Ok(()) } else { stream.follow(theirs) }
        })?;
        let allocation = Allocation::new(pool, block.address, len, Backing::Block(block));
        if is_reused {
            self.in_flight.push(allocation.clone());
        }
        Ok(allocation)
    }

    /// Frees for reuse the memory that only the job's queued work still holds.
    fn retire_dropped(&mut self) -> Result<()> {
        self.clear_dropped_secrets()?;
        if let Some(workspace) = &self.workspace {
            let dropped = self.in_flight.extract_if(.., |allocation| allocation.is_last_in_workspace(workspace));
            self.retired.extend(dropped.map(|allocation| allocation.span()));
        }
        let is_dropped = |allocation: &Allocation| allocation.is_last_in_pool(&self.gpu.pool);
        if self.in_flight.iter().any(is_dropped) {
            let StreamSlot { stream, fence, .. } = self.slot.as_ref().expect("the job has not finished");
            fence.record(stream)?;
            for allocation in self.in_flight.extract_if(.., |allocation| is_dropped(allocation)) {
                allocation.retire(fence);
            }
        }
        Ok(())
    }

    /// New memory that lasts until the end of the scope.
    pub fn scratch(&mut self, len: usize) -> Result<Span> {
        let allocation = self.allocation(len)?;
        self.span(View::of(&allocation))
    }

    /// The word in which kernels report the lowest item with an element that is out of range for `field`.
    /// Every later [`Self::wait`] checks it. Without a field the span is empty.
    pub fn fault(&mut self, field: Option<Field>) -> Span {
        let Some(index) = Field::ALL.iter().position(|&known| Some(known) == field) else { return Span::default() };
        self.has_fault_words = !self.is_dry();
        part(self.slot().words(), 8 * index, 8)
    }

    /// The word in which a kernel counts its blocks. It is 0 between launches.
    pub fn arrivals(&mut self) -> Span {
        part(self.slot().words(), FAULT_BYTES, 4)
    }

    /// Queues the kernel that the arguments are named for.
    ///
    /// # Safety
    ///
    /// As for [`Stream::launch`]. The spans of this job's open scopes stay allocated for long enough.
    pub unsafe fn launch<A: Arguments>(&mut self, module: &Module, arguments: &A, config: LaunchConfig) -> Result<()> {
        // SAFETY: the caller's promise is the one that this asks for.
        unsafe { self.launch_named(module, A::KERNEL, arguments, config) }
    }

    /// Queues the kernel `name`, which is one of several that take the same arguments.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`], and that kernel must take this type of arguments.
    pub unsafe fn launch_named(
        &mut self,
        module: &Module,
        name: &str,
        arguments: &impl Arguments,
        config: LaunchConfig,
    ) -> Result<()> {
        self.check_cancelled()?;
        if self.is_dry() {
            return Ok(());
        }
        let kernel = self.gpu.kernel(module, name)?;
        self.switch(Activity::Kernels)?;
        // SAFETY: the caller's promise is the one that this asks for.
        unsafe { self.slot().stream.launch(&kernel, arguments, config) }
    }

    /// Queues a kernel that was compiled at run time, and holds it until the job ends.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    pub unsafe fn launch_kernel(
        &mut self,
        kernel: &Arc<Kernel>,
        arguments: &impl Arguments,
        config: LaunchConfig,
    ) -> Result<()> {
        self.check_cancelled()?;
        if !self.compiled.iter().any(|held| Arc::ptr_eq(held, kernel)) {
            self.compiled.push(kernel.clone());
        }
        self.switch(Activity::Kernels)?;
        // SAFETY: the caller's promise is the one that this asks for.
        unsafe { self.slot().stream.launch(kernel, arguments, config) }
    }

    pub(super) fn switch(&mut self, activity: Activity) -> Result<()> {
        let context = &self.gpu.context;
        let is_streaming = self.is_streaming;
        let StreamSlot { stream, clock, .. } = self.slot();
        if is_streaming { Ok(()) } else { clock.switch(activity, stream, context) }
    }

    /// Waits for all that is queued, updates the statistics, and reports an element that was out of range.
    pub fn wait(&mut self) -> Result<()> {
        let place = SMALL_COPY..SMALL_COPY + FAULT_BYTES;
        let has_fault_words = self.has_fault_words;
        self.switch(Activity::Idle)?;
        if has_fault_words {
            let words = self.slot().words();
            let StreamSlot { stream, pinned, .. } = self.slot();
            // SAFETY: the slot owns both sides, and this part of the buffer is read only after a wait.
            unsafe { stream.download(words, pinned.bytes(place.clone())) }?;
        }
        self.synchronize()?;
        let StreamSlot { clock, pinned, .. } = self.slot.as_mut().expect("the job has not finished");
        clock.collect(self.stats)?;
        if !has_fault_words {
            return Ok(());
        }
        // SAFETY: the stream is idle.
        let words = unsafe { pinned.bytes(place) }.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        match words.zip(Field::ALL).find(|&(index, _)| index != NO_FAULT) {
            Some((index, field)) => Err(Error::NotCanonical { index, field }),
            None => Ok(()),
        }
    }

    /// Waits for the stream, and lets go of the memory that its work held. The clock runs on.
    pub fn synchronize(&mut self) -> Result<()> {
        let gpu = self.gpu;
        let result = self.slot().stream.wait();
        gpu.pool.lift(&self.slot().fence, result.is_ok());
        if result.is_ok() {
            self.in_flight.clear();
            self.retired.clear();
            self.pinned_used = 0;
        } else {
            if let Some(workspace) = &self.workspace {
                workspace.mark_suspect();
            }
            self.held.iter().chain(&self.in_flight).for_each(Allocation::mark_suspect);
        }
        result
    }
}

fn new_slot(gpu: &Gpu) -> Result<StreamSlot> {
    Ok(StreamSlot {
        stream: Stream::new(&gpu.context)?,
        pinned: Pinned::new(&gpu.context, SMALL_COPY + FAULT_BYTES)?,
        fence: Arc::new(Event::new(&gpu.context)?),
        clock: Clock::default(),
        words: gpu.pool.uncounted_block(FAULT_BYTES + 8)?,
    })
}

/// A job that failed still waits, so that no kernel outlives its memory. Its slot is not used again.
impl Drop for Job<'_> {
    fn drop(&mut self) {
        if self.slot.is_some() {
            let context = &self.gpu.context;
            let _current = context.report(context.enter());
            context.report(self.clear_secrets(|_, _| true));
            // What could not be cleared never goes back to the pool.
            self.secrets.iter().for_each(Allocation::mark_suspect);
            context.report(self.synchronize());
            // SAFETY: it has just waited. If that failed, the context runs no more copies.
            unsafe { self.clear_pinned() };
            self.slot = None;
        }
    }
}
