//! One job on the GPU: its stream, and the memory that its queued work may still touch.

use std::sync::Arc;

use hashgrove_kernels::abi::{Arguments, Span};
use hashgrove_kernels::registry::Module;

use super::clock::{Activity, Clock};
use super::gpu::Gpu;
use super::launch::LaunchConfig;
use super::memory::{Allocation, Fence};
use super::pinned::Pinned;
use super::stream::{Event, Stream, part};
use super::transfer::SMALL_COPY;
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
    words: Allocation,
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
    in_flight: Vec<Allocation>,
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
                pinned_used: 0,
                has_fault_words: false,
                is_streaming: false,
            };
            if is_new {
                let idle_words = [&[NO_FAULT; Field::ALL.len()][..], &[0]].concat();
                let words = job.slot().words.span();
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
        self.step(Self::wait)?;
        lock(&self.gpu.slots).extend(self.slot.take());
        Ok(())
    }

    pub(super) fn slot(&mut self) -> &mut StreamSlot {
        self.slot.as_mut().expect("a job has its slot until it is consumed")
    }

    /// Runs `work`. The spans that it is given last until it returns. After that the job reuses their
    /// memory as soon as nothing else holds it, without waiting: the stream keeps the uses in order.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.held.len();
        let result = work(self);
        for allocation in self.held.split_off(outer) {
            if !self.in_flight.iter().any(|known| known.is(&allocation)) {
                self.in_flight.push(allocation);
            }
        }
        result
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

    pub fn is_on_this_card(&self, allocation: &Allocation) -> bool {
        allocation.is_in(&self.gpu.context)
    }

    /// How many shares in `allocation` this job holds. With none, no work that it has queued touches the memory.
    pub fn shares_in(&self, allocation: &Allocation) -> usize {
        self.held.iter().chain(&self.in_flight).filter(|known| known.is(allocation)).count()
    }

    /// New memory. Cached tables make way for it if the card is full.
    pub fn allocation(&mut self, len: usize) -> Result<Allocation> {
        match self.allocate_from_pool(len) {
            Err(Error::OutOfMemory { .. }) if lock(&self.gpu.tables).clear() => self.allocate_from_pool(len),
            result => result,
        }
    }

    fn allocate_from_pool(&mut self, len: usize) -> Result<Allocation> {
        let pool = &self.gpu.pool;
        let mut is_reused = false;
        let StreamSlot { stream, fence, .. } = self.slot.as_ref().expect("the job has not finished");
        let dropped: Vec<_> = (0..self.in_flight.len()).filter(|&i| self.in_flight[i].is_unshared(pool)).collect();
        if !dropped.is_empty() {
            fence.record(stream)?;
            dropped.into_iter().rev().for_each(|i| pool.retire(self.in_flight.swap_remove(i), fence));
        }
        let allocation = pool.allocate(len, |theirs| {
            is_reused = true;
            if Arc::ptr_eq(theirs, fence) { Ok(()) } else { stream.follow(theirs) }
        })?;
        self.in_flight.extend(is_reused.then(|| allocation.clone()));
        Ok(allocation)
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
        self.has_fault_words = true;
        part(self.slot().words.span(), 8 * index, 8)
    }

    /// The word in which a kernel counts its blocks. It is 0 between launches.
    pub fn arrivals(&mut self) -> Span {
        part(self.slot().words.span(), FAULT_BYTES, 4)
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
        self.cancellation.check()?;
        let kernel = self.gpu.kernel(module, name)?;
        self.switch(Activity::Kernels)?;
        // SAFETY: the caller's promise is the one that this asks for.
        unsafe { self.slot().stream.launch(&kernel, arguments, config) }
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
            let StreamSlot { stream, pinned, words, .. } = self.slot();
            // SAFETY: the slot owns both sides, and this part of the buffer is read only after a wait.
            unsafe { stream.download(words.span(), pinned.bytes(place.clone())) }?;
        }
        self.synchronize()?;
        let StreamSlot { clock, pinned, .. } = self.slot.as_mut().expect("the job has not finished");
        clock.collect(self.stats)?;
        // SAFETY: the stream is idle.
        let words = unsafe { pinned.bytes(place) }.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        match words.zip(Field::ALL).find(|&(index, _)| has_fault_words && index != NO_FAULT) {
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
            self.pinned_used = 0;
        } else {
            self.slot().words.mark_suspect();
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
        words: gpu.pool.allocate(FAULT_BYTES + 8, |fence| fence.wait())?,
    })
}

/// A job that failed still waits, so that no kernel outlives its memory. Its slot is not used again.
impl Drop for Job<'_> {
    fn drop(&mut self) {
        if self.slot.is_some() {
            let context = &self.gpu.context;
            let _current = context.report(context.enter());
            context.report(self.synchronize());
            self.slot = None;
        }
    }
}
