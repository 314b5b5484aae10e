//! `hashgrove bench`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &crate::Global) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this build has no benchmarks")
}
