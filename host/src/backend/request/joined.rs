//! The messages that a back end hashes: one batch, or the rows of several matrices side by side.

use std::ops::Range;
use std::slice::{Chunks, ChunksMut};

use rayon::prelude::*;

use super::messages::Fill;
use super::{MessageLayout, MessageView, Source, View, zeros};
use crate::{Encoding, Hash, Result};

/// Batches of equal count that have passed their checks. If there are several parts, all are matrices.
pub struct Joined<'a> {
    pub parts: &'a [MessageView<'a>],
    /// The encoding that the hash is given. Parts in another are made canonical on the way.
    pub encoding: Encoding,
    /// The number of the first message in the caller's batch, for errors.
    pub first: usize,
}

impl<'a> Joined<'a> {
    pub fn new(hash: &Hash, parts: &'a [MessageView<'a>]) -> Self {
        let is_decoded = hash.field().is_some() && parts.iter().all(|part| part.encoding == parts[0].encoding);
        Self { parts, encoding: if is_decoded { parts[0].encoding } else { Encoding::Canonical }, first: 0 }
    }

    pub fn count(&self) -> usize {
        self.parts[0].count
    }

    /// The bytes in these messages.
    pub fn packed_len(&self, range: Range<usize>) -> usize {
        self.parts.iter().map(|part| part.packed_len(range.clone())).sum()
    }

    /// The length of the longest message.
    pub fn longest(&self) -> usize {
        self.parts.iter().map(MessageView::longest).sum()
    }

    /// Calls `work` with some of the messages.
    pub fn with_rows<T>(&self, rows: Range<usize>, work: impl FnOnce(&Joined) -> T) -> T {
        let parts: Vec<_> = self.parts.iter().map(|part| part.part(rows.clone())).collect();
        work(&Joined { parts: &parts, encoding: self.encoding, first: self.first + rows.start })
    }

    /// The one part, if the hash can read it where it lies.
    pub fn in_place(&self) -> Option<&'a MessageView<'a>> {
        match self.parts {
            [part] if part.encoding == self.encoding && part.view().is_some() => Some(part),
            _ => None,
        }
    }

    /// The one part and its memory, if the hash can read each message there as a run of bytes.
    pub fn in_rows(&self) -> Option<(&'a MessageView<'a>, View<'a>)> {
        let part = self.in_place().filter(|part| !matches!(part.shape, MessageLayout::Columns))?;
        Some((part, part.view()?))
    }

    pub fn is_on_gpu(&self) -> bool {
        self.parts.iter().any(MessageView::is_on_gpu)
    }

    /// What [`Self::pack`] would write, if those bytes already lie together on the host.
    pub fn contiguous(&self, range: Range<usize>) -> Option<&'a [u8]> {
        let (part, view) = self.in_rows().filter(|(part, _)| part.stride == part.len && !range.is_empty())?;
        Some(&view.on_host().ok()?[part.range_of(range.start).start..][..part.packed_len(range)])
    }

    /// Cuts these messages into ranges of at most `max_bytes` and `max_count` messages, or of one message.
    pub fn ranges(&self, all: Range<usize>, max_bytes: usize, max_count: usize) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut start = all.start;
        while start < all.end {
            let fitting = match self.parts[0].shape {
                MessageLayout::Ragged(offsets) => {
                    offsets[start + 1..].partition_point(|&end| end - offsets[start] <= max_bytes as u64)
                }
                _ => max_bytes / self.packed_len(0..1).max(1),
            };
            let end = all.end.min(start + fitting.clamp(1, max_count));
            ranges.push(start..end);
            start = end;
        }
        ranges
    }

    /// Writes these messages, which are on the host, back to back. `out` is aligned to 8 bytes.
    pub fn pack(&self, range: Range<usize>, out: &mut [u8]) -> Result<()> {
        let row_len = self.parts.iter().map(|part| part.len).sum();
        let mut at = 0;
        for part in self.parts {
            copy(part, range.clone(), out, at, row_len)?;
            if let Some(field) = part.field.filter(|_| part.encoding != self.encoding && part.len > 0) {
                out.chunks_mut(row_len).for_each(|row| field.make_canonical(&mut row[at..][..part.len], part.encoding));
            }
            at += part.len;
        }
        Ok(())
    }

    /// As [`Self::pack`], on up to `threads` threads. The messages have one length, but for a short last one.
    pub fn pack_in_parts(&self, range: Range<usize>, out: &mut [u8], threads: usize) -> Result<()> {
        // Below this size, copying is faster than waking another thread.
        const SMALLEST_PART: usize = 128 << 10;
        let threads = threads.min(out.len() / SMALLEST_PART);
        if threads < 2 {
            return self.pack(range, out);
        }
        // A multiple of eight messages keeps each part aligned.
        let count = range.len().div_ceil(threads).next_multiple_of(8);
        let parts = out.par_chunks_mut(count * self.packed_len(range.start..range.start + 1)).enumerate();
        parts.try_for_each(|(i, out)| {
            self.pack(range.start + i * count..range.end.min(range.start + (i + 1) * count), out)
        })
    }

    /// Calls `read` with what [`Self::pack`] writes.
    pub fn with_packed<T>(&self, range: Range<usize>, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        with_scratch(self.packed_len(range.clone()), |bytes| {
            self.pack(range, bytes)?;
            read(bytes)
        })
    }
}

fn with_scratch<T>(len: usize, work: impl FnOnce(&mut [u8]) -> Result<T>) -> Result<T> {
    work(&mut bytemuck::cast_slice_mut(&mut zeros::<u64>(len.div_ceil(8))?)[..len])
}

/// Copies messages to byte `at` of each of the rows of `out`.
fn copy(part: &MessageView, range: Range<usize>, out: &mut [u8], at: usize, row_len: usize) -> Result<()> {
    if part.packed_len(range.clone()) == 0 {
        return Ok(());
    }
    let is_whole_row = part.len == row_len;
    // One element of an extension field is a common row, and with a constant length needs no call.
    let copy_rows = |out: &mut [u8], data: &[u8], stride: usize| match part.len {
        16 => copy_starts(data.chunks(stride), 16, out[at..].chunks_mut(row_len)),
        len => copy_starts(data.chunks(stride), len, out[at..].chunks_mut(row_len)),
    };
    let data = match &part.source {
        Source::Memory(view) => view.on_host()?,
        Source::Blank => {
            out.chunks_mut(row_len).for_each(|row| row[at..][..part.len].fill(0));
            return Ok(());
        }
        Source::Fill(fill, len) if is_whole_row && *len == part.len => return fill_zeroed(&**fill, range, out),
        Source::Fill(fill, len) => {
            // The buffer stays in cache, and is too small for the allocator to map fresh pages for it.
            const BUFFER_BYTES: usize = 32 << 10;
            let count = (BUFFER_BYTES / len).clamp(1, range.len());
            return with_scratch(count * len, |buffer| {
                for (first, out) in range.clone().step_by(count).zip(out.chunks_mut(count * row_len)) {
                    let rows = first..range.end.min(first + count);
                    let buffer = &mut buffer[..rows.len() * len];
                    fill_zeroed(&**fill, rows, buffer)?;
                    copy_rows(out, &buffer[part.skip..], *len);
                }
                Ok(())
            });
        }
    };
    match part.shape {
        MessageLayout::Columns => {
            let data = &data[part.skip + range.start * part.element_len()..];
            match part.element_len() {
                8 => transpose::<8>(data, part.stride, out, at..at + part.len, row_len),
                _ => transpose::<4>(data, part.stride, out, at..at + part.len, row_len),
            }
        }
        _ if is_whole_row && part.stride == part.len => {
            out.copy_from_slice(&data[part.range_of(range.start).start..][..out.len()])
        }
        _ => copy_rows(out, &data[part.range_of(range.start).start..], part.stride),
    }
    Ok(())
}

/// Buffers are reused, so a callback that skips some bytes would otherwise hash an earlier job's data.
fn fill_zeroed(fill: &Fill, range: Range<usize>, out: &mut [u8]) -> Result<()> {
    out.fill(0);
    Ok(fill(range, out)?)
}

/// Copies the first `len` bytes of each message to its place.
#[inline(always)]
fn copy_starts(messages: Chunks<u8>, len: usize, places: ChunksMut<u8>) {
    places.zip(messages).for_each(|(place, message)| place[..len].copy_from_slice(&message[..len]));
}

/// Copies columns of `SIZE`-byte elements to the bytes `within` each row, in groups of rows that stay in cache.
fn transpose<const SIZE: usize>(data: &[u8], stride: usize, out: &mut [u8], within: Range<usize>, row_len: usize) {
    const GROUP_ROWS: usize = 64;
    for (group, rows) in out.chunks_mut(GROUP_ROWS * row_len).enumerate() {
        for (column, at) in within.clone().step_by(SIZE).enumerate() {
            let elements = data[column * stride + group * GROUP_ROWS * SIZE..].as_chunks::<SIZE>().0;
            for (row, element) in rows.chunks_exact_mut(row_len).zip(elements) {
                row[at..at + SIZE].copy_from_slice(element);
            }
        }
    }
}
