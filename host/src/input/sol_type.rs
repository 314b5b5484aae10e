//! A type of Solidity's ABI.

use std::fmt;

use alloy_sol_type_parser::{TypeSpecifier, TypeStem};

/// A type whose values hold data, so neither a function nor an empty tuple.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SolType {
    Address,
    Bool,
    /// An integer of this many bits.
    Int(usize),
    Uint(usize),
    FixedBytes(usize),
    Bytes,
    String,
    /// The type of the items, and their number if that is fixed.
    Array(Box<Self>, Option<usize>),
    Tuple(Vec<Self>),
}

impl SolType {
    pub fn parse(text: &str) -> Option<Self> {
        Self::of_syntax(&TypeSpecifier::parse(text).ok()?)
    }

    fn of_syntax(syntax: &TypeSpecifier) -> Option<Self> {
        let stem = match &syntax.stem {
            TypeStem::Root(name) => Self::of_name(name.span())?,
            TypeStem::Tuple(tuple) if tuple.types.is_empty() => return None,
            TypeStem::Tuple(tuple) => Self::Tuple(tuple.types.iter().map(Self::of_syntax).collect::<Option<_>>()?),
        };
        Some(syntax.sizes.iter().fold(stem, |item, count| Self::Array(item.into(), count.map(usize::from))))
    }

    /// The parser has already turned `uint` and `int` into their names with 256 bits.
    fn of_name(name: &str) -> Option<Self> {
        let (word, size) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        match (word, size.parse::<usize>()) {
            ("address", _) if size.is_empty() => Some(Self::Address),
            ("bool", _) if size.is_empty() => Some(Self::Bool),
            ("bytes", _) if size.is_empty() => Some(Self::Bytes),
            ("string", _) if size.is_empty() => Some(Self::String),
            ("bytes", Ok(len @ 1..=32)) => Some(Self::FixedBytes(len)),
            ("int", Ok(bits @ 8..=256)) if bits.is_multiple_of(8) => Some(Self::Int(bits)),
            ("uint", Ok(bits @ 8..=256)) if bits.is_multiple_of(8) => Some(Self::Uint(bits)),
            _ => None,
        }
    }

    /// Whether the length of the encoding depends on the value.
    pub fn is_dynamic(&self) -> bool {
        match self {
            Self::Bytes | Self::String | Self::Array(_, None) => true,
            Self::Array(item, Some(_)) => item.is_dynamic(),
            Self::Tuple(types) => types.iter().any(Self::is_dynamic),
            _ => false,
        }
    }

    /// Whether it is an array or a tuple.
    pub fn is_list(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Tuple(_))
    }
}

impl fmt::Display for SolType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address => f.write_str("address"),
            Self::Bool => f.write_str("bool"),
            Self::Int(bits) => write!(f, "int{bits}"),
            Self::Uint(bits) => write!(f, "uint{bits}"),
            Self::FixedBytes(len) => write!(f, "bytes{len}"),
            Self::Bytes => f.write_str("bytes"),
            Self::String => f.write_str("string"),
            Self::Array(item, None) => write!(f, "{item}[]"),
            Self::Array(item, Some(count)) => write!(f, "{item}[{count}]"),
            Self::Tuple(types) => write!(f, "({})", Vec::from_iter(types.iter().map(Self::to_string)).join(",")),
        }
    }
}
