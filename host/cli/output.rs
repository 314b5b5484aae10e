//! Standard output: a result that goes to a file appears whole or not at all.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use crate::signals::{self, Deferred};

/// The exit code when a check failed, or a search found nothing.
pub const FAILED: u8 = 1;
/// The exit code for bad usage, bad input or a device error.
pub const ERROR: u8 = 2;

/// The reader of standard output closed the pipe, as `head` does. The command then exits with success.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ClosedPipe;

/// The result that is being written to a regular file. It is global so that it can be removed when memory runs out.
static PARTIAL: Mutex<Option<Partial>> = Mutex::new(None);

struct Partial {
    file: File,
    /// The file's length before the result, and now.
    start: u64,
    end: u64,
}

/// Writes one result to standard output. If that is a regular file, dropping this before [`Self::finish`] removes the
/// partial result.
pub struct Output {
    file: File,
    /// For a regular file, signals wait until the result is finished or removed.
    _signals: Option<Deferred>,
}

impl Output {
    pub fn new() -> Result<Self> {
        let file = File::from(io::stdout().as_fd().try_clone_to_owned().map_err(explain)?);
        let metadata = file.metadata().map_err(explain)?;
        let signals = metadata.is_file().then(Deferred::new);
        if metadata.is_file() {
            let file = file.try_clone().map_err(explain)?;
            *partial() = Some(Partial { file, start: metadata.len(), end: metadata.len() });
        }
        Ok(Self { file, _signals: signals })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        ensure!(!signals::is_waiting(), "interrupted");
        while !bytes.is_empty() {
            let len = self.file.write(bytes).map_err(explain)?;
            ensure!(len > 0, explain(io::ErrorKind::WriteZero.into()));
            partial().iter_mut().for_each(|partial| partial.end += len as u64);
            bytes = &bytes[len..];
        }
        Ok(())
    }

    pub fn finish(self) {
        *partial() = None;
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        remove_partial_result();
    }
}

fn partial() -> MutexGuard<'static, Option<Partial>> {
    PARTIAL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes back the result that is being written, if there is one. Nothing allocates while it holds the lock.
pub fn remove_partial_result() {
    // If the length is not as expected, another process has written to the file too, so leave it alone.
    if let Some(Partial { mut file, start, end }) = partial().take()
        && file.metadata().is_ok_and(|now| now.len() == end)
    {
        let _ = file.set_len(start).and_then(|()| file.seek(SeekFrom::Start(start)));
    }
}

fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow!("cannot write to standard output: {error}; make room, or send it elsewhere"),
    }
}

/// Writes a whole result, and a newline.
pub fn print_line(mut line: Vec<u8>) -> Result<()> {
    line.push(b'\n');
    let mut output = Output::new()?;
    output.write(&line)?;
    output.finish();
    Ok(())
}

/// As [`print_line`], for text.
pub fn print(result: impl Display) -> Result<()> {
    print_line(result.to_string().into())
}

pub fn print_json(result: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(result)?)
}

/// Ignores a closed pipe. A check must report its verdict in the exit code even if nobody reads its output.
pub fn even_if_unread(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if error.is::<ClosedPipe>() { Ok(()) } else { Err(error) })
}
