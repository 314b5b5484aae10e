//! Input, on the host or on a device.

use std::ffi::c_void;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::backend::{Memory, View};
use crate::types::error::require;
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
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// let device = Device::auto();
    /// let buffer = device.upload(b"[ab]")?;
    /// let digests = device.hash_batch(Hash::SHA256, Messages::fixed(buffer.slice(1..3)?, 2))?;
    /// assert_eq!(digests.get(0)?, Hash::SHA256.hash(b"ab")?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the range is not within the buffer.
    pub fn slice(&self, range: Range<usize>) -> Result<Data<'_>> {
        let len = self.len();
        require!(range.start <= range.end && range.end <= len, "bytes {range:?} are not within a buffer of {len}");
        Ok(Data { view: self.view().slice(range), buffer: None })
    }

    /// Copies the bytes to the host.
    ///
    /// # Errors
    ///
    /// Any [error of the device](crate#errors).
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        self.read(0..self.len())
    }

    /// The address of the bytes on the GPU, for other CUDA code to read while the buffer is alive. `None` on the host.
    ///
    /// From now on, dropping the buffer gives its memory back to the driver, which first waits for all queued work.
    ///
    /// ```
    /// let buffer = hashgrove::Device::auto().upload(b"abc")?;
    /// assert_eq!(buffer.export().is_some(), buffer.is_on_gpu());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn export(&self) -> Option<u64> {
        match &*self.memory {
            Memory::Host(_) => None,
            Memory::Gpu(allocation) => Some(allocation.export()),
        }
    }

    /// The same bytes on the host.
    pub(crate) fn on_host(&self) -> Result<Self> {
        if self.is_on_gpu() { Ok(Self::new(&self.device, Memory::Host(self.to_vec()?))) } else { Ok(self.clone()) }
    }

    pub(crate) fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let view = self.view().slice(range);
        self.device.run_where(view, |backend| backend.to_vec(view))
    }

    pub(crate) fn view(&self) -> View<'_> {
        self.memory.view()
    }

    /// The memory, if there is no clone of this buffer.
    pub(crate) fn into_memory(self) -> Result<Memory, Self> {
        Arc::try_unwrap(self.memory).map_err(|memory| Self { device: self.device, memory })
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
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// // One copy serves both trees.
    /// let device = Device::auto();
    /// let records = device.upload(&[7u8; 640])?;
    /// for hash in [Hash::BLAKE3, Hash::KECCAK256] {
    ///     assert_eq!(device.commit(hash, Messages::fixed(&records, 64))?.leaf_count(), 10);
    /// }
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Any [error of the device](crate#errors).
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
    /// long as the buffer, a clone of it, or a tree that has it for leaves is alive. If the buffer is read only through
    /// [`Array`](crate::Array)s, that holds only for their elements, so one buffer may span many allocations.
    ///
    /// # Example
    ///
    /// ```
    /// # #[cfg(feature = "cuda")] {
    /// # use std::{ffi::c_void, ptr::null_mut};
    /// # #[link(name = "cuda")]
    /// # unsafe extern "C" {
    /// #     safe fn cuDevicePrimaryCtxRetain(context: &mut *mut c_void, device: i32) -> i32;
    /// #     fn cuCtxPushCurrent_v2(context: *mut c_void) -> i32;
    /// #     safe fn cuMemAlloc_v2(address: &mut u64, len: usize) -> i32;
    /// #     fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, len: usize, stream: *mut c_void) -> i32;
    /// # }
    /// use hashgrove::{Device, Hash};
    ///
    /// # if Device::cuda(0).is_err() { return Ok(()); }
    /// let device = Device::cuda(0)?;
    /// let leaves = [7u8; 4 * 32];
    /// # let mut context = null_mut();
    /// # let mut address = 0;
    /// # let stream = null_mut();
    /// # assert_eq!(cuDevicePrimaryCtxRetain(&mut context, 0) | unsafe { cuCtxPushCurrent_v2(context) }, 0);
    /// // Other code, in the primary context, fills memory of its own.
    /// assert_eq!(cuMemAlloc_v2(&mut address, leaves.len()), 0);
    /// assert_eq!(unsafe { cuMemcpyHtoDAsync_v2(address, leaves.as_ptr(), leaves.len(), stream) }, 0);
    ///
    /// // SAFETY: that memory is neither written again nor freed.
    /// let theirs = unsafe { device.borrow(address, leaves.len(), stream) }?;
    /// assert_eq!(device.tree(Hash::SHA256, &theirs)?.root(), device.tree(Hash::SHA256, &leaves)?.root());
    /// # }
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NoGpu`](crate::Error::NoGpu) if the device has none. Any [error of the device](crate#errors).
    pub unsafe fn borrow(&self, address: u64, len: usize, stream: *mut c_void) -> Result<Buffer> {
        // SAFETY: the caller's promise is the one that this asks for.
        let allocation = unsafe { self.require_gpu()?.borrow(address, len, stream) }?;
        Ok(Buffer::new(self, Memory::Gpu(allocation)))
    }
}
