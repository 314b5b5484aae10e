//! Numbers and bytes as flags spell them.

/// Reads `1048576`, `0x100000` or `2^20`.
pub fn parse_number<T: TryFrom<u128>>(text: &str) -> Result<T, String> {
    let too_large = || format!("{text} is too large for this flag");
    let value = match text.split_once('^') {
        None => literal(text)?,
        Some((base, exponent)) => {
            let (base, exponent) = (literal(base)?, literal(exponent)?);
            u32::try_from(exponent).ok().and_then(|exponent| base.checked_pow(exponent)).ok_or_else(too_large)?
        }
    };
    T::try_from(value).map_err(|_| too_large())
}

fn literal(text: &str) -> Result<u128, String> {
    let (digits, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((text, 10), |hex| (hex, 16));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(format!("{text:?} is not a whole number; write it as 1048576, 0x100000 or 2^20"));
    }
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
        return Err(format!("{text} has a leading zero; drop it for decimal, or write 0x{text} for hex"));
    }
    u128::from_str_radix(digits, radix).map_err(|_| format!("{text} is too large for this flag"))
}
