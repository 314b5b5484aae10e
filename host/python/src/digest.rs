//! `digest_many` and `digest_rows`.

use std::collections::BTreeMap;

use hashgrove::{Array, Device, Digest, Error, Hash, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::arguments::{self, Any};
use crate::digests::{Bytes, Digests};
use crate::error::InputError;
use crate::rows::{Rows, Source};
use crate::runtime::{Backend, run};
use crate::tensor::{Memory, PyTensor};

/// A tensor, and the words that name it at the start of an error's message.
type Labelled = (String, PyTensor);

#[pyfunction]
pub fn digest_many<'py>(
    py: Python<'py>,
    tensors: Vec<Labelled>,
    hash: &Any,
    backend: &Any,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let hash = arguments::hash(hash)?;
    let backend = Backend::named(backend)?;
    if !hash.has_padding() {
        return Err(InputError::new_err(format!(
            "{hash} has no padding, so an input with zeros appended can have the same digest; choose another hash, \
             or give rows of a known width to digest_rows"
        )));
    }
    let mut digests = run(py, move |call| {
        let mut by_card = BTreeMap::<_, Vec<_>>::new();
        for (index, (_, PyTensor(tensor))) in tensors.iter().enumerate() {
            by_card.entry(tensor.card).or_default().push(index);
        }
        let on_card = |(card, indices): (_, Vec<usize>)| {
            let tensors: Vec<_> = indices.iter().map(|&index| &tensors[index]).collect();
            let digests = digests_of(&call.device(card, backend)?, &hash, &tensors)?;
            Ok(indices.into_iter().zip(digests).collect())
        };
        by_card.into_par_iter().map(on_card).collect::<Result<Vec<Vec<_>>>>().map(|digests| digests.concat())
    })?;
    digests.sort_unstable_by_key(|&(index, _)| index);
    Ok(digests.iter().map(|(_, digest)| PyBytes::new(py, digest.as_bytes())).collect())
}

/// The digests of tensors that lie on one card, or on the host.
fn digests_of(device: &Device, hash: &Hash, labelled: &[&Labelled]) -> Result<Vec<Digest>> {
    let tensors = || labelled.iter().map(|(_, PyTensor(tensor))| &**tensor);
    let memory = Memory::of(device, tensors())?;
    let arrays = tensors().map(|tensor| memory.view(tensor, 0, &tensor.axes)).collect::<Result<Vec<_>>>()?;
    let Some(field) = hash.field() else { return device.hash_arrays(hash, &arrays) };
    let elements = labelled.iter().zip(&arrays).map(|((label, PyTensor(tensor)), array)| {
        tensor.elements(device, field, array, 0).map_err(|error| match error {
            Error::Invalid(reason) => Error::Invalid(format!("{label}{reason}")),
            error => error,
        })
    });
    device.hash_arrays(hash, &elements.collect::<Result<Vec<_>>>()?.iter().map(Array::contiguous).collect::<Vec<_>>())
}

#[pyfunction]
pub fn digest_rows(py: Python, source: Source, hash: &Any, backend: &Any) -> PyResult<Digests> {
    let hash = arguments::hash(hash)?;
    let backend = Backend::named(backend)?;
    run(py, move |call| {
        let device = call.device(source.card(), backend)?;
        let rows = Rows::new(&device, &source, hash.field())?;
        if !hash.has_padding() && rows.other_len_than(rows.longest).is_some() {
            return Err(Error::Invalid(format!("{hash} has no padding, so its messages must all have one length")));
        }
        let shape = [rows.count, hash.digest_len()];
        let Some(card) = source.card() else {
            return Ok(Digests { shape, bytes: Bytes::Host(on_host(&device, &hash, &rows)?.into()) });
        };
        let digests = rows.with(0..rows.count, false, |all| device.hash_batch(&hash, all.messages))?;
        // Rows with no bytes lie nowhere, so the CPU may have hashed them.
        let buffer = if digests.buffer().is_on_gpu() { digests.buffer().clone() } else { device.upload(&digests)? };
        Ok(Digests { shape, bytes: Bytes::Gpu { card, buffer } })
    })
}

fn on_host(device: &Device, hash: &Hash, rows: &Rows) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let len = rows.count.saturating_mul(hash.digest_len());
    bytes.try_reserve_exact(len).map_err(|error| Error::Io(error.into()))?;
    rows.for_each_run(false, |run| {
        device.hash_batch(hash, run.messages)?.to_bytes().map(|digests| bytes.extend(digests))
    })?;
    Ok(bytes)
}
