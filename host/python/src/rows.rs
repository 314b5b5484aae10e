//! A tensor as messages: one for each index of its first axis.

use std::ops::Range;
use std::time::{Duration, Instant};

use hashgrove::{Data, Device, Error, Field, Messages, Result};

use crate::tensor::{Memory, Tensor};

/// Rows on the host are taken in runs that start at this size, and grow until one takes this long. So Ctrl-C is seen soon.
const FIRST_RUN_BYTES: usize = 256 << 10;
const RUN_TIME: Duration = Duration::from_millis(50);
/// A run may have to be copied, so it has at most this many bytes, unless one row has more.
const MAX_RUN_BYTES: usize = 256 << 20;
/// The fewest rows that give each lane of a thread's vectors one to hash.
const ROWS_PER_THREAD: usize = 16;

pub struct Rows<'a> {
    device: &'a Device,
    tensor: &'a Tensor,
    memory: Memory,
    field: Option<Field>,
    pub count: usize,
    /// The bytes from one row to the next.
    stride: isize,
    /// The values in a row.
    width: usize,
}

/// Some rows, as the hash takes them.
pub struct Run<'a> {
    pub data: Data<'a>,
    count: usize,
    len: usize,
    stride: usize,
}

impl<'a> Run<'a> {
    pub fn messages(&self) -> Messages<'a> {
        Messages::strided(self.data, self.count, self.len, self.stride)
    }
}

impl<'a> Rows<'a> {
    /// For a hash over `field`, the values are checked and converted to its elements.
    pub fn new(device: &'a Device, tensor: &'a Tensor, field: Option<Field>) -> Result<Self> {
        let [(count, stride), inner @ ..] = &tensor.axes[..] else {
            return Err(Error::Invalid("the array is a single value, and has no rows; give it an axis".into()));
        };
        let width = inner.iter().fold(1usize, |width, &(len, _)| width.saturating_mul(len));
        Ok(Self {
            device,
            tensor,
            memory: Memory::of(device, [tensor].into_iter())?,
            field,
            count: *count,
            stride: *stride,
            width,
        })
    }

    /// The bytes of a row, as the hash takes it.
    pub fn len(&self) -> usize {
        self.width.saturating_mul(self.field.map_or(self.tensor.element_len, Field::element_len))
    }

    /// Calls `read` with these rows. They are read in place if they can be, unless they must be `back_to_back`.
    pub fn with<T>(&self, rows: Range<usize>, back_to_back: bool, read: impl FnOnce(Run) -> Result<T>) -> Result<T> {
        let Self { device, tensor, memory, .. } = self;
        let (count, len, offset) = (rows.len(), self.len(), (rows.start as isize).wrapping_mul(self.stride));
        let axes = [&[(count, self.stride)], &tensor.axes[1..]].concat();
        let (all, run) = (memory.view(tensor, offset, &axes)?, |data| Run { data, count, len, stride: len });
        if let Some(field) = self.field {
            return read(run((&tensor.elements(device, field, &all, rows.start * self.width)?).into()));
        }
        if let Some(data) = all.as_contiguous() {
            return read(run(data));
        }
        if !back_to_back
            && self.stride >= len as isize
            && memory.view(tensor, offset, &axes[1..])?.as_contiguous().is_some()
        {
            return read(Run { stride: self.stride as usize, ..run(memory.bytes(tensor, offset)?) });
        }
        read(run((&device.pack(&all)?).into()))
    }

    /// Calls `read` with all the rows, a run at a time.
    pub fn for_each_run(&self, back_to_back: bool, mut read: impl FnMut(Run) -> Result<()>) -> Result<()> {
        let rows_in = |bytes: usize| 1usize << (bytes / self.len().max(64)).max(1).ilog2();
        let (most, fewest) =
            (rows_in(MAX_RUN_BYTES), (ROWS_PER_THREAD * rayon::current_num_threads()).next_power_of_two());
        let (mut first, mut count) = (0, most.min(fewest.max(rows_in(FIRST_RUN_BYTES))));
        while first < self.count {
            let (start, end) = (Instant::now(), self.count.min(first + count));
            self.with(first..end, back_to_back, &mut read)?;
            first = end;
            // A tree is built fastest from runs that start at a multiple of their size.
            if start.elapsed() < RUN_TIME && count < most && first.is_multiple_of(2 * count) {
                count *= 2;
            }
        }
        Ok(())
    }
}
