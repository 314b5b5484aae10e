//! `commit`, `verify` and `join`, with trees and proofs. Digests are in the order in which the command shows them.

use std::borrow::Cow;
use std::sync::Arc;

use hashgrove::{Device, Digest, Error, Result, Scheme, TreeTop, Verifier};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{self, Any, wrong_type};
use crate::error::{LeafIndexError, exception};
use crate::rows::Rows;
use crate::runtime::{Place, run};
use crate::tensor::PyTensor;

/// The bytes of each leaf's block in BitTorrent v2, but the last's.
const BITTORRENT_BLOCK: usize = 16 << 10;

/// A Merkle tree. It keeps its own nodes, and nothing of the array that it was built from.
#[pyclass(frozen, module = "hashgrove")]
pub struct Tree {
    scheme: Scheme,
    root: Digest,
    /// The number of leaves.
    #[pyo3(get)]
    leaf_count: u64,
    nodes: Arc<Nodes>,
}

enum Nodes {
    OnCard(Box<hashgrove::Tree>),
    OnHost(Box<TreeTop>),
}

#[pyfunction]
pub fn commit(py: Python, matrix: PyTensor, hash: &Any, scheme: &Any, backend: &Any) -> PyResult<Tree> {
    let (scheme, place, PyTensor(tensor)) = (arguments::scheme(hash, scheme)?, Place::of_backend(backend)?, matrix);
    run(py, move |call| {
        let device = call.device(tensor.card, place)?;
        let (rows, are_leaves) = (Rows::new(&device, &tensor, scheme.hash().field())?, !scheme.takes_messages());
        check_rows(&scheme, &rows)?;
        let (root, nodes) = if tensor.card.is_some() {
            let tree = rows.with(0..rows.count, are_leaves, |all| match are_leaves {
                true => device.tree(&scheme, all.data),
                false => device.commit(&scheme, all.messages()),
            })?;
            (tree.root(), Nodes::OnCard(tree.into()))
        } else {
            let mut builder = device.tree_builder(&scheme).keep_from_level(0)?;
            rows.for_each_run(are_leaves, |run| {
                if are_leaves { builder.push_leaves(run.data) } else { builder.push(run.messages()) }
            })?;
            let top = builder.finish()?;
            (top.root(), Nodes::OnHost(top.into()))
        };
        Ok(Tree { scheme, root, leaf_count: rows.count as u64, nodes: nodes.into() })
    })
}

/// Refuses rows of a length that the scheme's format does not have, and more of them than a tree could be kept for.
fn check_rows(scheme: &Scheme, rows: &Rows) -> Result<()> {
    let (len, size) = (rows.len(), scheme.hash().digest_len());
    let wanted = match scheme.name() {
        "ssz" => size,
        "bittorrent-v2" if rows.count > 1 || len > BITTORRENT_BLOCK => BITTORRENT_BLOCK,
        _ => len,
    };
    if len != wanted {
        return Err(Error::Invalid(format!("under the {scheme} scheme a row has {wanted} bytes, not {len}")));
    }
    Vec::<u8>::new().try_reserve_exact(rows.count.saturating_mul(2 * size)).map_err(|error| Error::Io(error.into()))
}

#[pymethods]
impl Tree {
    /// The root.
    #[getter]
    fn root<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.scheme.display_order(self.root).as_bytes())
    }

    /// One proof of the leaves at these indices, which may be in any order.
    fn open(&self, py: Python, indices: &Any) -> PyResult<Proof> {
        let (indices, nodes, count) = (arguments::indices(indices)?, self.nodes.clone(), self.leaf_count);
        if let Some(index) = indices.iter().find(|&&index| index >= count) {
            return Err(LeafIndexError::new_err(format!("there is no leaf {index}: the tree has {count}")));
        }
        let open = move || match &*nodes {
            Nodes::OnCard(tree) => tree.open(&indices),
            Nodes::OnHost(top) => top.open(&indices),
        };
        run(py, move |_| open().map(|proof| Proof(proof.into())))
    }

    fn __repr__(&self) -> String {
        let Self { scheme, leaf_count, .. } = self;
        format!("<Tree of {leaf_count} leaves, {scheme}, {}, root {}>", scheme.hash(), scheme.display_order(self.root))
    }
}

/// An opening of some leaves. Trust nothing in it until `verify` has accepted it.
#[pyclass(frozen, eq, module = "hashgrove")]
#[derive(PartialEq)]
pub struct Proof(Arc<hashgrove::Proof>);

#[pymethods]
impl Proof {
    /// The leaf count that the proof claims for the tree.
    #[getter]
    fn leaf_count(&self) -> u64 {
        self.0.leaf_count()
    }

    /// The indices of the opened leaves, ascending.
    #[getter]
    fn indices(&self) -> Vec<u64> {
        self.0.indices().to_vec()
    }

    /// The proof in the format that the `hashgrove` command reads and writes.
    fn to_json(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.0.to_json()).map_err(exception)
    }

    /// Reads what `to_json` or the command wrote.
    #[staticmethod]
    fn from_json(py: Python, text: &Any) -> PyResult<Self> {
        let bytes = text
            .extract::<String>()
            .map(String::into_bytes)
            .or_else(|_| text.extract::<Cow<[u8]>>().map(Cow::into_owned));
        let bytes = bytes.map_err(|_| wrong_type(text, "the JSON", "a str or bytes"))?;
        py.detach(|| hashgrove::Proof::read_json(&bytes[..])).map(|proof| Self(proof.into())).map_err(exception)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Any<'py>, (String,))> {
        Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json(py)?,)))
    }

    fn __repr__(&self) -> String {
        format!("<Proof of {} of {} leaves>", self.0.indices().len(), self.0.leaf_count())
    }
}

#[pyfunction]
pub fn verify(
    proof: &Any,
    root: &Any,
    leaf_count: &Any,
    hash: &Any,
    scheme: &Any,
    rows: Option<PyTensor>,
    indices: &Any,
) -> PyResult<()> {
    let (py, scheme) = (proof.py(), arguments::scheme(hash, scheme)?);
    let verifier =
        Verifier::new(&scheme, arguments::root(root, &scheme)?, arguments::count(leaf_count)?).map_err(exception)?;
    let proof = proof.cast::<Proof>().map_err(|_| wrong_type(proof, "proof", "a Proof"))?.get().0.clone();
    let wanted = (!indices.is_none()).then(|| arguments::indices(indices)).transpose()?;
    run(py, move |call| {
        let indices = wanted.as_deref().unwrap_or(proof.indices());
        let Some(PyTensor(tensor)) = rows else { return verifier.verify_indices(&proof, indices) };
        let device = call.device(tensor.card, Place::Cpu)?;
        let rows = Rows::new(&device, &tensor, scheme.hash().field())?;
        if rows.count != indices.len() {
            return Err(Error::Rejected(format!("there are {} rows for {} indices", rows.count, indices.len())));
        }
        verifier.verify_leaves(&proof, indices, &leaves_of(&device, &scheme, &rows)?)
    })
}

/// The CPU hashes the rows, so that checking a proof does not rely on the GPU.
fn leaves_of(device: &Device, scheme: &Scheme, rows: &Rows) -> Result<Vec<Digest>> {
    let (bytes, len) = (rows.with(0..rows.count, true, |all| device.upload(all.data)?.to_vec())?, rows.len());
    (0..rows.count).map(|row| scheme.leaf(&bytes[row * len..][..len])).collect()
}

#[pyfunction]
pub fn join<'py>(parts: &Any<'py>, hash: &Any, scheme: &Any) -> PyResult<Bound<'py, PyBytes>> {
    let (py, scheme) = (parts.py(), arguments::scheme(hash, scheme)?);
    let parts = arguments::list(parts, "parts", |part| {
        let [root, count]: [Any; 2] =
            part.extract().map_err(|_| wrong_type(part, "a part", "a root and a leaf count"))?;
        Ok((arguments::root(&root, &scheme)?, arguments::count(&count)?))
    })?;
    let root = run(py, move |_| scheme.join(&parts).map(|root| scheme.display_order(root)))?;
    Ok(PyBytes::new(py, root.as_bytes()))
}
