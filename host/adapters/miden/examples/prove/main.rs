//! Proves Miden programs and transactions with the stock prover and with hashgrove, compares the bytes, and times both.
//!
//! ```text
//! prove-miden --hash eidos,poseidon2 --log-rows 16,18
//! prove-miden --air falcon --log-rows 17
//! prove-miden fibonacci.masm --inputs fibonacci.inputs
//! ```

#![expect(clippy::duplicate_mod, reason = "`shared` is compiled once for each release, against its types")]

mod timing;
mod transaction;
mod v0_36;
mod v1;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::LazyLock;

use harness::{Case, Contest, Result, Shape, Statement};
use hashgrove::Device;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The first three are those of Miden 1.0, and the rest those of 0.36.
const HASHES: &[&str] = &["eidos", "blake3", "keccak", "poseidon2", "blake3-0.36", "keccak-0.36"];

/// For a program, `--log-rows` is the height of the Core table, or in an `order` that of the tallest table that can grow.
/// For a transaction it picks one of those in `transaction.rs`.
static BUILT_IN: LazyLock<Vec<Statement>> = LazyLock::new(|| {
    let programs = v1::programs::names().map(|name| statement(name, HASHES, 18));
    programs.chain([statement("falcon", &["poseidon2"], 17), statement("ecdsa", &["poseidon2"], 15)]).collect()
});
static FROM_FILE: [Statement; 1] = [statement("file", HASHES, 0)];

#[derive(clap::Args)]
struct Files {
    /// A program in Miden assembly, in place of --air
    program: Option<PathBuf>,
    /// Its inputs, as Miden's JSON with `operand_stack`, `advice_stack` and `advice_map`
    #[arg(long, requires = "program")]
    inputs: Option<PathBuf>,
}

/// The program decides the width.
const fn statement(name: &'static str, hashes: &'static [&'static str], log_rows: usize) -> Statement {
    Statement { name, hashes, shape: Shape { columns: 0, log_rows }, columns: 0..=0 }
}

fn setup(case: Case, device: &Device, files: &Files) -> Result<Contest> {
    if case.log_blowup.is_some() {
        return Err("Miden fixes the blowup; leave out --log-blowup".into());
    }
    let files = files.program.as_deref().map(|program| (program, files.inputs.as_deref()));
    match case.air {
        "falcon" | "ecdsa" => transaction::contest(case, device),
        _ if HASHES[..3].contains(&case.hash) => v1::contest::of_case(case, files, device),
        _ => v0_36::contest::of_case(case, files, device),
    }
}

fn main() -> ExitCode {
    harness::main_with("miden", |files: &Files| if files.program.is_some() { &FROM_FILE } else { &BUILT_IN[..] }, setup)
}
