//! `verify`, and the proofs that it checks.

use std::sync::Arc;

use hashgrove::{Error, Messages, Scheme, Verifier};
use pyo3::prelude::*;

use crate::arguments::{self, Any, wrong_type};
use crate::error::{Rejected, exception};
use crate::rows::{Rows, Source};
use crate::runtime::{Backend, run};

/// An opening of some leaves. What it says of itself is the prover's claim.
#[pyclass(frozen, eq, module = "hashgrove")]
#[derive(PartialEq)]
pub struct Proof(pub Arc<hashgrove::Proof>);

#[pymethods]
impl Proof {
    /// The leaf count that the proof claims for the tree.
    #[getter]
    fn leaf_count(&self) -> u64 {
        self.0.leaf_count()
    }

    /// The indices that the proof claims to open, ascending. To rely on an index, give it to `verify`.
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
        let bytes = arguments::json(text)?;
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
#[expect(clippy::too_many_arguments, reason = "they are those of the Python function")]
pub fn verify(
    proof: &Any,
    root: &Any,
    leaf_count: &Any,
    hash: &Any,
    scheme: &Any,
    source: Option<Source>,
    indices: &Any,
    width: &Any,
) -> PyResult<()> {
    let py = proof.py();
    let proof = proof.cast::<Proof>().map_err(|_| wrong_type(proof, "proof", "a Proof"))?.get().0.clone();
    let scheme = arguments::scheme(hash, scheme)?;
    if scheme.name() == "sealed" && proof.scheme_name() == "plain" {
        return Err(Rejected::new_err(
            "the proof is of a plain tree, not a sealed one; if the root is plain, add scheme=\"plain\" and leaf_count",
        ));
    }
    let verifier = verifier(&scheme, root, leaf_count, width)?;
    let indices = arguments::optional(indices, arguments::indices)?;
    run(py, move |call| {
        let mut claim = verifier.claim();
        if let Some(indices) = &indices {
            claim.set_indices(indices)?;
        }
        if let Some(source) = &source {
            let device = call.device(source.card(), Backend::Cpu)?;
            let rows = Rows::of_tree(&device, source, &scheme)?;
            // Rows may have to be copied, so too many are rejected first.
            let wanted = indices.as_deref().unwrap_or(proof.indices()).len();
            if rows.count != wanted {
                return Err(Error::Rejected(format!("there are {} rows for {wanted} indices", rows.count)));
            }
            rows.with(0..rows.count, true, |all| {
                let on_host = || device.upload(all.data)?.to_vec();
                match (scheme.takes_messages(), source.card()) {
                    (false, _) => claim.push_leaves(&on_host()?),
                    (true, None) => claim.push(all.messages),
                    // The CPU hashes the rows, so that checking a proof does not rely on the GPU.
                    (true, Some(_)) => claim.push(Messages::strided(&on_host()?, wanted, rows.longest, rows.longest)),
                }
            })?;
        }
        claim.verify(&proof)
    })
}

fn verifier(scheme: &Scheme, root: &Any, leaf_count: &Any, width: &Any) -> PyResult<Verifier> {
    let root = arguments::root(root, scheme)?;
    let verifier = match arguments::optional(leaf_count, |count| arguments::count(count, "leaf_count"))? {
        Some(leaf_count) => Verifier::new(scheme, root, leaf_count),
        None => Verifier::from_root(scheme, root),
    };
    let verifier = verifier.map_err(exception)?;
    Ok(match arguments::optional(width, |width| arguments::count(width, "width"))? {
        Some(width) => verifier.with_width(width),
        None => verifier,
    })
}
