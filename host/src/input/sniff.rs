//! What the start of a file says about it: whether its wrapping would be hashed as data.

use std::io::Read;

use super::digits::{has_hex_run, strip_0x, without_0x};
use super::format::Format;
use super::text::trim;
use super::{Kind, npy, transaction};
use crate::types::digest::decode_base64;
use crate::types::error::require;
use crate::util::decoded;
use crate::{Result, Scheme};

/// How much of a file is looked at. That is several entries of a certificate log.
pub const HEAD_BYTES: usize = 64 << 10;
/// A run of this many hex digits is not there by chance.
const HEX_RUN: usize = 32;

const UNPACK: &str = "unpack it first, perhaps into a pipe";
const EXPORT: &str = "save its array with numpy.save, and give --input npy";
/// The first bytes of other formats, with their names and what to do. None is likelier than 2^-32 in random data.
const WRAPPINGS: [(&[u8], &str, &str); 11] = [
    (npy::MAGIC, "a NumPy array with its header", "give --input npy"),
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

/// Refuses a file that starts with `head` if it is clearly of another format. Returns a note if it only may be.
pub fn inspect(head: &[u8], format: &Format) -> Result<Option<String>> {
    let Format { kind, scheme, is_default, .. } = format;
    if let Some((name, cure)) = wrapping_of(head).filter(|_| !matches!(kind, Kind::Blocks(_))) {
        require!(*kind == Kind::Npy && head.starts_with(npy::MAGIC), "the file is {name}, and not {kind}; {cure}");
    }
    let (sample, is_bitcoin) = (Sample::of(head), *scheme == Scheme::BITCOIN);
    require!(
        !(is_bitcoin && matches!(kind, Kind::Blocks(_)) && transaction::starts_with_witness(head)),
        "the file holds a transaction with a witness, which its id leaves out; give it in hex, with --input hex-lines"
    );
    let note = match kind {
        Kind::Digests if sample.is_text && (sample.is_hex() || sample.has_hex_run()) => {
            let cure = "for hex give --input hex, with one chunk or digest a line";
            require!(
                !is_default,
                "the file is hex text, not raw bytes; {cure}, or --input digests to take the text as it is"
            );
            format!("the file is hex text, and its characters were taken as raw digests; {cure}")
        }
        Kind::Digests if sample.is_text => {
            "the file is text, and its characters were taken as raw digests; for digests in \
                                            text, write them in hex and give --input hex"
                .into()
        }
        Kind::Rows(_) if sample.is_text => {
            "the file is text, and its characters were taken as raw words; for numbers in text give --input csv".into()
        }
        Kind::Digests | Kind::Hex if *scheme == Scheme::BITTORRENT_V2 => {
            "the digests were taken as those of blocks of 16 KiB; for a torrent's piece layer give --piece-length"
                .into()
        }
        Kind::HexLines if sample.is_wrapped_at(60) => wrapped("xxd -p -c 0"),
        Kind::Base64Lines if sample.is_wrapped_at(76) || sample.is_wrapped_at(64) => wrapped("base64 -w 0"),
        Kind::Lines if *is_default || is_bitcoin => return Ok(sample.other_than_lines(head)),
        Kind::Blocks(len) if *is_default && *scheme != Scheme::BITTORRENT_V2 => {
            let other = match scheme.name() {
                _ if head.starts_with(npy::MAGIC) => "for the rows of its array give --input npy",
                _ if sample.is_text && sample.is_hex() && sample.has_hex_run() => {
                    "for a list in hex give --input hex or hex-lines"
                }
                "sorted-pairs" if sample.is_text => "for a list give --input lines, hex-lines or hex",
                _ => return Ok(None),
            };
            format!("the file was hashed as it is, in blocks of {len} bytes; {other}")
        }
        _ => return Ok(None),
    };
    Ok(Some(note))
}

fn wrapping_of(head: &[u8]) -> Option<(&'static str, &'static str)> {
    // A safetensors file starts with its header's 64-bit length, and then that header in JSON.
    let is_safetensors =
        head.get(4..10) == Some(b"\0\0\0\0{\"") && memchr::memmem::find(head, b"\"data_offsets\"").is_some();
    let known = WRAPPINGS.iter().find(|(start, ..)| head.starts_with(start)).map(|&(_, name, cure)| (name, cure));
    known.or(is_safetensors.then_some(("in the safetensors format", EXPORT)))
}

fn wrapped(tool: &str) -> String {
    format!("each line was taken as a message, but the lines look wrapped; `{tool}` writes a message on one line")
}

/// The start of a file, as text.
struct Sample {
    /// The lines that are not blank, trimmed.
    lines: Vec<Vec<u8>>,
    /// Whether it is nearly all printable ASCII.
    is_text: bool,
}

impl Sample {
    fn of(head: &[u8]) -> Self {
        let mut text = Vec::new();
        decoded(head).read_to_end(&mut text).expect("reading a slice cannot fail");
        // UTF-16 without a BOM.
        if (0..2).any(|first| text.len() >= 2 * HEX_RUN && text[first..].iter().step_by(2).all(|&byte| byte == 0)) {
            text.retain(|&byte| byte != 0);
        }
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let foreign = text.iter().filter(|byte| !byte.is_ascii()).count();
        let is_text = !text.is_empty() && !text.iter().any(is_control) && 8 * foreign < text.len();
        let mut lines: Vec<_> = text.split(|byte| b"\r\n".contains(byte)).map(|line| trim(line).to_vec()).collect();
        if head.len() == HEAD_BYTES && lines.len() > 1 {
            lines.pop();
        }
        lines.retain(|line| !line.is_empty());
        Self { lines, is_text }
    }

    fn every_line(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        !self.lines.is_empty() && self.lines.iter().all(|line| test(line))
    }

    /// Whether it is hex digits, and what people put round them.
    fn is_hex(&self) -> bool {
        self.every_line(|line| line.iter().all(|byte| byte.is_ascii_hexdigit() || b"xX \t,;:-\\\"'[]{}".contains(byte)))
    }

    fn has_hex_run(&self) -> bool {
        self.lines.iter().any(|line| has_hex_run(line, HEX_RUN))
    }

    /// Whether long messages seem to have been cut into lines of `width` characters.
    fn is_wrapped_at(&self, width: usize) -> bool {
        let continues = |pair: &[Vec<u8>]| pair[0].len() == width && !pair[0].ends_with(b"=") && pair[1].len() < width;
        self.every_line(|line| line.len() <= width) && self.lines.windows(2).any(continues)
    }

    /// A note for text whose lines were hashed as they are, if they seem to stand for something else.
    fn other_than_lines(&self, head: &[u8]) -> Option<String> {
        let is_hex = |line: &[u8]| {
            let digits = without_0x(line);
            digits.len().is_multiple_of(2) && digits.iter().all(u8::is_ascii_hexdigit)
        };
        let some_line = |test: &dyn Fn(&[u8]) -> bool| self.lines.iter().any(|line| test(line));
        let other = match self.lines.first()?.as_slice() {
            _ if head.contains(&0) => "it holds NUL bytes, so it may be binary, or UTF-16 without a BOM",
            _ if self.every_line(is_hex) && some_line(&|line| strip_0x(line).is_some() || line.len() >= HEX_RUN) => {
                "it looks like hex; give --input hex-lines for the entries' bytes, or --input hex for ready leaves"
            }
            _ if self.every_line(|line| decode_base64(unquoted(line), &mut Vec::new()).is_ok())
                && some_line(&|line| unquoted(line).ends_with(b"=") || line.len() >= 2 * HEX_RUN) =>
            {
                "it looks like base64; give --input base64-lines for the entries' bytes"
            }
            first
                if matches!(first, b"[" | b"{") || first.starts_with(b"{\"entries\"") || first.starts_with(b"[\"") =>
            {
                "it looks like one JSON document; `jq -r` can print its entries one a line"
            }
            _ => return None,
        };
        Some(format!("each line's text was hashed, but {other}"))
    }
}

fn unquoted(line: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = line { inner } else { line }
}
