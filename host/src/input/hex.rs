//! Parsing the lines of the `hex`, `hex-lines` and `base64-lines` inputs.

use super::digits::{decode, is_long_hex, without_0x};
use super::text::{Line, Reason};
use super::{Checksum, Listed, excerpt};
use crate::types::digest::decode_base64;
use crate::{Hash, Scheme};

const IN_QUOTES: &str = "the value is in quotes, as in JSON; remove them, as `jq -r` does";

/// Explains why `digits` are not valid hex.
fn why_not_hex(digits: &[u8]) -> Reason {
    match digits.iter().position(|digit| !digit.is_ascii_hexdigit()) {
        Some(0) if digits.starts_with(b"\"") => IN_QUOTES.into(),
        Some(at) => format!("{} is not hex; a line holds only the digits 0-9 and a-f", excerpt(&digits[at..])),
        None => format!("{} has an odd number of hex digits, {}; a byte takes two", excerpt(digits), digits.len()),
    }
}

/// Parses a line of `hex-lines`. Spaces are allowed between whole bytes.
pub fn parse_message(line: &[u8], bytes: &mut Vec<u8>) -> Result<Line, Reason> {
    let line = line.trim_ascii();
    let digits = without_0x(line);
    if !decode(digits, bytes)
        && let Some(group) = digits.split(u8::is_ascii_whitespace).find(|group| !decode(group, bytes))
    {
        return Err(why_not_hex(group));
    }
    Ok(if line.is_empty() { Line::Blank } else { Line::Record })
}

/// Parses a line of `base64-lines`.
pub fn parse_base64(line: &[u8], bytes: &mut Vec<u8>) -> Result<Line, Reason> {
    match line.trim_ascii() {
        [] => Ok(Line::Blank),
        [b'"', ..] => Err(IN_QUOTES.into()),
        line => (decode_base64(line, bytes).map(|()| Line::Record))
            .map_err(|error| format!("{} is not base64 ({error}); write one whole message on a line", excerpt(line))),
    }
}

/// The parser for lines of `hex`, each of which is one leaf.
pub struct Leaves {
    hash: Hash,
    digest_len: usize,
    is_reversed: bool,
}

impl Leaves {
    pub fn new(scheme: &Scheme) -> Self {
        let hash = scheme.hash().clone();
        Self { digest_len: hash.digest_len(), hash, is_reversed: *scheme == Scheme::BITCOIN }
    }

    pub fn parse(&self, line: &[u8], bytes: &mut Vec<u8>) -> Result<Line, Reason> {
        let Self { hash, digest_len, .. } = self;
        let line = line.trim_ascii();
        let start = bytes.len();
        if line.is_empty() {
            return Ok(Line::Blank);
        }
        let digits = without_0x(line);
        if !decode(digits, bytes) {
            bytes.extend(digest_beside_name(line)?);
        }
        let leaf = &mut bytes[start..];
        if leaf.len() != *digest_len {
            let expected = 2 * digest_len;
            let found = 2 * leaf.len();
            return Err(format!(
                "a {hash} digest has {expected} hex digits, not {found}; check the hash, write one digest a line, or \
                 for messages use hex-lines"
            ));
        }
        if let Some(field) = hash.field().filter(|field| field.first_out_of_range(leaf).is_some()) {
            let modulus = field.modulus();
            return Err(format!("the digest holds a value of {modulus} or more, which is no {field} element"));
        }
        if self.is_reversed {
            leaf.reverse();
        }
        Ok(Line::Record)
    }
}

/// The digest on a `sha256sum` line. The name is dropped, so it must follow the standard separator and be no digest.
fn digest_beside_name(line: &[u8]) -> Result<Vec<u8>, Reason> {
    let checksum = match Checksum::parse(line) {
        Ok(Listed::Checksum(checksum)) if !checksum.is_loose => checksum,
        _ => return Err(why_not_hex(without_0x(line))),
    };
    let mut words = checksum.name().split(|byte| b" \t,;\"'".contains(byte));
    if checksum.hash().is_none() && words.any(is_long_hex) {
        return Err("a second digest follows the first; write one digest a line, or if it is the name of a file, \
                    list the files with --tag"
            .into());
    }
    Ok(checksum.digest)
}
