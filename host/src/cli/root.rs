//! `hashgrove root`: the root of a file's tree.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hashgrove::{Hash, Messages};

use crate::global::{Global, Unit};
use crate::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// The input
    file: PathBuf,
    /// The hash
    #[arg(long, default_value = "blake3")]
    hash: Hash,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let _bar = global.progress(None, Unit::Bytes);
    let bytes = std::fs::read(&args.file).with_context(|| args.file.display().to_string())?;
    print(global.device()?.commit(&args.hash, Messages::blocks(&bytes, 1024))?.root())?;
    Ok(ExitCode::SUCCESS)
}
