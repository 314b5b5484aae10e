//! Rows of Solidity values, as the messages that a contract hashes.

use super::abi_value::{Value, encode_tuple, write_json};
use super::cells::Cell;
use super::digits::check_not_grouped;
use super::sol_type::SolType;
use super::text::{Out, Reason};
use super::{Kind, excerpt};

/// The most text in the arrays and tuples of one row. Their encoding takes up to 64 times as much.
pub const MAX_LIST_BYTES: usize = 1 << 20;

/// Turns rows of cells into messages.
#[derive(Clone)]
pub struct Encoder {
    pub types: Vec<SolType>,
    is_packed: bool,
    pub keeps_json: bool,
    /// Whether the first address of each row is kept, to find repeats.
    pub keeps_addresses: bool,
}

impl Encoder {
    /// The encoder for a kind of input that holds Solidity values.
    pub fn new(kind: &Kind) -> Option<Self> {
        let (Kind::Abi(types) | Kind::Packed(types)) = kind else { return None };
        let is_packed = matches!(kind, Kind::Packed(_));
        Some(Self { types: types.0.clone(), is_packed, keeps_json: false, keeps_addresses: false })
    }

    /// Whether `cell` holds a value of the type of this column. A cell that is too long to try counts as one.
    pub fn parses(&self, column: usize, cell: Cell) -> bool {
        cell.text.len() > MAX_LIST_BYTES
            || value_of(&self.types[column], cell).is_ok_and(|value| value.encode(&mut Vec::new()).is_ok())
    }

    /// Appends the message of a row. `count` is its number of cells, without the empty ones at the end.
    pub fn encode<'a>(
        &'a self,
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        count: usize,
        separator: u8,
        out: &mut Out,
    ) -> Result<(), Reason> {
        let width = self.types.len();
        if count > width || cells.len() < width {
            let cure = if count > width { "quote a value that holds the separator" } else { "check the --separator" };
            return Err(format!("the row has {count} cells for {width} types; {cure}, and check the types in --input"));
        }
        let mut values = Vec::<Value>::with_capacity(width);
        for (index, (of, cell)) in self.types.iter().zip(cells).enumerate() {
            let value = value_of(of, cell).map_err(|cause| blame_cell(index, cell.text, cause))?;
            if let Some(before) = values.last().filter(|_| separator == b',' && !cell.is_quoted && value.is_integer()) {
                check_not_grouped(before.text.as_bytes(), cell.text.trim_ascii_end())
                    .map_err(|cause| blame_cell(index, cell.text, cause))?;
            }
            values.push(value);
        }
        self.encode_values(&values, &mut out.bytes)?;
        if self.keeps_json {
            write_json(&values, &mut out.json)?;
            out.json.push(b'\n');
        }
        if let Some(value) = values.iter().find(|value| self.keeps_addresses && *value.of == SolType::Address) {
            out.address = Some(value.unchecked_address()?);
        }
        Ok(())
    }

    /// The message of a row that is given as a JSON array.
    pub fn encode_json(&self, json: &str) -> Result<Vec<u8>, Reason> {
        let row = Value { of: &SolType::Tuple(self.types.clone()), text: json.trim_ascii().into() };
        let mut bytes = Vec::new();
        self.encode_values(&row.items().map_err(|cause| format!("the row {cause}"))?, &mut bytes)?;
        Ok(bytes)
    }

    fn encode_values(&self, values: &[Value], bytes: &mut Vec<u8>) -> Result<(), Reason> {
        if values.iter().filter(|value| value.of.is_list()).map(|value| value.text.len()).sum::<usize>()
            > MAX_LIST_BYTES
        {
            return Err(format!("the arrays and tuples of a row have at most {MAX_LIST_BYTES} bytes"));
        }
        let blame = |index: usize, cause| blame_cell(index, values[index].text.as_bytes(), cause);
        if !self.is_packed {
            return encode_tuple(values, bytes, blame);
        }
        values.iter().enumerate().try_for_each(|(index, value)| value.pack(bytes).map_err(|cause| blame(index, cause)))
    }
}

pub fn blame_cell(index: usize, text: &[u8], cause: Reason) -> Reason {
    format!("cell {}, {}, {cause}", index + 1, excerpt(text))
}

fn value_of<'a>(of: &'a SolType, cell: Cell<'a>) -> Result<Value<'a>, Reason> {
    let is_string = *of == SolType::String;
    let text = str::from_utf8(if is_string { cell.text } else { cell.value() }).ok();
    let text = text.filter(|text| !text.contains('\0')).ok_or("is not text in UTF-8; save the file as UTF-8")?;
    // By the rules of CSV such spaces are data, but people type them after a comma.
    if is_string && !cell.is_quoted && text.trim().len() < text.len() {
        return Err("has a space at one end; remove it, or to keep it put quotes round the whole cell".into());
    }
    Ok(Value { of, text: text.into() })
}
