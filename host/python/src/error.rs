//! The library's errors as the package's exceptions.

use std::io::ErrorKind;

use hashgrove::Error;
use pyo3::{PyErr, import_exception};

import_exception!(hashgrove._errors, DeviceError);
import_exception!(hashgrove._errors, InputError);
import_exception!(hashgrove._errors, InputTypeError);
import_exception!(hashgrove._errors, LeafIndexError);
import_exception!(hashgrove._errors, OutOfMemory);
import_exception!(hashgrove._errors, Rejected);

/// The flags of the command that the library's messages name, and the arguments that take their place here.
const ARGUMENTS: [(&str, &str); 4] =
    [("--data", "rows="), ("--index", "indices="), ("--leaf-count", "leaf_count="), ("--width", "width=")];

pub fn exception(error: Error) -> PyErr {
    let message = ARGUMENTS.iter().fold(error.to_string(), |message, (flag, argument)| message.replace(flag, argument));
    match error {
        Error::Rejected(_) => Rejected::new_err(message),
        Error::OutOfMemory { .. } => OutOfMemory::new_err(message),
        Error::Io(error) if error.kind() == ErrorKind::OutOfMemory => OutOfMemory::new_err("out of host memory"),
        Error::Invalid(_)
        | Error::Unsupported(_)
        | Error::NoLeaves
        | Error::NotCanonical { .. }
        | Error::Malformed(_) => InputError::new_err(message),
        _ => DeviceError::new_err(message),
    }
}
