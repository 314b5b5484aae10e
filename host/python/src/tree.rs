//! `commit`, and the tree that it makes.

use std::sync::Arc;

use hashgrove::{Digest, Error, Scheme, TreeTop};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{self, Any};
use crate::error::{LeafIndexError, exception};
use crate::part::Part;
use crate::proof::Proof;
use crate::rows::{Rows, Source};
use crate::runtime::{Backend, run};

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
pub fn commit(py: Python, source: Source, hash: &Any, scheme: &Any, backend: &Any) -> PyResult<Tree> {
    let scheme = arguments::scheme(hash, scheme)?;
    let backend = Backend::named(backend)?;
    run(py, move |call| {
        let device = call.device(source.card(), backend)?;
        let rows = Rows::of_tree(&device, &source, &scheme)?;
        let are_leaves = !scheme.takes_messages();
        // A broadcast array can have more rows than a tree could be kept for. Refuse it before any is hashed.
        let tree_bytes = rows.count.saturating_mul(2 * scheme.hash().digest_len());
        Vec::<u8>::new().try_reserve_exact(tree_bytes).map_err(|error| Error::Io(error.into()))?;
        let (root, nodes) = if source.card().is_some() {
            let tree = rows.with(0..rows.count, are_leaves, |all| match are_leaves {
                true => device.tree(&scheme, all.data),
                false => device.commit(&scheme, all.messages),
            })?;
            (tree.root(), Nodes::OnCard(tree.into()))
        } else {
            let mut builder = device.tree_builder(&scheme).keep_from_level(0)?;
            rows.for_each_run(are_leaves, |run| {
                if are_leaves { builder.push_leaves(run.data) } else { builder.push(run.messages) }
            })?;
            let top = builder.finish()?;
            (top.root(), Nodes::OnHost(top.into()))
        };
        Ok(Tree { scheme, root, leaf_count: rows.count as u64, nodes: nodes.into() })
    })
}

#[pymethods]
impl Tree {
    /// The root.
    #[getter]
    fn root<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        arguments::shown(py, self.root, &self.scheme)
    }

    /// What `join` needs of this tree to make it a part of a larger one.
    #[getter]
    fn part(&self) -> PyResult<Part> {
        let part = match &*self.nodes {
            Nodes::OnCard(tree) => tree.part(),
            Nodes::OnHost(top) => top.part(),
        };
        part.map(Part).map_err(exception)
    }

    /// One proof of the leaves at these indices, which may be in any order.
    fn open(&self, py: Python, indices: &Any) -> PyResult<Proof> {
        let indices = arguments::indices(indices)?;
        if let Some(index) = indices.iter().find(|&&index| index >= self.leaf_count) {
            return Err(LeafIndexError::new_err(format!("there is no leaf {index}: the tree has {}", self.leaf_count)));
        }
        let nodes = self.nodes.clone();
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
