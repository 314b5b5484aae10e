//! A list of checksums, which may be signed in the clear (RFC 9580, section 7).

use std::fmt;

use super::digits::has_hex_run;
use super::text::{Form, Reason, Text};
use super::{Checksum, Listed, Source, excerpt};
use crate::{Error, Result};

/// A line with this many hex digits in a row is a damaged checksum, and not a sentence.
const DIGEST_DIGITS: usize = 16;
const OUTSIDE: &str = "text lies outside the signed part, where anyone could have added it; remove it";

/// The checksums in a check file, each with the number of its line.
///
/// Blank lines, `#` comments and the armour of an OpenPGP or signify signature are skipped. The signature is not
/// checked.
///
/// ```
/// use hashgrove::input::{Checksums, Listed, Source};
///
/// let mut checksums = Checksums::new(Source::from_reader(&b"# made today\r\nC0FFEE *cup.bin\r\n"[..]));
/// let (line, listed) = checksums.next_listed().unwrap()?;
/// assert!(line == 2 && matches!(listed, Listed::Checksum(checksum) if checksum.name() == b"cup.bin"));
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub struct Checksums<'a> {
    text: Option<Text<'a>>,
    part: Part,
    is_signed: bool,
}

/// Where in the file the next line is.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Start,
    Unsigned,
    ArmourHeaders,
    Signed,
    Signature,
    AfterSignature,
    /// signify has its signature on the second line, and signs all that follows.
    SignifySignature,
    SignifySigned,
}

impl<'a> Checksums<'a> {
    /// Reads the check file in `source`.
    pub fn new(source: Source<'a>) -> Self {
        Self { text: Some(Text::new(source, Form::Decoded)), part: Part::Start, is_signed: false }
    }

    /// Whether the lines so far had a signature's armour.
    pub fn is_signed(&self) -> bool {
        self.is_signed
    }

    /// The next line and its number. A malformed line, or any text outside the signed part of a signed list, gives an
    /// [`Error::Input`], and the lines after it can still be read.
    pub fn next_listed(&mut self) -> Option<Result<(u64, Listed)>> {
        loop {
            let text = self.text.as_mut()?;
            let number = text.line_number();
            let line = match text.peek_line() {
                Ok(Some(line)) => line,
                end => {
                    let error = end.err().or_else(|| self.part.is_unfinished().then(|| cut_short(number - 1)));
                    self.text = None;
                    return error.map(Err);
                }
            };
            let listed = self.part.read(line).map_err(|reason| Error::Input { line: number, reason });
            self.is_signed |= !matches!(self.part, Part::Start | Part::Unsigned);
            text.skip_line();
            if let Some(listed) = listed.transpose() {
                return Some(listed.map(|listed| (number, listed)));
            }
        }
    }
}

fn cut_short(line: u64) -> Error {
    Error::Input { line, reason: "the signed list ends before its signature does; download it again".into() }
}

impl Part {
    fn is_unfinished(self) -> bool {
        matches!(self, Self::ArmourHeaders | Self::Signed | Self::Signature | Self::SignifySignature)
    }

    /// Reads the next line, and moves on to the part that follows it.
    fn read(&mut self, line: &[u8]) -> Result<Option<Listed>, Reason> {
        let is_armour_header =
            |text: &[u8]| text.split(|&byte| byte == b' ').next().is_some_and(|key| key.ends_with(b":"));
        let next = match (*self, line.trim_ascii()) {
            (Self::Start | Self::AfterSignature, b"-----BEGIN PGP SIGNED MESSAGE-----") => Self::ArmourHeaders,
            (Self::Unsigned, b"-----BEGIN PGP SIGNED MESSAGE-----") => {
                *self = Self::ArmourHeaders;
                return Err(format!("above this line, {OUTSIDE}"));
            }
            (Self::Start, text) if text.starts_with(b"untrusted comment:") => Self::SignifySignature,
            (Self::ArmourHeaders, b"") => Self::Signed,
            (Self::Signed, b"-----BEGIN PGP SIGNATURE-----") => Self::Signature,
            (Self::Signature, b"-----END PGP SIGNATURE-----") => Self::AfterSignature,
            (part, [] | [b'#', ..]) => part,
            (Self::ArmourHeaders, text) if is_armour_header(text) => Self::ArmourHeaders,
            (Self::Signature, text) if is_armour_header(text) || !text.contains(&b' ') => Self::Signature,
            (Self::SignifySignature, text) if !text.contains(&b' ') => Self::SignifySigned,
            // The signature covers neither the escape of a line nor the spaces at its end.
            (Self::Signed, _) => {
                return read_signed(line.strip_prefix(b"- ").unwrap_or(line).trim_ascii_end()).map(Some);
            }
            (Self::Start | Self::Unsigned | Self::SignifySigned, _) => {
                *self = if *self == Self::Start { Self::Unsigned } else { *self };
                return Checksum::parse(line).map(Some);
            }
            _ => return Err(OUTSIDE.into()),
        };
        *self = next;
        Ok(None)
    }
}

fn read_signed(line: &[u8]) -> Result<Listed, Reason> {
    let has_digest = has_hex_run(line, DIGEST_DIGITS);
    // A word such as `Added` or `2024` is hex too.
    let is_checksum =
        |listed: &Listed| has_digest || !matches!(listed, Listed::Checksum(checksum) if checksum.is_loose);
    match Checksum::parse(line) {
        Ok(listed) if is_checksum(&listed) => Ok(listed),
        Err(reason) if has_digest || memchr::memmem::find(line, b") = ").is_some() => Err(reason),
        _ => Ok(Listed::Prose(excerpt(line))),
    }
}

impl fmt::Debug for Checksums<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checksums").finish_non_exhaustive()
    }
}
