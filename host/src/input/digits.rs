//! Hex, and the digits of whole numbers.

use super::text::Reason;

pub fn strip_0x(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"0x").or(text.strip_prefix(b"0X"))
}

pub fn without_0x(text: &[u8]) -> &[u8] {
    strip_0x(text).unwrap_or(text)
}

/// Whether `text` has this many hex digits in a row.
pub fn has_hex_run(text: &[u8], len: usize) -> bool {
    text.split(|byte| !byte.is_ascii_hexdigit()).any(|run| run.len() >= len)
}

/// Whether `word` is hex of 16 bytes or more, as a digest or an address is.
pub fn is_long_hex(word: &[u8]) -> bool {
    let digits = without_0x(word);
    digits.len() >= 32 && digits.iter().all(u8::is_ascii_hexdigit)
}

/// Appends the bytes of hex `digits`, which have no `0x`. If they are not valid, appends nothing and returns `false`.
pub fn decode(digits: &[u8], bytes: &mut Vec<u8>) -> bool {
    let start = bytes.len();
    bytes.resize(start + digits.len() / 2, 0);
    let is_hex = const_hex::decode_to_slice(digits, &mut bytes[start..]).is_ok();
    if !is_hex {
        bytes.truncate(start);
    }
    is_hex
}

/// The digits and the radix of a number in decimal or `0x` hex, which may follow a plus sign.
pub fn whole_number(text: &[u8]) -> Option<(&str, u32)> {
    let text = text.strip_prefix(b"+").unwrap_or(text);
    let (digits, radix) = match strip_0x(text) {
        Some(digits) => digits.iter().all(u8::is_ascii_hexdigit).then_some((digits, 16))?,
        None => text.iter().all(u8::is_ascii_digit).then_some((text, 10))?,
    };
    str::from_utf8(digits).ok().filter(|digits| !digits.is_empty()).map(|digits| (digits, radix))
}

/// Explains a cell that should have been a whole number.
pub fn why_no_whole_number(cell: &[u8]) -> Reason {
    let holds_only = |others: &[u8]| cell.iter().all(|byte| byte.is_ascii_digit() || others.contains(byte));
    Reason::from(match cell {
        [b'0'..=b'9', ..] if holds_only(b".,+-eE") && !holds_only(b".,+-") => {
            "has an exponent, as if rounded by a spreadsheet or by numpy.savetxt; write every digit, in a column of text \
             or with fmt='%d'"
        }
        _ if holds_only(b".,;|\t '_") => {
            "is not a whole number; write plain digits, with no decimals or grouping, and check the --separator"
        }
        _ => "is not a number; write it in decimal, or in hex after 0x",
    })
}

/// Refuses a number that follows `before` and a comma, if the two may be one number with its thousands set apart.
pub fn check_not_grouped(before: &[u8], number: &[u8]) -> Result<(), Reason> {
    let is_decimal = |text: &[u8]| matches!(whole_number(text.strip_prefix(b"-").unwrap_or(text)), Some((_, 10)));
    match number {
        [b'0', _, _] if is_decimal(number) && is_decimal(before) => {
            Err("follows a comma as a group of thousands does; write numbers with no grouping and no leading zeros"
                .into())
        }
        _ => Ok(()),
    }
}
