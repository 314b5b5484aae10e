//! Lifted matrices, as the back ends see them.

use super::{Columns, View};
use crate::Encoding;
use crate::types::hash::Instance;

/// Matrices of one height, over Goldilocks and in bit-reversed order.
pub struct Tier<'a> {
    pub log_height: u32,
    pub matrices: Vec<(Columns<'a>, Encoding)>,
    /// The results of the tier before, if there is one.
    pub carried: Option<Carried<'a>>,
}

/// One result for every `2^log_repeats` neighbouring rows.
#[derive(Clone, Copy)]
pub struct Carried<'a> {
    pub results: View<'a>,
    pub log_repeats: u32,
}

/// Taking the rows of a tier into the states of a lifted tree's leaves.
pub struct Absorption<'a> {
    /// A hash that has lifted leaves.
    pub instance: Instance<'a>,
    pub tier: Tier<'a>,
    /// The aligned widths of all tiers, summed.
    pub aligned_width: u32,
}
