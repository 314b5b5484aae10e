//! A block of threads on the CPU, for tests.
//!
//! It panics where a GPU could misbehave:
//!
//! - on an access that is misaligned, outside its span, or outside the memory it was given;
//! - on reading shared memory that nothing wrote;
//! - on a race anywhere in the launch, whichever order the threads happen to run in;
//! - on a read-only load of a byte that the launch writes;
//! - on using another thread's entry of a [`PerThread`].

use core::cell::{Cell, RefCell};
use core::ops::{Index, IndexMut, Range};
use std::vec;
use std::vec::Vec;

use bytemuck::{Pod, must_cast_slice};

use self::races::{Access, Clock, Shadow};
use super::{Caching, Scope, WARP};
use crate::abi::Span;
use crate::hash::Params;

mod races;
#[cfg(test)]
mod tests;

/// The order in which blocks run, and threads within a phase.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// Ascending.
    Forward,
    /// Descending.
    Reverse,
    /// A permutation drawn from this seed.
    Shuffled(u64),
}

impl Order {
    fn of(self, count: u32) -> Vec<u32> {
        let mut order: Vec<u32> = (0..count).collect();
        match self {
            Self::Forward => {}
            Self::Reverse => order.reverse(),
            Self::Shuffled(seed) => {
                order.sort_by_key(|&i| (u64::from(i) + 1).wrapping_mul(seed | 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            }
        }
        order
    }
}

/// The shape of an emulated launch.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The number of blocks.
    pub blocks: u32,
    /// Threads in each.
    pub threads: u32,
    /// Shared memory for each.
    pub shared_bytes: u32,
    /// The order they run in.
    pub order: Order,
}

impl Grid {
    /// Runs `kernel` on every block. It may touch only `memory`, which is sorted.
    ///
    /// # Safety
    ///
    /// The ranges must be addresses of live, initialised, exposed memory that nothing else writes
    /// where the kernel reads, or touches where it writes.
    ///
    /// # Panics
    ///
    /// If the kernel does something that could misbehave on a GPU.
    pub unsafe fn run(&self, memory: &[Range<u64>], kernel: impl Fn(&Block)) {
        let mut block = Block {
            index: 0,
            count: self.blocks,
            threads: self.order.of(self.threads),
            memory: memory.to_vec(),
            last_region: Cell::new(0),
            shared: RefCell::new(vec![0; self.shared_bytes as usize / 4]),
            clock: RefCell::default(),
            global_shadow: RefCell::new(Shadow::new("global")),
            shared_shadow: RefCell::new(Shadow::new("shared")),
            flips_next_store: Cell::new(false),
        };
        for index in self.order.of(self.blocks) {
            block.index = index;
            block.clock.get_mut().start_block(index);
            block.shared_shadow.get_mut().clear();
            kernel(&block);
        }
    }
}

/// Does nothing: the emulator has no register limit.
macro_rules! allow_registers {
    ($count:expr) => {};
}
pub(crate) use allow_registers;

/// A value for each thread of a block, which lasts from one phase to the next. See [`Block::per_thread`].
pub struct PerThread<'a, T> {
    block: &'a Block,
    values: Vec<T>,
}

impl<T> PerThread<'_, T> {
    fn own_entry(&self, thread: u32) -> usize {
        let running = self.block.clock.borrow().thread();
        assert!(running == Some(thread), "the entry of thread {thread} was used by another thread, or outside a phase");
        thread as usize
    }
}

impl<T> Index<u32> for PerThread<'_, T> {
    type Output = T;

    fn index(&self, thread: u32) -> &T {
        &self.values[self.own_entry(thread)]
    }
}

impl<T> IndexMut<u32> for PerThread<'_, T> {
    fn index_mut(&mut self, thread: u32) -> &mut T {
        let entry = self.own_entry(thread);
        &mut self.values[entry]
    }
}

/// One block of an emulated launch. `gpu.rs` documents its methods.
pub struct Block {
    index: u32,
    count: u32,
    /// The threads, in the order they run in.
    threads: Vec<u32>,
    memory: Vec<Range<u64>>,
    /// The index in `memory` of the last access, which the next one most often shares.
    last_region: Cell<usize>,
    shared: RefCell<Vec<u32>>,
    clock: RefCell<Clock>,
    global_shadow: RefCell<Shadow>,
    shared_shadow: RefCell<Shadow>,
    flips_next_store: Cell<bool>,
}

impl Block {
    pub(crate) fn index(&self) -> u64 {
        self.index.into()
    }

    /// Plays a faulty card: the launch's next plain store to global memory has its lowest bit flipped.
    pub fn flip_next_store(&self) {
        self.flips_next_store.set(true);
    }

    /// The number of blocks in the launch.
    pub fn count(&self) -> u32 {
        self.count
    }

    pub(crate) fn threads(&self) -> u32 {
        self.threads.len() as u32
    }

    pub(crate) fn phase_within(&self, scope: Scope, work: impl FnMut(u32)) {
        self.each_thread(work);
        self.clock.borrow_mut().pass_barrier(scope);
    }

    pub(crate) fn each_thread(&self, mut work: impl FnMut(u32)) {
        self.assert_outside_phase();
        for &thread in &self.threads {
            self.clock.borrow_mut().set_thread(Some(thread));
            work(thread);
        }
        self.clock.borrow_mut().set_thread(None);
    }

    /// On a GPU, a barrier or a shuffle that only some threads reach can hang the block.
    fn assert_outside_phase(&self) {
        assert!(self.clock.borrow().thread().is_none(), "a step of the whole block was taken inside a phase");
    }

    pub(crate) fn is_last_to_arrive(&self, arrivals: Span) -> bool {
        self.assert_outside_phase();
        let is_last = self.update(arrivals, 0, |before: u32| (before + 1) % self.count) + 1 == self.count;
        self.clock.borrow_mut().arrive(arrivals.address, is_last);
        is_last
    }

    /// Gives each thread the value `start(thread)`, which only that thread can use.
    pub fn per_thread<T>(&self, mut start: impl FnMut(u32) -> T) -> PerThread<'_, T> {
        let mut values: Vec<_> = self.threads.iter().map(|_| None).collect();
        self.each_thread(|thread| values[thread as usize] = Some(start(thread)));
        PerThread { block: self, values: values.into_iter().flatten().collect() }
    }

    /// Gives each thread the value of lane `lane(thread) % 32` of its warp.
    ///
    /// # Panics
    ///
    /// If the warp has no thread in that lane.
    pub fn shuffle<T: Pod>(&self, values: &PerThread<T>, lane: impl Fn(u32) -> u32) -> PerThread<'_, T> {
        // Like the GPU's version, this compiles only for a `T` that is made of words.
        let _: &[u32] = must_cast_slice(&values.values);
        self.per_thread(|thread| {
            let source = thread / WARP * WARP + lane(thread) % WARP;
            assert!(source < self.threads(), "thread {thread} shuffles from thread {source}, which does not exist");
            values.values[source as usize]
        })
    }

    /// Gives each thread the value of thread `thread ^ (mask % 32)`.
    pub fn shuffle_xor<T: Pod>(&self, values: &PerThread<T>, mask: u32) -> PerThread<'_, T> {
        self.shuffle(values, |thread| thread ^ mask)
    }

    /// Checks and records an access to a `T`, and gives a pointer that is valid for it.
    fn pointer<T>(&self, span: Span, offset: u64, align: usize, access: Access) -> *mut T {
        let start = span.address.wrapping_add(offset);
        let size = size_of::<T>() as u64;
        if size == 0 {
            return core::ptr::dangling_mut();
        }
        assert!(
            offset.checked_add(size).is_some_and(|end| end <= span.len_bytes),
            "{size} bytes at {offset} of {span:?}"
        );
        assert!(start.is_multiple_of(align as u64), "{size} bytes at {start:#x} are misaligned");
        let holds =
            |index| self.memory.get(index).is_some_and(|it: &Range<u64>| it.start <= start && start + size <= it.end);
        if !holds(self.last_region.get()) {
            self.last_region.set(self.memory.partition_point(|region| region.end <= start));
            assert!(holds(self.last_region.get()), "{start:#x} is not allocated");
        }
        self.global_shadow.borrow_mut().record(&self.clock.borrow(), access, start..start + size);
        core::ptr::with_exposed_provenance_mut(start as usize)
    }

    fn read<T: Pod>(&self, span: Span, offset: u64, access: Access) -> T {
        // SAFETY: `pointer` checked it against the memory that the caller of `Grid::run` vouched for.
        unsafe { self.pointer::<T>(span, offset, size_of::<T>(), access).read() }
    }

    fn write<T: Pod>(&self, span: Span, offset: u64, mut value: T) {
        if self.flips_next_store.take() {
            bytemuck::bytes_of_mut(&mut value)[0] ^= 1;
        }
        // SAFETY: as in `read`.
        unsafe { self.pointer::<T>(span, offset, size_of::<T>(), Access::Store).write(value) }
    }

    /// Changes a value atomically, and gives the old one.
    fn update<T: Pod>(&self, span: Span, offset: u64, change: impl FnOnce(T) -> T) -> T {
        let pointer = self.pointer::<T>(span, offset, size_of::<T>(), Access::Atomic);
        // SAFETY: as in `read`.
        unsafe { pointer.replace(change(pointer.read())) }
    }

    pub(crate) fn params<T: Params>(&self, span: Span) -> &T {
        // SAFETY: as in `read`. Any bytes are a `T`, and a later store to them panics before it writes.
        unsafe { &*self.pointer::<T>(span, 0, 16, Access::ReadOnly) }.checked()
    }

    pub(crate) fn update_params<T: Params>(&self, span: Span, change: impl FnOnce(&mut T)) {
        // SAFETY: as in `read`. Any bytes are a `T`.
        let mut params = *unsafe { &*self.pointer::<T>(span, 0, 16, Access::Load) }.checked();
        change(&mut params);
        // SAFETY: as in `read`. A `T` has no padding.
        unsafe { self.pointer::<T>(span, 0, 16, Access::Store).write(params) }
    }

    pub(super) fn load_vector<const N: usize>(&self, span: Span, offset: u64, caching: Caching) -> [u32; N] {
        self.read(span, offset, if caching == Caching::ReadOnly { Access::ReadOnly } else { Access::Load })
    }

    pub(super) fn store_vector<const N: usize>(&self, span: Span, offset: u64, words: [u32; N]) {
        self.write(span, offset, words);
    }

    pub(crate) fn load_byte(&self, span: Span, offset: u64) -> u32 {
        self.read::<u8>(span, offset, Access::ReadOnly).into()
    }

    pub(crate) fn store_byte(&self, span: Span, offset: u64, byte: u8) {
        self.write(span, offset, byte);
    }

    pub(crate) fn atomic_load(&self, span: Span, index: u64) -> u64 {
        self.read(span, 8 * index, Access::Atomic)
    }

    pub(crate) fn atomic_min(&self, span: Span, index: u64, value: u64) {
        self.update(span, 8 * index, |old| value.min(old));
    }

    /// On the GPU this is `count` in `kernel/arithmetic/ptx.rs`.
    pub(crate) fn atomic_add(&self, span: Span, index: u64, amount: u64) {
        self.update(span, 8 * index, |old| amount.wrapping_add(old));
    }

    pub(crate) fn atomic_increment(&self, span: Span, index: u64) -> u64 {
        self.update(span, 8 * index, |old| old + 1)
    }

    /// Checks and records an access to `count` words of shared memory, and gives their indices.
    fn shared_words(&self, offset: u32, count: usize, access: Access) -> Range<usize> {
        let words = offset as usize / 4..offset as usize / 4 + count;
        let len = self.shared.borrow().len();
        assert!(offset.is_multiple_of(4 * count as u32), "shared memory at {offset} is misaligned");
        assert!(words.end <= len, "{} bytes at {offset} of {} bytes of shared memory", 4 * count, 4 * len);
        let bytes = u64::from(offset)..4 * words.end as u64;
        let mut shadow = self.shared_shadow.borrow_mut();
        assert!(access == Access::Store || shadow.is_stored(&bytes), "shared memory at {offset} was never written");
        shadow.record(&self.clock.borrow(), access, bytes);
        words
    }

    pub(crate) fn shared_base(&self) -> SharedBase {
        SharedBase
    }

    pub(crate) fn load_shared_from<const N: usize>(&self, _: SharedBase, offset: u32) -> [u32; N] {
        self.load_shared(offset)
    }

    pub(crate) fn store_shared_from<const N: usize>(&self, _: SharedBase, offset: u32, words: [u32; N]) {
        self.store_shared(offset, words);
    }

    pub(crate) fn load_shared<const N: usize>(&self, offset: u32) -> [u32; N] {
        let words = self.shared_words(offset, N, Access::Load);
        let shared = &self.shared.borrow()[words];
        core::array::from_fn(|i| shared[i])
    }

    pub(crate) fn store_shared<const N: usize>(&self, offset: u32, words: [u32; N]) {
        let indices = self.shared_words(offset, N, Access::Store);
        self.shared.borrow_mut()[indices].copy_from_slice(&words);
    }
}

/// The start of shared memory.
#[derive(Clone, Copy)]
pub(crate) struct SharedBase;
