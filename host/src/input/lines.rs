//! The inputs that are text: the parser for each kind, and cutting its records into batches.

use super::csv::{Columns, Preamble, Table};
use super::format::Format;
use super::pace::Outlook;
use super::text::{Form, Line, Out, Parsed, Reason, Text};
use super::{Batch, Kind, Source, hex, transaction};
use crate::ops::merkle::BITTORRENT_BLOCK;
use crate::types::error::require;
use crate::{Messages, Result, Scheme};

pub struct Lines<'a> {
    text: Text<'a>,
    /// The size of the file, unless it is a stream.
    size: Option<u64>,
    syntax: Syntax,
    scheme: Scheme,
    pub preamble: Preamble,
    parsed: Parsed,
    /// The number of records in `parsed` that have been returned.
    taken: usize,
    /// The number of records in all the chunks so far.
    count: u64,
    has_short_block: bool,
}

enum Syntax {
    Verbatim,
    HexMessages,
    Base64Messages,
    HexLeaves(hex::Leaves),
    /// A table whose first row of data has not been found yet.
    Headers(Columns),
    Table(Table),
}

impl<'a> Lines<'a> {
    pub fn new(source: Source<'a>, format: &Format) -> Self {
        let syntax = match (format.kind, format.elements()) {
            (Kind::Hex, _) => Syntax::HexLeaves(hex::Leaves::new(&format.scheme)),
            (Kind::HexLines, _) => Syntax::HexMessages,
            (Kind::Base64Lines, _) => Syntax::Base64Messages,
            (Kind::Abi(types), _) => Syntax::Headers(Columns::Abi(types.encoder(format.keeps_rows))),
            (_, Some(elements)) => Syntax::Headers(Columns::Elements(elements)),
            (_, None) => Syntax::Verbatim,
        };
        let form = if let Syntax::Verbatim = syntax { Form::Verbatim } else { Form::Decoded };
        let (size, scheme, (preamble, parsed)) = (source.remaining(), format.scheme.clone(), Default::default());
        Self {
            text: Text::new(source, form),
            size,
            syntax,
            scheme,
            preamble,
            parsed,
            taken: 0,
            count: 0,
            has_short_block: false,
        }
    }

    /// The next batch, of no more records than `limit` gives.
    pub fn next_batch(&mut self, limit: impl FnOnce(Outlook) -> usize) -> Result<Option<Batch<'_>>> {
        while self.taken == self.chunk_count() {
            if !self.parse_chunk()? {
                return Ok(None);
            }
            self.check_blocks()?;
            (self.taken, self.count) = (0, self.count + self.chunk_count() as u64);
        }
        let count = (self.chunk_count() - self.taken).min(limit(self.outlook()));
        let Parsed { bytes, offsets, .. } = &self.parsed;
        let offsets = &offsets[self.taken..=self.taken + count];
        let records = &bytes[offsets[0] as usize..offsets[count] as usize];
        self.taken += count;
        Ok(Some(match &self.syntax {
            Syntax::HexLeaves(_) => Batch::Leaves(records),
            Syntax::Table(Table { columns: Columns::Elements(elements), .. }) => {
                Batch::Messages(elements.rows(records, records.len() / count))
            }
            _ => Batch::Messages(Messages::ragged(bytes, offsets)),
        }))
    }

    pub fn take_json(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.parsed.json)
    }

    pub fn notes(&self) -> Vec<String> {
        let skipped_may_be = match &self.syntax {
            Syntax::Table(table) if table.width == 1 => Some("a missing value"),
            Syntax::Base64Messages => Some("an empty message, which only hex-lines can hold, as 0x"),
            _ => None,
        };
        let blank = self.text.gaps.blank.zip(skipped_may_be);
        let blank =
            blank.map(|(line, other)| format!("line {line} is blank and was skipped, but it may stand for {other}"));
        self.preamble.notes.iter().cloned().chain(blank).collect()
    }

    fn chunk_count(&self) -> usize {
        self.parsed.offsets.len().saturating_sub(1)
    }

    fn outlook(&self) -> Outlook {
        let (batch_count, read) = (self.chunk_count(), self.text.parsed_bytes);
        let unread = |size: u64| (size.saturating_sub(read) as f64 * self.count as f64 / read as f64) as u64;
        let remaining = self.size.map(|size| unread(size) + (batch_count - self.taken) as u64);
        Outlook { record_len: self.parsed.bytes.len() / batch_count, batch_count, remaining }
    }

    fn parse_chunk(&mut self) -> Result<bool> {
        let Self { text, parsed, .. } = self;
        let holds_transactions = self.scheme == Scheme::BITCOIN;
        let message = |decode: fn(&[u8], &mut Vec<u8>) -> Result<Line, Reason>| {
            move |line: &[u8], Out { bytes, .. }: &mut Out| {
                let (start, holds) = (bytes.len(), decode(line, bytes)?);
                if holds_transactions && holds == Line::Record {
                    transaction::drop_witness(bytes, start)?;
                }
                Ok(holds)
            }
        };
        match &self.syntax {
            Syntax::Verbatim => text.parse_chunk(parsed, || {
                |line, out| {
                    out.bytes.extend_from_slice(line);
                    Ok(Line::Record)
                }
            }),
            Syntax::HexMessages => text.parse_chunk(parsed, || message(hex::parse_message)),
            Syntax::Base64Messages => text.parse_chunk(parsed, || message(hex::parse_base64)),
            Syntax::HexLeaves(leaves) => text.parse_chunk(parsed, || |line, out| leaves.parse(line, &mut out.bytes)),
            Syntax::Table(table) => text.parse_chunk(parsed, || table.parser()),
            Syntax::Headers(columns) => {
                let Some(table) = self.preamble.skip(text, columns)? else { return Ok(false) };
                self.syntax = Syntax::Table(table);
                self.parse_chunk()
            }
        }
    }

    /// Under BitTorrent's scheme, refuses a chunk whose messages are not a file's blocks.
    fn check_blocks(&mut self) -> Result<()> {
        if self.scheme != Scheme::BITTORRENT_V2 || matches!(self.syntax, Syntax::HexLeaves(_)) {
            return Ok(());
        }
        for (index, len) in (self.count..).zip(self.parsed.offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize))
        {
            require!(
                !self.has_short_block && (1..=BITTORRENT_BLOCK).contains(&len),
                "message {index} is not a block of a file: each has {BITTORRENT_BLOCK} bytes, and only the last may be \
                 short; for hashes of blocks or pieces use --input hex"
            );
            self.has_short_block = len < BITTORRENT_BLOCK;
        }
        Ok(())
    }
}
