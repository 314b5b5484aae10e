//! Small helpers that know nothing of hashing.

use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose contents are valid even after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Warns through `tracing`, or on standard error if nothing listens there. `what` follows "hashgrove is".
pub fn warn(what: std::fmt::Arguments) {
    if !tracing::enabled!(tracing::Level::WARN) {
        eprintln!("warning: hashgrove is {what}");
    }
    tracing::warn!("{what}");
}

/// Reads until `bytes` is full or the input ends, and gives the length.
pub fn fill(reader: &mut impl Read, bytes: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < bytes.len() {
        match reader.read(&mut bytes[len..]) {
            Ok(0) => break,
            Ok(more) => len += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}

/// Text as UTF-8 without a BOM, from UTF-8 or from UTF-16 with a BOM. Bytes that are not UTF-8 pass unchanged.
#[cfg(feature = "json")]
pub fn decoded<R: Read>(reader: R) -> impl Read + use<R> {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// All of a [`decoded`] text, or `None` if it has more than `limit` bytes.
#[cfg(feature = "json")]
pub fn read_text(reader: impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut text = Vec::new();
    Ok((decoded(reader).take(limit as u64 + 1).read_to_end(&mut text)? <= limit).then_some(text))
}
