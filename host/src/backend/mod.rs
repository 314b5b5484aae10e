//! The few things that a back end does. Every operation is written once, over these.

use std::ops::Range;

use hashgrove_kernels::hash::blake3::Cv;

use crate::hash::Instance;
use crate::prefix::Prefix;
use crate::{Error, Result};

mod cpu;
#[cfg_attr(feature = "cuda", path = "cuda/mod.rs")]
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
mod cuda;
mod joined;
mod levels;
mod messages;
pub mod search;

pub use cpu::{Cpu, check_records};
pub use cuda::{Allocation, Gpu};
pub use joined::Joined;
pub use levels::{Children, Levels, Odd, level_bytes, level_start, level_width, node_slots};
pub use messages::{MessageView, Shape, Source};

/// Bytes that a back end allocated.
pub enum Memory {
    Host(Vec<u8>),
    Gpu(Allocation),
}

impl Memory {
    pub fn view(&self) -> View<'_> {
        match self {
            Self::Host(bytes) => View::Host(bytes),
            Self::Gpu(allocation) => View::Gpu { allocation, start: 0, len: allocation.len() },
        }
    }
}

/// Borrowed bytes.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Host(&'a [u8]),
    Gpu { allocation: &'a Allocation, start: usize, len: usize },
}

impl<'a> View<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Gpu { len, .. } => len,
        }
    }

    pub fn is_on_gpu(self) -> bool {
        matches!(self, Self::Gpu { .. })
    }

    /// Panics outside the view, as a slice does: kernels rely on it.
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Host(bytes) => Self::Host(&bytes[range]),
            Self::Gpu { allocation, start, len } => {
                assert!(range.start <= range.end && range.end <= len, "{range:?} is outside {len} bytes");
                Self::Gpu { allocation, start: start + range.start, len: range.len() }
            }
        }
    }

    /// The bytes, which the CPU is about to read.
    pub fn on_host(self) -> Result<&'a [u8]> {
        match self {
            Self::Host(bytes) => Ok(bytes),
            Self::Gpu { .. } => Err(wrong_device()),
        }
    }
}

fn wrong_device() -> Error {
    Error::Invalid("the buffer is on another device; use the device that made it, or copy it with to_vec".into())
}

/// Where results go: the first at byte `start`, and each further one `stride` bytes on.
pub struct Target<'a> {
    pub memory: &'a mut Memory,
    pub start: usize,
    pub stride: usize,
}

impl<'a> Target<'a> {
    /// Results of `size` bytes, back to back from the start of `memory`.
    pub fn packed(memory: &'a mut Memory, size: usize) -> Self {
        Self { memory, start: 0, stride: size }
    }

    /// The same target from result `index` on.
    pub fn from(&mut self, index: usize) -> Target<'_> {
        Target { memory: self.memory, start: self.start + index * self.stride, stride: self.stride }
    }
}

/// A back end for the length of one operation. Its work may be queued: results are there, and faults
/// are known, once `read`, `gather` or the operation returns.
pub trait Backend: search::Searches {
    /// Memory whose contents are unspecified.
    fn allocate(&mut self, len: usize) -> Result<Memory>;

    /// Copies `from` to byte `at` of `to`.
    fn write(&mut self, from: View, to: &mut Memory, at: usize) -> Result<()>;

    /// Copies `from` to the host.
    fn read(&mut self, from: View, to: &mut [u8]) -> Result<()>;

    /// Copies items of `size` bytes, a multiple of 4, from this back end's memory to a target.
    fn scatter(&mut self, from: View, size: usize, to: Target) -> Result<()>;

    /// Copies nodes of `size` bytes to the host. An index with [`INNER`] set is into `nodes`.
    ///
    /// [`INNER`]: hashgrove_kernels::launch::INNER
    fn gather(&mut self, leaves: View, nodes: View, size: usize, indices: &[u64]) -> Result<Vec<u8>>;

    /// Hashes each message. BLAKE3 takes none longer than its `MAX_MESSAGE_BYTES`.
    fn hash(&mut self, instance: Instance, messages: &Joined, to: Target) -> Result<()>;

    /// Builds levels of a tree, and refuses children that are not canonical.
    fn reduce(&mut self, levels: &Levels, children: Children, nodes: &mut Memory) -> Result<()>;

    /// Appends `data` to a hash that is one chain of blocks, which is any but BLAKE3.
    fn absorb(&mut self, prefix: &mut Prefix, data: View) -> Result<()>;

    /// The chaining values of the complete BLAKE3 subtrees that make up `data`, largest first, under
    /// the key and mode in `tree`. `data` is whole chunks, and `first_chunk` is a multiple of the
    /// largest subtree.
    fn subtrees(&mut self, tree: Instance, first_chunk: u64, data: View) -> Result<Vec<Cv>>;

    /// Whether `view` is in this back end's memory, and aligned for any digest.
    fn owns(&self, view: View) -> bool;

    /// A copy of `view` in this back end's memory.
    fn copy_of(&mut self, view: View) -> Result<Memory> {
        let mut memory = self.allocate(view.len())?;
        self.write(view, &mut memory, 0)?;
        Ok(memory)
    }

    /// A copy of `view` on the host.
    fn to_vec(&mut self, view: View) -> Result<Vec<u8>> {
        let mut bytes = zeros(view.len())?;
        self.read(view, &mut bytes)?;
        Ok(bytes)
    }
}

/// `len` zeros, or an error where `vec!` would abort. The pages are not touched yet.
pub fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let needed = (len as u64).saturating_mul(size_of::<T>() as u64);
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { needed, free: None })
}

/// The powers of two that sum to `count`, largest first, each with the sum of those before it.
pub fn binary_parts(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let sizes = (0..usize::BITS).rev().map(|bit| 1 << bit).filter(move |size| count & size != 0);
    sizes.map(move |size| (count & !(size | (size - 1)), size))
}
