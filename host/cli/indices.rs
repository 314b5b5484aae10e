//! The flags that choose leaves: numbers and ranges, on the command line or in a file.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::files::{is_stdin, label, read_whole};
use crate::number::parse_number;

/// The most leaves that may be chosen. A proof of more would be past its own limit.
pub const MAX_INDICES: usize = 1 << 21;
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
    let (bytes, mut text, before) =
        (read_whole(path, MAX_FILE_BYTES, "a file of indices")?, String::new(), indices.len());
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(&bytes[..]).read_to_string(&mut text);
    ensure!(
        decoded.is_ok() && !text.contains('\0'),
        "{}: it is not text in UTF-8, or in UTF-16 with a BOM",
        label(path)
    );
    for (number, line) in (1..).zip(text.lines()) {
        let items = line.split(|c: char| c.is_whitespace() || ",;\u{feff}".contains(c)).filter(|item| !item.is_empty());
        for item in items {
            let range = parse_range(item.trim_matches('"')).map_err(|reason| anyhow!(reason));
            range
                .and_then(|range| append(indices, range))
                .with_context(|| format!("{}: line {number}", label(path)))?;
        }
    }
    ensure!(indices.len() > before, "{}: there is no index in it", label(path));
    Ok(())
}

fn append(indices: &mut Vec<u64>, range: RangeInclusive<u64>) -> Result<()> {
    ensure!(
        range.end() - range.start() < (MAX_INDICES - indices.len()) as u64,
        "at most {MAX_INDICES} leaves can be chosen; for a proof of every leaf use `prove --each`"
    );
    indices.extend(range);
    Ok(())
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    if text.len() > MAX_ITEM_BYTES {
        return Err(format!("an index or range has at most {MAX_ITEM_BYTES} characters"));
    }
    let ends = text.split_once('-').filter(|(first, last)| !first.is_empty() && !last.is_empty());
    let (first, last) = ends.unwrap_or((text, text));
    let (first, last) = (parse_number(first.trim())?, parse_number(last.trim())?);
    if first <= last { Ok(first..=last) } else { Err(format!("the range {text} runs backwards; write {last}-{first}")) }
}
