//! Parsers for the numbers and hex strings in flags.

use std::str::FromStr;

use hashgrove::Target;

/// Reads `1048576`, `0x100000` or `2^20`.
pub fn parse_number<T: TryFrom<u128>>(text: &str) -> Result<T, String> {
    hashgrove::input::parse_number(text).map_err(|error| error.to_string())
}

/// Bytes written in hex, in either case, with or without `0x`.
#[derive(Clone, Debug)]
pub struct Hex(pub Vec<u8>);

impl FromStr for Hex {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        hex::decode(hex_digits(text)).map(Self).map_err(|error| format!("{error}; write two hex digits for each byte"))
    }
}

/// Reads a bound on digests: a number of any size in hex, or a power of two.
pub fn parse_bound(text: &str) -> Result<Target, String> {
    if let Some(exponent) = text.strip_prefix("2^") {
        let exponent = usize::from(parse_number::<u16>(exponent)?);
        return Ok(Target::below(&[vec![1 << (exponent % 8)], vec![0; exponent / 8]].concat()));
    }
    let digits = hex_digits(text);
    let number = hex::decode("0".repeat(digits.len() % 2) + digits).ok().filter(|number| !number.is_empty());
    number.map(|number| Target::below(&number)).ok_or_else(|| "write the number in hex, or as 2^K".into())
}

fn hex_digits(text: &str) -> &str {
    text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text)
}
