//! The kernels that build the levels of a tree.

mod reduce;
mod reduce_pow2;
mod reduce_sliced;

#[allow(unused_imports, reason = "only one family uses it from outside")]
pub(crate) use reduce::Level;
pub use reduce::reduce;
pub use reduce_pow2::*;
pub use reduce_sliced::*;
