//! The Solidity types of a table's columns.

use std::fmt;
use std::str::FromStr;

use super::sol_type::SolType;
use crate::types::error::require;
use crate::{Error, Result};

const MAX_TYPES_BYTES: usize = 500;

/// The Solidity types of a table's columns. It parses from and prints as a list such as `address,uint256`.
///
/// ```
/// let types: hashgrove::input::AbiTypes = "address, uint, (bool,bytes32)[]".parse()?;
/// assert_eq!(types.to_string(), "address,uint256,(bool,bytes32)[]");
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AbiTypes(pub(super) Vec<SolType>);

impl AbiTypes {
    pub(super) fn address_and_amount() -> Self {
        Self(vec![SolType::Address, SolType::Uint(256)])
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().map(SolType::to_string).collect()
    }

    /// Refuses types that `abi.encodePacked` does not take, or under which two rows could have one message.
    pub(super) fn check_packs(&self) -> Result<()> {
        for of in &self.0 {
            let packs = match of {
                SolType::Array(item, _) => !item.is_list() && !item.is_dynamic(),
                _ => !of.is_list(),
            };
            require!(packs, "abi.encodePacked takes no {of}; use abi:{self}");
        }
        require!(
            self.0.iter().filter(|of| of.is_dynamic()).count() < 2,
            "packed:{self} is ambiguous: two of its types vary in length, so different rows can have one message; use \
             abi:{self}"
        );
        Ok(())
    }
}

impl FromStr for AbiTypes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        require!(text.len() <= MAX_TYPES_BYTES, "a list of ABI types has at most {MAX_TYPES_BYTES} bytes");
        match SolType::parse(&format!("({})", text.replace(' ', ""))) {
            Some(SolType::Tuple(types)) => Ok(Self(types)),
            _ => Err(Error::Invalid(format!("{text:?} is not a list of Solidity types, such as address,uint256"))),
        }
    }
}

impl fmt::Display for AbiTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.names().join(","))
    }
}
