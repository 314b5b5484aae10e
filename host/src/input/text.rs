//! Reading text in chunks of whole lines, which all threads parse in parallel.

use std::io::Read;
use std::ops::Range;

use rayon::prelude::*;

use super::address::Address;
use super::{MAX_LINE_BYTES, Source};
use crate::backend::zeros;
use crate::util::{decoded, fill};
use crate::{Error, Result};

/// How much is read at a time, and how much of that one thread parses.
pub const CHUNK_BYTES: usize = 8 << 20;
const PIECE_BYTES: usize = 128 << 10;
pub const BOM: &[u8] = "\u{feff}".as_bytes();

/// What is wrong with a line, and the remedy.
pub type Reason = String;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The lines are hashed as they are. A line ends at LF or CRLF, and only a UTF-8 BOM is dropped.
    Verbatim,
    /// The lines encode the data, as hex or numbers. The text may be UTF-16, and a lone CR also ends a line.
    Decoded,
}

pub struct Text<'a> {
    reader: Box<dyn Read + Send + 'a>,
    form: Form,
    buffer: Vec<u8>,
    /// The whole lines in the buffer that have not been parsed.
    unparsed: Range<usize>,
    /// The end of what has been read into the buffer.
    filled: usize,
    is_at_end: bool,
    /// The number of lines parsed so far.
    line_count: u64,
    /// The bytes of the chunks so far.
    pub parsed_bytes: u64,
    gaps: Gaps,
}

/// What a line holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Record,
    /// Nothing that could be a record.
    Blank,
    /// Nothing, where a record may be meant. Skipping it would move every later leaf, so if a record follows, the line is
    /// refused for this reason.
    Gap(&'static str),
}

/// The first gap so far, with its line number and its reason.
#[derive(Default)]
struct Gaps(Option<(u64, &'static str)>);

impl Gaps {
    fn see(&mut self, number: u64, line: Line) -> Result<()> {
        match (self.0, line) {
            (None, Line::Gap(reason)) => self.0 = Some((number, reason)),
            (Some((line, reason)), Line::Record) => return Err(Error::Input { line, reason: reason.into() }),
            _ => {}
        }
        Ok(())
    }
}

/// Where a parser appends what it makes of a line.
#[derive(Default)]
pub struct Out {
    pub bytes: Vec<u8>,
    /// See [`crate::AbiRows`].
    pub json: Vec<u8>,
    /// The address in the line, if repeats of it are looked for.
    pub address: Option<Address>,
}

/// Records back to back: record `i` lies between offsets `i` and `i + 1`.
#[derive(Default)]
pub struct Parsed {
    pub bytes: Vec<u8>,
    pub offsets: Vec<u64>,
    /// The JSON rows of all chunks so far.
    pub json: Vec<u8>,
    /// The addresses of all chunks so far, with their line numbers.
    pub addresses: Vec<(Address, u64)>,
}

/// The records that one thread parsed from its lines, up to the first bad line. Its lines are counted from 0.
#[derive(Default)]
struct Piece {
    out: Out,
    ends: Vec<usize>,
    addresses: Vec<(Address, u64)>,
    /// The first of each run of lines that hold the same.
    runs: Vec<(u64, Line)>,
    line_count: u64,
    fault: Option<Reason>,
}

impl<'a> Text<'a> {
    pub fn new(source: Source<'a>, form: Form) -> Self {
        let reader: Box<dyn Read + Send> = match form {
            Form::Verbatim => Box::new(source),
            Form::Decoded => Box::new(decoded(source)),
        };
        Self {
            reader,
            form,
            buffer: Vec::new(),
            unparsed: 0..0,
            filled: 0,
            is_at_end: false,
            line_count: 0,
            parsed_bytes: 0,
            gaps: Gaps::default(),
        }
    }

    /// The number of the next line, from 1.
    pub fn line_number(&self) -> u64 {
        self.line_count + 1
    }

    /// The next line, without consuming it. [`Self::skip_line`] consumes it.
    pub fn peek_line(&mut self) -> Result<Option<&[u8]>> {
        Ok(self.refill()?.then(|| self.form.split_line(&self.buffer[self.unparsed.clone()]).0))
    }

    pub fn skip_line(&mut self) {
        self.unparsed.start = self.unparsed.end - self.form.split_line(&self.buffer[self.unparsed.clone()]).1.len();
        self.line_count += 1;
    }

    /// Replaces the records of `parsed` with those of the next `len` bytes or so. Returns `false` at the end of the input.
    ///
    /// `parser` makes a parser for each thread's share of the lines.
    pub fn parse_chunk<P>(&mut self, len: usize, parsed: &mut Parsed, parser: impl Fn() -> P + Sync) -> Result<bool>
    where
        P: FnMut(&[u8], &mut Out) -> Result<Line, Reason>,
    {
        if !self.refill()? {
            return Ok(false);
        }
        let form = self.form;
        let chunk = form.lines_through(&self.buffer[self.unparsed.clone()], len);
        let mut texts = Vec::new();
        let mut rest = chunk;
        while !rest.is_empty() {
            let text = form.lines_through(rest, PIECE_BYTES);
            texts.push(text);
            rest = &rest[text.len()..];
        }
        let mut pieces: Vec<_> = texts.into_par_iter().map(|text| Piece::parse(text, form, parser())).collect();
        for piece in &mut pieces {
            let first = self.line_number();
            piece.runs.iter().try_for_each(|&(within, line)| self.gaps.see(first + within, line))?;
            parsed.addresses.extend(piece.addresses.iter().map(|&(address, within)| (address, first + within)));
            self.line_count += piece.line_count;
            if let Some(reason) = piece.fault.take() {
                return Err(Error::Input { line: self.line_number(), reason });
            }
        }
        self.parsed_bytes += chunk.len() as u64;
        self.unparsed.start += chunk.len();
        parsed.gather(&pieces);
        Ok(true)
    }

    /// Reads until the buffer has at least one whole unparsed line. Returns `false` at the end of the input.
    fn refill(&mut self) -> Result<bool> {
        if !self.unparsed.is_empty() {
            return Ok(true);
        }
        self.buffer.copy_within(self.unparsed.end..self.filled, 0);
        self.filled -= self.unparsed.end;
        self.unparsed = 0..0;
        while self.unparsed.is_empty() && !self.is_at_end {
            if self.buffer.len() < self.filled + CHUNK_BYTES {
                // The system maps zeroed pages on first use, so a small file uses little of the buffer.
                let mut larger = zeros(2 * (self.filled + CHUNK_BYTES))?;
                larger[..self.filled].copy_from_slice(&self.buffer[..self.filled]);
                self.buffer = larger;
            }
            let len = fill(&mut self.reader, &mut self.buffer[self.filled..][..CHUNK_BYTES])?;
            self.filled += len;
            self.is_at_end = len < CHUNK_BYTES;
            let text = &self.buffer[..self.filled];
            // Only the first line can be too long, because the others lie within the chunk that was just read.
            if self.form.split_line(text).0.len() > MAX_LINE_BYTES + usize::from(text.ends_with(b"\r")) {
                let reason = format!("the line is longer than {MAX_LINE_BYTES} bytes; for binary data use blocks:N");
                return Err(Error::Input { line: self.line_number(), reason });
            }
            self.unparsed.end = if self.is_at_end { self.filled } else { self.form.whole_lines(text) };
        }
        if self.line_count == 0 && self.form == Form::Verbatim && self.buffer[self.unparsed.clone()].starts_with(BOM) {
            self.unparsed.start = BOM.len();
        }
        Ok(!self.unparsed.is_empty())
    }
}

impl Form {
    /// Splits `text` into its first line, without the line ending, and the rest.
    fn split_line(self, text: &[u8]) -> (&[u8], &[u8]) {
        let end = match self {
            Self::Verbatim => memchr::memchr(b'\n', text).map(|at| at - usize::from(text[..at].ends_with(b"\r"))),
            Self::Decoded => memchr::memchr2(b'\n', b'\r', text),
        };
        match text.split_at(end.unwrap_or(text.len())) {
            (line, [b'\r', b'\n', rest @ ..] | [_, rest @ ..] | rest) => (line, rest),
        }
    }

    /// The start of `text`, up to the end of the line that holds byte `at`.
    fn lines_through(self, text: &[u8], at: usize) -> &[u8] {
        let after = self.split_line(&text[at.min(text.len())..]).1;
        &text[..text.len() - after.len()]
    }

    /// The length of the complete lines in `text`. A final CR does not complete a line, because an LF may follow.
    fn whole_lines(self, text: &[u8]) -> usize {
        let last = match self {
            Self::Verbatim => memchr::memrchr(b'\n', text),
            Self::Decoded => memchr::memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)),
        };
        last.map_or(0, |at| at + 1)
    }
}

impl Piece {
    fn parse(mut text: &[u8], form: Form, mut parse: impl FnMut(&[u8], &mut Out) -> Result<Line, Reason>) -> Self {
        let mut piece = Self::default();
        piece.out.bytes.reserve(text.len() / 2);
        while !text.is_empty() {
            let (line, rest) = form.split_line(text);
            let holds = match parse(line, &mut piece.out) {
                Ok(holds) => holds,
                Err(reason) => return Self { fault: Some(reason), ..piece },
            };
            if holds == Line::Record {
                piece.ends.push(piece.out.bytes.len());
            }
            if let Some(address) = piece.out.address.take() {
                piece.addresses.push((address, piece.line_count));
            }
            if piece.runs.last().is_none_or(|&(_, last)| last != holds) {
                piece.runs.push((piece.line_count, holds));
            }
            text = rest;
            piece.line_count += 1;
        }
        piece
    }
}

impl Parsed {
    fn gather(&mut self, pieces: &[Piece]) {
        self.bytes.resize(pieces.iter().map(|piece| piece.out.bytes.len()).sum(), 0);
        self.offsets.resize(1 + pieces.iter().map(|piece| piece.ends.len()).sum::<usize>(), 0);
        let mut bytes = &mut self.bytes[..];
        let mut ends = &mut self.offsets[1..];
        let mut start = 0;
        let mut places = Vec::with_capacity(pieces.len());
        for piece in pieces {
            self.json.extend(&piece.out.json);
            let bytes = bytes.split_off_mut(..piece.out.bytes.len()).unwrap_or_default();
            places.push((start, bytes, ends.split_off_mut(..piece.ends.len()).unwrap_or_default()));
            start += piece.out.bytes.len() as u64;
        }
        places.into_par_iter().zip(pieces).for_each(|((start, bytes, ends), piece)| {
            bytes.copy_from_slice(&piece.out.bytes);
            ends.iter_mut().zip(&piece.ends).for_each(|(end, &within)| *end = start + within as u64);
        });
    }
}
