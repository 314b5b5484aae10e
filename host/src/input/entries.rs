//! A log's entry bundle (C2SP's tlog-tiles): each entry follows its length, which is 16 bits and big-endian.

use std::io::BufReader;

use super::pace::Remaining;
use super::text::CHUNK_BYTES;
use super::{Batch, Source};
use crate::types::error::require;
use crate::util::fill;
use crate::{Messages, Result};

pub struct Entries<'a> {
    reader: BufReader<Source<'a>>,
    bytes: Vec<u8>,
    offsets: Vec<u64>,
    /// The number of entries so far.
    count: u64,
    /// The mean length of the latest batch's entries, or at first a guess.
    typical_len: usize,
    is_done: bool,
}

impl<'a> Entries<'a> {
    pub fn new(source: Source<'a>) -> Self {
        let reader = BufReader::with_capacity(1 << 20, source);
        Self { reader, bytes: Vec::new(), offsets: Vec::new(), count: 0, typical_len: 1 << 10, is_done: false }
    }

    /// The next batch, of no more entries than `limit` gives.
    pub fn next_batch(&mut self, limit: impl FnOnce(Remaining) -> usize) -> Result<Option<Batch<'_>>> {
        let stored_len = self.typical_len + size_of::<u16>();
        let count = self.reader.get_ref().remaining().map(|len| len / stored_len as u64);
        let limit = limit(Remaining { record_len: self.typical_len, batch_count: CHUNK_BYTES / stored_len, count });
        self.bytes.clear();
        self.offsets = vec![0];
        while !self.is_done && self.offsets.len() <= limit && self.bytes.len() < CHUNK_BYTES {
            self.read_entry()?;
        }
        let Some(typical_len) = self.bytes.len().checked_div(self.offsets.len() - 1) else { return Ok(None) };
        self.typical_len = typical_len;
        Ok(Some(Batch::Messages(Messages::ragged(&self.bytes, &self.offsets))))
    }

    fn read_entry(&mut self) -> Result<()> {
        let mut prefix = [0; size_of::<u16>()];
        let prefix_len = fill(&mut self.reader, &mut prefix)?;
        if prefix_len == 0 {
            self.is_done = true;
            return Ok(());
        }
        let start = self.bytes.len();
        let len = usize::from(u16::from_be_bytes(prefix));
        self.bytes.resize(start + len, 0);
        require!(
            prefix_len == prefix.len() && fill(&mut self.reader, &mut self.bytes[start..])? == len,
            "the file ends inside entry {}; check that it is whole, and that each entry follows its length in two \
             big-endian bytes",
            self.count
        );
        self.offsets.push(self.bytes.len() as u64);
        self.count += 1;
        Ok(())
    }
}
