//! The Solidity values of an airdrop's rows, as JSON.

use std::fmt;

/// The Solidity values of a table's rows, for the dump and the proofs of their tree. `input::Reader::take_rows` gives
/// them.
#[derive(Clone, PartialEq, Eq)]
pub struct AbiRows {
    pub(crate) types: Vec<String>,
    /// A line for each row, which is a JSON array of its values.
    pub(crate) json: Vec<u8>,
}

impl AbiRows {
    /// The rows, in order.
    pub fn iter(&self) -> impl Iterator<Item = AbiRow> {
        self.lines().map(|line| AbiRow { types: self.types.clone(), values: String::from_utf8_lossy(line).into() })
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.json.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end)
    }
}

impl fmt::Debug for AbiRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AbiRows").field("types", &self.types).finish_non_exhaustive()
    }
}

/// The Solidity values of one row, which [`Proof::to_airdrop_json`](crate::Proof::to_airdrop_json) writes beside its
/// proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AbiRow {
    pub(super) types: Vec<String>,
    pub(super) values: String,
}

impl AbiRow {
    /// The type of each value, such as `address`.
    pub fn types(&self) -> &[String] {
        &self.types
    }

    /// The values, as a JSON array in the form that OpenZeppelin's library takes.
    pub fn values(&self) -> &str {
        &self.values
    }
}
