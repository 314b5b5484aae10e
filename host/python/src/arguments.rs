//! Reading arguments, so that a bad one raises an exception of the package.

use std::borrow::Cow;

use hashgrove::{Digest, Hash, Scheme};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;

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
    let hash = (!hash.is_none()).then(|| self::hash(hash)).transpose()?;
    Scheme::named(&name(scheme, "scheme")?, hash).map_err(exception)
}

/// A root, in the order in which the command shows it.
pub fn root(value: &Any, scheme: &Scheme) -> PyResult<Digest> {
    let bytes: Cow<[u8]> = value.extract().map_err(|_| wrong_type(value, "a root", "bytes"))?;
    Digest::from_bytes(&bytes).map(|root| scheme.display_order(root)).map_err(exception)
}

pub fn count(value: &Any) -> PyResult<u64> {
    number(value, "a leaf count", InputError::new_err)
}

pub fn indices(values: &Any) -> PyResult<Vec<u64>> {
    list(values, "indices", |value| number(value, "an index", LeafIndexError::new_err))
}

fn number(value: &Any, what: &str, out_of_range: fn(String) -> PyErr) -> PyResult<u64> {
    value.extract().map_err(|error: PyErr| match error.is_instance_of::<PyOverflowError>(value.py()) {
        true => out_of_range(format!("{what} must be from 0 to 2**64 - 1")),
        false => wrong_type(value, what, "an integer"),
    })
}

pub fn list<T>(values: &Any, what: &str, item: impl Fn(&Any) -> PyResult<T>) -> PyResult<Vec<T>> {
    let values = values.try_iter().map_err(|_| wrong_type(values, what, "a list"))?;
    let items = values.take(MAX_ITEMS + 1).map(|value| item(&value?)).collect::<PyResult<Vec<_>>>()?;
    if items.len() > MAX_ITEMS {
        return Err(InputError::new_err(format!("there may be at most {MAX_ITEMS} {what}")));
    }
    Ok(items)
}
