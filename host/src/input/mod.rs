//! Reads text and binary files as batches of messages or leaves, in bounded memory.
//!
//! ```
//! use hashgrove::input::{Batch, Kind, Reader, Source};
//! use hashgrove::{Device, Hash};
//!
//! let source = Source::from_reader(&b"a;b\r\n1;2\r\n3;0x4\r\n"[..]);
//! let mut reader = Reader::new(source, Kind::Csv, Hash::RP64_256)?;
//! while let Some(Batch::Messages(rows)) = reader.next_batch()? {
//!     assert_eq!(Device::auto().hash_batch(Hash::RP64_256, rows)?.count(), 2);
//! }
//! assert_eq!(reader.notes()[0].to_string(), r#"skipped line 1 as a title or header: "a;b""#);
//! # Ok::<(), hashgrove::Error>(())
//! ```
//!
//! A line has at most 64 MiB, a block at most 1 GiB, and a row at most 2^20 elements.

mod abi;
mod abi_types;
mod abi_value;
mod address;
mod binary;
mod cells;
mod checksum;
mod checksums;
mod digits;
mod element;
mod entries;
mod format;
mod hex;
mod kind;
mod lines;
mod note;
mod npy;
mod npy_header;
mod number;
mod pace;
mod preamble;
mod reader;
mod sniff;
mod sol_type;
mod source;
mod table;
mod text;
mod transaction;

pub use abi_types::AbiTypes;
pub use checksum::{Checksum, Listed};
pub use checksums::Checksums;
pub use kind::Kind;
pub use note::Note;
pub use number::parse_number;
pub use reader::Reader;
pub use source::Source;

use crate::Messages;
pub use crate::util::decoded;

/// The most messages or leaves in a batch.
const MAX_BATCH_COUNT: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 64 << 20;
const MAX_BLOCK_BYTES: usize = 1 << 30;
const MAX_ROW_ELEMENTS: usize = 1 << 20;
/// The most titles and headers above the data.
const MAX_SKIPPED_LINES: usize = 1000;

/// The next part of an input: 1 to 2^20 messages or leaves. The enum is exhaustive, because a tree takes nothing else.
#[derive(Clone, Debug)]
pub enum Batch<'a> {
    /// Messages to hash. The blocks of a large file are not read until a device hashes them.
    Messages(Messages<'a>),
    /// Digests to use as leaves, back to back.
    Leaves(&'a [u8]),
}

/// The start of some text from a file, in quotes and safe to print.
fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 40;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}
