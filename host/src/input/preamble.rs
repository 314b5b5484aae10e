//! Finding a table's first row and its separator, and judging the lines above that row.
//!
//! Above the data, a line that is narrower than the rows and holds no value is a title. One line as wide as the rows is a
//! header if none of its typed cells holds a value. Any other line is an error, because it may be a mistyped row.

use super::cells::{Cell, Cells};
use super::digits::{is_long_hex, strip_0x, whole_number};
use super::format::Format;
use super::table::{Columns, Table};
use super::text::{Line, Out, Reason, Text};
use super::{MAX_LINE_BYTES, MAX_SKIPPED_LINES, Note};
use crate::{Error, Result};

const SEPARATORS: [u8; 3] = *b"\t;,";
/// The longest header of a table's only typed column, where a mistyped value has no neighbour to give it away.
const MAX_LONE_HEADER_LETTERS: usize = 24;

/// One way to read a line.
struct Candidate {
    table: Table,
    /// The line's message, or `None` if its cells are empty.
    message: Result<Option<Vec<u8>>, Reason>,
}

/// The search for a table's first row.
pub struct Preamble<'a> {
    columns: Columns,
    format: &'a Format,
    /// The cells of the latest line, under each possible separator.
    splits: Vec<(u8, Cells)>,
    /// The lines so far that are neither blank nor rows, with their numbers.
    above: Vec<(u64, Vec<u8>)>,
}

impl<'a> Preamble<'a> {
    pub fn new(columns: Columns, format: &'a Format) -> Self {
        let separators = format.separator.map_or(SEPARATORS.to_vec(), |separator| vec![separator]);
        let splits = separators.into_iter().map(|separator| (separator, Cells::new(separator))).collect();
        Self { columns, format, splits, above: Vec::new() }
    }

    /// Advances to the first row, and notes what it skips. Returns `None` if the input is blank.
    pub fn skip(mut self, text: &mut Text, notes: &mut Vec<Note>) -> Result<Option<Table>> {
        let mut kept_bytes = 0;
        while self.above.len() <= MAX_SKIPPED_LINES && kept_bytes <= MAX_LINE_BYTES {
            let number = text.line_number();
            let Some(line) = text.peek_line()? else { break };
            if let Some(table) = self.table_of(line, number)? {
                self.check_above(&table)?;
                notes.extend(self.above.iter().map(|(number, line)| Note::skipped(*number, line)));
                notes.extend(self.note(&table, line));
                return Ok(Some(table));
            }
            if line.iter().any(|&byte| byte != b' ') {
                kept_bytes += line.len();
                self.above.push((number, line.to_vec()));
            }
            text.skip_line();
        }
        self.why_no_row().map_or(Ok(None), Err)
    }

    /// The tables that could start with `line`. A separator is tried if it occurs outside quotes.
    /// The last is always tried, because a single column shows none.
    fn candidates(&mut self, line: &[u8], number: u64) -> Vec<Candidate> {
        let header = self.above.iter().rfind(|(above, _)| *above < number).map_or(&[][..], |(_, line)| line);
        let last = self.splits.len() - 1;
        let mut candidates = Vec::new();
        for (index, (separator, cells)) in self.splits.iter_mut().enumerate() {
            if index < last && !line.split(|&byte| byte == b'"').step_by(2).any(|part| part.contains(separator)) {
                continue;
            }
            // A row of numbers whose first is missing has the shape of a header over an index.
            let is_text = cells.split(header).is_ok()
                && (self.columns.are_all_strings() || cells.iter().all(|cell| whole_number(cell.value()).is_none()));
            let indexed_width = indexed_width(cells).filter(|_| is_text);
            let split = cells.split(line);
            let type_count = self.columns.types().len();
            let has_index =
                indexed_width.is_some_and(|width| width == if type_count > 0 { type_count + 1 } else { cells.width() });
            let width = if type_count > 0 { type_count } else { cells.width() - usize::from(has_index) };
            let table =
                Table { columns: self.columns.clone(), separator: *separator, has_index, width, first_line: number };
            let mut out = Out::default();
            let holds = split.and_then(|()| table.parse(cells, &mut out));
            candidates
                .push(Candidate { table, message: holds.map(|holds| (holds == Line::Record).then_some(out.bytes)) });
        }
        candidates
    }

    /// The table that starts with `line`, if it is a row.
    fn table_of(&mut self, line: &[u8], number: u64) -> Result<Option<Table>> {
        let candidates = self.candidates(line, number).into_iter();
        let mut rows = candidates.filter_map(|Candidate { table, message }| Some((table, message.ok()??)));
        let Some((table, message)) = rows.next() else { return Ok(None) };
        if let Some((other, _)) = rows.find(|(_, other)| *other != message) {
            let [one, other] = [table.separator, other.separator].map(char::from);
            let reason = format!("the row fits both {one:?} and {other:?} between its cells; choose with --separator");
            return Err(Error::Input { line: number, reason });
        }
        Ok(Some(table))
    }

    /// Refuses the first line above the rows that is neither a title nor the one header.
    fn check_above(&self, table: &Table) -> Result<()> {
        let mut cells = Cells::new(table.separator);
        let mut has_header = false;
        for (index, (number, line)) in self.above.iter().enumerate() {
            let is_last = index + 1 == self.above.len();
            cells.split(line).map_err(|reason| refusal(*number, reason))?;
            let parsed = table.parse(&cells, &mut Out::default());
            // Empty cells may set a title apart. Anywhere else they are a row whose values are missing.
            if let Ok(Line::Gap(reason)) = parsed
                && (has_header || self.above.len() == 1)
            {
                return Err(refusal(*number, reason.into()));
            }
            let first = usize::from(table.has_index && is_last);
            let row: Vec<_> = cells.iter().skip(first).collect();
            // A spreadsheet pads a title with empty cells, but just above the data they may be a row's empty strings.
            let counts = |column: usize| !row[column].is_empty() || is_last && self.columns.is_string(column);
            let width = (0..row.len()).rposition(counts).map_or(0, |last| last + 1);
            if width < table.width && !row.iter().any(|&cell| self.holds_value(cell)) {
                continue;
            }
            if width == table.width && !has_header && self.is_header(&row[..width], first > 0) {
                has_header = true;
                continue;
            }
            return Err(unskipped(*number, &cells, parsed.err().unwrap_or_else(|| "the line is no row".into())));
        }
        // In a single column, a blank line under the header may be a missing value too.
        let next = self.above.last().map_or(0, |(number, _)| number + 1);
        match table.parser()(b"", &mut Out::default()) {
            Ok(Line::Gap(reason)) if has_header && next < table.first_line => Err(refusal(next, reason.into())),
            _ => Ok(()),
        }
    }

    /// Any text is a row of strings, so only an index shows that a line is their header.
    fn is_header(&self, cells: &[Cell], has_index: bool) -> bool {
        let typed = cells.iter().enumerate().filter(|&(column, _)| !self.columns.is_string(column));
        match typed.map(|(_, &cell)| cell).collect::<Vec<_>>()[..] {
            [] => has_index,
            [cell] => {
                let name = String::from_utf8_lossy(cell.value());
                let is_plain = name.chars().all(|c| c.is_alphabetic() || c == ' ' || c == '_');
                is_plain && (1..=MAX_LONE_HEADER_LETTERS).contains(&name.chars().count()) && !self.holds_value(cell)
            }
            ref cells => !cells.iter().any(|&cell| self.holds_value(cell)),
        }
    }

    /// Whether a cell is a value of some typed column, or is numbers that no column takes, such as `-1`, `1.5` or `0xfg`.
    fn holds_value(&self, cell: Cell) -> bool {
        let is_number = |word: &[u8]| {
            strip_0x(word).is_some()
                || is_long_hex(word)
                || str::from_utf8(word).is_ok_and(|word| word.parse::<f64>().is_ok())
        };
        let mut words = cell.value().split(|byte| b" \t,;|".contains(byte)).filter(|word| !word.is_empty()).peekable();
        let starts_with_hex = words.peek().is_some_and(|word| is_long_hex(word));
        let parses = |column| match &self.columns {
            Columns::Abi(encoder) => !self.columns.is_string(column) && encoder.parses(column, cell),
            Columns::Elements(_) => false,
        };
        starts_with_hex || words.peek().is_some() && words.all(is_number) || (0..self.columns.types().len()).any(parses)
    }

    /// Explains a text without any row, by its first line that holds a value. `None` if every line is blank.
    fn why_no_row(&mut self) -> Option<Error> {
        for (number, line) in self.above.clone() {
            let Candidate { table, message } = self.candidates(&line, number).into_iter().next()?;
            let (_, cells) = self.splits.iter().find(|(separator, _)| *separator == table.separator)?;
            if let Err(cause) = message
                && cells.iter().any(|cell| self.holds_value(cell))
            {
                return Some(unskipped(number, cells, cause));
            }
        }
        let (number, line) = self.above.iter().find(|(_, line)| !line.trim_ascii().is_empty())?.clone();
        let cause = self.candidates(&line, number).into_iter().find_map(|candidate| candidate.message.err());
        let cause = cause.unwrap_or_else(|| "its cells are empty".into());
        let reason =
            format!("no row of values follows within {MAX_SKIPPED_LINES} lines, and this line is none: {cause}");
        Some(Error::Input { line: number, reason })
    }

    /// Says so if the first column was dropped, or if the first row may have been meant as a header.
    fn note(&self, table: &Table, line: &[u8]) -> Option<Note> {
        let number = table.first_line;
        let counts_up = || counts_up(line.split(|&byte| byte == table.separator));
        let reason = match self.format.skip_lines {
            _ if table.has_index => {
                return Some(Note::Reading("dropped the first column as an index, because its header is empty".into()));
            }
            None if self.columns.are_all_strings() => "any text is a string",
            None if self.above.is_empty() && counts_up() => "it holds numbers, though pandas also names columns so",
            _ => return None,
        };
        Some(Note::Reading(format!(
            "line {number} was read as data, because {reason}; if it is a header, give --skip-lines {number}"
        )))
    }
}

/// The width of a header whose first cell alone is empty, as a data frame writes it over its index.
fn indexed_width(header: &Cells) -> Option<usize> {
    let width = header.width();
    let is_indexed = header.iter().take(width).enumerate().all(|(column, cell)| cell.is_empty() == (column == 0));
    (width > 1 && is_indexed).then_some(width)
}

/// Whether the cells are 0, 1, 2 and so on, which is how pandas names the columns of an array.
fn counts_up<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    cells.enumerate().all(|(column, cell)| cell == column.to_string().as_bytes())
}

/// The error for a line that is no row for this `cause`, and may not be skipped.
fn unskipped(line: u64, cells: &Cells, cause: Reason) -> Error {
    if indexed_width(cells).is_some() && counts_up(cells.iter().skip(1).map(Cell::value)) {
        let reason = "this looks like a data frame's header of numbers, over its index, which --skip-lines would keep as \
                      data; in pandas, save it with to_csv(index=False, header=False)";
        return Error::Input { line, reason: reason.into() };
    }
    refusal(line, cause)
}

/// The error for a line above the data, with the way to skip it.
pub fn refusal(line: u64, cause: Reason) -> Error {
    Error::Input { line, reason: format!("{cause}. If the line is a title or header, give --skip-lines {line}") }
}
