//! The `hashgrove` command.

mod bench;
#[cfg(feature = "cuda")]
mod driver;
mod global;
mod info;
mod number;
mod output;
mod root;
mod signals;

use std::process::ExitCode;

use clap::Parser;

use crate::global::{Global, complain};

/// Hashing and Merkle trees on NVIDIA GPUs, and the same results from the CPU.
#[derive(Parser)]
#[command(name = "hashgrove", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the devices, the driver and the hashes, or why no GPU is in use
    Info,
    /// Print the root of a file's Merkle tree
    Root(root::Args),
    /// Measure this machine
    Bench(bench::Args),
}

fn main() -> ExitCode {
    signals::install();
    let Cli { command, global } = Cli::parse();
    let result = match &command {
        Command::Info => info::run(&global),
        Command::Root(args) => root::run(args, &global),
        Command::Bench(args) => bench::run(args, &global),
    };
    match result {
        Ok(code) => {
            global.explain_fallback();
            code
        }
        Err(error) if error.is::<output::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            complain(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
