//! The flags that say what a file holds, and reading it in batches.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use hashgrove::input::{Batch, Kind, Note, Reader};
use hashgrove::{AbiRows, Encoding, Error, Scheme};
use serde_json::{Value, json};

use crate::files::{label, open_with_bar};
use crate::global::Global;
use crate::number::parse_number;
use crate::stderr::complain;

#[derive(clap::Args)]
pub struct InputFlags {
    /// What the file holds: blocks:N, lines, hex-lines, base64-lines, entries, abi:TYPES, packed:TYPES, rows:N, csv, npy,
    /// digests or hex [default: the scheme's; otherwise blocks:1024, or csv for a field hash]
    #[arg(long = "input", value_name = "KIND")]
    pub chosen: Option<Kind>,
    /// How its numbers stand for field elements. rows:N needs this [default: canonical for csv and npy]
    #[arg(long, value_enum, ignore_case = true)]
    encoding: Option<Words>,
    /// What stands between a table's cells: one character, or `tab` [default: a tab, `;` or `,`, whichever fits]
    #[arg(long, value_name = "CHAR", value_parser = parse_separator)]
    separator: Option<char>,
    /// Skip the first N lines of a text, whatever they hold
    #[arg(long, value_name = "N", value_parser = parse_number::<usize>)]
    skip_lines: Option<usize>,
    /// Read the file as that kind even if it starts like another format, such as gzip
    #[arg(long)]
    as_is: bool,
}

/// What is known of a file once it has been read.
pub struct Reading {
    /// The values of its rows, if the reader kept them.
    pub rows: Option<AbiRows>,
    notes: Vec<Note>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Words {
    /// The elements themselves
    Canonical,
    /// Each element times 2^32 or 2^64, as in the memory of Winterfell, and of Plonky3's 31-bit fields
    Montgomery,
    /// Any words that are congruent to the elements, as in the memory of Plonky3's Goldilocks
    Unreduced,
}

impl InputFlags {
    pub fn kind(&self, scheme: &Scheme) -> Kind {
        self.chosen.clone().unwrap_or_else(|| Kind::default_for(scheme))
    }

    /// Whether any of these flags was given.
    pub fn is_given(&self) -> bool {
        let Self { chosen, encoding, separator, skip_lines, as_is } = self;
        chosen.is_some() || encoding.is_some() || separator.is_some() || skip_lines.is_some() || *as_is
    }

    pub fn open(&self, path: &Path, scheme: &Scheme, global: &Global) -> Result<Reader<'static>> {
        let source = open_with_bar(path, global)?;
        let mut reader = match &self.chosen {
            Some(kind) => Reader::new(source, kind.clone(), scheme)?,
            None => Reader::with_default_kind(source, scheme)?,
        };
        if let Some(words) = self.encoding {
            reader = reader.encoding(match words {
                Words::Canonical => Encoding::Canonical,
                Words::Montgomery => Encoding::Montgomery,
                Words::Unreduced => Encoding::Unreduced,
            })?;
        }
        if let Some(separator) = self.separator {
            reader = reader.separator(separator)?;
        }
        if let Some(count) = self.skip_lines {
            reader = reader.skip_lines(count)?;
        }
        Ok(if self.as_is { reader.as_is() } else { reader })
    }

    /// Adds the keys of `--json` that say how a file was read.
    pub fn describe(&self, scheme: &Scheme, reading: &Reading, details: &mut Value) {
        let kind = self.kind(scheme);
        details["input"] = kind.to_string().into();
        if scheme.hash().field().is_some() && !kind.holds_leaves() {
            let words = self.encoding.unwrap_or(Words::Canonical);
            details["encoding"] = words.to_possible_value().unwrap_or_default().get_name().into();
        }
        let skipped = reading.notes.iter().filter_map(|note| match note {
            Note::Skipped { line, text, .. } => Some(json!({"line": line, "text": text})),
            _ => None,
        });
        details["skipped_lines"] = skipped.collect();
    }
}

fn parse_separator(text: &str) -> Result<char, &'static str> {
    if matches!(text, "tab" | r"\t") { Ok('\t') } else { text.parse().map_err(|_| "give one character, or `tab`") }
}

/// Calls `take` with each batch of the file at `path`, and then prints the reader's notes.
pub fn read_batches(
    mut reader: Reader,
    path: &Path,
    global: &Global,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<Reading> {
    let mut read = || -> Result<_> {
        while let Some(batch) = reader.next_batch().with_context(|| label(path))? {
            take(batch).map_err(|error| if error.is::<Error>() { error.context(label(path)) } else { error })?;
        }
        Ok(Reading { rows: reader.take_rows(), notes: reader.notes() })
    };
    let reading = read();
    // This clears the progress bar. The thread that starts the GPU is left to run, since `main` ends by `_exit`.
    drop(reader.close());
    let reading = reading?;
    for note in &reading.notes {
        match note {
            Note::Warning(_) => complain(format_args!("warning: {}: {note}", label(path))),
            _ => global.note(format_args!("{}: {note}", label(path))),
        }
    }
    Ok(reading)
}
