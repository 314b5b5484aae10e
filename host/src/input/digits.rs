//! Hex digits, decoded in bulk.

/// The value of each ASCII hex digit, and 0xff for any other byte.
pub const DIGITS: [u8; 256] = {
    let (mut table, mut value) = ([0xff; 256], 0);
    while value < 16 {
        table[b"0123456789abcdef"[value] as usize] = value as u8;
        table[b"0123456789ABCDEF"[value] as usize] = value as u8;
        value += 1;
    }
    table
};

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

/// Decodes hex `digits` and appends them to `bytes`. If they are not valid hex, appends nothing and returns `false`.
pub fn decode(digits: &[u8], bytes: &mut Vec<u8>) -> bool {
    let ((pairs, odd), start, mut seen) = (digits.as_chunks(), bytes.len(), 0);
    bytes.extend(pairs.iter().map(|&[high, low]| {
        let (high, low) = (DIGITS[usize::from(high)], DIGITS[usize::from(low)]);
        seen |= high | low;
        high << 4 | low
    }));
    let is_hex = seen < 16 && odd.is_empty();
    if !is_hex {
        bytes.truncate(start);
    }
    is_hex
}
