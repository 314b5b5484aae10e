//! Standard output: a result that goes to a file appears whole or not at all.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use crate::signals::Deferred;

/// Whoever was reading standard output has all that they want.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ClosedPipe;

/// One result on its way to standard output. Dropped unfinished, it is taken back out of a regular file.
pub struct Output {
    file: File,
    /// For a regular file: its length before the result. Signals wait until it is whole or gone.
    undo: Option<(u64, Deferred)>,
    written: u64,
}

impl Output {
    pub fn new() -> Result<Self> {
        let file = File::from(io::stdout().as_fd().try_clone_to_owned().map_err(explain)?);
        let metadata = file.metadata().map_err(explain)?;
        Ok(Self { file, undo: metadata.is_file().then(|| (metadata.len(), Deferred::new())), written: 0 })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            ensure!(!self.undo.as_ref().is_some_and(|(_, signals)| signals.is_interrupted()), "interrupted");
            let len = self.file.write(bytes).map_err(explain)?;
            ensure!(len > 0, explain(io::ErrorKind::WriteZero.into()));
            (bytes, self.written) = (&bytes[len..], self.written + len as u64);
        }
        Ok(())
    }

    pub fn finish(mut self) {
        self.undo = None;
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // Any other length means that the file's end is not ours alone.
        if let Some((start, _)) = self.undo
            && self.file.metadata().is_ok_and(|now| now.len() == start + self.written)
        {
            let _ = self.file.set_len(start).and_then(|()| self.file.seek(SeekFrom::Start(start)));
        }
    }
}

fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow!("cannot write to standard output: {error}; make room, or send it elsewhere"),
    }
}

/// Writes a whole result.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut output = Output::new()?;
    output.write(bytes)?;
    output.finish();
    Ok(())
}

/// Writes a whole result, and a newline.
pub fn print(result: impl Display) -> Result<()> {
    print_bytes(format!("{result}\n").as_bytes())
}

pub fn print_json(result: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(result)?)
}
