//! The flags that choose leaves: numbers and ranges, on the command line or in a file.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hashgrove::input::{decoded, parse_number};

use crate::files::{is_stdin, label, read_whole};

/// The most leaves that may be chosen. A proof of more would be past its own limit.
pub const MAX_INDICES: usize = 1 << 19;
const MAX_FILE_BYTES: usize = 64 << 20;
/// The longest item: a range of two numbers of 64 bits, with room to spare.
const MAX_ITEM_BYTES: usize = 80;

#[derive(clap::Args)]
#[group(skip)]
pub struct IndexFlags {
    /// The leaves, counted from 0: numbers, and ranges such as 5-99, which include both ends
    #[arg(long, value_name = "I,..", value_delimiter = ',', value_parser = parse_range)]
    index: Vec<RangeInclusive<u64>>,
    /// A file of such numbers and ranges, between commas, spaces or lines; `-` is standard input
    #[arg(long, value_name = "FILE")]
    index_file: Option<PathBuf>,
}

impl IndexFlags {
    pub fn reads_stdin(&self) -> bool {
        self.index_file.as_deref().is_some_and(is_stdin)
    }

    /// The indices in the order given, those of the file last. It is empty only if neither flag was given.
    pub fn list(&self) -> Result<Vec<u64>> {
        let mut indices = Vec::new();
        self.index.iter().try_for_each(|range| append(&mut indices, range.clone()))?;
        if let Some(path) = &self.index_file {
            append_file(&mut indices, path)?;
        }
        Ok(indices)
    }
}

fn append_file(indices: &mut Vec<u64>, path: &Path) -> Result<()> {
    let bytes = read_whole(path, MAX_FILE_BYTES, "a file of indices")?;
    let text = io::read_to_string(decoded(&bytes[..])).with_context(|| label(path))?;
    let before = indices.len();
    for (number, line) in (1..).zip(text.lines()) {
        append_line(indices, line).with_context(|| format!("{}: line {number}", label(path)))?;
    }
    ensure!(indices.len() > before, "{}: there is no index in it", label(path));
    Ok(())
}

/// What stands in quotes is one item, so `"1,200"` is not read as two.
fn append_line(indices: &mut Vec<u64>, line: &str) -> Result<()> {
    ensure!(line.matches('"').count().is_multiple_of(2), "a quote is not closed");
    let mut is_quoted = false;
    let items = line.split(|c: char| {
        is_quoted ^= c == '"';
        !is_quoted && (c.is_ascii_whitespace() || c == ',' || c == ';')
    });
    let mut items = items.map(|item| item.trim_matches('"')).filter(|item| !item.is_empty());
    items.try_for_each(|item| append(indices, parse_range(item)?))
}

fn append(indices: &mut Vec<u64>, range: RangeInclusive<u64>) -> Result<()> {
    ensure!(
        range.end() - range.start() < (MAX_INDICES - indices.len()) as u64,
        "at most {MAX_INDICES} leaves can be chosen; for a proof of every leaf use `prove --each`"
    );
    indices.extend(range);
    Ok(())
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    ensure!(text.len() <= MAX_ITEM_BYTES, "an index or range has at most {MAX_ITEM_BYTES} characters");
    let ends = text.split_once('-').filter(|(first, last)| !first.is_empty() && !last.is_empty());
    let (first, last) = ends.unwrap_or((text, text));
    let first = parse_number(first.trim())?;
    let last = parse_number(last.trim())?;
    ensure!(first <= last, "the range {text:?} runs backwards; write {last}-{first}");
    Ok(first..=last)
}
