//! The result of `digest_rows`, which other frameworks take through DLPack.

use std::sync::Arc;

use hashgrove::Buffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::Any;
use crate::dlpack::{ByteMatrix, device_of};
use crate::runtime::{Backend, run};

/// A matrix of `uint8` with a digest in each row. Pass it to `from_dlpack` of NumPy, PyTorch, JAX or CuPy.
#[pyclass(frozen, module = "hashgrove")]
pub struct Digests {
    pub shape: [usize; 2],
    pub bytes: Bytes,
}

#[derive(Clone)]
pub enum Bytes {
    Host(Arc<Vec<u8>>),
    Gpu { card: u32, buffer: Buffer },
}

impl Bytes {
    fn address(&self) -> u64 {
        match self {
            Self::Host(bytes) => bytes.as_ptr() as u64,
            Self::Gpu { buffer, .. } => buffer.export().unwrap_or_default(),
        }
    }

    fn card(&self) -> Option<u32> {
        if let Self::Gpu { card, .. } = self { Some(*card) } else { None }
    }

    /// A copy on the host, or on its own card.
    fn copy(&self, py: Python, to_host: bool) -> PyResult<Self> {
        let bytes = self.clone();
        run(py, move |call| {
            Ok(match bytes {
                Self::Host(bytes) => Self::Host(bytes.to_vec().into()),
                Self::Gpu { buffer, .. } if to_host => Self::Host(buffer.to_vec()?.into()),
                Self::Gpu { card, buffer } => {
                    Self::Gpu { card, buffer: call.device(Some(card), Backend::Cpu)?.upload(&buffer)? }
                }
            })
        })
    }
}

#[pymethods]
impl Digests {
    /// The number of rows, and the bytes of a digest.
    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.shape.into()
    }

    /// The digests back to back, copied to the host.
    fn tobytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = match self.bytes.clone() {
            Bytes::Host(bytes) => bytes,
            Bytes::Gpu { buffer, .. } => run(py, move |_| buffer.to_vec())?.into(),
        };
        PyBytes::new_with(py, bytes.len(), |out| {
            out.copy_from_slice(&bytes);
            Ok(())
        })
    }

    fn __len__(&self) -> usize {
        self.shape[0]
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        pair_of(self.bytes.card())
    }

    /// The digests are complete, so there is nothing for the consumer's stream to wait for.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        #[allow(unused_variables)] stream: Option<&Any>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Any<'py>> {
        let is_moved = dl_device.is_some_and(|device| device != self.__dlpack_device__());
        if is_moved && (dl_device != Some(pair_of(None)) || copy == Some(false)) {
            return Err(PyBufferError::new_err("the digests can be exported where they lie, or copied to the CPU"));
        }
        let is_copy = is_moved || copy == Some(true);
        let bytes = if is_copy { self.bytes.copy(py, is_moved)? } else { self.bytes.clone() };
        let matrix = ByteMatrix { card: bytes.card(), address: bytes.address(), shape: self.shape, is_copy };
        // SAFETY: `bytes` holds the matrix, and nothing else refers to a copy.
        unsafe { matrix.export(py, max_version, Box::new(bytes)) }
    }
}

fn pair_of(card: Option<u32>) -> (u32, i32) {
    let device = device_of(card);
    (device.device_type.0, device.device_id)
}
