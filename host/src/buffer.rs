//! Input, on the host or on a device.

use std::ffi::c_void;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::backend::{Memory, View};
use crate::error::require;
use crate::{Device, Result};

/// Bytes on a device, which never change. Clones share them.
///
/// ```
/// let device = hashgrove::Device::auto();
/// let buffer = device.upload(&[1u32, 2])?;
/// assert_eq!(buffer.to_vec()?, [1, 0, 0, 0, 2, 0, 0, 0]);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer {
    device: Device,
    memory: Arc<Memory>,
}

impl Buffer {
    pub(crate) fn new(device: &Device, memory: Memory) -> Self {
        Self { device: device.clone(), memory: Arc::new(memory) }
    }

    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.view().len()
    }

    /// Whether the size is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the bytes are in a GPU's memory.
    pub fn is_on_gpu(&self) -> bool {
        self.view().is_on_gpu()
    }

    /// Part of the buffer, as input. It may start at any byte.
    pub fn slice(&self, range: Range<usize>) -> Result<Data<'_>> {
        let len = self.len();
        require!(range.start <= range.end && range.end <= len, "bytes {range:?} are not within a buffer of {len}");
        Ok(Data { view: self.view().slice(range), buffer: None })
    }

    /// Copies the bytes to the host.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        self.read(0..self.len())
    }

    pub(crate) fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let view = self.view().slice(range);
        self.device.run_where(view, |backend| backend.to_vec(view))
    }

    pub(crate) fn view(&self) -> View<'_> {
        self.memory.view()
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len()).field("is_on_gpu", &self.is_on_gpu()).finish()
    }
}

/// Borrowed input: a slice, array or `Vec` of `u8`, `u32` or `u64`, a [`Buffer`], or [`Digests`].
///
/// [`Digests`]: crate::Digests
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub(crate) view: View<'a>,
    /// The buffer that the view is all of, which a tree can share in place of a copy.
    pub(crate) buffer: Option<&'a Buffer>,
}

impl fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data").field("len", &self.view.len()).field("is_on_gpu", &self.view.is_on_gpu()).finish()
    }
}

impl<'a> From<&'a Buffer> for Data<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self { view: buffer.view(), buffer: Some(buffer) }
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "words are taken as they lie in memory");

macro_rules! from_words {
    ($($word:ty),*) => {$(
        impl<'a> From<&'a [$word]> for Data<'a> {
            fn from(words: &'a [$word]) -> Self {
                Self { view: View::Host(bytemuck::cast_slice(words)), buffer: None }
            }
        }

        impl<'a> From<&'a Vec<$word>> for Data<'a> {
            fn from(words: &'a Vec<$word>) -> Self {
                words.as_slice().into()
            }
        }

        impl<'a, const N: usize> From<&'a [$word; N]> for Data<'a> {
            fn from(words: &'a [$word; N]) -> Self {
                words.as_slice().into()
            }
        }
    )*};
}
from_words!(u8, u32, u64);

impl Device {
    /// Copies `data` to this device: to its GPU if it has one.
    pub fn upload<'a>(&self, data: impl Into<Data<'a>>) -> Result<Buffer> {
        let view = data.into().view;
        Ok(Buffer::new(self, self.run_on(self.gpu(), |backend| backend.copy_of(view))?))
    }

    /// Borrows `len` bytes at `address` on this device's GPU that other CUDA code owns.
    ///
    /// Our work on them waits for all that is now queued on `stream`, a `CUstream` or `cudaStream_t`;
    /// null is the default stream. Every operation has finished when it returns, so the owner has
    /// nothing to wait for.
    ///
    /// # Safety
    ///
    /// The memory and the stream must belong to the GPU's primary context, which is the one that the
    /// CUDA runtime uses. After the queued work the memory must stay allocated and unchanged for as
    /// long as the buffer, a clone of it, or a tree that has it for leaves is alive.
    pub unsafe fn borrow(&self, address: u64, len: usize, stream: *mut c_void) -> Result<Buffer> {
        // SAFETY: the caller's promise is the one that this asks for.
        let allocation = unsafe { self.require_gpu()?.borrow(address, len, stream) }?;
        Ok(Buffer::new(self, Memory::Gpu(allocation)))
    }
}
