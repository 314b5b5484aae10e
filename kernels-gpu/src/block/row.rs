//! A message in device memory. It reads no byte outside itself, whatever its alignment.

use super::Block;
use crate::abi::{Layout, Span, encoding};
use crate::message::{Encoding, Message};
use crate::word::{Words, join};

/// One message of a [`Layout`].
pub struct Row<'a> {
    block: &'a Block,
    data: Span,
    start: u64,
    len_bytes: u64,
    /// Bytes from one column to the next, or 0 if the row is contiguous.
    column_stride: u64,
    has_long_elements: bool,
    encoding: Encoding,
}

impl<'a> Row<'a> {
    /// The `len_bytes` from `start` on.
    #[inline(always)]
    pub fn new(block: &'a Block, data: Span, start: u64, len_bytes: u64) -> Self {
        Self {
            block,
            data,
            start,
            len_bytes,
            column_stride: 0,
            has_long_elements: false,
            encoding: Encoding::Canonical,
        }
    }

    /// All of `data`.
    #[inline(always)]
    pub fn whole(block: &'a Block, data: Span) -> Self {
        Self::new(block, data, 0, data.len_bytes)
    }

    /// Message `index` of `layout`.
    #[inline(always)]
    pub fn of(block: &'a Block, layout: &Layout, index: u64) -> Self {
        let (start, len_bytes) = if layout.offsets.len_bytes > 0 {
            let start = block.load_long(layout.offsets, index);
            (start - layout.base, block.load_long(layout.offsets, index + 1) - start)
        } else {
            let start = index * layout.stride;
            (start, layout.len_bytes.min(layout.data.len_bytes - start))
        };
        Self {
            column_stride: layout.column_stride,
            has_long_elements: layout.stride == 8,
            encoding: encoding(layout.encoding),
            ..Self::new(block, layout.data, start, len_bytes)
        }
    }

    /// Words of a column-major row, where a warp's loads coalesce as they are.
    #[inline(always)]
    fn read_columns<W: Words>(&self, offset: u64, len_bytes: u32) -> W {
        let (column, to_odd_word, to_next_pair) = match self.has_long_elements {
            true => (offset / 8, 4, self.column_stride),
            false => (offset / 4, self.column_stride, 2 * self.column_stride),
        };
        let first = self.start + column * self.column_stride;
        W::from_fn(|i| {
            let at = first + i as u64 / 2 * to_next_pair + i as u64 % 2 * to_odd_word;
            if 4 * (i as u32) < len_bytes { self.block.load_readonly::<[u32; 1]>(self.data, at)[0] } else { 0 }
        })
    }

    /// Bytes `from..to` of the words at `at`, which may be anywhere: whole aligned words where
    /// they lie inside the range, single bytes at its two ends, and a shift.
    #[inline(always)]
    fn read_shifted<W: Words>(&self, at: u64, from: u32, to: u32) -> W {
        let shift = self.data.address.wrapping_add(at) as u32 % 4;
        let (base, from, to) = (at.wrapping_sub(shift.into()), from + shift, to + shift);
        let partial = |word: u32| {
            let byte = |i: u32| match from <= i && i < to {
                true => self.block.load_byte(self.data, base.wrapping_add(i.into())),
                false => 0,
            };
            (0..4).fold(0, |bytes, i| bytes | byte(4 * word + i) << (8 * i))
        };
        let (head, tail) = (partial(from / 4), partial(to / 4));
        let aligned = |i: u32| match i {
            _ if i == from / 4 => head,
            _ if i == to / 4 => tail,
            _ if from / 4 < i && i < to / 4 => {
                self.block.load_readonly::<[u32; 1]>(self.data, base.wrapping_add(4 * u64::from(i)))[0]
            }
            _ => 0,
        };
        let mut next = aligned(0);
        W::from_fn(|i| {
            let word = core::mem::replace(&mut next, aligned(i as u32 + 1));
            (join(word, next) >> (8 * shift)) as u32
        })
    }
}

impl Message for Row<'_> {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        self.len_bytes
    }

    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        let at = self.start.wrapping_add_signed(offset);
        let remaining = self.len_bytes as i64 - offset;
        let is_aligned = offset >= 0 && (self.data.address.wrapping_add(at) as usize).is_multiple_of(W::ALIGN);
        if self.column_stride == 0 && is_aligned && remaining >= W::BYTES as i64 {
            return self.block.load_readonly(self.data, at);
        }
        // The rows of a matrix whose width is odd.
        let has_whole_words = offset >= 0 && self.data.address.wrapping_add(at).is_multiple_of(4);
        if W::ALIGN > 4 && self.column_stride == 0 && has_whole_words && remaining >= W::BYTES as i64 {
            return W::from_fn(|i| self.block.load_readonly::<[u32; 1]>(self.data, at + 4 * i as u64)[0]);
        }
        let to = remaining.max(0).min(W::BYTES as i64) as u32;
        if self.column_stride != 0 {
            self.read_columns(offset as u64, to)
        } else if is_aligned && to.is_multiple_of(W::ALIGN as u32) {
            self.block.load_up_to(self.data, at, to)
        } else {
            self.read_shifted(at, (-offset).max(0) as u32, to)
        }
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        self.encoding
    }
}
