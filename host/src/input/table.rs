//! The rows of a table in CSV, as typed by hand or saved by a spreadsheet or a data frame.

use super::MAX_ROW_ELEMENTS;
use super::abi::{Encoder, blame_cell};
use super::cells::{Cell, Cells, too_many_cells};
use super::digits::check_not_grouped;
use super::element::Elements;
use super::sol_type::SolType;
use super::text::{Line, Out, Reason};

const EMPTY_CELLS: &str = "every cell of the row is empty, but more rows follow; fill it in, or remove it";
const BLANK_CELL: &str = "the line is blank, which in a single column may be a missing value; fill it in, or remove it";

/// What the cells of a row hold.
#[derive(Clone)]
pub enum Columns {
    Elements(Elements),
    Abi(Encoder),
}

impl Columns {
    /// The Solidity types. Field elements have none, because their first row decides how many they are.
    pub fn types(&self) -> &[SolType] {
        if let Self::Abi(encoder) = self { &encoder.types } else { &[] }
    }

    /// Whether this column takes any text.
    pub fn is_string(&self, column: usize) -> bool {
        self.types().get(column) == Some(&SolType::String)
    }

    pub fn are_all_strings(&self) -> bool {
        self.is_string(0) && self.types().iter().all(|of| *of == SolType::String)
    }
}

/// The format of every row.
pub struct Table {
    pub columns: Columns,
    pub separator: u8,
    /// Whether the first cell names the row, and is dropped.
    pub has_index: bool,
    /// The cells of data in a row.
    pub width: usize,
    /// The number of the line with the first row.
    pub first_line: u64,
}

impl Table {
    /// A function that parses rows.
    pub fn parser(&self) -> impl FnMut(&[u8], &mut Out) -> Result<Line, Reason> {
        let mut cells = Cells::new(self.separator);
        move |line, out| {
            cells.split(line)?;
            self.parse(&cells, out)
        }
    }

    pub fn parse(&self, cells: &Cells, out: &mut Out) -> Result<Line, Reason> {
        if cells.width() == 0
            && let Some(line) = self.without_values(cells)?
        {
            return Ok(line);
        }
        let first = usize::from(self.has_index);
        let count = cells.width().saturating_sub(first);
        let cells = cells.iter().skip(first);
        match &self.columns {
            Columns::Elements(elements) => self.parse_elements(*elements, cells.take(count), out)?,
            Columns::Abi(encoder) => encoder.encode(cells, count, self.separator, out)?,
        }
        Ok(Line::Record)
    }

    /// What a line of empty cells is, unless it is a row of empty strings.
    fn without_values(&self, cells: &Cells) -> Result<Option<Line>, Reason> {
        let is_quoted = cells.iter().any(|cell| cell.is_quoted);
        Ok(Some(match self.width {
            _ if is_quoted && self.columns.are_all_strings() => return Ok(None),
            // A list of recipients loses nobody by a blank line.
            1 if !is_quoted && self.columns.types() == [SolType::Address] => Line::Blank,
            1 if !is_quoted => Line::Gap(BLANK_CELL),
            _ if !is_quoted && cells.iter().len() < self.width => Line::Blank,
            _ if self.columns.are_all_strings() => {
                return Err("every cell of the row is empty; remove it, or write empty strings as \"\"".into());
            }
            _ => Line::Gap(EMPTY_CELLS),
        }))
    }

    fn parse_elements<'a>(
        &self,
        elements: Elements,
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        out: &mut Out,
    ) -> Result<(), Reason> {
        let Self { width, first_line, .. } = *self;
        let count = cells.len();
        let mut before: &[u8] = b"";
        for (index, cell) in (usize::from(self.has_index)..).zip(cells) {
            let value = cell.value();
            if value.is_empty() {
                return Err(format!("cell {} is empty; fill it in, with 0 if that is meant, or remove it", index + 1));
            }
            if self.separator == b',' && !cell.is_quoted {
                check_not_grouped(before, cell.text.trim_ascii_end())
                    .map_err(|cause| blame_cell(index, value, cause))?;
            }
            elements.parse(value, &mut out.bytes).map_err(|cause| blame_cell(index, value, cause))?;
            before = value;
        }
        if count != width {
            return Err(format!(
                "the row's length is {count}, but that of line {first_line} is {width}; make all equal, or if line \
                 {first_line} is a title, give --skip-lines {first_line}"
            ));
        }
        if count > MAX_ROW_ELEMENTS { Err(too_many_cells()) } else { Ok(()) }
    }
}
