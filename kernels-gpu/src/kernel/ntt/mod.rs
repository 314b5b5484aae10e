//! Number-theoretic transforms of every column of a row-major matrix.
//!
//! Every transform is Cooley and Tukey's, from natural to bit-reversed order. Its butterflies form a binary tree. The
//! root pairs row `i` with row `i + n/2`, and each half of the rows is then a child that does the same. All
//! butterflies of a node have one factor, and node `k` has the children `2k` and `2k + 1` in a table of factors.
//!
//! - Without a shift, node `k` of every stage has the factor `root^reverse(k)`. So the root is node 0, and one table of
//!   `n/2` factors serves all stages.
//! - With a shift, each stage has its own factors, in a table in heap order. Only the first pass needs the table. The
//!   rest of the shift is one product for each element, which the inverse's `1/n` needs anyway.
//!
//! Goldilocks runs a subtree of `V` rows at once. That subtree evaluates a polynomial at `x`, `x w`, `x w^2` and so on,
//! where `w` has order `V`. So it multiplies row `i` by `x^i`, and the rest is shifts. Its tables have each `x^i`.
//!
//! A *lane* is a column together with the row bits below a pass's stages. Neighbouring lanes are neighbours in
//! memory, and mostly share their factors, so the same kernels serve 4 columns and 4,000.

mod passes;
mod radix;
mod simple;
mod tile;

pub use passes::{middle, pass};
pub use simple::{horner, powers, powers_of_tiles, scale};
