//! Host memory that a GPU reads directly.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::backend::{PinnedInput, zeros};
use crate::{Device, Result};

/// Bytes in the host's pinned memory, for input that is written again and again. They are aligned to 8 bytes.
///
/// Any part of them can be the data of [`Rows`](crate::Rows). [`Pipeline::upload`](crate::Pipeline::upload) and the provers then
/// let the card read the rows where they lie, with no copy on the host. Pinning is slow, so keep the buffer.
///
/// ```
/// use hashgrove::{Device, Field, Layout, Rows};
///
/// let device = Device::auto();
/// let mut buffer = device.pinned_buffer(1 << 20)?;
/// buffer[0] = 7;
/// let rows = Rows::row_major(Field::BabyBear, &buffer[..], 1 << 12, 64);
/// let matrix = device.pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?;
/// assert!(matrix.to_vec(Layout::default())? == buffer[..]);
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub struct PinnedBuffer(Storage);

enum Storage {
    Pinned(PinnedInput),
    /// Without a GPU, it is the first bytes of these words.
    Plain {
        words: Vec<u64>,
        len: usize,
    },
}

impl Device {
    /// `len` zeros in memory that this device's GPU reads directly. This starts the driver. Without a GPU, it is ordinary memory.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::Error::OutOfMemory) if the host cannot pin that much, and any [error of the device](crate#errors).
    pub fn pinned_buffer(&self, len: usize) -> Result<PinnedBuffer> {
        Ok(PinnedBuffer(match self.gpu().filter(|_| len > 0) {
            Some(gpu) => Storage::Pinned(PinnedInput::new(gpu, len)?),
            None => Storage::Plain { words: zeros(len.div_ceil(8))?, len },
        }))
    }
}

impl Deref for PinnedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Pinned(input) => input.bytes(),
            Storage::Plain { words, len } => &bytemuck::cast_slice(words)[..*len],
        }
    }
}

impl DerefMut for PinnedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            Storage::Pinned(input) => input.bytes_mut(),
            Storage::Plain { words, len } => &mut bytemuck::cast_slice_mut(words)[..*len],
        }
    }
}

impl fmt::Debug for PinnedBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_pinned = matches!(self.0, Storage::Pinned(_));
        f.debug_struct("PinnedBuffer").field("len", &self.len()).field("is_pinned", &is_pinned).finish()
    }
}
