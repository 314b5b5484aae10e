//! One row of an airdrop, as it is written beside its proof.

use crate::AbiRows;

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

impl AbiRows {
    /// The rows, in order.
    pub fn iter(&self) -> impl Iterator<Item = AbiRow> {
        self.lines().map(|line| AbiRow { types: self.types.clone(), values: String::from_utf8_lossy(line).into() })
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.json.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end)
    }
}
