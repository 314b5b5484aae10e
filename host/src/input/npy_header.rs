//! The header of a `.npy` file, as `numpy.lib.format` describes it: a Python dictionary of three keys.

use std::io::Read;

use crate::types::error::require;
use crate::util::fill;
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

pub struct Header {
    pub dtype: Dtype,
    pub is_fortran: bool,
    /// The length of each axis. Their product fits in 63 bits.
    pub axes: Vec<u64>,
}

/// A type whose every byte is data.
pub struct Dtype {
    /// As in the header: the byte order, the kind, the length, and for a time its unit, as in `<m8[25s]`.
    pub name: String,
    pub kind: char,
    pub len: usize,
}

impl Header {
    pub fn read(source: &mut impl Read) -> Result<Self> {
        let mut start = [0; MAGIC.len() + 2];
        fill(source, &mut start)?;
        require!(start.starts_with(MAGIC), "this is no .npy file; numpy.save writes one, and raw words are rows:N");
        let [.., major, minor] = start;
        require!(
            matches!((major, minor), (1..=3, 0)),
            "the .npy file has version {major}.{minor}, and only 1.0 to 3.0 can be read; save the array again"
        );
        let mut len = [0; 4];
        fill(source, &mut len[..if major == 1 { 2 } else { 4 }])?;
        let len = u32::from_le_bytes(len) as usize;
        require!(len <= MAX_HEADER_BYTES, "the header of a .npy file has at most {MAX_HEADER_BYTES} bytes, not {len}");
        let mut text = vec![0; len];
        if fill(source, &mut text)? < len {
            return Err(damaged());
        }
        Self::parse(&String::from_utf8_lossy(&text))
    }

    fn parse(text: &str) -> Result<Self> {
        let text = text.replace('"', "'");
        let value = |key: &str| Some(text.split_once(key)?.1.trim_start().strip_prefix(':')?.trim_start());
        let between = |key: &str, open: char, close: char| Some(value(key)?.strip_prefix(open)?.split_once(close)?.0);
        require!(
            !value("'descr'").is_some_and(|descr| descr.starts_with('[')),
            "the array has a record type, whose padding may hold anything; save a plain array"
        );
        let dtype = Dtype::parse(between("'descr'", '\'', '\'').ok_or_else(damaged)?)?;
        let is_fortran = match value("'fortran_order'").and_then(|rest| rest.split([',', '}', ' ']).next()) {
            Some("True") => true,
            Some("False") => false,
            _ => return Err(damaged()),
        };
        // Python 2 writes an `L` after a long integer.
        let axis = |len: &str| len.trim().trim_end_matches('L').parse().ok();
        let axes = between("'shape'", '(', ')').and_then(|axes| axes.trim().split_terminator(',').map(axis).collect());
        let fits = |axes: &Vec<u64>| {
            axes.iter().try_fold(dtype.len as i64, |len, &axis| len.checked_mul(axis.max(1).try_into().ok()?)).is_some()
        };
        let axes = axes.filter(|axes| fits(axes) && text.matches(':').count() == 3).ok_or_else(damaged)?;
        Ok(Self { dtype, is_fortran, axes })
    }
}

impl Dtype {
    fn parse(name: &str) -> Result<Self> {
        let mut letters = name.strip_prefix(['<', '>', '|', '=']).unwrap_or(name).chars();
        let kind = letters.next().ok_or_else(damaged)?;
        let len = letters.as_str().split('[').next().and_then(|len| len.parse::<u32>().ok());
        let refusal = match (kind, len) {
            ('b', Some(len @ 1))
            | ('i' | 'u', Some(len @ (1 | 2 | 4 | 8)))
            | ('f', Some(len @ (2 | 4 | 8)))
            | ('c', Some(len @ (8 | 16)))
            | ('m' | 'M', Some(len @ 8))
            | ('V', Some(len @ 1..)) => {
                return Ok(Self { name: name.escape_debug().to_string(), kind, len: len as usize });
            }
            ('O', _) => "the array holds pickled Python objects; convert it with astype first".into(),
            ('S' | 'a' | 'U', _) => {
                "the array holds strings, whose padding would be hashed; write them one a line, and give --input lines"
                    .into()
            }
            ('f' | 'c', Some(12 | 16 | 24 | 32)) => {
                "the array holds long doubles, whose padding may hold anything; convert it with astype first".into()
            }
            _ => format!("the array's type {name:?} is unknown; convert it with astype first"),
        };
        Err(Error::Invalid(refusal))
    }
}

fn damaged() -> Error {
    Error::Invalid("the header of the .npy file is damaged; save the array again".into())
}
