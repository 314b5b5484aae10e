//! How a verifier's answer is printed.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hashgrove::Error;
use serde_json::Value;

use crate::files::label;
use crate::global::Global;
use crate::output::{FAILED, print, print_json};
use crate::stderr::complain;

/// Prints the text of a check that passed, or why the file at `path` is rejected. `details` are for `--json`.
pub fn report(outcome: Result<String, Error>, mut details: Value, path: &Path, global: &Global) -> Result<ExitCode> {
    let (code, text) = match outcome {
        Ok(text) => (ExitCode::SUCCESS, Some(text)),
        Err(error @ Error::Rejected(_)) => {
            complain(format_args!("{}: {error}", label(path)));
            details["reason"] = error.to_string().into();
            (FAILED.into(), None)
        }
        Err(error) => return Err(error).context(label(path)),
    };
    details["ok"] = text.is_some().into();
    if global.json { print_json(&details) } else { text.map_or(Ok(()), print) }?;
    Ok(code)
}
