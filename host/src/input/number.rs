//! Numbers as flags spell them.

use crate::error::require;
use crate::{Error, Result};

/// Reads `1048576`, `0x100000` or `2^20`. A decimal with a leading zero may be meant as hex, and is refused.
///
/// ```
/// use hashgrove::input::parse_number;
///
/// assert_eq!(parse_number::<u32>("2^20")?, 0x100000);
/// assert!(parse_number::<u32>("2^32").is_err());
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub fn parse_number<T: TryFrom<u128>>(text: &str) -> Result<T> {
    let value = match text.split_once('^') {
        None => literal(text)?,
        Some((base, exponent)) => {
            let (base, exponent) = (literal(base)?, literal(exponent)?);
            base.zip(exponent).and_then(|(base, exponent)| base.checked_pow(exponent.try_into().ok()?))
        }
    };
    value.and_then(|value| T::try_from(value).ok()).ok_or_else(|| {
        Error::Invalid(format!("{text} is too large; here a number has at most {} bits", 8 * size_of::<T>()))
    })
}

/// The value, or `None` if it is too large.
fn literal(text: &str) -> Result<Option<u128>> {
    let (digits, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((text, 10), |hex| (hex, 16));
    require!(
        !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)),
        "{text:?} is not a whole number; write it as 1048576, 0x100000 or 2^20"
    );
    require!(
        radix == 16 || digits == "0" || !digits.starts_with('0'),
        "{text} has a leading zero; drop it for decimal, or write 0x{text} for hex"
    );
    Ok(u128::from_str_radix(digits, radix).ok())
}
