//! The rows of NumPy's `.npy` files.

use std::io::{Cursor, Read};

use rayon::prelude::*;

use super::binary::Records;
use super::element::Elements;
use super::format::Format;
use super::npy_header::Header;
use super::{MAX_BLOCK_BYTES, MAX_ROW_ELEMENTS, Source};
use crate::backend::zeros;
use crate::types::error::require;
use crate::util::fill;
use crate::{Array, Device, Error, Result};

/// What the rest of the file must hold.
pub struct NpyShape {
    row_count: u64,
    row_len: usize,
    /// For a field hash: the file's integers, and the latest batch of them as elements.
    integers: Option<(Integers, Vec<u8>)>,
}

#[derive(Clone, Copy)]
struct Integers {
    len: usize,
    is_signed: bool,
    is_big_endian: bool,
    elements: Elements,
}

/// Reads the header of a file, and returns its rows.
pub fn open<'a>(mut source: Source<'a>, format: &Format) -> Result<Records<'a>> {
    let Header { dtype, is_fortran, axes } = Header::read(&mut source)?;
    let [row_count, ref row_axes @ ..] = axes[..] else {
        return Err(Error::Invalid("the array is a single value, and has no rows; give it an axis".into()));
    };
    let width = row_axes.iter().product::<u64>();
    let most = if format.elements().is_some() { MAX_ROW_ELEMENTS } else { MAX_BLOCK_BYTES / dtype.len };
    require!((1..=most as u64).contains(&width), "a row has 1 to {most} elements, not {width}");
    let mut shape = NpyShape { row_count, row_len: width as usize * dtype.len, integers: None };
    if let Some(elements) = format.elements() {
        require!(
            matches!(dtype.kind, 'i' | 'u'),
            "the array's type is {}, but {} takes integers; save it as uint64, or use a byte hash",
            dtype.name,
            format.scheme.hash()
        );
        let is_big_endian = dtype.name.starts_with('>');
        let integers = Integers { len: dtype.len, is_signed: dtype.kind == 'i', is_big_endian, elements };
        shape.integers = Some((integers, Vec::new()));
    }
    if is_fortran {
        source = in_c_order(source, &axes, dtype.len, &shape)?;
    }
    let mut records = Records::new(source, format, shape.row_len);
    records.shape = Some(shape);
    Ok(records)
}

/// Reads all of an array whose first axis varies fastest, and transposes it.
fn in_c_order<'a>(mut source: Source, axes: &[u64], item_len: usize, shape: &NpyShape) -> Result<Source<'a>> {
    let len = shape.len();
    source.remaining().map_or(Ok(()), |found| shape.check_len(found, true))?;
    let mut bytes = zeros(len as usize)?;
    let found = fill(&mut source, &mut bytes)? + source.read(&mut [0])?;
    shape.check_len(found as u64, true)?;
    let strides =
        axes.iter().scan(item_len, |stride, &len| Some(std::mem::replace(stride, *stride * len as usize) as isize));
    let axes: Vec<_> = axes.iter().map(|&len| len as usize).zip(strides).collect();
    let packed = Device::cpu().pack(&Array::new(&bytes, 0, item_len, &axes)?)?;
    drop(bytes);
    Ok(Source::from_reader(Cursor::new(packed.to_vec()?)))
}

impl NpyShape {
    fn len(&self) -> u64 {
        self.row_count.saturating_mul(self.row_len as u64)
    }

    fn check_len(&self, found: u64, is_all: bool) -> Result<()> {
        let len = self.len();
        require!(found <= len, "the file goes on after the {len} bytes of its array; save one array to a file");
        require!(
            !is_all || found == len,
            "the file ends after {found} of its array's {len} bytes; check that it is whole"
        );
        Ok(())
    }

    /// Checks the bytes from row `first` on. Returns them as the hash takes them, and the length of a row there.
    pub fn take<'b>(&'b mut self, bytes: &'b [u8], first: u64, is_last: bool) -> Result<(&'b [u8], usize)> {
        self.check_len(first * self.row_len as u64 + bytes.len() as u64, is_last)?;
        let Some((integers, words)) = &mut self.integers else { return Ok((bytes, self.row_len)) };
        let field = integers.elements.field;
        let width = self.row_len / integers.len;
        words.resize(bytes.len() / integers.len * field.element_len(), 0);
        let pairs = bytes.par_chunks(integers.len).zip(words.par_chunks_mut(field.element_len()));
        if let Some(at) = pairs.position_first(|(integer, word)| !integers.convert(integer, word)) {
            return Err(Error::Invalid(format!(
                "row {}, column {} is negative, or {} or more, which is no {field} element; reduce it, or for words that \
                 were saved as signed use view(uint64)",
                first + (at / width) as u64,
                at % width,
                field.modulus()
            )));
        }
        Ok((words, width * field.element_len()))
    }
}

impl Integers {
    /// Writes an integer as a little-endian word. Returns whether it stands for an element.
    fn convert(self, integer: &[u8], word: &mut [u8]) -> bool {
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        let value = if self.is_big_endian { integer.iter().fold(0, append) } else { integer.iter().rfold(0, append) };
        word.copy_from_slice(&value.to_le_bytes()[..word.len()]);
        value <= self.elements.largest() && !(self.is_signed && value >> (8 * self.len - 1) == 1)
    }
}
