//! `digest_many` and `digest_rows`.

use std::collections::BTreeMap;

use hashgrove::{Array, Device, Digest, Error, Hash, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::arguments::{self, Any};
use crate::digests::{Bytes, Digests};
use crate::rows::Rows;
use crate::runtime::{Place, run};
use crate::tensor::{Memory, PyTensor, Tensor};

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
