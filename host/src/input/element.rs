//! Field elements, as numbers in a file.

use super::digits::{DIGITS, strip_0x};
use super::text::Reason;
use crate::{Encoding, Field, Messages, Rows};

/// What the numbers of a file stand for.
#[derive(Clone, Copy)]
pub struct Elements {
    pub field: Field,
    pub encoding: Encoding,
}

impl Elements {
    /// The largest number that stands for an element. An encoding other than the canonical one takes any word.
    pub fn largest(self) -> u64 {
        match self.encoding {
            Encoding::Canonical => self.field.modulus() - 1,
            _ => u64::MAX >> (64 - 8 * self.field.element_len()),
        }
    }

    /// Whole rows of `len` bytes, as messages.
    pub fn rows(self, bytes: &[u8], len: usize) -> Messages<'_> {
        Rows::row_major(self.field, bytes, bytes.len() / len, len / self.field.element_len())
            .encoding(self.encoding)
            .into()
    }

    /// Appends the word that a cell holds.
    pub fn parse(self, cell: &[u8], separator: u8, bytes: &mut Vec<u8>) -> Result<(), Reason> {
        let (field, modulus) = (self.field, self.field.modulus());
        match (integer(cell), cell) {
            (Some(value), _) if value <= self.largest().into() => {
                bytes.extend_from_slice(&value.to_le_bytes()[..field.element_len()]);
                Ok(())
            }
            (Some(_), _) => Err(format!("is {modulus} or more, which is no {field} element; reduce it")),
            (_, [b'-', digits @ ..]) if integer(digits).is_some() => Err(format!("is negative; add {modulus} to it")),
            _ => Err(why_no_integer(cell, separator)),
        }
    }
}

/// What should be the digits of a whole number, and their radix.
pub fn digits_of(cell: &[u8]) -> (&[u8], u8) {
    let cell = cell.strip_prefix(b"+").unwrap_or(cell);
    strip_0x(cell).map_or((cell, 10), |digits| (digits, 16))
}

/// The value of a cell of digits. A value over 64 bits saturates to 2^64.
fn integer(cell: &[u8]) -> Option<u128> {
    let (digits, radix) = digits_of(cell);
    let append = |value: u128, &digit: &u8| {
        let digit = DIGITS[usize::from(digit)];
        (digit < radix).then(|| (value * u128::from(radix) + u128::from(digit)).min(1 << 64))
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

/// Explains a cell that should have been a whole number.
pub fn why_no_integer(cell: &[u8], separator: u8) -> Reason {
    let holds_only = |others: &[u8]| cell.iter().all(|byte| byte.is_ascii_digit() || others.contains(byte));
    match cell {
        [b'0'..=b'9', ..] if holds_only(b".,+-eE") && !holds_only(b".,+-") => {
            "has an exponent, as if rounded by a spreadsheet; format the column as text, and enter it again".into()
        }
        _ if holds_only(b".,;\t '_") => format!(
            "is not a whole number; write plain digits, with no decimals or grouping, and {:?} between numbers",
            char::from(separator)
        ),
        _ => "is not a number; write it in decimal, or in hex after 0x".into(),
    }
}
