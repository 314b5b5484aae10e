//! The inputs that are text: the parser for each kind, and cutting its records into batches.

use super::abi::{Encoder, MAX_LIST_BYTES};
use super::format::Format;
use super::pace::Remaining;
use super::preamble::{Preamble, refusal};
use super::sol_type::SolType;
use super::table::{Columns, Table};
use super::text::{Form, Line, Out, Parsed, Reason, Text};
use super::{Batch, Kind, Note, Source, hex, transaction};
use crate::{Error, Messages, Result, Scheme};

const BLANK_MESSAGE: &str = "the line is blank, which may stand for an empty message; remove it, or for an empty message \
                             write 0x in hex-lines";

pub struct Lines<'a> {
    text: Text<'a>,
    /// The size of the file, unless it is a stream.
    size: Option<u64>,
    syntax: Syntax,
    scheme: Scheme,
    pub notes: Vec<Note>,
    parsed: Parsed,
    /// The number of records in `parsed` that have been returned.
    taken: usize,
    /// The number of records in all the chunks so far.
    count: u64,
}

type Decoder = fn(&[u8], &mut Vec<u8>) -> Result<Line, Reason>;

enum Syntax {
    /// Each line is a message. If nobody chose that, it must be text.
    Verbatim {
        must_be_text: bool,
    },
    Encoded(Decoder),
    HexLeaves(hex::Leaves),
    /// A table, unless the input is blank.
    Table(Option<Table>),
}

impl<'a> Lines<'a> {
    /// Reads up to the first record.
    pub fn new(source: Source<'a>, format: &Format) -> Result<Self> {
        let size = source.remaining();
        let mut text = Text::new(source, if format.kind == Kind::Lines { Form::Verbatim } else { Form::Decoded });
        let mut notes = Vec::new();
        for number in 1..=format.skip_lines.unwrap_or(0) as u64 {
            let too_few = || Error::Invalid(format!("there is no line {number} to skip; lower --skip-lines"));
            notes.push(Note::skipped(number, text.peek_line()?.ok_or_else(too_few)?));
            text.skip_line();
        }
        let syntax = match (columns_of(format), &format.kind) {
            (Some(columns), _) => Syntax::Table(Preamble::new(columns, format).skip(&mut text, &mut notes)?),
            (_, Kind::Hex) => Syntax::HexLeaves(hex::Leaves::new(&format.scheme)),
            (_, Kind::HexLines) => Syntax::Encoded(hex::parse_message),
            (_, Kind::Base64Lines) => Syntax::Encoded(hex::parse_base64),
            _ => Syntax::Verbatim { must_be_text: format.is_default && !format.is_as_is },
        };
        let scheme = format.scheme.clone();
        Ok(Self { text, size, syntax, scheme, notes, parsed: Parsed::default(), taken: 0, count: 0 })
    }

    /// The next batch, of no more records than `limit` gives.
    pub fn next_batch(&mut self, limit: impl FnOnce(Remaining) -> usize) -> Result<Option<Batch<'_>>> {
        while self.taken == self.chunk_count() {
            if !self.parse_chunk().map_err(|error| self.with_hint(error))? {
                self.notes.extend(Note::of_repeats(std::mem::take(&mut self.parsed.addresses)));
                return Ok(None);
            }
            self.taken = 0;
            self.count += self.chunk_count() as u64;
        }
        let count = (self.chunk_count() - self.taken).min(limit(self.remaining()));
        let Parsed { bytes, offsets, .. } = &self.parsed;
        let offsets = &offsets[self.taken..=self.taken + count];
        let records = &bytes[offsets[0] as usize..offsets[count] as usize];
        self.taken += count;
        Ok(Some(match &self.syntax {
            Syntax::HexLeaves(_) => Batch::Leaves(records),
            Syntax::Table(Some(Table { columns: Columns::Elements(elements), .. })) => {
                Batch::Messages(elements.rows(records, records.len() / count))
            }
            _ => Batch::Messages(Messages::ragged(bytes, offsets)),
        }))
    }

    pub fn take_json(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.parsed.json)
    }

    fn chunk_count(&self) -> usize {
        self.parsed.offsets.len().saturating_sub(1)
    }

    fn remaining(&self) -> Remaining {
        let batch_count = self.chunk_count();
        let read = self.text.parsed_bytes;
        let unread = |size: u64| (size.saturating_sub(read) as f64 * self.count as f64 / read as f64) as u64;
        let count = self.size.map(|size| unread(size) + (batch_count - self.taken) as u64);
        Remaining { record_len: self.parsed.bytes.len() / batch_count, batch_count, count }
    }

    /// A list in hex or base64 has no rule for headers, so an error in its first line says how to skip one.
    fn with_hint(&self, error: Error) -> Error {
        match (error, &self.syntax) {
            (Error::Input { line: 1, reason }, Syntax::Encoded(_) | Syntax::HexLeaves(_)) => refusal(1, reason),
            (error, _) => error,
        }
    }

    fn parse_chunk(&mut self) -> Result<bool> {
        let Self { text, parsed, scheme, .. } = self;
        match &self.syntax {
            &Syntax::Verbatim { must_be_text } => text.parse_chunk(usize::MAX, parsed, || {
                move |line, out| {
                    if must_be_text {
                        check_is_text(line)?;
                    }
                    out.bytes.extend_from_slice(line);
                    Ok(Line::Record)
                }
            }),
            &Syntax::Encoded(decode) => text.parse_chunk(usize::MAX, parsed, || message_parser(decode, scheme)),
            Syntax::HexLeaves(leaves) => {
                text.parse_chunk(usize::MAX, parsed, || |line, out| leaves.parse(line, &mut out.bytes))
            }
            Syntax::Table(Some(table)) => {
                // The encoding of an array is many times as long as its text.
                let len =
                    if table.columns.types().iter().any(SolType::is_list) { MAX_LIST_BYTES / 2 } else { usize::MAX };
                text.parse_chunk(len, parsed, || table.parser())
            }
            Syntax::Table(None) => Ok(false),
        }
    }
}

/// What the cells hold, if the input is a table.
fn columns_of(format: &Format) -> Option<Columns> {
    let Some(mut encoder) = Encoder::new(&format.kind) else {
        return format.elements().filter(|_| format.kind == Kind::Csv).map(Columns::Elements);
    };
    encoder.keeps_json = format.keeps_rows;
    // The schemes that sort their pairs are those of airdrops and allowlists.
    encoder.keeps_addresses = !format.scheme.binds_indices();
    Some(Columns::Abi(encoder))
}

/// A function that parses lines of messages in hex or base64.
fn message_parser(decode: Decoder, scheme: &Scheme) -> impl FnMut(&[u8], &mut Out) -> Result<Line, Reason> {
    let holds_transactions = *scheme == Scheme::BITCOIN;
    let has_empty_message = !holds_transactions && *scheme != Scheme::BITTORRENT_V2;
    move |line, Out { bytes, .. }| {
        let start = bytes.len();
        match decode(line, bytes)? {
            Line::Blank if has_empty_message => Ok(Line::Gap(BLANK_MESSAGE)),
            Line::Record if holds_transactions => transaction::drop_witness(bytes, start).map(|()| Line::Record),
            holds => Ok(holds),
        }
    }
}

/// Refuses a line that is not UTF-8, or that has a control character other than a tab or the escape of a colour.
fn check_is_text(line: &[u8]) -> Result<(), Reason> {
    let has_control = line.iter().fold(false, |has, &byte| has | (byte < b' ' && byte != b'\t' && byte != 0x1b));
    if !has_control && str::from_utf8(line).is_ok() {
        return Ok(());
    }
    Err("the line is not text in UTF-8 that ends in LF or CRLF; for binary data give --input entries or blocks:N, or give \
         --input lines to hash its bytes as they are"
        .into())
}
