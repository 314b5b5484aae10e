//! An input as messages: one for each index of a tensor's first axis, or for each `bytes` of a list.

use std::ops::Range;
use std::time::{Duration, Instant};

use hashgrove::{Data, Device, Error, Field, Messages, Result, Scheme};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::tensor::{Memory, PyTensor, Tensor, not_integers};

/// Rows on the host are taken in runs that start at this size, and grow until one takes this long. So Ctrl-C is seen soon.
const FIRST_RUN_BYTES: usize = 256 << 10;
const RUN_TIME: Duration = Duration::from_millis(50);
/// A run may have to be copied, so it has at most this many bytes, unless one row has more.
const MAX_RUN_BYTES: usize = 256 << 20;
/// The fewest rows that give each lane of a thread's vectors one to hash.
const ROWS_PER_THREAD: usize = 16;

/// The argument that holds the rows.
#[derive(FromPyObject)]
pub enum Source {
    Tensor(PyTensor),
    List(Vec<PyBackedBytes>),
}

impl Source {
    pub fn card(&self) -> Option<u32> {
        if let Self::Tensor(PyTensor(tensor)) = self { tensor.card } else { None }
    }
}

pub struct Rows<'a> {
    pub count: usize,
    /// The bytes of the longest row, as the hash takes it.
    pub longest: usize,
    layout: Layout<'a>,
}

enum Layout<'a> {
    Matrix(Matrix<'a>),
    List(&'a [PyBackedBytes]),
}

/// Some rows, as the hash takes them.
pub struct Run<'a> {
    pub data: Data<'a>,
    pub messages: Messages<'a>,
}

impl<'a> Rows<'a> {
    /// For a hash over `field`, the values are checked and converted to its elements.
    pub fn new(device: &'a Device, source: &'a Source, field: Option<Field>) -> Result<Self> {
        let tensor = match (source, field) {
            (Source::Tensor(PyTensor(tensor)), _) => tensor,
            (Source::List(_), Some(field)) => return Err(not_integers(field)),
            (Source::List(list), None) => {
                let longest = list.iter().map(|message| message.len()).max().unwrap_or(0);
                return Ok(Self { count: list.len(), longest, layout: Layout::List(list) });
            }
        };
        let [(count, stride), ref inner @ ..] = tensor.axes[..] else {
            return Err(Error::Invalid("the array is a single value, and has no rows; give it an axis".into()));
        };
        let width = inner.iter().fold(1usize, |width, &(len, _)| width.saturating_mul(len));
        let len = width.saturating_mul(field.map_or(tensor.element_len, Field::element_len));
        let memory = Memory::of(device, [&**tensor].into_iter())?;
        let matrix = Matrix { device, tensor, memory, field, stride, width, len };
        Ok(Self { count, longest: len, layout: Layout::Matrix(matrix) })
    }

    /// The rows of a tree. Where they are its ready leaves, each must be one, because they are read back to back.
    pub fn of_tree(device: &'a Device, source: &'a Source, scheme: &Scheme) -> Result<Self> {
        let rows = Self::new(device, source, scheme.hash().field())?;
        let wanted = scheme.hash().digest_len();
        match rows.other_len_than(wanted).filter(|_| !scheme.takes_messages()) {
            Some(len) => Err(Error::Invalid(format!("under the {scheme} scheme a row has {wanted} bytes, not {len}"))),
            None => Ok(rows),
        }
    }

    /// The bytes of the first row that does not have `wanted`.
    pub fn other_len_than(&self, wanted: usize) -> Option<usize> {
        match &self.layout {
            Layout::Matrix(matrix) => (matrix.len != wanted).then_some(matrix.len),
            Layout::List(list) => list.iter().map(|message| message.len()).find(|&len| len != wanted),
        }
    }

    /// Calls `read` with these rows. They are read in place if they can be, unless they must be `back_to_back`.
    pub fn with<T>(&self, rows: Range<usize>, back_to_back: bool, read: impl FnOnce(Run) -> Result<T>) -> Result<T> {
        match &self.layout {
            Layout::Matrix(matrix) => matrix.with(rows, back_to_back, read),
            Layout::List(list) => {
                let mut bytes = Vec::new();
                let mut offsets = vec![0];
                for message in &list[rows] {
                    bytes.extend_from_slice(message);
                    offsets.push(bytes.len() as u64);
                }
                read(Run { data: (&bytes).into(), messages: Messages::ragged(&bytes, &offsets) })
            }
        }
    }

    /// Calls `read` with all the rows, a run at a time.
    pub fn for_each_run(&self, back_to_back: bool, mut read: impl FnMut(Run) -> Result<()>) -> Result<()> {
        let rows_in = |bytes: usize| 1usize << (bytes / self.longest.max(64)).max(1).ilog2();
        let most = rows_in(MAX_RUN_BYTES);
        let fewest = (ROWS_PER_THREAD * rayon::current_num_threads()).next_power_of_two();
        let mut count = most.min(fewest.max(rows_in(FIRST_RUN_BYTES)));
        let mut first = 0;
        while first < self.count {
            let start = Instant::now();
            let end = self.count.min(first + count);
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

/// A tensor, with all its axes but the first as one.
struct Matrix<'a> {
    device: &'a Device,
    tensor: &'a Tensor,
    memory: Memory,
    field: Option<Field>,
    /// The bytes from one row to the next.
    stride: isize,
    /// The values in a row.
    width: usize,
    /// The bytes of a row, as the hash takes it.
    len: usize,
}

impl Matrix<'_> {
    fn with<T>(&self, rows: Range<usize>, back_to_back: bool, read: impl FnOnce(Run) -> Result<T>) -> Result<T> {
        let Self { device, tensor, ref memory, len, .. } = *self;
        let offset = (rows.start as isize).wrapping_mul(self.stride);
        let axes = [&[(rows.len(), self.stride)], &tensor.axes[1..]].concat();
        let all = memory.view(tensor, offset, &axes)?;
        let read = |data: Data, stride| read(Run { data, messages: Messages::strided(data, rows.len(), len, stride) });
        if let Some(field) = self.field {
            return read((&tensor.elements(device, field, &all, rows.start * self.width)?).into(), len);
        }
        if let Some(data) = all.as_contiguous() {
            return read(data, len);
        }
        if !back_to_back
            && self.stride >= len as isize
            && memory.view(tensor, offset, &axes[1..])?.as_contiguous().is_some()
        {
            return read(memory.bytes(tensor, offset)?, self.stride as usize);
        }
        read((&device.pack(&all)?).into(), len)
    }
}
