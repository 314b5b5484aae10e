//! Reading arguments, so that a bad one raises an exception of the package.

use std::borrow::Cow;

use hashgrove::{Digest, Hash, Scheme};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes};

use crate::error::{InputError, InputTypeError, LeafIndexError, exception};

/// The most indices or parts in one call, so that an endless iterable is refused.
const MAX_ITEMS: usize = 1 << 21;

pub type Any<'py> = Bound<'py, PyAny>;

pub fn wrong_type(value: &Any, what: &str, wanted: &str) -> PyErr {
    let found = value.get_type().name().map_or_else(|_| "another type".into(), |name| name.to_string());
    InputTypeError::new_err(format!("{what} must be {wanted}, not {found}"))
}

pub fn name(value: &Any, what: &str) -> PyResult<String> {
    value.extract().map_err(|_| wrong_type(value, what, "a str"))
}

pub fn hash(value: &Any) -> PyResult<Hash> {
    name(value, "hash")?.parse().map_err(exception)
}

pub fn scheme(hash: &Any, scheme: &Any) -> PyResult<Scheme> {
    let hash = optional(hash, self::hash)?;
    Scheme::named(&name(scheme, "scheme")?, hash).map_err(exception)
}

/// A root, in the order in which the command shows it.
pub fn root(value: &Any, scheme: &Scheme) -> PyResult<Digest> {
    let bytes: Cow<[u8]> = value.extract().map_err(|_| wrong_type(value, "a root", "bytes"))?;
    Digest::from_bytes(&bytes).map(|root| scheme.display_order(root)).map_err(exception)
}

/// A root as Python is given it, in the order in which the command shows it.
pub fn shown<'py>(py: Python<'py>, root: Digest, scheme: &Scheme) -> Bound<'py, PyBytes> {
    PyBytes::new(py, scheme.display_order(root).as_bytes())
}

pub fn json(value: &Any) -> PyResult<Vec<u8>> {
    let text = value.extract::<String>().map(String::into_bytes);
    let bytes = text.or_else(|_| value.extract::<Cow<[u8]>>().map(Cow::into_owned));
    bytes.map_err(|_| wrong_type(value, "the JSON", "a str or bytes"))
}

/// `read` of an argument, unless it is `None`.
pub fn optional<T>(value: &Any, read: impl FnOnce(&Any) -> PyResult<T>) -> PyResult<Option<T>> {
    (!value.is_none()).then(|| read(value)).transpose()
}

pub fn count(value: &Any, what: &str) -> PyResult<u64> {
    number(value, what, InputError::new_err)
}

pub fn indices(values: &Any) -> PyResult<Vec<u64>> {
    list(values, "indices", |value| number(value, "an index", LeafIndexError::new_err))
}

fn number(value: &Any, what: &str, out_of_range: fn(String) -> PyErr) -> PyResult<u64> {
    match value.extract::<u64>() {
        // Python's and PyTorch's bools convert to 0 and 1, so a mask would pass for a list of indices.
        Ok(0 | 1) | Err(_) if is_of_mask(value)? => Err(InputTypeError::new_err(format!(
            "{what} must be an integer, not a bool of a mask; give the indices where the mask is true"
        ))),
        Ok(number) => Ok(number),
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => {
            Err(out_of_range(format!("{what} must be from 0 to 2**64 - 1")))
        }
        Err(_) => Err(wrong_type(value, what, "an integer")),
    }
}

/// PyTorch also reads a tensor of `uint8` as a mask.
fn is_of_mask(value: &Any) -> PyResult<bool> {
    match value.getattr_opt("dtype")? {
        Some(dtype) => Ok(matches!(dtype.str()?.to_str()?, "bool" | "torch.bool" | "torch.uint8")),
        None => Ok(value.is_instance_of::<PyBool>()),
    }
}

pub fn list<T>(values: &Any, what: &str, item: impl Fn(&Any) -> PyResult<T>) -> PyResult<Vec<T>> {
    let values = values.try_iter().map_err(|_| wrong_type(values, what, "a list"))?;
    let items = values.take(MAX_ITEMS + 1).map(|value| item(&value?)).collect::<PyResult<Vec<_>>>()?;
    if items.len() > MAX_ITEMS {
        return Err(InputError::new_err(format!("there may be at most {MAX_ITEMS} {what}")));
    }
    Ok(items)
}
