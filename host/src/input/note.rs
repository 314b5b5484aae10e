//! What a reader tells the user about a file that it has read.

use std::fmt;

use rayon::prelude::*;

use super::address::Address;
use super::excerpt;

/// How much of a skipped line is kept.
const KEPT_BYTES: usize = 200;
/// The most repeated addresses that are named, and the most lines for each.
const MAX_NAMED: usize = 20;

/// Something that the user should know of how an input was read. It prints as a sentence that is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// A line above the data was skipped.
    #[non_exhaustive]
    Skipped {
        /// The line, from 1.
        line: u64,
        /// Its first 200 bytes.
        text: String,
    },
    /// Which of two possible readings was taken.
    Reading(String),
    /// The file was read as it is, but probably has a mistake: rows of an airdrop repeat an address.
    Warning(String),
}

impl Note {
    pub(super) fn skipped(line: u64, text: &[u8]) -> Self {
        Self::Skipped { line, text: String::from_utf8_lossy(&text[..text.len().min(KEPT_BYTES)]).into() }
    }

    /// A warning for each address that is on several lines, in the order of the file.
    pub(super) fn of_repeats(mut addresses: Vec<(Address, u64)>) -> Vec<Self> {
        addresses.par_sort_unstable();
        let mut repeats: Vec<_> = addresses.chunk_by(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1).collect();
        repeats.sort_unstable_by_key(|rows| rows[0].1);
        let describe = |rows: &&[(Address, u64)]| {
            let mut lines: Vec<_> = rows.iter().take(MAX_NAMED).map(|(_, line)| line.to_string()).collect();
            if rows.len() > MAX_NAMED {
                lines.push(format!("{} more", rows.len() - MAX_NAMED));
            }
            let last = lines.pop().unwrap_or_default();
            format!("lines {} and {last} repeat the address {}", lines.join(", "), rows[0].0)
        };
        let more = (repeats.len() > MAX_NAMED).then(|| format!("{} more addresses repeat", repeats.len() - MAX_NAMED));
        repeats.iter().take(MAX_NAMED).map(describe).chain(more).map(Self::Warning).collect()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skipped { line, text } => {
                write!(f, "skipped line {line} as a title or header: {}", excerpt(text.as_bytes()))
            }
            Self::Reading(text) | Self::Warning(text) => f.write_str(text),
        }
    }
}
