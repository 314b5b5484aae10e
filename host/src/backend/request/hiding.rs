//! The masks of a hiding proof, as the back ends see them.

use super::View;
use crate::Field;

/// The first `len` bytes of one stream of uniform elements.
pub struct RandomStream<'a> {
    pub field: Field,
    pub key: &'a [u32; 8],
    pub number: u32,
    pub len: usize,
}

/// Linear combinations of lists of `len` bytes of elements, which all have one encoding.
pub struct Mixture<'a> {
    pub field: Field,
    pub len: usize,
    /// The lists in each combination, each with its canonical factor.
    pub sums: Vec<Vec<(View<'a>, u64)>>,
}
