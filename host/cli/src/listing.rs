//! Prints any number of digests, as lines or as a JSON array. All threads share the formatting.

use std::io::Write;
use std::mem;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;

use crate::output;

/// The entries that one thread formats at a time.
const PIECE: usize = 1 << 12;
/// Entries that are added one at a time are buffered up to this size, or until a flush.
const WAITING_BYTES: usize = 1 << 20;

pub struct Listing {
    is_json: bool,
    /// The JSON before the entries. It waits for the first one, so that a closed pipe cannot hide an empty search.
    opening: String,
    count: u64,
    /// The buffer of entries that were added one at a time.
    waiting: Vec<u8>,
}

impl Listing {
    /// Starts a listing. With `details`, it prints that JSON object with the entries under `key`.
    pub fn new(details: Option<Value>, key: &str) -> Result<Self> {
        let is_json = details.is_some();
        let opening = details.map_or_else(String::new, |details| {
            let object = format!("{details:#}");
            format!("{},\n  \"{key}\": [", object.strip_suffix("\n}").unwrap_or(&object))
        });
        Ok(Self { is_json, opening, count: 0, waiting: Vec::new() })
    }

    /// Adds digests of `len` bytes that lie back to back. With `first_nonce`, each follows its nonce.
    pub fn extend(&mut self, digests: &[u8], len: usize, first_nonce: Option<u64>) -> Result<()> {
        self.flush()?;
        let format = |(piece, digests): (usize, &[u8])| {
            let mut text = Vec::with_capacity(3 * digests.len());
            for (index, digest) in (piece as u64 * PIECE as u64..).zip(digests.chunks(len)) {
                format_entry(
                    self.is_json,
                    self.count + index,
                    first_nonce.map(|first| first + index),
                    digest,
                    &mut text,
                );
            }
            text
        };
        let texts: Vec<_> = digests.par_chunks(PIECE * len).enumerate().map(format).collect();
        self.count += (digests.len() / len) as u64;
        texts.iter().try_for_each(|text| output::write(text))
    }

    pub fn push(&mut self, nonce: u64, digest: &[u8]) -> Result<()> {
        format_entry(self.is_json, self.count, Some(nonce), digest, &mut self.waiting);
        self.count += 1;
        if self.waiting.len() > WAITING_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn is_behind(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Writes the buffered entries.
    pub fn flush(&mut self) -> Result<()> {
        output::write(mem::take(&mut self.opening).as_bytes())?;
        output::write(&mem::take(&mut self.waiting))
    }

    /// Ends the listing. As for any whole result, a closed pipe is no error.
    pub fn finish(mut self) -> Result<()> {
        if self.is_json {
            self.waiting.extend(b"\n  ]\n}\n");
        }
        output::even_if_unread(self.flush())
    }
}

fn format_entry(is_json: bool, index: u64, nonce: Option<u64>, digest: &[u8], text: &mut Vec<u8>) {
    if is_json {
        text.extend_from_slice(if index == 0 { b"\n    " } else { b",\n    " });
    }
    // Writing to a `Vec` cannot fail.
    let _ = match (is_json, nonce) {
        (false, None) => Ok(()),
        (false, Some(nonce)) => write!(text, "{nonce} "),
        (true, None) => write!(text, "\""),
        (true, Some(nonce)) => write!(text, "{{\"nonce\": {nonce}, \"digest\": \""),
    };
    let start = text.len();
    text.resize(start + 2 * digest.len(), 0);
    hex::encode_to_slice(digest, &mut text[start..]).expect("there are two digits for each byte");
    text.extend_from_slice(match (is_json, nonce) {
        (false, _) => b"\n",
        (true, None) => b"\"",
        (true, Some(_)) => b"\"}",
    });
}
