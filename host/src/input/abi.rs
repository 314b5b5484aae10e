//! Rows of Solidity values, encoded by the `alloy-dyn-abi` crate.
//!
//! That crate reads `1e18` and `1.5 ether` as numbers, and ignores an address's checksum. In a table those are signs of
//! damage, so the single values are read here.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, B256, I256, Sign, U256};
use arrayvec::ArrayString;
use serde_json::Value;

use super::cells::Cell;
use super::digits::{DIGITS, decode, has_hex_run, without_0x};
use super::element::{digits_of, why_no_integer};
use super::excerpt;
use super::text::{Out, Reason};
use crate::types::error::require;
use crate::{Error, Result};

const MAX_TYPES_BYTES: usize = 500;
/// The longest cell that holds an array or a tuple. Its values take some hundred times as much memory.
const MAX_LIST_BYTES: usize = 1 << 20;

/// The Solidity types of a table's columns. It parses from and prints as a list such as `address,uint256`.
///
/// ```
/// let types: hashgrove::input::AbiTypes = "address, uint, (bool,bytes32)[]".parse()?;
/// assert_eq!(types.to_string(), "address,uint256,(bool,bytes32)[]");
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AbiTypes(ArrayString<MAX_TYPES_BYTES>);

impl AbiTypes {
    pub(super) fn address_and_amount() -> Self {
        "address,uint256".parse().expect("these are types")
    }

    pub(super) fn encoder(self, keeps_json: bool) -> Arc<Encoder> {
        Arc::new(Encoder { types: self.types(), keeps_json })
    }

    pub(super) fn names(self) -> Vec<String> {
        self.types().iter().map(name_of).collect()
    }

    fn types(self) -> Vec<DynSolType> {
        parse_types(&self.0).expect("they were parsed before")
    }
}

fn parse_types(text: &str) -> Option<Vec<DynSolType>> {
    match DynSolType::parse(&format!("({})", text.replace(' ', ""))) {
        Ok(DynSolType::Tuple(types)) if !types.is_empty() && types.iter().all(holds_data) => Some(types),
        _ => None,
    }
}

fn holds_data(of: &DynSolType) -> bool {
    match of {
        DynSolType::Array(inner) | DynSolType::FixedArray(inner, _) => holds_data(inner),
        DynSolType::Tuple(types) => !types.is_empty() && types.iter().all(holds_data),
        other => *other != DynSolType::Function,
    }
}

/// The crate writes a tuple of one type with a comma at its end, which Solidity does not.
fn name_of(of: &DynSolType) -> String {
    of.sol_type_name().replace(",)", ")")
}

impl FromStr for AbiTypes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let too_long = || Error::Invalid(format!("a list of ABI types has at most {MAX_TYPES_BYTES} bytes"));
        require!(text.len() <= MAX_TYPES_BYTES, "{}", too_long());
        let types = parse_types(text).ok_or_else(|| {
            Error::Invalid(format!("{text:?} is not a list of Solidity types; write it as abi:address,uint256"))
        })?;
        ArrayString::from(&types.iter().map(name_of).collect::<Vec<_>>().join(",")).map(Self).map_err(|_| too_long())
    }
}

impl fmt::Display for AbiTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Turns rows of cells into messages.
pub struct Encoder {
    types: Vec<DynSolType>,
    keeps_json: bool,
}

impl Encoder {
    pub fn width(&self) -> usize {
        self.types.len()
    }

    /// Whether a header would pass for a row.
    pub fn takes_any_text(&self) -> bool {
        self.types.iter().all(|of| *of == DynSolType::String)
    }

    /// Whether a cell that is no number looks more like a value than like the name of a column.
    pub fn is_meant_as_value(cell: &[u8]) -> bool {
        boolean(cell).is_some() || has_hex_run(cell, 16)
    }

    /// Appends the encoding of a row. `count` is its number of cells, without the empty ones at the end.
    pub fn encode<'a>(
        &self,
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        count: usize,
        separator: u8,
        out: &mut Out,
    ) -> Result<(), Reason> {
        let width = self.width();
        if count > width || cells.len() < width {
            let cure = if count > width { "quote a value that holds the separator, and " } else { "" };
            return Err(format!(
                "the row has {count} cells for {width} types; {cure}check the types in --input abi:TYPES"
            ));
        }
        let (mut values, mut json) = (Vec::with_capacity(width), Vec::new());
        for (number, (of, cell)) in (1..).zip(self.types.iter().zip(cells)) {
            let cell = if *of == DynSolType::String { cell.string() } else { cell.value() };
            let text =
                str::from_utf8(cell).map_err(|_| format!("cell {number} is not UTF-8; save the file as UTF-8"))?;
            let value = parse(of, text, separator, self.keeps_json.then_some(&mut json));
            values.push(value.map_err(|cause| format!("cell {number}, {}, {cause}", excerpt(cell)))?);
        }
        out.bytes.extend(DynSolValue::Tuple(values).abi_encode_params());
        if self.keeps_json {
            serde_json::to_writer(&mut out.json, &json).expect("writing to memory cannot fail");
            out.json.push(b'\n');
        }
        Ok(())
    }
}

/// Reads one cell. Its value is also appended to `json`, in a form that OpenZeppelin's library encodes alike.
fn parse(of: &DynSolType, text: &str, separator: u8, json: Option<&mut Vec<Value>>) -> Result<DynSolValue, Reason> {
    if !matches!(of, DynSolType::Array(_) | DynSolType::FixedArray(..) | DynSolType::Tuple(_)) {
        return single(of, text, separator, json);
    }
    if text.len() > MAX_LIST_BYTES || text.contains('\\') {
        return Err(format!("cannot be read: an array or tuple has at most {MAX_LIST_BYTES} bytes, and no backslash"));
    }
    let pieces = as_strings(of).coerce_str(text);
    list(
        of,
        &pieces.map_err(|_| format!("is no {}; write arrays as [1,2] and tuples as (1,2), in quotes", name_of(of)))?,
        json,
    )
}

/// The same shape with strings for its single values, which makes the crate split a cell without reading them.
fn as_strings(of: &DynSolType) -> DynSolType {
    match of {
        DynSolType::Array(inner) | DynSolType::FixedArray(inner, _) => DynSolType::Array(Box::new(as_strings(inner))),
        DynSolType::Tuple(types) => DynSolType::Tuple(types.iter().map(as_strings).collect()),
        _ => DynSolType::String,
    }
}

fn list(of: &DynSolType, pieces: &DynSolValue, json: Option<&mut Vec<Value>>) -> Result<DynSolValue, Reason> {
    let Some(pieces) = pieces.as_array().or(pieces.as_tuple()) else {
        let text = pieces.as_str().unwrap_or_default();
        return single(of, text, b',', json)
            .map_err(|cause| format!("holds {}, which {cause}", excerpt(text.as_bytes())));
    };
    let (types, wrap): (&[DynSolType], fn(_) -> _) = match of {
        DynSolType::FixedArray(_, len) if pieces.len() != *len => {
            return Err(format!("has {} values, not {len}", pieces.len()));
        }
        DynSolType::FixedArray(inner, _) => (std::slice::from_ref(inner), DynSolValue::FixedArray),
        DynSolType::Array(inner) => (std::slice::from_ref(inner), DynSolValue::Array),
        _ => (of.as_tuple().unwrap_or_default(), DynSolValue::Tuple),
    };
    let mut items = Vec::new();
    let values = types.iter().cycle().zip(pieces).map(|(of, piece)| list(of, piece, Some(&mut items)));
    let value = wrap(values.collect::<Result<_, _>>()?);
    json.into_iter().for_each(|json| json.push(std::mem::take(&mut items).into()));
    Ok(value)
}

fn single(of: &DynSolType, text: &str, separator: u8, json: Option<&mut Vec<Value>>) -> Result<DynSolValue, Reason> {
    let digits = without_0x(text.as_bytes());
    let bytes = |len: Option<usize>| {
        let mut bytes = Vec::new();
        let is_right = decode(digits, &mut bytes) && len.is_none_or(|len| bytes.len() == len);
        let count = || len.map_or_else(|| "two hex digits a byte".into(), |len| format!("{} hex digits", 2 * len));
        if is_right { Ok(bytes) } else { Err(format!("is no {of}; write 0x and {}", count())) }
    };
    let value = match *of {
        DynSolType::String => DynSolValue::String(text.into()),
        _ if text.is_empty() => return Err("is empty; fill it in, or remove the row".into()),
        DynSolType::Bool => DynSolValue::Bool(boolean(text.as_bytes()).ok_or("is no bool; write true or false")?),
        DynSolType::Address => DynSolValue::Address(checked_address(&bytes(Some(20))?, digits)?),
        DynSolType::FixedBytes(len) => DynSolValue::FixedBytes(B256::right_padding_from(&bytes(Some(len))?), len),
        DynSolType::Uint(bits) | DynSolType::Int(bits) => integer(of, bits, text, separator)?,
        _ => DynSolValue::Bytes(bytes(None)?),
    };
    json.into_iter().for_each(|json| {
        json.push(match &value {
            DynSolValue::Bool(value) => (*value).into(),
            DynSolValue::Uint(value, _) => value.to_string().into(),
            DynSolValue::Int(value, _) => value.to_string().into(),
            DynSolValue::String(text) => text.as_str().into(),
            _ => format!("0x{}", &text[text.len() - digits.len()..]).into(),
        });
    });
    Ok(value)
}

/// Spreadsheets write `TRUE`, and Python `True`.
fn boolean(cell: &[u8]) -> Option<bool> {
    [("false", false), ("true", true)]
        .into_iter()
        .find_map(|(word, value)| cell.eq_ignore_ascii_case(word.as_bytes()).then_some(value))
}

/// An address in mixed case carries a checksum (EIP-55).
fn checked_address(bytes: &[u8], digits: &[u8]) -> Result<Address, Reason> {
    let (address, has) = (Address::from_slice(bytes), |case: fn(&u8) -> bool| digits.iter().any(case));
    if has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && &address.to_checksum_buffer(None).as_str().as_bytes()[2..] != digits
    {
        return Err("has a wrong checksum, so the address is probably mistyped; copy it again from its source".into());
    }
    Ok(address)
}

fn integer(of: &DynSolType, bits: usize, text: &str, separator: u8) -> Result<DynSolValue, Reason> {
    let (sign, rest) = text.strip_prefix('-').map_or((Sign::Positive, text), |rest| (Sign::Negative, rest));
    let (digits, radix) = digits_of(rest.as_bytes());
    if digits.is_empty() || digits.iter().any(|&digit| DIGITS[usize::from(digit)] >= radix) {
        return Err(why_no_integer(rest.as_bytes(), separator));
    }
    let size = U256::from_base_be(radix.into(), digits.iter().map(|&digit| DIGITS[usize::from(digit)].into())).ok();
    let value = match of {
        DynSolType::Uint(_) if sign == Sign::Negative => return Err(format!("is negative, which no {of} is")),
        DynSolType::Uint(_) => size.filter(|size| size.bit_len() <= bits).map(|size| DynSolValue::Uint(size, bits)),
        _ => (size.and_then(|size| I256::checked_from_sign_and_abs(sign, size)))
            .filter(|value| matches!(value.asr(bits - 1), I256::ZERO | I256::MINUS_ONE))
            .map(|value| DynSolValue::Int(value, bits)),
    };
    value.ok_or_else(|| format!("is out of the range of {of}"))
}
