//! The `hashgrove` command.

#![cfg_attr(not(feature = "bench"), expect(dead_code, reason = "a few shared helpers serve only the benchmark"))]

mod autolykos;
mod batch;
#[cfg_attr(not(feature = "bench"), path = "no_bench.rs")]
mod bench;
mod check;
mod demo;
mod destination;
mod files;
mod global;
mod hash;
mod indices;
mod info;
mod input;
mod keying;
mod listing;
mod nonce;
mod number;
mod output;
mod proof_file;
mod prove;
mod root;
mod search;
mod selftest;
mod signals;
mod stderr;
mod text;
mod tree;
mod verdict;
mod verify;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};
use clap_complete::Shell;
// Linking this crate lets the command start without a driver.
#[cfg(feature = "cuda")]
use hashgrove_dlopen as _;

use crate::global::Global;
use crate::stderr::complain;
use crate::text::printable;

/// Hashes, Merkle trees and their proofs on NVIDIA GPUs, and the same results from the CPU.
#[derive(Parser)]
#[command(name = "hashgrove", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

const AFTER_HELP: &str = "Numbers may be written 1048576, 0x100000 or 2^20.
Exit codes: 0 done; 1 a check failed, or a search found nothing; 2 bad usage, bad input or a device error.";

#[derive(clap::Subcommand)]
enum Command {
    /// Show the devices, the driver and the hashes, or why no GPU is in use
    Info,
    /// Build a few trees over a built-in sample, and print their roots and times
    Demo,
    /// Compare every kernel with the CPU, on this machine's GPU
    Selftest(selftest::Args),
    /// Print or check the digests of whole files, as sha256sum, b2sum and b3sum do
    Hash(hash::Args),
    /// Print a digest for each message of a file
    Batch(batch::Args),
    /// Print the root of a file's Merkle tree
    Root(root::Args),
    /// Print a proof of some leaves, from a file or a saved tree
    Prove(prove::Args),
    /// Check a proof against a root
    Verify(verify::Args),
    /// Hash a template under a range of nonces, or search them
    Nonce(nonce::Args),
    /// Compute, search or check Autolykos v2, Ergo's proof of work
    #[command(subcommand)]
    Autolykos(autolykos::Command),
    /// Measure this machine, and judge its cards
    Bench(bench::Args),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: Shell,
    },
}

fn main() -> ExitCode {
    let Cli { command, global } = parse_arguments();
    let code = match run(&command, &global) {
        Ok(code) => {
            global.explain_fallback();
            code
        }
        Err(error) if error.is::<output::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            complain(format_args!("{error:#}"));
            output::ERROR.into()
        }
    };
    signals::resume();
    if let Command::Batch(_) | Command::Root(_) | Command::Prove(_) = command {
        // Another thread may still be starting the driver, whose clean-up would wait for it. No output is buffered.
        signal_hook::low_level::exit(if code == ExitCode::SUCCESS { 0 } else { output::ERROR.into() });
    }
    code
}

/// Clap quotes a bad argument as it is, so the error that is shown is the one for the escaped arguments.
fn parse_arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let escaped = env::args_os().map(|argument| printable(argument.as_encoded_bytes()));
        Cli::try_parse_from(escaped).err().unwrap_or(error).exit()
    })
}

fn run(command: &Command, global: &Global) -> Result<ExitCode> {
    signals::install().context("cannot install the signal handlers")?;
    // Left to start its threads on first use, rayon would panic if it could not.
    rayon::ThreadPoolBuilder::new().build_global().context("cannot start the threads; lower RAYON_NUM_THREADS")?;
    ensure!(
        matches!(command, Command::Bench(_)) || !global.names_several_cards(),
        "only bench takes several cards; give --device one number"
    );
    match command {
        Command::Info => info::run(global),
        Command::Demo => demo::run(global),
        Command::Selftest(args) => selftest::run(args, global),
        Command::Hash(args) => hash::run(args, global),
        Command::Batch(args) => batch::run(args, global),
        Command::Root(args) => root::run(args, global),
        Command::Prove(args) => prove::run(args, global),
        Command::Verify(args) => verify::run(args, global),
        Command::Nonce(args) => nonce::run(args, global),
        Command::Autolykos(command) => autolykos::run(command, global),
        Command::Bench(args) => bench::run(args, global),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "hashgrove", &mut script);
            output::write(&script).map(|()| ExitCode::SUCCESS)
        }
    }
}
