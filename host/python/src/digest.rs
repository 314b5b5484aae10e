//! `digest_many` and `digest_rows`.

use std::collections::BTreeMap;
use std::sync::Arc;

use dlpark::ffi::{DLManagedTensor, DLManagedTensorVersioned};
use hashgrove::{Array, Buffer, Device, Digest, Error, Hash, Result};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::arguments::{self, Any};
use crate::dlpack::{device_of, export};
use crate::rows::Rows;
use crate::runtime::{Place, run};
use crate::tensor::{Memory, Owner, PyTensor, Tensor};

#[pyfunction]
pub fn digest_many<'py>(
    py: Python<'py>,
    tensors: Vec<PyTensor>,
    hash: &Any,
    backend: &Any,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let (hash, place) = (arguments::hash(hash)?, Place::of_backend(backend)?);
    let mut digests = run(py, move |call| {
        let mut by_card = BTreeMap::<_, Vec<_>>::new();
        tensors.iter().enumerate().for_each(|(index, tensor)| by_card.entry(tensor.0.card).or_default().push(index));
        let on_card = |(card, indices): (_, Vec<usize>)| {
            let tensors: Vec<_> = indices.iter().map(|&index| &*tensors[index].0).collect();
            let digests = digests_of(&call.device(card, place)?, &hash, &tensors)?;
            Ok(indices.into_iter().zip(digests).collect())
        };
        by_card.into_par_iter().map(on_card).collect::<Result<Vec<Vec<_>>>>().map(|digests| digests.concat())
    })?;
    digests.sort_unstable_by_key(|&(index, _)| index);
    Ok(digests.iter().map(|(_, digest)| PyBytes::new(py, digest.as_bytes())).collect())
}

/// The digests of tensors that lie on one card, or on the host.
fn digests_of(device: &Device, hash: &Hash, tensors: &[&Tensor]) -> Result<Vec<Digest>> {
    let memory = Memory::of(device, tensors.iter().copied())?;
    let arrays = tensors.iter().map(|tensor| memory.view(tensor, 0, &tensor.axes)).collect::<Result<Vec<_>>>()?;
    let Some(field) = hash.field() else { return device.hash_arrays(hash, &arrays) };
    let elements = tensors.iter().zip(&arrays).map(|(tensor, array)| tensor.elements(device, field, array, 0));
    device.hash_arrays(hash, &elements.collect::<Result<Vec<_>>>()?.iter().map(Array::contiguous).collect::<Vec<_>>())
}

#[pyfunction]
pub fn digest_rows(py: Python, matrix: PyTensor, hash: &Any, backend: &Any) -> PyResult<Digests> {
    let (hash, place, PyTensor(tensor)) = (arguments::hash(hash)?, Place::of_backend(backend)?, matrix);
    run(py, move |call| {
        let device = call.device(tensor.card, place)?;
        let rows = Rows::new(&device, &tensor, hash.field())?;
        let shape = [rows.count, hash.digest_len()];
        let Some(card) = tensor.card else {
            return Ok(Digests { shape, bytes: Bytes::Host(on_host(&device, &hash, &rows)?.into()) });
        };
        let digests = rows.with(0..rows.count, false, |all| device.hash_batch(&hash, all.messages()))?;
        // Rows with no bytes lie nowhere, so the CPU may have hashed them.
        let buffer = if digests.buffer().is_on_gpu() { digests.buffer().clone() } else { device.upload(&digests)? };
        Ok(Digests { shape, bytes: Bytes::Gpu { card, buffer } })
    })
}

fn on_host(device: &Device, hash: &Hash, rows: &Rows) -> Result<Vec<u8>> {
    let (mut bytes, len) = (Vec::new(), rows.count.saturating_mul(hash.digest_len()));
    bytes.try_reserve_exact(len).map_err(|error| Error::Io(error.into()))?;
    rows.for_each_run(false, |run| {
        device.hash_batch(hash, run.messages())?.to_bytes().map(|digests| bytes.extend(digests))
    })?;
    Ok(bytes)
}

/// A matrix of `uint8` with a digest in each row. Pass it to `from_dlpack` of NumPy, PyTorch, JAX or CuPy.
#[pyclass(frozen, module = "hashgrove")]
pub struct Digests {
    shape: [usize; 2],
    bytes: Bytes,
}

#[derive(Clone)]
enum Bytes {
    Host(Arc<Vec<u8>>),
    Gpu { card: u32, buffer: Buffer },
}

impl Bytes {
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
                    Self::Gpu { card, buffer: call.device(Some(card), Place::Cpu)?.upload(&buffer)? }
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
        let bytes = if is_moved || copy == Some(true) { self.bytes.copy(py, is_moved)? } else { self.bytes.clone() };
        let address = match &bytes {
            Bytes::Host(bytes) => bytes.as_ptr() as u64,
            Bytes::Gpu { buffer, .. } => buffer.export().unwrap_or_default(),
        };
        let (card, owner): (_, Owner) = (bytes.card(), Box::new(bytes));
        match max_version {
            Some((1.., _)) => export::<DLManagedTensorVersioned>(py, card, address, self.shape, owner),
            _ => export::<DLManagedTensor>(py, card, address, self.shape, owner),
        }
    }
}

fn pair_of(card: Option<u32>) -> (u32, i32) {
    let device = device_of(card);
    (device.device_type.0, device.device_id)
}
