//! The inputs whose records have a fixed size: `blocks`, `rows`, `digests`, and the rows of `npy`.

use super::element::Elements;
use super::format::Format;
use super::npy::NpyShape;
use super::pace::Remaining;
use super::{Batch, Kind, MAX_BATCH_COUNT, Source};
use crate::backend::{check_records, zeros};
use crate::types::error::require;
use crate::util::fill;
use crate::{Encoding, Messages, Result};

/// The size of a batch that is read into memory, unless its records are long.
const BUFFER_BYTES: usize = 32 << 20;
/// Long records get a buffer of up to this size, so that each lane of each thread has one to hash.
const LONG_BUFFER_BYTES: usize = 256 << 20;
/// The largest block that is read lazily, while a device hashes it. Each thread buffers at least one whole block.
const MAX_DIRECT_BYTES: usize = 1 << 20;

pub struct Records<'a> {
    source: Source<'a>,
    kind: Kind,
    record_len: usize,
    elements: Option<Elements>,
    /// What the header of an array says about the rest of the file.
    pub shape: Option<NpyShape>,
    /// The most records that the buffer holds.
    capacity: usize,
    buffer: Vec<u8>,
    /// The number of records returned so far.
    count: u64,
    is_done: bool,
}

impl<'a> Records<'a> {
    pub fn new(source: Source<'a>, format: &Format, record_len: usize) -> Self {
        let lanes = rayon::current_num_threads() * format.scheme.node_hash().routines().group_len;
        let capacity =
            (BUFFER_BYTES / record_len).max(lanes.min(LONG_BUFFER_BYTES / record_len)).clamp(1, MAX_BATCH_COUNT);
        Self {
            source,
            kind: format.kind.clone(),
            record_len,
            elements: format.elements(),
            shape: None,
            capacity,
            buffer: Vec::new(),
            count: 0,
            is_done: false,
        }
    }

    pub fn remaining(&self) -> Remaining {
        let batch_count = if self.lazy_count() > 0 { MAX_BATCH_COUNT } else { self.capacity };
        let count = self.source.remaining().map(|len| len / self.record_len as u64);
        Remaining { record_len: self.record_len, batch_count, count }
    }

    /// The records that need not be read until a device hashes them.
    fn lazy_count(&self) -> u64 {
        let is_lazy = matches!(self.kind, Kind::Blocks(_)) && self.record_len <= MAX_DIRECT_BYTES;
        if is_lazy { self.source.remaining_in_regions() / self.record_len as u64 } else { 0 }
    }

    /// The next batch, of at most `limit` records.
    pub fn next_batch(&mut self, limit: usize) -> Result<Option<Batch<'_>>> {
        let len = self.record_len;
        if let count @ 1.. = self.lazy_count().min(limit as u64) as usize {
            let region = self.source.take_region(count as u64 * len as u64)?;
            let blocks = Messages::from_fn(count, len, move |range, bytes| region.read_at(range.start * len, bytes));
            return Ok(Some(Batch::Messages(blocks)));
        }
        if self.is_done {
            return Ok(None);
        }
        if self.buffer.is_empty() {
            // The reported size of a file in `/proc` is 0, so a small size is only a hint.
            let enough = self.source.remaining().map_or(u64::MAX, |size| size.max(1 << 20) / len as u64 + 1);
            self.buffer = zeros(enough.min(self.capacity as u64) as usize * len)?;
        }
        let wanted = self.buffer.len().min(limit.saturating_mul(len));
        let filled = fill(&mut self.source, &mut self.buffer[..wanted])?;
        let first = self.count;
        let bytes = &self.buffer[..filled];
        self.count += (filled / len) as u64;
        self.is_done = filled < wanted;
        let (bytes, len) = match &mut self.shape {
            Some(shape) => shape.take(bytes, first, self.is_done)?,
            None => (bytes, len),
        };
        let record = if self.kind.holds_leaves() { "digest" } else { "row" };
        require!(
            matches!(self.kind, Kind::Blocks(_)) || bytes.len().is_multiple_of(len),
            "the file ends inside {record} {}, after {} of its {len} bytes; check the hash and the kind of input, \
             and that the file is whole",
            self.count,
            bytes.len() % len
        );
        if let Some(Elements { field, encoding: Encoding::Canonical }) = self.elements {
            check_records(field, bytes, len, first)?;
        }
        Ok(match self.elements {
            _ if bytes.is_empty() => None,
            _ if self.kind.holds_leaves() => Some(Batch::Leaves(bytes)),
            Some(elements) => Some(Batch::Messages(elements.rows(bytes, len))),
            None => Some(Batch::Messages(Messages::blocks(bytes, len))),
        })
    }
}
