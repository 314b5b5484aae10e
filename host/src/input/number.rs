//! Parsing the numbers in flags and in the names of inputs.

use super::digits::whole_number;
use crate::types::error::require;
use crate::{Error, Result};

/// Reads `1048576`, `0x100000` or `2^20`, as in `blocks:N` and in the command's flags.
///
/// ```
/// assert_eq!(hashgrove::input::parse_number::<u32>("2^10")?, 1024);
/// # Ok::<(), hashgrove::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] for any other text, for a number that `T` cannot hold, and for a decimal with a leading zero,
/// which may be meant as hex.
pub fn parse_number<T: TryFrom<u128>>(text: &str) -> Result<T> {
    let value = match text.split_once('^') {
        None => literal(text)?,
        Some((base, exponent)) => {
            let power = literal(base)?.zip(literal(exponent)?);
            power.and_then(|(base, exponent)| base.checked_pow(exponent.try_into().ok()?))
        }
    };
    let too_large = || format!("{text} is too large; here a number has at most {} bits", 8 * size_of::<T>());
    value.and_then(|value| T::try_from(value).ok()).ok_or_else(|| Error::Invalid(too_large()))
}

/// The value, or `None` if it is too large.
fn literal(text: &str) -> Result<Option<u128>> {
    let Some((digits, radix)) = whole_number(text.as_bytes()).filter(|_| !text.starts_with('+')) else {
        return Err(Error::Invalid(format!("{text:?} is not a whole number; write it as 1048576, 0x100000 or 2^20")));
    };
    require!(
        radix == 16 || digits == "0" || !digits.starts_with('0'),
        "{text} has a leading zero; drop it for decimal, write 0x{text} for hex, and do not group digits"
    );
    Ok(u128::from_str_radix(digits, radix).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_three_spellings() {
        for text in ["1048576", "0x100000", "0X0100000", "2^20", "2^0x14"] {
            assert_eq!(parse_number::<u32>(text).unwrap(), 1 << 20, "{text}");
        }
        assert_eq!(parse_number::<u64>("0").unwrap(), 0);
        assert_eq!(parse_number::<u64>("18446744073709551615").unwrap(), u64::MAX);
        for text in
            ["", "0x", "010", "2^010", "-1", "+1", "1e3", "1.0", "1 ", "2^", "2^2^2", "2^64", "2^128", "2^4294967296"]
        {
            assert!(parse_number::<u64>(text).is_err(), "{text}");
        }
    }
}
