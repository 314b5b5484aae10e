//! Opening and reading the files named on the command line.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use hashgrove::Hasher;
use hashgrove::input::Source;

use crate::global::Global;
use crate::stderr::Unit;
use crate::text::is_unprintable;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A file's name for messages: on one line, with control characters escaped.
pub fn label(path: &Path) -> String {
    match path.to_str() {
        Some("-") => "standard input".into(),
        Some(name) if !name.is_empty() && name.trim() == name && !name.contains(is_unprintable) => name.into(),
        _ => format!("{path:?}"),
    }
}

/// The file at `path`, or for `-` standard input.
pub fn open(path: &Path) -> Result<Source<'static>> {
    open_unnamed(path).map_err(|error| {
        let remedy = match error.kind() {
            io::ErrorKind::NotFound => "; check the name",
            io::ErrorKind::PermissionDenied => "; check its permissions",
            _ => "",
        };
        anyhow!("cannot open {}: {error}{remedy}", label(path))
    })
}

/// As [`open`], but an error does not show the path.
pub fn open_unnamed(path: &Path) -> io::Result<Source<'static>> {
    // A second reader of a pipe would find it empty, and take that for its input.
    static STDIN_IS_TAKEN: AtomicBool = AtomicBool::new(false);
    let names_stdin = is_stdin(path) || ["/dev/stdin", "/dev/fd/0"].map(Path::new).contains(&path);
    if names_stdin && STDIN_IS_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(io::Error::other("it can be read only once; put one of the inputs in a file"));
    }
    match is_stdin(path) {
        true => Source::from_file(io::stdin().as_fd().try_clone_to_owned()?.into()),
        false => Source::open(path),
    }
}

/// As [`open`], with a progress bar that lasts as long as the source.
pub fn open_with_bar(path: &Path, global: &Global) -> Result<Source<'static>> {
    let source = open(path)?;
    let bar = global.progress(source.remaining(), Unit::Bytes).with_message(label(path));
    Ok(source.on_read(move |bytes| bar.inc(bytes)))
}

/// Reads a whole file, and refuses one that is longer than `limit`. A regular file is refused before it is read.
pub fn read_whole(path: &Path, limit: usize, what: &str) -> Result<Vec<u8>> {
    let too_long = || format!("{}: {what} has at most {limit} bytes; check that this is the right file", label(path));
    let source = open(path)?;
    ensure!(source.remaining().is_none_or(|len| len <= limit as u64), too_long());
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).with_context(|| label(path))?;
    ensure!(bytes.len() <= limit, too_long());
    Ok(bytes)
}

/// Hashes a file. Returns `len` bytes of the hash's output, and the file's size.
pub fn digest_file(path: &Path, mut hasher: Hasher, len: usize, global: &Global) -> Result<(Vec<u8>, u64)> {
    let source = open_with_bar(path, global)?;

    let size = global.device()?.absorb_reader(&mut hasher, source).with_context(|| label(path))?;
    if len == hasher.digest_len() {
        return Ok((hasher.finalize().as_bytes().to_vec(), size));
    }
    let mut output = vec![0; len];
    hasher.finalize_extended(0, &mut output)?;
    Ok((output, size))
}
