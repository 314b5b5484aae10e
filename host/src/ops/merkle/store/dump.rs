//! The JSON that `load` of @openzeppelin/merkle-tree takes.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::atomic::{Draft, failed};
use crate::types::error::require;
use crate::{AbiRows, Error, Result, Scheme, Tree, TreeTop};

impl Tree {
    /// Writes an OpenZeppelin tree as that library's JSON: `standard-v1` with the rows that it was built from, and
    /// `simple-v1` without. It replaces any file at `path`, which is unchanged if writing fails.
    ///
    /// ```
    /// use hashgrove::{Device, Scheme};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("tree.json");
    /// Device::auto().tree(Scheme::OPENZEPPELIN, &[7u8; 96])?.dump(&path, None)?;
    /// assert!(std::fs::read_to_string(&path)?.starts_with(r#"{"format":"simple-v1","tree":["#));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for another scheme, or unless there is a row for each leaf. [`Error::Io`] if the file cannot be
    /// written. Any [error of the device](crate#errors).
    pub fn dump(&self, path: impl AsRef<Path>, rows: Option<&AbiRows>) -> Result<()> {
        let places = self.places.as_ref().ok_or_else(|| no_dump(&self.scheme))?;
        let count = rows.map_or(places.len(), |rows| rows.lines().count());
        require!(count == places.len(), "there are {count} rows for {} leaves; give the tree's own", places.len());
        let nodes = self.nodes.on_host()?;
        let path = path.as_ref();
        let heap = nodes.view().on_host()?.as_chunks().0;
        let save = || {
            let draft = Draft::create(path)?;
            write(&mut BufWriter::with_capacity(1 << 20, draft.file.as_file()), heap, places, rows)?;
            draft.publish()
        };
        save().map_err(failed("save to", path))
    }
}

impl TreeTop {
    /// As [`Tree::dump`].
    ///
    /// # Errors
    ///
    /// As [`Tree::dump`].
    pub fn dump(&self, path: impl AsRef<Path>, rows: Option<&AbiRows>) -> Result<()> {
        self.whole.as_ref().ok_or_else(|| no_dump(self.scheme()))?.dump(path, rows)
    }
}

fn no_dump(scheme: &Scheme) -> Error {
    Error::Invalid(format!("only the openzeppelin scheme has a dump, not {scheme}; save the tree instead"))
}

/// The library's array is the heap without its unused first slot.
fn write(out: &mut impl Write, heap: &[[u8; 32]], places: &[u64], rows: Option<&AbiRows>) -> io::Result<()> {
    match rows {
        Some(rows) => {
            write!(out, r#"{{"format":"standard-v1","leafEncoding":{},"#, serde_json::to_string(&rows.types)?)?
        }
        None => write!(out, r#"{{"format":"simple-v1","#)?,
    }
    let comma = |index: usize| if index == 0 { &b""[..] } else { b"," };
    out.write_all(br#""tree":["#)?;
    for (index, node) in heap[1..].iter().enumerate() {
        out.write_all(comma(index))?;
        out.write_all(&quoted(node))?;
    }
    out.write_all(br#"],"values":["#)?;
    let mut lines = rows.map(AbiRows::lines);
    for (index, &place) in places.iter().enumerate() {
        out.write_all(comma(index))?;
        out.write_all(br#"{"value":"#)?;
        match lines.as_mut().and_then(Iterator::next) {
            Some(values) => out.write_all(values)?,
            None => out.write_all(&quoted(&heap[place as usize]))?,
        }
        write!(out, r#","treeIndex":{}}}"#, place - 1)?;
    }
    out.write_all(b"]}\n")?;
    out.flush()
}

fn quoted(node: &[u8; 32]) -> [u8; 68] {
    let mut text = [b'"'; 68];
    text[1..3].copy_from_slice(b"0x");
    hex::encode_to_slice(node, &mut text[3..67]).expect("32 bytes have 64 digits");
    text
}
