//! The kernels that only Poseidon2 has.

mod reduce;
mod rows;
mod team;

pub use reduce::reduce_by;
pub use rows::{resume, rows_by};
