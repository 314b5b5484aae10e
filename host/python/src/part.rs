//! `join`, and the parts that it takes.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{self, Any, wrong_type};
use crate::error::{InputError, exception};
use crate::runtime::run;

/// A tree as a part of a larger one: its top node, with its hash, scheme and size. It can be pickled.
#[pyclass(frozen, eq, module = "hashgrove")]
#[derive(PartialEq)]
pub struct Part(pub hashgrove::Part);

#[pymethods]
impl Part {
    /// The name of the hash.
    #[getter]
    fn hash(&self) -> &'static str {
        self.0.scheme().hash().name()
    }

    /// The name of the scheme.
    #[getter]
    fn scheme(&self) -> &'static str {
        self.0.scheme().name()
    }

    /// The number of leaves.
    #[getter]
    fn leaf_count(&self) -> u64 {
        self.0.leaf_count()
    }

    /// The part in the format that the library reads and writes.
    fn to_json(&self) -> PyResult<String> {
        self.0.to_json().map_err(exception)
    }

    /// Reads what `to_json` wrote.
    #[staticmethod]
    fn from_json(text: &Any) -> PyResult<Self> {
        hashgrove::Part::read_json(&arguments::json(text)?[..]).map(Self).map_err(exception)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Any<'py>, (String,))> {
        Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json()?,)))
    }

    fn __repr__(&self) -> String {
        format!("<Part of {} leaves, {}, {}>", self.leaf_count(), self.scheme(), self.hash())
    }
}

#[pyfunction]
pub fn join<'py>(parts: &Any<'py>, hash: &Any, scheme: &Any) -> PyResult<Bound<'py, PyBytes>> {
    let py = parts.py();
    let parts = arguments::list(parts, "parts", |part| match part.cast::<Part>() {
        Ok(part) => Ok(part.get().0.clone()),
        Err(_) => Err(wrong_type(part, "each part", "a tree's `part`, which names its hash and scheme")),
    })?;
    let whole = run(py, move |_| hashgrove::Part::join(&parts))?;
    let found = whole.scheme();
    let hash = arguments::optional(hash, arguments::hash)?;
    let scheme = arguments::optional(scheme, |name| arguments::scheme(py.None().bind(py), name))?;
    if hash.is_some_and(|hash| hash != *found.hash()) || scheme.is_some_and(|scheme| scheme.name() != found.name()) {
        return Err(InputError::new_err(format!(
            "the parts are of {found} trees with {}, which is not the hash or scheme that was given",
            found.hash()
        )));
    }
    Ok(arguments::shown(py, whole.root(), found))
}
