//! The Solidity types of a table's columns, which the `alloy-dyn-abi` crate parses.

use std::fmt;
use std::str::FromStr;

use alloy_dyn_abi::DynSolType;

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
pub struct AbiTypes(pub(super) Vec<DynSolType>);

impl AbiTypes {
    pub(super) fn address_and_amount() -> Self {
        Self(vec![DynSolType::Address, DynSolType::Uint(256)])
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().map(name_of).collect()
    }

    /// Refuses types that `abi.encodePacked` does not take, or under which two rows could have one message.
    pub(super) fn check_packs(&self) -> Result<()> {
        for of in &self.0 {
            let packs = match of {
                DynSolType::Array(item) | DynSolType::FixedArray(item, _) => !is_list(item) && !item.is_dynamic(),
                _ => !is_list(of),
            };
            require!(packs, "abi.encodePacked takes no {}; use abi:{self}", name_of(of));
        }
        require!(
            self.0.iter().filter(|of| of.is_dynamic()).count() < 2,
            "packed:{self} is ambiguous: two of its types vary in length, so different rows can have one message; use \
             abi:{self}"
        );
        Ok(())
    }
}

/// Whether the type is an array or a tuple.
pub fn is_list(of: &DynSolType) -> bool {
    matches!(of, DynSolType::Array(_) | DynSolType::FixedArray(..) | DynSolType::Tuple(_))
}

/// The crate writes a tuple of one type with a comma at its end, which Solidity does not.
pub fn name_of(of: &DynSolType) -> String {
    of.sol_type_name().replace(",)", ")")
}

fn holds_data(of: &DynSolType) -> bool {
    match of {
        DynSolType::Array(inner) | DynSolType::FixedArray(inner, _) => holds_data(inner),
        DynSolType::Tuple(types) => !types.is_empty() && types.iter().all(holds_data),
        other => *other != DynSolType::Function,
    }
}

impl FromStr for AbiTypes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        require!(text.len() <= MAX_TYPES_BYTES, "a list of ABI types has at most {MAX_TYPES_BYTES} bytes");
        match DynSolType::parse(&format!("({})", text.replace(' ', ""))).ok().filter(holds_data) {
            Some(DynSolType::Tuple(types)) => Ok(Self(types)),
            _ => Err(Error::Invalid(format!("{text:?} is not a list of Solidity types, such as address,uint256"))),
        }
    }
}

impl fmt::Display for AbiTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.names().join(","))
    }
}
