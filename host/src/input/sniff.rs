//! What the start of a file says about it: whether its wrapping would be hashed as data.

use std::io::Read;

use serde::de::IgnoredAny;

use super::digits::{decode, has_hex_run, without_0x};
use super::format::Format;
use super::npy_header::MAGIC;
use super::{Kind, Note, transaction};
use crate::types::digest::decode_base64;
use crate::util::decoded;
use crate::{Error, Result, Scheme};

/// How much of a file is looked at. That is several entries of a certificate log.
pub const HEAD_BYTES: usize = 64 << 10;
/// A run of this many hex digits is not there by chance, nor is twice as much base64.
const HEX_RUN: usize = 32;

const UNPACK: &str = "unpack it first, perhaps into a pipe";
const EXPORT: &str = "save its array with numpy.save, and give --input npy";
/// The first bytes of other formats, with their names and what to do. None is likelier than 2^-32 in random data.
const WRAPPINGS: [(&[u8], &str, &str); 11] = [
    (MAGIC, "a NumPy array with its header", "give --input npy"),
    (b"PK\x03\x04", "a ZIP archive, as .npz, .pt and .xlsx files are", "take the array out of it, or export it as CSV"),
    (b"\x1f\x8b\x08\x00", "compressed with gzip", UNPACK),
    (b"\x1f\x8b\x08\x08", "compressed with gzip", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (b"BZh91AY&SY", "compressed with bzip2", UNPACK),
    (b"\x89HDF\r\n\x1a\n", "in HDF5", EXPORT),
    (b"PAR1\x15", "in Parquet", EXPORT),
    (b"ARROW1\0\0", "in Arrow's format", EXPORT),
    (b"\xd0\xcf\x11\xe0\xa1\xb1", "an Excel workbook", "export it as CSV"),
];

/// Refuses a file that starts with `head` if it is probably of another kind. Returns a note if it only may be.
pub fn inspect(head: &[u8], format: &Format) -> Result<Option<Note>> {
    let Format { kind, scheme, is_default, .. } = format;
    let takes_any_bytes = matches!(kind, Kind::Blocks(_)) || *kind == Kind::Lines && !is_default;
    let refuse = |what: &str, cure: &str| {
        let insist = if *kind == Kind::Lines { "--input lines" } else { "--as-is" };
        Err(Error::Invalid(format!("the file {what}; {cure}, or give {insist} to read it as {kind} anyway")))
    };
    if let Some((name, cure)) = wrapping_of(head)
        && !takes_any_bytes
        && !(*kind == Kind::Npy && head.starts_with(MAGIC))
    {
        return refuse(&format!("is {name}"), cure);
    }
    let sample = Sample::of(head, format.skip_lines.unwrap_or(0));
    match kind {
        Kind::Lines if matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
            let reason = "the file is UTF-16, and lines are hashed as their bytes; save it as UTF-8, or give --input lines --as-is";
            Err(Error::Input { line: 1, reason: reason.into() })
        }
        Kind::Lines if *is_default && sample.is_hex() => {
            refuse("looks like hex", "give --input hex-lines for the bytes of each line, --input hex for ready leaves")
        }
        Kind::Lines if *is_default && sample.is_base64() => {
            refuse("looks like base64", "give --input base64-lines for the bytes of each line")
        }
        Kind::Lines if *is_default && sample.is_json() => {
            refuse("looks like JSON", "print its entries one a line with `jq -r`")
        }
        Kind::Hex | Kind::HexLines | Kind::Base64Lines | Kind::Csv if sample.is_json() && !sample.starts_with(b'"') => {
            Err(Error::Invalid(
                "the file looks like JSON; print its values one a line, as `jq -r '.[]'` does for an array, and \
                 `jq -r '.tx[]'` for a block's transactions"
                    .into(),
            ))
        }
        Kind::Digests if sample.is_list() || *is_default && sample.holds_hex() => {
            refuse("is text, not raw bytes", "for hex give --input hex, with one chunk or digest a line")
        }
        Kind::Rows(_) if sample.is_list() => refuse("is text, not raw words", "for numbers in text give --input csv"),
        Kind::Blocks(_) if *scheme == Scheme::BITCOIN && transaction::starts_with_witness(head) => refuse(
            "holds a transaction with a witness, which its id leaves out",
            "give it in hex with --input hex-lines",
        ),
        Kind::Blocks(_) if *is_default && scheme.name() == "sorted-pairs" && sample.is_list() => {
            refuse("looks like a list", "give --input lines, hex-lines, hex, abi:TYPES or packed:TYPES")
        }
        Kind::Blocks(len) if *is_default && *scheme != Scheme::BITTORRENT_V2 => {
            let other = match head.starts_with(MAGIC) {
                true => "for the rows of its array give --input npy",
                false if sample.is_hex() && sample.holds_hex() => "for a list in hex give --input hex or hex-lines",
                false => return Ok(None),
            };
            Ok(Some(Note::Reading(format!("the file was hashed as it is, in blocks of {len} bytes; {other}"))))
        }
        _ => Ok(None),
    }
}

fn wrapping_of(head: &[u8]) -> Option<(&'static str, &'static str)> {
    // A safetensors file starts with its header's 64-bit length, and then that header in JSON.
    let is_safetensors =
        head.get(4..10) == Some(b"\0\0\0\0{\"") && memchr::memmem::find(head, b"\"data_offsets\"").is_some();
    let known = WRAPPINGS.iter().find(|(start, ..)| head.starts_with(start)).map(|&(_, name, cure)| (name, cure));
    known.or(is_safetensors.then_some(("in the safetensors format", EXPORT)))
}

/// The start of a file, as text.
struct Sample {
    text: Vec<u8>,
    /// Whether the file may go on after it.
    is_cut: bool,
}

impl Sample {
    fn of(head: &[u8], skip_lines: usize) -> Self {
        let mut text = Vec::new();
        decoded(head).read_to_end(&mut text).expect("reading a slice cannot fail");
        text.drain(..text.split_inclusive(|&byte| byte == b'\n').take(skip_lines).map(<[u8]>::len).sum::<usize>());
        Self { text, is_cut: head.len() == HEAD_BYTES }
    }

    fn starts_with(&self, byte: u8) -> bool {
        self.text.trim_ascii_start().first() == Some(&byte)
    }

    /// The lines that are not blank, trimmed. A line that was cut short keeps only whole groups of hex or base64.
    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        let last = self.text.rsplit(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_start();
        let cut = if self.is_cut { last.len() % 4 } else { 0 };
        let lines = self.text[..self.text.len() - cut].split(|&byte| byte == b'\n');
        lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
    }

    fn is_ascii_text(&self) -> bool {
        self.text.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    }

    /// Whether it is lines of ASCII text.
    fn is_list(&self) -> bool {
        self.is_ascii_text() && self.text.iter().any(|byte| b"\r\n".contains(byte)) && self.lines().next().is_some()
    }

    fn holds_hex(&self) -> bool {
        let digits: Vec<_> = self.text.iter().copied().filter(|&byte| byte != b' ').collect();
        self.is_ascii_text() && has_hex_run(&digits, HEX_RUN)
    }

    fn is_hex(&self) -> bool {
        self.lines().next().is_some() && self.lines().all(|line| decode(without_0x(line), &mut Vec::new()))
    }

    /// Many words are valid base64, so some line must also be padded, or long, or mix its cases as words do not.
    fn is_base64(&self) -> bool {
        let is_no_word = |line: &[u8]| {
            let mixes_cases = line.iter().any(u8::is_ascii_lowercase) && line[1..].iter().any(u8::is_ascii_uppercase);
            line.ends_with(b"=") || line.len() >= 2 * HEX_RUN || mixes_cases
        };
        self.lines().all(|line| decode_base64(line, &mut Vec::new()).is_ok()) && self.lines().any(is_no_word)
    }

    /// Whether it is one or more JSON values, the first of which is an array, an object or a string.
    fn is_json(&self) -> bool {
        let mut values = serde_json::Deserializer::from_slice(&self.text).into_iter::<IgnoredAny>();
        b"[{\"".iter().any(|&byte| self.starts_with(byte))
            && values.find_map(Result::err).is_none_or(|error| error.is_eof() && self.is_cut)
    }
}
