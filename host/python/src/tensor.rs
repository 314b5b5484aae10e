//! An input: where its elements lie, and what keeps them there.

use std::ops::Range;
use std::ptr::null_mut;
use std::slice;
use std::sync::Arc;

use hashgrove::{Array, Buffer, Data, Device, Error, Field, Integer, Result};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;

use crate::arguments::Any;
use crate::dlpack;
use crate::error::{InputError, InputTypeError};

/// Whatever keeps some memory alive until it is dropped.
pub type Owner = Box<dyn Send + Sync>;

pub struct Tensor {
    /// The GPU that it lies on.
    pub card: Option<u32>,
    /// The address of its first element.
    address: u64,
    /// The addresses that its elements span. It is empty if there is no element.
    extent: Range<u64>,
    pub element_len: usize,
    /// The length of each axis, and its stride in bytes.
    pub axes: Vec<(usize, isize)>,
    /// NumPy's name for the type of its elements. Records and big-endian numbers have none.
    dtype: Option<String>,
    owner: Option<Owner>,
}

impl Drop for Tensor {
    /// Releasing the memory may run Python code, which must not see an exception that is on its way to the caller.
    fn drop(&mut self) {
        Python::try_attach(|py| {
            let pending = PyErr::take(py);
            self.owner = None;
            if let Some(exception) = pending {
                exception.restore(py);
            }
        });
        // The interpreter has ended, and its objects with it.
        std::mem::forget(self.owner.take());
    }
}

/// Exported memory, which is released when this is collected.
#[pyclass(frozen, from_py_object, name = "Tensor", module = "hashgrove._native")]
#[derive(Clone)]
pub struct PyTensor(pub Arc<Tensor>);

#[pymethods]
impl PyTensor {
    #[staticmethod]
    fn from_capsule(capsule: &Any) -> PyResult<Self> {
        dlpack::import(capsule).map(|tensor| Self(tensor.into()))
    }

    #[staticmethod]
    fn from_buffer(view: &Any, dtype: Option<String>) -> PyResult<Self> {
        // PyO3 refuses a buffer with no axes, so a single value is read from a copy of its bytes.
        let is_scalar = view.getattr("ndim")?.extract::<usize>()? == 0;
        let buffer = PyUntypedBuffer::get(&if is_scalar { view.call_method0("tobytes")? } else { view.clone() })?;
        if buffer.suboffsets().is_some() {
            return Err(InputTypeError::new_err("the buffer holds pointers to its rows; give a dense array"));
        }
        let axes = buffer.shape().iter().copied().zip(buffer.strides().iter().copied());
        let axes = if is_scalar { Vec::new() } else { axes.collect() };
        let element_len = if is_scalar { buffer.len_bytes() } else { buffer.item_size() };
        // SAFETY: the exporter keeps its elements there while the buffer is held.
        let tensor = unsafe { Tensor::new(None, buffer.buf_ptr() as u64, element_len, axes, dtype, Box::new(buffer)) }?;
        Ok(Self(tensor.into()))
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.0.axes.iter().map(|&(len, _)| len).collect()
    }

    #[getter]
    fn dtype(&self) -> Option<&str> {
        self.0.dtype.as_deref()
    }
}

impl Tensor {
    /// # Safety
    ///
    /// Every element must stay allocated on that card, or on the host, until `owner` is dropped.
    pub unsafe fn new(
        card: Option<u32>,
        address: u64,
        element_len: usize,
        axes: Vec<(usize, isize)>,
        dtype: Option<String>,
        owner: Owner,
    ) -> PyResult<Self> {
        let lens = || axes.iter().map(|&(len, _)| len).chain([element_len]);
        let extent = if lens().any(|len| len == 0) {
            Some(0..0)
        } else {
            if lens().try_fold(1isize, |total, len| total.checked_mul(len as isize)).is_none() {
                return Err(InputError::new_err("the array has more than 2**63 - 1 bytes"));
            }
            let reaches = || axes.iter().map(|&(len, stride)| (len - 1) as i128 * stride as i128);
            let [low, high] = [i128::min, i128::max]
                .map(|side| i128::from(address) + reaches().map(|reach| side(reach, 0)).sum::<i128>());
            (low > 0 && high + (element_len as i128) < i64::MAX.into())
                .then(|| low as u64..high as u64 + element_len as u64)
        };
        let extent = extent
            .filter(|extent| card.is_some() || is_mapped(extent))
            .ok_or_else(|| InputTypeError::new_err("the array has no memory, or its strides lead outside any"))?;
        Ok(Self { card, address, extent, element_len, axes, dtype, owner: Some(owner) })
    }

    /// The field elements that some of the tensor's values are. They start at value number `first`, in C order.
    pub fn elements(&self, device: &Device, field: Field, values: &Array, first: usize) -> Result<Buffer> {
        let integer = match self.dtype.as_deref() {
            Some("int32") => Integer::I32,
            Some("uint32") => Integer::U32,
            Some("int64") => Integer::I64,
            Some("uint64") => Integer::U64,
            _ => return Err(not_integers(field)),
        };
        let converted = match values.as_contiguous() {
            Some(data) => device.to_elements(field, integer, data),
            None => device.to_elements(field, integer, &device.pack(values)?),
        };
        converted.map_err(|error| match error {
            Error::NotCanonical { index, .. } => Error::Invalid(format!(
                "the value at {:?} is negative, or {} or more, which is no {field} element; reduce it",
                self.place_of(first + index as usize),
                field.modulus()
            )),
            error => error,
        })
    }

    /// The indices of value number `index` in C order.
    fn place_of(&self, mut index: usize) -> Vec<usize> {
        let mut place = vec![0; self.axes.len()];
        for (digit, &(len, _)) in place.iter_mut().zip(&self.axes).rev() {
            *digit = index % len;
            index /= len;
        }
        place
    }
}

pub fn not_integers(field: Field) -> Error {
    Error::Invalid(format!("a hash over {field} takes an array of little-endian integers of 32 or 64 bits"))
}

/// Whether the process has pages at all these addresses. For a tensor with no memory, PyTorch exports its offset from
/// null as the address, and an object that wraps such a tensor hides it from the checks of `_torch.py`.
fn is_mapped(extent: &Range<u64>) -> bool {
    // SAFETY: neither call touches memory. `MS_ASYNC` only looks the range up, and fails if part of it is not mapped.
    unsafe {
        let start = extent.start - extent.start % libc::sysconf(libc::_SC_PAGESIZE) as u64;
        libc::msync(start as *mut _, (extent.end - start) as usize, libc::MS_ASYNC) == 0
    }
}

/// The memory of some tensors, which all lie on one card or all on the host.
pub struct Memory {
    /// On a card, one buffer that spans them all, and its address. It costs one wait for their producers.
    on_card: Option<(Buffer, u64)>,
}

impl Memory {
    /// The work that fills the tensors must be ordered before the default stream, as `_input.py` asks of their producers.
    pub fn of<'a>(device: &Device, tensors: impl Iterator<Item = &'a Tensor>) -> Result<Self> {
        let extents = tensors
            .filter(|tensor| tensor.card.is_some() && !tensor.extent.is_empty())
            .map(|tensor| tensor.extent.clone());
        let borrow = |Range { start, end }| {
            // SAFETY: the libraries that export tensors use the primary context. Only the tensors' own bytes are read,
            // and each call keeps its tensors alive. Their users must not write to them meanwhile.
            Ok::<_, Error>((unsafe { device.borrow(start, (end - start) as usize, null_mut()) }?, start))
        };
        Ok(Self { on_card: extents.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).map(borrow).transpose()? })
    }

    /// The bytes that one of the tensors spans, from `offset` after its first element on.
    pub fn bytes<'a>(&'a self, tensor: &'a Tensor, offset: isize) -> Result<Data<'a>> {
        let Range { start, end } = tensor.address.wrapping_add_signed(offset as i64)..tensor.extent.end;
        match &self.on_card {
            _ if tensor.extent.is_empty() => Ok((&[0u8; 0]).into()),
            Some((buffer, base)) => buffer.slice((start - base) as usize..(end - base) as usize),
            None => {
                assert!(tensor.card.is_none() && tensor.extent.contains(&start));
                // SAFETY: the range is within the tensor's allocation. Its users must not write to it meanwhile.
                Ok(unsafe { slice::from_raw_parts(start as *const u8, (end - start) as usize) }.into())
            }
        }
    }

    /// A view of one of the tensors, whose first element is `offset` bytes after the tensor's.
    pub fn view<'a>(&'a self, tensor: &'a Tensor, offset: isize, axes: &[(usize, isize)]) -> Result<Array<'a>> {
        let before = tensor.address.wrapping_sub(tensor.extent.start) as isize;
        Array::new(
            self.bytes(tensor, before.wrapping_neg())?,
            before.wrapping_add(offset) as usize,
            tensor.element_len,
            axes,
        )
    }
}
