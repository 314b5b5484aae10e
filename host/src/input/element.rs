//! Field elements, as numbers in a file.

use super::digits::{whole_number, why_no_whole_number};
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
    pub fn parse(self, cell: &[u8], bytes: &mut Vec<u8>) -> Result<(), Reason> {
        let field = self.field;
        let Some((digits, radix)) = whole_number(cell) else {
            return Err(match cell.strip_prefix(b"-").and_then(whole_number) {
                Some(_) => format!("is negative; add {} to it", field.modulus()),
                None => why_no_whole_number(cell),
            });
        };
        let value = u64::from_str_radix(digits, radix).ok().filter(|&value| value <= self.largest());
        let value =
            value.ok_or_else(|| format!("is {} or more, which is no {field} element; reduce it", field.modulus()))?;
        bytes.extend_from_slice(&value.to_le_bytes()[..field.element_len()]);
        Ok(())
    }
}
