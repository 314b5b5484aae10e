//! Standard output, and the exit codes.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Result, anyhow};
use serde::Serialize;

use crate::text::is_unprintable;

/// The exit code when a check failed, or a search found nothing.
pub const FAILED: u8 = 1;
/// The exit code for bad usage, bad input or a device error.
pub const ERROR: u8 = 2;

/// The reader of standard output closed the pipe, as `head` does. If this reaches `main`, the exit code is 0, so a
/// command that may already have failed must not pass it on.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ClosedPipe;

/// Writes a part of a long listing. Fails with [`ClosedPipe`] if nobody reads the listing any more.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow!("cannot write to standard output: {error}; make room, or send it elsewhere"),
    })
}

/// Ignores a closed pipe, so that the exit code still gives the command's verdict.
pub fn even_if_unread(written: Result<()>) -> Result<()> {
    written.or_else(|error| if error.is::<ClosedPipe>() { Ok(()) } else { Err(error) })
}

/// Writes a whole result and a newline, [`even_if_unread`].
pub fn print(result: impl Display) -> Result<()> {
    even_if_unread(write(format!("{result}\n").as_bytes()))
}

/// As [`print`], in JSON.
pub fn print_json(result: &impl Serialize) -> Result<()> {
    print(json(result)?)
}

/// Indented JSON that is safe to show on a terminal.
pub fn json(result: &impl Serialize) -> Result<String> {
    let mut json = String::new();
    for character in serde_json::to_string_pretty(result)?.chars() {
        // In a string, serde escapes only the characters below a space.
        match character > ' ' && is_unprintable(character) {
            true => json += &format!("\\u{:04x}", u32::from(character)),
            false => json.push(character),
        }
    }
    Ok(json)
}
