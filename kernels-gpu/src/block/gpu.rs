//! A block of threads on the GPU. Every access names its address space, which pointers would lose.

use core::arch::{asm, global_asm, nvptx};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use bytemuck::{Pod, must_cast_slice_mut};

use super::{Caching, Scope};
use crate::abi::Span;
use crate::hash::Params;

global_asm!(".extern .shared .align 16 .b8 SHARED[];");

/// The block that the calling thread is in.
pub struct Block(());

/// The start of shared memory. See [`Block::shared_base`].
#[derive(Clone, Copy)]
pub(crate) struct SharedBase(u32);

/// A value for each thread of a block, which lasts from one phase to the next. See [`Block::per_thread`].
///
/// It lies in the thread's registers. Indexing ignores the index: the emulator checks that it is the thread's own.
pub struct PerThread<'a, T>(T, PhantomData<&'a Block>);

impl<T> Index<u32> for PerThread<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, _: u32) -> &T {
        &self.0
    }
}

impl<T> IndexMut<u32> for PerThread<'_, T> {
    #[inline(always)]
    fn index_mut(&mut self, _: u32) -> &mut T {
        &mut self.0
    }
}

/// One memory instruction.
macro_rules! access {
    ($($tokens:tt)*) => {
        // SAFETY: whoever made the `Block` vouched for the kernel's arguments, and with valid
        // arguments a kernel stays inside its spans and its shared memory, as the emulator checks.
        unsafe { asm!($($tokens)*) }
    };
}

macro_rules! load {
    ($n:ident, $op:literal, $class:ident $address:expr, $($option:ident),+) => {{
        let mut w = [0; 4];
        match $n {
            4 => access!(
                concat!($op, ".v4.u32 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) w[0], out(reg32) w[1], out(reg32) w[2], out(reg32) w[3], in($class) $address,
                options($($option),+)
            ),
            2 => access!(
                concat!($op, ".v2.u32 {{{}, {}}}, [{}];"),
                out(reg32) w[0], out(reg32) w[1], in($class) $address, options($($option),+)
            ),
            _ => access!(concat!($op, ".u32 {}, [{}];"), out(reg32) w[0], in($class) $address, options($($option),+)),
        }
        core::array::from_fn(|i| w[i])
    }};
}

macro_rules! store {
    ($n:ident, $op:literal, $class:ident $address:expr, $w:ident) => {
        match $n {
            4 => access!(
                concat!($op, ".v4.u32 [{}], {{{}, {}, {}, {}}};"),
                in($class) $address, in(reg32) $w[0], in(reg32) $w[1], in(reg32) $w[2], in(reg32) $w[3],
                options(nostack)
            ),
            2 => access!(
                concat!($op, ".v2.u32 [{}], {{{}, {}}};"),
                in($class) $address, in(reg32) $w[0], in(reg32) $w[1], options(nostack)
            ),
            _ => access!(concat!($op, ".u32 [{}], {};"), in($class) $address, in(reg32) $w[0], options(nostack)),
        }
    };
}

/// Shuffles each word of `$value` among the whole warp.
macro_rules! shuffle {
    ($mode:literal, $value:expr, $operand:expr) => {{
        let mut value = [$value];
        let operand: u32 = $operand;
        let words: &mut [u32] = must_cast_slice_mut(&mut value);
        for i in 0..words.len() {
            // SAFETY: it touches only registers. Shuffles are outside phases, so all threads come here.
            unsafe {
                asm!(
                    concat!("shfl.sync.", $mode, ".b32 {0}, {0}, {1}, 31, 0xffffffff;"),
                    inout(reg32) words[i], in(reg32) operand, options(nomem, nostack)
                );
            }
        }
        PerThread(value[0], PhantomData)
    }};
}

/// Lets the assembler give a thread this constant number of registers, unless it is 0. Rust cannot put
/// the directive in a kernel's header, so this leaves a comment that the build moves there.
macro_rules! allow_registers {
    ($count:expr) => {
        if $count > 0 {
            // SAFETY: it is no instruction.
            unsafe { core::arch::asm!("// header: .maxnreg {}", const $count, options(nomem, nostack)) }
        }
    };
}
pub(crate) use allow_registers;

impl Block {
    /// The calling thread's block.
    ///
    /// # Safety
    ///
    /// The kernel that gets it must have been launched with arguments as `abi` describes them:
    /// spans of live, aligned device memory that are large enough, and enough shared memory.
    #[inline(always)]
    pub unsafe fn current() -> Self {
        Self(())
    }

    /// The block's number in the launch.
    #[inline(always)]
    pub(crate) fn index(&self) -> u64 {
        // SAFETY: it reads a special register.
        u64::from(unsafe { nvptx::_block_idx_x() })
    }

    /// The number of blocks in the launch.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        // SAFETY: it reads a special register.
        unsafe { nvptx::_grid_dim_x() }
    }

    /// The number of threads in a block.
    #[inline(always)]
    pub(crate) fn threads(&self) -> u32 {
        // SAFETY: it reads a special register.
        unsafe { nvptx::_block_dim_x() }
    }

    /// Runs `work` on every thread, and waits for the threads within `scope`.
    #[inline(always)]
    pub(crate) fn phase_within(&self, scope: Scope, work: impl FnMut(u32)) {
        self.each_thread(work);
        // SAFETY: outside a phase a kernel does not know its thread, so all threads come here.
        unsafe {
            match scope {
                Scope::Warp => asm!("bar.warp.sync 0xffffffff;", options(nostack)),
                Scope::Block => nvptx::_syncthreads(),
            }
        }
    }

    #[inline(always)]
    fn thread(&self) -> u32 {
        // SAFETY: it reads a special register.
        unsafe { nvptx::_thread_idx_x() }
    }

    /// Runs `work` on every thread. No barrier follows.
    #[inline(always)]
    pub(crate) fn each_thread(&self, mut work: impl FnMut(u32)) {
        work(self.thread());
    }

    /// Gives each thread the value `start(thread)`, which only that thread can use. No barrier follows.
    #[inline(always)]
    pub fn per_thread<T>(&self, mut start: impl FnMut(u32) -> T) -> PerThread<'_, T> {
        PerThread(start(self.thread()), PhantomData)
    }

    /// Gives each thread the value of lane `lane(thread) % 32` of its warp, which must have a thread there.
    ///
    /// A `T` is made of words, and takes an instruction for each. A shuffle does not order memory.
    #[inline(always)]
    pub fn shuffle<T: Pod>(&self, values: &PerThread<T>, lane: impl Fn(u32) -> u32) -> PerThread<'_, T> {
        shuffle!("idx", values.0, lane(self.thread()))
    }

    /// As [`Self::shuffle`], from thread `thread ^ (mask % 32)`.
    #[inline(always)]
    pub fn shuffle_xor<T: Pod>(&self, values: &PerThread<T>, mask: u32) -> PerThread<'_, T> {
        shuffle!("bfly", values.0, mask)
    }

    /// Counts this block in the `u32` at `arrivals`, and tells whether all the others were counted
    /// before. If so, the count is 0 again, and this block can load what the others stored.
    ///
    /// It follows a phase, whose barrier puts the block's stores before the first thread's release.
    #[inline(always)]
    pub(crate) fn is_last_to_arrive(&self, arrivals: Span) -> bool {
        let is_last: u32;
        access!(
            "{{ .reg .pred p; .reg .u32 last, before;",
            "mov.u32 before, %tid.x; setp.eq.u32 p, before, 0; mov.u32 last, %nctaid.x; sub.u32 last, last, 1;",
            "@p atom.acq_rel.gpu.global.inc.u32 before, [{}], last;",
            "setp.eq.and.u32 p, before, last, p; bar.red.or.pred p, 0, p; selp.u32 {}, 1, 0, p; }}",
            in(reg64) arrivals.address, out(reg32) is_last, options(nostack)
        );
        is_last == 1
    }

    /// The parameters in `span`, which no thread may write in this launch.
    #[inline(always)]
    pub(crate) fn params<T: Params>(&self, span: Span) -> &T {
        // The mask changes nothing, but lets the compiler use wide loads. An empty span may have the address 0, which no
        // reference can have.
        let pointer = if size_of::<T>() == 0 { core::ptr::dangling() } else { (span.address & !15) as *const T };
        // SAFETY: the span holds a `T` and starts on a 16-byte boundary: see `Block::current`.
        unsafe { &*pointer }
    }

    /// Changes the parameters in `span`, which only the calling thread may use in this launch.
    #[inline(always)]
    pub(crate) fn update_params<T: Params>(&self, span: Span, change: impl FnOnce(&mut T)) {
        let mut params: T = *self.params(span);
        change(&mut params);
        // SAFETY: as in `params`. Any pointer is valid for a write of no bytes.
        unsafe { (span.address as *mut T).write(params) }
    }

    #[inline(always)]
    pub(super) fn load_vector<const N: usize>(&self, span: Span, offset: u64, caching: Caching) -> [u32; N] {
        match caching {
            Caching::ReadOnly => load!(N, "ld.global.nc", reg64 span.address + offset, nostack, pure, readonly),
            Caching::Default => load!(N, "ld.global", reg64 span.address + offset, nostack, readonly),
            Caching::OnlyL2 => load!(N, "ld.global.cg", reg64 span.address + offset, nostack, readonly),
            Caching::Streaming => load!(N, "ld.global.cs", reg64 span.address + offset, nostack, readonly),
        }
    }

    #[inline(always)]
    pub(super) fn store_vector<const N: usize>(&self, span: Span, offset: u64, words: [u32; N]) {
        store!(N, "st.global", reg64 span.address + offset, words);
    }

    /// The byte at `offset`, which no thread may write in this launch.
    #[inline(always)]
    pub(crate) fn load_byte(&self, span: Span, offset: u64) -> u32 {
        let byte;
        access!("ld.global.nc.u8 {}, [{}];", out(reg32) byte, in(reg64) span.address + offset, options(nostack, pure, readonly));
        byte
    }

    #[inline(always)]
    pub(crate) fn store_byte(&self, span: Span, offset: u64, byte: u8) {
        access!("st.global.u8 [{}], {};", in(reg64) span.address + offset, in(reg32) u32::from(byte), options(nostack));
    }

    /// Word `index` of an array of `u64` that other threads change atomically.
    #[inline(always)]
    pub(crate) fn atomic_load(&self, span: Span, index: u64) -> u64 {
        let value;
        access!("ld.relaxed.gpu.global.u64 {}, [{}];", out(reg64) value, in(reg64) span.address + 8 * index, options(nostack));
        value
    }

    #[inline(always)]
    pub(crate) fn atomic_min(&self, span: Span, index: u64, value: u64) {
        access!("red.global.min.u64 [{}], {};", in(reg64) span.address + 8 * index, in(reg64) value, options(nostack));
    }

    /// Adds one, and gives the old value.
    #[inline(always)]
    pub(crate) fn atomic_increment(&self, span: Span, index: u64) -> u64 {
        let old;
        access!("atom.global.add.u64 {}, [{}], 1;", out(reg64) old, in(reg64) span.address + 8 * index, options(nostack));
        old
    }

    #[inline(always)]
    fn shared_address(&self, offset: u32) -> u32 {
        let start: u32;
        access!("mov.u32 {}, SHARED;", out(reg32) start, options(nostack, pure, nomem));
        start + offset
    }

    /// The start of shared memory, for a loop that reaches it at computed offsets. Every thread must call this.
    ///
    /// The shuffle keeps the address in a register. For Hopper the assembler would otherwise read a slow special register
    /// before every access.
    #[inline(always)]
    pub(crate) fn shared_base(&self) -> SharedBase {
        // This adds 0, but the assembler cannot tell, so it keeps the shuffle.
        let start = self.per_thread(|thread| self.shared_address(u32::from(thread == self.threads())));
        SharedBase(self.shuffle(&start, |_| 0).0)
    }

    #[inline(always)]
    pub(crate) fn load_shared_from<const N: usize>(&self, base: SharedBase, offset: u32) -> [u32; N] {
        load!(N, "ld.shared", reg32 base.0 + offset, nostack, readonly)
    }

    #[inline(always)]
    pub(crate) fn store_shared_from<const N: usize>(&self, base: SharedBase, offset: u32, words: [u32; N]) {
        store!(N, "st.shared", reg32 base.0 + offset, words);
    }

    #[inline(always)]
    pub(crate) fn load_shared<const N: usize>(&self, offset: u32) -> [u32; N] {
        load!(N, "ld.shared", reg32 self.shared_address(offset), nostack, readonly)
    }

    #[inline(always)]
    pub(crate) fn store_shared<const N: usize>(&self, offset: u32, words: [u32; N]) {
        store!(N, "st.shared", reg32 self.shared_address(offset), words);
    }
}
