//! The `bench` command of a build without the `bench` feature, which only says how to get it.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::global::Global;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(_: &Args, _: &Global) -> Result<ExitCode> {
    bail!("this build has no benchmark; use `scripts/run bench`, or build with the `bench` feature")
}
