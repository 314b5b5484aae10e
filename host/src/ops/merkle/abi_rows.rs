//! The Solidity values of a table's rows.

use std::fmt;

/// The Solidity values of a table's rows, for the dump and the proofs of their tree. `input::Reader::take_rows` gives
/// them.
#[derive(Clone, PartialEq, Eq)]
pub struct AbiRows {
    pub(crate) types: Vec<String>,
    /// A line for each row, which is a JSON array of its values.
    pub(crate) json: Vec<u8>,
}

impl fmt::Debug for AbiRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AbiRows").field("types", &self.types).finish_non_exhaustive()
    }
}
