//! Tables in CSV, as typed by hand or saved by a spreadsheet or a data frame: finding the data, and reading its rows.

use std::sync::Arc;

use super::abi::Encoder;
use super::cells::{Cell, Cells};
use super::element::Elements;
use super::text::{Line, Out, Reason, Text, trim, with_likely_cause};
use super::{MAX_ROW_ELEMENTS, excerpt};
use crate::{Error, Result};

const SEPARATORS: [u8; 3] = *b"\t;,";
/// What spreadsheets and data frames write for a missing number. Errors such as `#DIV/0!` are matched separately.
const PLACEHOLDERS: [&str; 7] = ["nan", "inf", "infinity", "na", "n/a", "null", "none"];
/// The most title and header lines that may precede the data.
const MAX_SKIPPED_LINES: usize = 1000;
const PANDAS_CURE: &str = "in pandas, save it with to_csv(index=False, header=False)";

/// What the cells of a row hold.
#[derive(Clone)]
pub enum Columns {
    Elements(Elements),
    Abi(Arc<Encoder>),
}

/// The format of every row, which is taken from the first.
pub struct Table {
    pub columns: Columns,
    separator: u8,
    /// Whether the first cell names the row, and is dropped.
    has_index: bool,
    /// The cells of data in a row.
    pub width: usize,
}

/// What was found above the data.
#[derive(Default)]
pub struct Preamble {
    pub skipped: Vec<(u64, String)>,
    pub notes: Vec<String>,
}

/// The kind of a line, while looking for the first row of data.
enum Look {
    Empty,
    Text,
    /// Text followed by some values. It is a mistyped row if it is as wide as the data, and otherwise a title.
    Mixed,
    Data,
}

impl Preamble {
    /// Advances to the first row of data. Returns `None` if the input is blank.
    pub fn skip(&mut self, text: &mut Text, columns: &Columns) -> Result<Option<Table>> {
        let (mut doubts, mut header, mut empty_row) = (Vec::<(usize, Error)>::new(), Vec::new(), None);
        let mut count = 0;
        loop {
            let number = text.line_number();
            let Some(line) = text.peek_line()? else {
                return self.skipped.first().map_or(Ok(None), |&(line, _)| Err(no_data(line)));
            };
            let fault = |reason| Error::Input { line: number, reason: with_likely_cause(reason, line) };
            if !trim(line).is_empty() {
                count += 1;
                let (table, look) = Table::of_line(line, &header, columns).map_err(fault)?;
                match look {
                    Look::Data => {
                        if let Some((_, error)) = doubts.into_iter().find(|(width, _)| *width == table.width) {
                            return Err(error);
                        }
                        self.notes.extend(table.doubt(line, number, &header).map_err(fault)?);
                        self.notes.extend(
                            empty_row.map(|line| format!("skipped line {line}, a row of empty cells above the data")),
                        );
                        return Ok(Some(table));
                    }
                    _ if count > MAX_SKIPPED_LINES => return Err(no_data(self.skipped.first().map_or(1, |it| it.0))),
                    Look::Empty => empty_row = Some(number),
                    Look::Text | Look::Mixed => {
                        let error =
                            table.parser()(line, &mut Out::default()).err().filter(|_| matches!(look, Look::Mixed));
                        doubts.extend(error.map(|reason| (table.width, fault(reason))));
                        self.skipped.push((number, excerpt(line)));
                        (header, empty_row) = (line.to_vec(), None);
                    }
                }
            }
            text.skip_line();
        }
    }
}

impl Table {
    /// The table that would start with `line`, under the latest line that was skipped.
    fn of_line(line: &[u8], header: &[u8], columns: &Columns) -> Result<(Self, Look), Reason> {
        let separator = separator_of(line, columns);
        let [mut cells, mut names] = [(); 2].map(|()| Cells::new(separator));
        // A title may have any quotes.
        cells.split(line, MAX_ROW_ELEMENTS).or_else(|_| cells.split(&without_quotes(line), MAX_ROW_ELEMENTS))?;
        let width = cells.width();
        let is_unnamed = |(column, name): (usize, Cell)| name.value().is_empty() == (column == 0);
        let has_index = width > 1
            && names.split(header, width).is_ok()
            && names.width() == width
            && names.iter().take(width).enumerate().all(is_unnamed);
        let table = Self { columns: columns.clone(), separator, has_index, width: width - usize::from(has_index) };
        let filled = cells.iter().skip(has_index.into()).map(Cell::value).filter(|cell| !cell.is_empty());
        let is_value = |cell: &[u8]| {
            is_meant_as_number(cell) || matches!(columns, Columns::Abi(_)) && Encoder::is_meant_as_value(cell)
        };
        let are_values: Vec<_> = filled.map(is_value).collect();
        let values = are_values.iter().filter(|&&is_value| is_value).count();
        let look = match are_values.first() {
            None => Look::Empty,
            Some(_) if line.contains(&0) || table.parser()(line, &mut Out::default()).is_ok() => Look::Data,
            Some(_) if values == 0 => Look::Text,
            Some(false) if 2 * values <= are_values.len() => Look::Mixed,
            Some(_) => Look::Data,
        };
        Ok((table, look))
    }

    /// A note, if the first row of data or the header above it could be read in another way.
    fn doubt(&self, line: &[u8], number: u64, header: &[u8]) -> Result<Option<String>, Reason> {
        let (mut cells, width) = (Cells::new(self.separator), self.width);
        let header_width = cells.split(header, MAX_ROW_ELEMENTS).map_or(0, |()| cells.width());
        cells.split(line, MAX_ROW_ELEMENTS)?;
        let counts_up = |from: usize| {
            cells.iter().take(width).skip(from).zip(0..).all(|(cell, i)| cell.value() == i.to_string().as_bytes())
        };
        Ok(Some(match &self.columns {
            _ if self.has_index => {
                "dropped the first column as an index, because its cell in the header is empty".into()
            }
            _ if width > 1 && counts_up(1) && cells.iter().take(1).all(|cell| cell.value().is_empty()) => {
                return Err(format!(
                    "this looks like a data frame's header, over a column of its index; {PANDAS_CURE}"
                ));
            }
            _ if header.is_empty() && counts_up(0) => {
                format!(
                    "line {number} counts up from 0 like a data frame's header, but was read as data; {PANDAS_CURE}"
                )
            }
            Columns::Abi(encoder) if header.is_empty() && encoder.takes_any_text() => {
                format!("line {number} was read as data, because any text is a string; remove it if it is a header")
            }
            _ if header_width > 0 && header_width != width => format!(
                "the line above the data has a width of {header_width}, but the rows were read with a width of {width}; \
                 check for digits in groups, as in 1,234, and for an index column"
            ),
            _ => return Ok(None),
        }))
    }

    /// A function that parses rows.
    pub fn parser(&self) -> impl FnMut(&[u8], &mut Out) -> Result<Line, Reason> {
        let mut cells = Cells::new(self.separator);
        move |line, out| {
            cells.split(line, MAX_ROW_ELEMENTS + usize::from(self.has_index))?;
            let (first, end) = (usize::from(self.has_index), cells.width());
            if end == 0 {
                return Ok(if trim(line).is_empty() && cells.iter().len() < self.width.max(2) {
                    Line::Blank
                } else {
                    Line::EmptyCells
                });
            }
            match &self.columns {
                Columns::Elements(elements) => self.parse_elements(*elements, cells.iter().take(end).skip(first), out),
                Columns::Abi(encoder) => encoder.encode(cells.iter().skip(first), end - first, self.separator, out),
            }
            .map(|()| Line::Record)
        }
    }

    fn parse_elements<'a>(
        &self,
        elements: Elements,
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        out: &mut Out,
    ) -> Result<(), Reason> {
        let (count, width) = (cells.len(), self.width);
        for (number, cell) in (1 + usize::from(self.has_index)..).zip(cells.map(Cell::value)) {
            if cell.is_empty() {
                return Err(format!("cell {number} is empty; fill it in, with 0 if that is meant, or remove it"));
            }
            let parsed = elements.parse(cell, self.separator, &mut out.bytes);
            parsed.map_err(|cause| format!("cell {number}, {}, {cause}", excerpt(cell)))?;
        }
        if count != width {
            return Err(format!("the row's length is {count}, but the first row's is {width}; all must be equal"));
        }
        Ok(())
    }
}

/// The first of the separators that occurs in a line. A string may hold any, so in Solidity values it is the first
/// that gives a cell for each type.
fn separator_of(line: &[u8], columns: &Columns) -> u8 {
    let present = SEPARATORS.into_iter().filter(|separator| trim(line).contains(separator));
    let fits = |&separator: &u8| {
        let (Columns::Abi(encoder), mut cells) = (columns, Cells::new(separator)) else { return false };
        cells.split(line, MAX_ROW_ELEMENTS).is_ok() && cells.width() == encoder.width()
    };
    present.clone().chain([b',']).find(fits).or(present.clone().next()).unwrap_or(b',')
}

fn without_quotes(line: &[u8]) -> Vec<u8> {
    line.iter().copied().filter(|&byte| byte != b'"').collect()
}

/// Whether a cell is a number, or looks more like a mistyped number than like a name such as `x12` or `2024 trace`.
fn is_meant_as_number(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    let digits = text.chars().filter(|c| c.is_numeric()).count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    match cell {
        [b'#', b'A'..=b'Z', .., b'!' | b'?'] => true,
        _ if PLACEHOLDERS.iter().any(|word| text.trim_start_matches(['#', '-']).eq_ignore_ascii_case(word)) => true,
        _ if digits == 0 => false,
        [b'0'..=b'9', ..] => letters <= 1 || !cell.contains(&b' '),
        [b'O' | b'o' | b'l' | b'I', ..] if letters == 1 => digits > 1,
        [b'O' | b'o', b'x', ..] => true,
        _ => letters == 0 || (letters == 1 && digits > 3),
    }
}

fn no_data(line: u64) -> Error {
    let reason = format!(
        "no row of numbers follows this text within {MAX_SKIPPED_LINES} lines; write numbers in decimal, or in hex \
         after 0x"
    );
    Error::Input { line, reason }
}
