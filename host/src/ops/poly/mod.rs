//! Polynomials, as the columns of a matrix.

mod bands;
mod commit;
mod transform;

pub use bands::{Bands, HostColumns};
