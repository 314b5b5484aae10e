//! Splitting one line of a table into its cells, with the `csv` crate's parser.
//!
//! No cell may hold a line break, so each line can be split on its own, by any thread.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::MAX_ROW_ELEMENTS;
use super::text::{BOM, Reason};

/// The cells of the latest line.
pub struct Cells {
    reader: csv_core::Reader,
    separator: u8,
    text: Vec<u8>,
    /// Where each cell lies in the text, and whether it was in quotes.
    cells: Vec<(Range<usize>, bool)>,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// The text without the quotes round it.
    pub text: &'a [u8],
    pub is_quoted: bool,
}

impl Cells {
    pub fn new(separator: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            separator,
            text: Vec::new(),
            cells: Vec::new(),
        }
    }

    /// Splits `line`, which may have an index, a cell for each element of the longest row, and then empty cells.
    pub fn split(&mut self, mut line: &[u8]) -> Result<(), Reason> {
        if line.starts_with(BOM) {
            return Err("the line starts with a BOM, as if two files were joined; remove it".into());
        }
        self.reader.reset();
        self.cells.clear();
        self.text.resize(self.text.len().max(line.len() + 1), 0);
        let mut end = 0;
        loop {
            // People type a space before a quote. No program does, so it is not data.
            if let Some(at) = line.iter().position(|&byte| byte != b' ' || byte == self.separator)
                && line[at] == b'"'
            {
                line = &line[at..];
            }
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
            if self.cells.len() <= MAX_ROW_ELEMENTS {
                self.cells.push((place, is_quoted));
            } else if !self.text[place].trim_ascii().is_empty() {
                return Err(too_many_cells());
            }
            if !ends_in_separator {
                return Ok(());
            }
            line = rest;
            end += written;
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Cell<'_>> + ExactSizeIterator + Clone {
        self.cells.iter().map(|(place, is_quoted)| Cell { text: &self.text[place.clone()], is_quoted: *is_quoted })
    }

    /// The number of cells, without the empty ones at the end.
    pub fn width(&self) -> usize {
        self.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub fn too_many_cells() -> Reason {
    format!("a row has at most {MAX_ROW_ELEMENTS} cells")
}

/// The bytes of space after a quoted cell's closing quote. `None` if it has no such quote, or if other text follows
/// it. The crate accepts both.
fn spaces_after_quote(cell: &[u8]) -> Option<usize> {
    let after = &cell[memchr::memrchr(b'"', cell)? + 1..];
    let is_closed = memchr::memchr_iter(b'"', cell).count().is_multiple_of(2);
    (is_closed && after.trim_ascii().is_empty()).then_some(after.len())
}

impl<'a> Cell<'a> {
    /// The text without spaces round it, nor single quotes.
    pub fn value(self) -> &'a [u8] {
        match self.text.trim_ascii() {
            [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
            text => text,
        }
    }

    pub fn is_empty(self) -> bool {
        self.text.trim_ascii().is_empty()
    }
}
