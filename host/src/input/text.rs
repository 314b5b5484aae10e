//! Reading text in chunks of whole lines, which all threads parse in parallel.

use std::io::Read;
use std::ops::Range;

use rayon::prelude::*;

use super::{MAX_LINE_BYTES, Source};
use crate::backend::zeros;
use crate::util::{decoded, fill};
use crate::{Error, Result};

/// How much is read at a time, and how much of that one thread parses.
const CHUNK_BYTES: usize = 8 << 20;
const PIECE_BYTES: usize = 128 << 10;
const BOM: &[u8] = "\u{feff}".as_bytes();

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
    pub gaps: Gaps,
}

/// What a line holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Record,
    Blank,
    /// A row of a table whose cells are all empty.
    EmptyCells,
}

/// The lines without a record that lie between records. Skipping one moves every later leaf.
#[derive(Default)]
pub struct Gaps {
    has_record: bool,
    /// The first blank line, and the first row of empty cells, since the last record.
    open: [Option<u64>; 2],
    /// The first blank line between two records.
    pub blank: Option<u64>,
}

impl Gaps {
    /// Records a run of lines of one kind, which starts at line `number`.
    fn see(&mut self, number: u64, line: Line) -> Result<()> {
        if line != Line::Record {
            self.open[usize::from(line == Line::EmptyCells)].get_or_insert(number);
            return Ok(());
        }
        let [blank, empty_cells] = std::mem::take(&mut self.open);
        self.blank = self.blank.or(blank.filter(|_| self.has_record));
        self.has_record = true;
        let reason = "every cell of the row is empty, but more rows follow; fill it in, or remove it";
        empty_cells.map_or(Ok(()), |line| Err(Error::Input { line, reason: reason.into() }))
    }
}

/// Where a parser appends what it makes of a line.
#[derive(Default)]
pub struct Out {
    pub bytes: Vec<u8>,
    /// See [`crate::AbiRows`].
    pub json: Vec<u8>,
}

/// Records back to back: record `i` lies between offsets `i` and `i + 1`.
#[derive(Default)]
pub struct Parsed {
    pub bytes: Vec<u8>,
    pub offsets: Vec<u64>,
    /// The JSON rows of all chunks so far. Unlike the other fields, it is not replaced.
    pub json: Vec<u8>,
}

/// The records that one thread parsed from its lines, up to the first bad line.
#[derive(Default)]
struct Piece {
    out: Out,
    ends: Vec<usize>,
    /// The first of each run of lines that hold the same, counted from 0.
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
        let (buffer, gaps) = Default::default();
        Self { reader, form, buffer, unparsed: 0..0, filled: 0, is_at_end: false, line_count: 0, parsed_bytes: 0, gaps }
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

    /// Replaces `parsed` with the records of the next chunk. Returns `false` at the end of the input.
    ///
    /// `parser` makes a parser for each thread's share of the lines.
    pub fn parse_chunk<P>(&mut self, parsed: &mut Parsed, parser: impl Fn() -> P + Sync) -> Result<bool>
    where
        P: FnMut(&[u8], &mut Out) -> Result<Line, Reason>,
    {
        if !self.refill()? {
            return Ok(false);
        }
        let (form, mut rest, mut texts) = (self.form, &self.buffer[self.unparsed.clone()], Vec::new());
        while !rest.is_empty() {
            let after = form.split_line(&rest[PIECE_BYTES.min(rest.len())..]).1;
            texts.push(&rest[..rest.len() - after.len()]);
            rest = after;
        }
        let mut pieces: Vec<_> = texts.into_par_iter().map(|text| Piece::parse(text, form, parser())).collect();
        for piece in &mut pieces {
            let first = self.line_number();
            piece.runs.iter().try_for_each(|&(within, line)| self.gaps.see(first + within, line))?;
            self.line_count += piece.line_count;
            if let Some(reason) = piece.fault.take() {
                return Err(Error::Input { line: self.line_number(), reason });
            }
        }
        self.parsed_bytes += self.unparsed.len() as u64;
        self.unparsed.start = self.unparsed.end;
        parsed.gather(&pieces);
        Ok(true)
    }

    /// Reads until the buffer has at least one whole unparsed line. Returns `false` at the end of the input.
    fn refill(&mut self) -> Result<bool> {
        if !self.unparsed.is_empty() {
            return Ok(true);
        }
        self.buffer.copy_within(self.unparsed.end..self.filled, 0);
        (self.filled, self.unparsed) = (self.filled - self.unparsed.end, 0..0);
        while self.unparsed.is_empty() && !self.is_at_end {
            if self.buffer.len() < self.filled + CHUNK_BYTES {
                // The system maps zeroed pages on first use, so a small file uses little of the buffer.
                let mut larger = zeros(2 * (self.filled + CHUNK_BYTES))?;
                larger[..self.filled].copy_from_slice(&self.buffer[..self.filled]);
                self.buffer = larger;
            }
            let len = fill(&mut self.reader, &mut self.buffer[self.filled..][..CHUNK_BYTES])?;
            (self.filled, self.is_at_end) = (self.filled + len, len < CHUNK_BYTES);
            let text = &self.buffer[..self.filled];
            // Only the first line can be too long, because the others lie within the chunk that was just read.
            if self.form.split_line(text).0.len() > MAX_LINE_BYTES + usize::from(text.ends_with(b"\r")) {
                let reason = format!("the line is longer than {MAX_LINE_BYTES} bytes; for binary data use blocks:N");
                return Err(Error::Input { line: self.line_number(), reason });
            }
            self.unparsed.end = if self.is_at_end { self.filled } else { self.form.whole_lines(text) };
        }
        if self.line_count == 0 && self.form == Form::Verbatim {
            match &self.buffer[self.unparsed.clone()] {
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                    let reason = "the file is UTF-16, and lines are hashed as their bytes; save it as UTF-8".into();
                    return Err(Error::Input { line: 1, reason });
                }
                text if text.starts_with(BOM) => self.unparsed.start = BOM.len(),
                _ => {}
            }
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
                Err(reason) => return Self { fault: Some(with_likely_cause(reason, line)), ..piece },
            };
            if holds == Line::Record {
                piece.ends.push(piece.out.bytes.len());
            }
            if piece.runs.last().is_none_or(|&(_, last)| last != holds) {
                piece.runs.push((piece.line_count, holds));
            }
            (text, piece.line_count) = (rest, piece.line_count + 1);
        }
        piece
    }
}

impl Parsed {
    fn gather(&mut self, pieces: &[Piece]) {
        self.bytes.resize(pieces.iter().map(|piece| piece.out.bytes.len()).sum(), 0);
        self.offsets.resize(1 + pieces.iter().map(|piece| piece.ends.len()).sum::<usize>(), 0);
        let (mut bytes, mut ends, mut start) = (&mut self.bytes[..], &mut self.offsets[1..], 0);
        pieces.iter().for_each(|piece| self.json.extend(&piece.out.json));
        let mut places = Vec::with_capacity(pieces.len());
        for piece in pieces {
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

/// Replaces `reason` with a more helpful one if the line looks like binary data, or like JSON.
pub fn with_likely_cause(reason: Reason, line: &[u8]) -> Reason {
    match trim(line) {
        _ if line.contains(&0) => {
            "the line holds a NUL byte, so the file is binary, or UTF-16 without a BOM; save it as \
                                   UTF-8, or choose another kind of input"
                .into()
        }
        [b'[' | b'{'] | [b'[' | b'{', b'"' | b'[' | b'{' | b' ', ..] => {
            "the file looks like JSON; print its values one a line, as `jq -r '.[]'` does for an array, and \
             `jq -r '.tx[]'` for a block's transactions"
                .into()
        }
        _ => reason,
    }
}

/// Trims white space, including the no-break spaces and stray BOMs left by pasting text and concatenating files.
pub fn trim(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii();
    if text.first().is_none_or(u8::is_ascii) && text.last().is_none_or(u8::is_ascii) {
        return text;
    }
    let is_space = |c: char| c.is_whitespace() || c == '\u{feff}';
    str::from_utf8(text).map_or(text, |text| text.trim_matches(is_space).as_bytes())
}
