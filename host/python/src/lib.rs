//! `hashgrove._native`, which `python/hashgrove` wraps. It uses only the library's public API.

mod arguments;
mod digest;
mod digests;
mod dlpack;
mod error;
mod part;
mod proof;
mod rows;
mod runtime;
mod tensor;
mod tree;

// Linking this crate lets the extension load without a driver.
#[cfg(feature = "cuda")]
use hashgrove_dlopen as _;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::digest::{digest_many, digest_rows};
    #[pymodule_export]
    use crate::digests::Digests;
    #[pymodule_export]
    use crate::part::{Part, join};
    #[pymodule_export]
    use crate::proof::{Proof, verify};
    #[pymodule_export]
    use crate::runtime::devices;
    #[pymodule_export]
    use crate::tensor::PyTensor;
    #[pymodule_export]
    use crate::tree::{Tree, commit};

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
