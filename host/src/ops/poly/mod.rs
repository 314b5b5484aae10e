//! Polynomials, as the columns of a matrix.

mod commit;
mod transform;
