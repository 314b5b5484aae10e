//! The flags that say what a file holds, and reading it in batches.

use std::path::Path;

use anyhow::{Context, Result};
use hashgrove::input::{Batch, Kind, Reader};
use hashgrove::{AbiRows, Encoding, Error, Scheme};

use crate::files::{label, open_with_bar};
use crate::global::Global;

#[derive(clap::Args)]
pub struct InputFlags {
    /// What the file holds: blocks:N, lines, hex-lines, base64-lines, abi:TYPES, rows:N, csv, npy, digests or hex
    /// [default: the scheme's; otherwise blocks:1024, or csv for a field hash]
    #[arg(long = "input", value_name = "KIND")]
    pub chosen: Option<Kind>,
    /// How its numbers stand for field elements. Nothing in a file shows that
    #[arg(long, value_enum, ignore_case = true, default_value_t = Words::Canonical)]
    encoding: Words,
}

#[derive(Clone, Copy, clap::ValueEnum)]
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
        self.chosen.unwrap_or_else(|| Kind::default_for(scheme))
    }

    pub fn is_canonical(&self) -> bool {
        matches!(self.encoding, Words::Canonical)
    }

    pub fn open(&self, path: &Path, scheme: &Scheme, global: &Global) -> Result<Reader<'static>> {
        let source = open_with_bar(path, global)?;
        let reader = match self.chosen {
            Some(kind) => Reader::new(source, kind, scheme),
            None => Reader::with_default_kind(source, scheme),
        };
        Ok(reader?.encoding(match self.encoding {
            Words::Canonical => Encoding::Canonical,
            Words::Montgomery => Encoding::Montgomery,
            Words::Unreduced => Encoding::Unreduced,
        })?)
    }
}

/// Calls `take` with each batch of the file at `path`, and then prints the reader's notes. Returns any rows that it kept.
pub fn for_each_batch(
    mut reader: Reader,
    path: &Path,
    global: &Global,
    mut take: impl FnMut(Batch) -> Result<()>,
) -> Result<Option<AbiRows>> {
    while let Some(batch) = reader.next_batch().with_context(|| label(path))? {
        take(batch).map_err(|error| if error.is::<Error>() { error.context(label(path)) } else { error })?;
    }
    let skipped =
        reader.skipped_lines().iter().map(|(line, text)| format!("skipped line {line} as a title or header: {text}"));
    let (notes, rows) = (skipped.chain(reader.notes()).collect::<Vec<_>>(), reader.take_rows());
    // This clears the progress bar.
    drop(reader);
    notes.iter().for_each(|note| global.note(format_args!("{}: {note}", label(path))));
    Ok(rows)
}
