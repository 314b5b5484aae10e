//! A trace in the host's pinned memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::slice;

use hashgrove::{Device, PinnedBuffer, Result};

use super::convert::element::rows_of;
use super::{Element, Trace};
use crate::require;

/// Room for a trace in pinned memory, which the card reads directly, with no thread of the host.
///
/// It is a slice of elements, row after row, for your generator to fill. Pinning is slow, so keep it for the next trace. It
/// starts as zeros, and after that it holds what was last written.
///
/// ```
/// use hashgrove_plonky3::{PinnedTrace, hashgrove::Device};
/// use p3_baby_bear::BabyBear;
///
/// let mut trace = PinnedTrace::<BabyBear>::new(&Device::auto(), 1 << 10, 2)?;
/// for (row, number) in trace.chunks_exact_mut(2).zip(0..) {
///     row.copy_from_slice(&[number, number * number].map(BabyBear::new));
/// }
/// assert_eq!(trace[7], BabyBear::new(9));
/// // Then `prover.prove_from(&trace, &public_values)`.
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Debug)]
pub struct PinnedTrace<F> {
    /// It has room for the shape, and every word of it is an element.
    buffer: PinnedBuffer,
    height: usize,
    width: usize,
    element: PhantomData<F>,
}

impl<F: Element> PinnedTrace<F> {
    /// A trace of zeros that this device's GPU can read. Without a GPU, it is in ordinary memory.
    ///
    /// # Errors
    ///
    /// As for [`Device::pinned_buffer`].
    pub fn new(device: &Device, height: usize, width: usize) -> Result<Self> {
        let buffer = device.pinned_buffer(height.saturating_mul(width).saturating_mul(size_of::<F>()))?;
        Ok(Self { buffer, height, width, element: PhantomData })
    }

    /// Gives the trace another shape in the same memory. No element changes.
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid) if the shape has more cells than the one that it was made with.
    pub fn reshape(&mut self, height: usize, width: usize) -> Result<()> {
        let room = self.buffer.len() / size_of::<F>();
        require!(
            height.saturating_mul(width) <= room,
            "{height} rows of {width} do not fit a pinned trace that has room for {room} cells"
        );
        self.height = height;
        self.width = width;
        Ok(())
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }
}

impl<F: Element> Deref for PinnedTrace<F> {
    type Target = [F];

    fn deref(&self) -> &[F] {
        // SAFETY: the buffer is aligned to 8 bytes and has this many words. Each is zero or was written as an element.
        unsafe { slice::from_raw_parts(self.buffer.as_ptr().cast(), self.height * self.width) }
    }
}

impl<F: Element> DerefMut for PinnedTrace<F> {
    fn deref_mut(&mut self) -> &mut [F] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.buffer.as_mut_ptr().cast(), self.height * self.width) }
    }
}

impl<'a, F: Element> From<&'a PinnedTrace<F>> for Trace<'a, F> {
    fn from(trace: &'a PinnedTrace<F>) -> Self {
        Self::Rows(rows_of(trace, trace.height, trace.width))
    }
}
