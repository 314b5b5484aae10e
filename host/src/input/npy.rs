//! NumPy's `.npy` files. The `npyz` crate reads the header.

use std::io::{Cursor, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use rayon::prelude::*;

use super::binary::Records;
use super::element::Elements;
use super::format::Format;
use super::{MAX_BLOCK_BYTES, MAX_ROW_ELEMENTS, Source};
use crate::backend::zeros;
use crate::types::error::require;
use crate::util::fill;
use crate::{Array, Device, Error, Result};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;
/// The header's own bracket, that of its shape, and that of a unit of time.
const MAX_OPENING_BRACKETS: usize = 3;

/// What the rest of the file must hold.
pub struct Promise {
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

/// Reads the header of the file that starts with `head`, and returns its rows.
pub fn open<'a>(mut source: Source<'a>, head: &[u8], format: &Format) -> Result<Records<'a>> {
    check_header(head)?;
    let header = NpyHeader::from_reader(&mut source).map_err(|_| damaged())?;
    let (DType::Plain(dtype), [row_count, row_shape @ ..]) = (header.dtype(), header.shape()) else {
        return Err(Error::Invalid("the array is a single value, and has no rows; give it an axis".into()));
    };
    require!(!dtype.uses_pickled_array(), "the array holds pickled Python objects; convert it with astype first");
    let (item_len, width) = (dtype.num_bytes().ok_or_else(damaged)?, row_shape.iter().product::<u64>());
    let most = if format.elements().is_some() { MAX_ROW_ELEMENTS } else { MAX_BLOCK_BYTES / item_len.max(1) };
    require!(item_len > 0 && (1..=most as u64).contains(&width), "a row has 1 to {most} elements, not {width}");
    let integers = format.elements().map(|elements| {
        let (hash, kind) = (format.scheme.hash(), dtype.type_char());
        require!(
            matches!(kind, TypeChar::Int | TypeChar::Uint),
            "the array's type is {dtype}, but {hash} takes integers; save it as uint64, or use a byte hash"
        );
        let (is_signed, is_big_endian) = (kind == TypeChar::Int, dtype.endianness() == Endianness::Big);
        Ok((Integers { len: item_len, is_signed, is_big_endian, elements }, Vec::new()))
    });
    let promise =
        Promise { row_count: *row_count, row_len: width as usize * item_len, integers: integers.transpose()? };
    if header.order() == Order::Fortran {
        source = in_c_order(source, header.shape(), item_len, &promise)?;
    }
    let mut records = Records::new(source, format, promise.row_len);
    records.promise = Some(promise);
    Ok(records)
}

fn damaged() -> Error {
    Error::Invalid("the header of the .npy file is damaged; save the array again".into())
}

/// Refuses a header that would cost its parser too much memory or time, or whose sizes overflow.
fn check_header(head: &[u8]) -> Result<()> {
    let (len, text) = match head.strip_prefix(MAGIC) {
        Some([1, _, a, b, text @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), text),
        Some([_, _, a, b, c, d, text @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), text),
        Some(_) => return Err(damaged()),
        None => {
            return Err(Error::Invalid("this is no .npy file; numpy.save writes one, and raw words are rows:N".into()));
        }
    };
    require!(
        len as usize <= MAX_HEADER_BYTES,
        "the header of a .npy file has at most {MAX_HEADER_BYTES} bytes, not {len}"
    );
    let text = String::from_utf8_lossy(text.get(..len as usize).ok_or_else(damaged)?);
    require!(!text.contains("[("), "the array has a record type, whose padding may hold anything; save a plain array");
    let mut sizes = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let fits =
        sizes.try_fold(1i64, |product, digits| product.checked_mul(digits.parse::<i64>().ok()?.max(1))).is_some();
    // The parser also takes Python's other spellings of a number, and sums, which that product would miss.
    let is_decimal = !text.contains(['+', '-'])
        && !text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && b"_xXoObB".contains(&pair[1]));
    if is_decimal && fits && text.matches(['{', '(', '[']).count() <= MAX_OPENING_BRACKETS {
        Ok(())
    } else {
        Err(damaged())
    }
}

/// Reads all of an array whose first axis varies fastest, and transposes it.
fn in_c_order<'a>(mut source: Source, shape: &[u64], item_len: usize, promise: &Promise) -> Result<Source<'a>> {
    let len = promise.len();
    source.remaining().map_or(Ok(()), |found| promise.check_len(found, true))?;
    let mut bytes = zeros(len as usize)?;
    let found = fill(&mut source, &mut bytes)? + source.read(&mut [0])?;
    promise.check_len(found as u64, true)?;
    let strides =
        shape.iter().scan(item_len, |stride, &len| Some(std::mem::replace(stride, *stride * len as usize) as isize));
    let axes: Vec<_> = shape.iter().map(|&len| len as usize).zip(strides).collect();
    let packed = Device::cpu().pack(&Array::new(&bytes, 0, item_len, &axes)?)?;
    drop(bytes);
    Ok(Source::from_reader(Cursor::new(packed.to_vec()?)))
}

impl Promise {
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
        let (Elements { field, .. }, width) = (integers.elements, self.row_len / integers.len);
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
