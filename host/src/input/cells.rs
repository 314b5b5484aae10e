//! Splitting one line of a table into its cells, with the `csv-core` crate.
//!
//! No cell may hold a line break, so each line can be split on its own, by any thread.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::text::{Reason, trim};

/// The cells of the latest line.
pub struct Cells {
    reader: csv_core::Reader,
    text: Vec<u8>,
    /// Where each cell lies in the text, and whether it was in quotes.
    cells: Vec<(Range<usize>, bool)>,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    text: &'a [u8],
    is_quoted: bool,
}

impl Cells {
    pub fn new(separator: u8) -> Self {
        Self { reader: ReaderBuilder::new().delimiter(separator).build(), text: Vec::new(), cells: Vec::new() }
    }

    /// Splits `line`, which may have `limit` cells and then empty ones.
    pub fn split(&mut self, mut line: &[u8], limit: usize) -> Result<(), Reason> {
        // The crate would drop a BOM, which would hide a quote after it from the test below.
        line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        self.reader.reset();
        self.cells.clear();
        self.text.resize(self.text.len().max(line.len() + 1), 0);
        let mut end = 0;
        loop {
            let (result, read, written) = self.reader.read_field(line, &mut self.text[end..]);
            let (raw, rest) = line.split_at(read);
            let is_quoted = raw.starts_with(b"\"");
            let ends_in_separator = result == ReadFieldResult::Field { record_end: false };
            let stray =
                if is_quoted { spaces_after_quote(&raw[..read - usize::from(ends_in_separator)]) } else { Some(0) };
            let Some(stray) = stray else {
                return Err(format!(
                    "cell {} is not a number or other value: its quote is not closed at its end; a cell cannot hold a line break",
                    self.cells.len() + 1
                ));
            };
            let place = end..end + written - stray;
            if self.cells.len() < limit {
                self.cells.push((place, is_quoted));
            } else if !trim(&self.text[place]).is_empty() {
                return Err(format!("a row has at most {limit} cells"));
            }
            if !ends_in_separator {
                return Ok(());
            }
            (line, end) = (rest, end + written);
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Cell<'_>> + ExactSizeIterator + Clone {
        self.cells.iter().map(|(place, is_quoted)| Cell { text: &self.text[place.clone()], is_quoted: *is_quoted })
    }

    /// The number of cells, without the empty ones at the end.
    pub fn width(&self) -> usize {
        self.iter().rposition(|cell| !cell.value().is_empty()).map_or(0, |last| last + 1)
    }
}

/// The bytes of space after a quoted cell's closing quote. `None` if it has no such quote, or if other text follows
/// it. The crate accepts both.
fn spaces_after_quote(cell: &[u8]) -> Option<usize> {
    let after = &cell[memchr::memrchr(b'"', cell)? + 1..];
    (memchr::memchr_iter(b'"', cell).count().is_multiple_of(2) && trim(after).is_empty()).then_some(after.len())
}

impl<'a> Cell<'a> {
    /// The text without spaces and quotes round it.
    pub fn value(self) -> &'a [u8] {
        match trim(self.text) {
            [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => trim(inner),
            text => text,
        }
    }

    /// The text as a string: all that is between its quotes, or without quotes the text without spaces round it.
    pub fn string(self) -> &'a [u8] {
        match trim(self.text) {
            _ if self.is_quoted => self.text,
            [b'"', inner @ .., b'"'] => inner,
            text => text,
        }
    }
}
