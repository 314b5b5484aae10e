//! One Solidity value, from its text to its encoding by the ABI's specification.
//!
//! `alloy-dyn-abi` is not used for this. It reads `1e18` and `1.5 ether` as numbers and ignores an address's checksum,
//! which in a table are signs of damage, and its values take hundreds of times the memory of their text.

use std::borrow::Cow;
use std::io::Write;

use ruint::aliases::U256;

use super::address::Address;
use super::digits::{check_not_grouped, decode, whole_number, why_no_whole_number, without_0x};
use super::excerpt;
use super::sol_type::SolType;
use super::text::Reason;

const WORD: usize = 32;

/// Zero has a plus.
enum Sign {
    Plus,
    Minus,
}

/// The text of a value, with no quotes round it, and its type.
pub struct Value<'a> {
    pub of: &'a SolType,
    pub text: Cow<'a, str>,
}

/// Appends the encoding of a tuple: the values of fixed size and the offsets of the others, and then the others.
/// `blame` says which value a reason is about.
pub fn encode_tuple(
    values: &[Value],
    bytes: &mut Vec<u8>,
    blame: impl Fn(usize, Reason) -> Reason,
) -> Result<(), Reason> {
    let start = bytes.len();
    let mut dynamic = Vec::new();
    for (index, value) in values.iter().enumerate() {
        if value.of.is_dynamic() {
            dynamic.push((index, bytes.len()));
            bytes.extend([0; WORD]);
        } else {
            value.encode(bytes).map_err(|cause| blame(index, cause))?;
        }
    }
    for (index, head) in dynamic {
        let offset = word_of(bytes.len() - start);
        bytes[head..][..WORD].copy_from_slice(&offset);
        values[index].encode(bytes).map_err(|cause| blame(index, cause))?;
    }
    Ok(())
}

/// Appends valid values as a JSON array, in a form that OpenZeppelin's library encodes alike.
pub fn write_json(values: &[Value], json: &mut Vec<u8>) -> Result<(), Reason> {
    json.push(b'[');
    for (index, value) in values.iter().enumerate() {
        if index > 0 {
            json.push(b',');
        }
        let Value { of, text } = value;
        match of {
            SolType::String => serde_json::to_writer(&mut *json, text).map_err(Into::into),
            SolType::Bool => write!(json, "{}", text.to_ascii_lowercase()),
            SolType::Uint(bits) | SolType::Int(bits) => match value.integer(*bits)? {
                (Sign::Minus, size) => write!(json, "\"-{size}\""),
                (Sign::Plus, size) => write!(json, "\"{size}\""),
            },
            _ if of.is_list() => write_json(&value.items()?, json).map(Ok)?,
            _ => write!(json, "\"0x{}\"", without_0x(text.as_bytes()).escape_ascii()),
        }
        .expect("writing to memory cannot fail");
    }
    json.push(b']');
    Ok(())
}

impl Value<'_> {
    /// Appends what `abi.encode` makes of the value, without its offset.
    pub fn encode(&self, bytes: &mut Vec<u8>) -> Result<(), Reason> {
        match self.of {
            SolType::String | SolType::Bytes => {
                let content = self.content()?;
                bytes.extend(word_of(content.len()));
                bytes.extend_from_slice(&content);
                bytes.extend(&[0; WORD][..content.len().next_multiple_of(WORD) - content.len()]);
            }
            of if of.is_list() => {
                let items = self.items()?;
                if let SolType::Array(_, None) = of {
                    bytes.extend(word_of(items.len()));
                }
                encode_items(&items, bytes)?;
            }
            _ => bytes.extend(self.word()?),
        }
        Ok(())
    }

    /// Appends what `abi.encodePacked` makes of the value. The items of an array keep their padding.
    pub fn pack(&self, bytes: &mut Vec<u8>) -> Result<(), Reason> {
        let part = match *self.of {
            SolType::Bool => WORD - 1..WORD,
            SolType::Address => WORD - Address::LEN..WORD,
            SolType::Uint(bits) | SolType::Int(bits) => WORD - bits / 8..WORD,
            SolType::FixedBytes(len) => 0..len,
            SolType::String | SolType::Bytes => return self.content().map(|content| bytes.extend(&*content)),
            _ => return encode_items(&self.items()?, bytes),
        };
        bytes.extend_from_slice(&self.word()?[part]);
        Ok(())
    }

    /// The bytes of a string, or of hex.
    fn content(&self) -> Result<Cow<'_, [u8]>, Reason> {
        let len = match *self.of {
            SolType::String => return Ok(self.text.as_bytes().into()),
            _ if self.text.is_empty() => return Err("is empty; fill it in, with 0x for no bytes".into()),
            SolType::Address => Some(Address::LEN),
            SolType::FixedBytes(len) => Some(len),
            _ => None,
        };
        let mut bytes = Vec::new();
        if decode(without_0x(self.text.as_bytes()), &mut bytes) && len.is_none_or(|len| bytes.len() == len) {
            return Ok(bytes.into());
        }
        let digits = len.map_or_else(|| "two hex digits a byte".into(), |len| format!("{} hex digits", 2 * len));
        Err(format!("is no {}; write 0x and {digits}", self.of))
    }

    /// The encoding of a value that takes one word.
    fn word(&self) -> Result<[u8; WORD], Reason> {
        let mut word = [0; WORD];
        match *self.of {
            _ if self.text.is_empty() => return Err("is empty; fill it in, or remove the row".into()),
            SolType::Bool => {
                // Spreadsheets write `TRUE`, and Python `True`.
                let value = self.text.to_ascii_lowercase().parse::<bool>();
                word[WORD - 1] = value.map_err(|_| "is no bool; write true or false")?.into();
            }
            SolType::Address => word[WORD - Address::LEN..].copy_from_slice(&self.address()?.0),
            SolType::Uint(bits) | SolType::Int(bits) => match self.integer(bits)? {
                (Sign::Plus, size) => word = size.to_be_bytes(),
                (Sign::Minus, size) => word = size.wrapping_neg().to_be_bytes(),
            },
            _ => {
                let content = self.content()?;
                word[..content.len()].copy_from_slice(&content);
            }
        }
        Ok(word)
    }

    pub fn unchecked_address(&self) -> Result<Address, Reason> {
        Ok(Address(bytemuck::pod_read_unaligned(&self.content()?)))
    }

    /// An address in mixed case carries a checksum.
    fn address(&self) -> Result<Address, Reason> {
        let address = self.unchecked_address()?;
        let digits = without_0x(self.text.as_bytes());
        let is_mixed = digits.iter().any(u8::is_ascii_lowercase) && digits.iter().any(u8::is_ascii_uppercase);
        if is_mixed && address.checksummed() != digits {
            return Err(
                "has a wrong checksum, so the address is probably mistyped; copy it again from its source".into()
            );
        }
        Ok(address)
    }

    /// The sign and the absolute value of an integer of this many bits.
    fn integer(&self, bits: usize) -> Result<(Sign, U256), Reason> {
        let Self { of, text } = self;
        let after_minus = text.strip_prefix('-');
        let rest = after_minus.unwrap_or(text).as_bytes();
        let (digits, radix) = whole_number(rest).ok_or_else(|| why_no_whole_number(rest))?;
        let most = match (of, after_minus) {
            (SolType::Uint(_), Some(_)) => return Err(format!("is negative, which no {of} is")),
            (SolType::Uint(_), None) => U256::MAX >> (U256::BITS - bits),
            (_, Some(_)) => U256::ONE << (bits - 1),
            (_, None) => (U256::ONE << (bits - 1)) - U256::ONE,
        };
        let size = U256::from_str_radix(digits, radix.into()).ok().filter(|&size| size <= most);
        let size = size.ok_or_else(|| format!("is out of the range of {of}"))?;
        Ok((if after_minus.is_none() || size.is_zero() { Sign::Plus } else { Sign::Minus }, size))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.of, SolType::Uint(_) | SolType::Int(_))
    }

    /// The values in an array or a tuple, which is written as `[1,2]`, as `(1,2)`, or in JSON.
    pub fn items(&self) -> Result<Vec<Value<'_>>, Reason> {
        let malformed = || format!("is no {}; write arrays as [1,2] and tuples as (1,2), in quotes", self.of);
        let inside = |open: char, close: char| self.text.strip_prefix(open)?.strip_suffix(close);
        let mut rest = inside('[', ']').or(inside('(', ')')).ok_or_else(malformed)?.trim_ascii_end();
        let (types, count) = match self.of {
            SolType::Array(item, count) => (std::slice::from_ref(&**item), *count),
            SolType::Tuple(types) => (&types[..], Some(types.len())),
            _ => return Err(malformed()),
        };
        let mut items = Vec::<Value>::new();
        while !rest.is_empty() {
            if count == Some(items.len()) {
                return Err(format!("has more than {} values", items.len()));
            }
            let of = &types[items.len() % types.len()];
            let (raw, after) = split_item(rest, of.is_list()).ok_or_else(malformed)?;
            let item = Value { of, text: unquoted(raw.trim_ascii()).ok_or_else(malformed)? };
            if let Some(before) = items.last().filter(|_| item.is_integer()) {
                check_not_grouped(before.text.as_bytes(), raw.as_bytes()).map_err(|cause| item.blamed(cause))?;
            }
            items.push(item);
            rest = after;
        }
        match count {
            Some(count) if count != items.len() => Err(format!("has {} values, not {count}", items.len())),
            _ => Ok(items),
        }
    }

    /// Turns what is wrong with this item into what is wrong with its list.
    fn blamed(&self, cause: Reason) -> Reason {
        if self.of.is_list() && cause.starts_with("holds ") {
            return cause;
        }
        format!("holds {}, which {cause}", excerpt(self.text.as_bytes()))
    }
}

fn encode_items(items: &[Value], bytes: &mut Vec<u8>) -> Result<(), Reason> {
    encode_tuple(items, bytes, |index, cause| items[index].blamed(cause))
}

fn word_of(number: usize) -> [u8; WORD] {
    U256::from(number).to_be_bytes()
}

/// Splits `text` at the comma that ends its first item. `None` if a quote or a bracket in the item is not closed.
fn split_item(text: &str, is_list: bool) -> Option<(&str, &str)> {
    let mut bytes = text.bytes().enumerate();
    let mut depth = 0usize;
    // A quote counts only where an item starts, so that a string may hold an apostrophe.
    let mut starts_item = true;
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b',' if depth == 0 => return Some((&text[..at], &text[at + 1..])),
            b'"' | b'\'' if starts_item => loop {
                match bytes.next()?.1 {
                    b'\\' => _ = bytes.next(),
                    inner if inner == byte => break,
                    _ => {}
                }
            },
            b'[' | b'(' if is_list => depth += 1,
            b']' | b')' if is_list => depth = depth.checked_sub(1)?,
            b'[' | b']' => return None,
            _ => {}
        }
        starts_item = b",[(".contains(&byte) || starts_item && byte.is_ascii_whitespace();
    }
    (depth == 0).then_some((text, ""))
}

/// An item without its quotes. Double quotes have JSON's escapes, and single quotes none.
fn unquoted(item: &str) -> Option<Cow<'_, str>> {
    match item.as_bytes() {
        [] => None,
        [b'"', ..] => serde_json::from_str::<String>(item).ok().map(Cow::from),
        [b'\'', ..] => item[1..].strip_suffix('\'').filter(|inner| !inner.contains(['\\', '\''])).map(Cow::from),
        _ => Some(item.into()),
    }
}
