//! Timing the command as a process, over a file in the page cache.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use hashgrove::{Device, Digest, Messages};
use rayon::prelude::*;

use super::case::{Case, Op};
use super::checked::{Timed, Timer};
use super::input::fill;
use super::machine::require_memory;
use crate::files::label;
use crate::global::Backend;

const BLOCK_LEN: usize = 1024;
/// How many blocks or lines are made at once.
const BATCH: usize = 1 << 16;

/// Times `hashgrove root`, each run of which must print the CPU's root.
pub fn measure(timer: &mut Timer, case: &Case, backend: Backend, seed: usize) -> Result<Timed<Vec<u8>>> {
    let folder = std::env::temp_dir();
    let cannot_write = || format!("cannot write the input in {}; set TMPDIR to a folder with room", label(&folder));
    // The file has no name, so it disappears however the run ends.
    let mut file = tempfile::tempfile_in(&folder).with_context(cannot_write)?;
    let root = write_input(case, seed, |bytes| file.write_all(bytes).with_context(cannot_write))?;

    let mut command = Command::new(std::env::current_exe()?);
    let input = if case.op == Op::RootHex { "hex".into() } else { format!("blocks:{BLOCK_LEN}") };
    command.args(["root", "/dev/stdin", "--scheme", "plain", "--input", &input, "--hash", case.hash.name(), "--quiet"]);
    command.args(["--backend", backend.to_possible_value().unwrap_or_default().get_name()]);
    let ordinal = timer.device.gpu_info().map_or(0, |gpu| gpu.ordinal);
    command.args(["--device", &ordinal.to_string()]).stdin(file.try_clone()?);
    let job = || {
        file.rewind()?;
        let output = command.output().context("cannot start the command")?;
        ensure!(output.status.success(), "the command failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    };
    timer.time_bytes(job, format!("{root}\n").as_bytes())
}

/// Writes the input file, and returns its root.
fn write_input(case: &Case, seed: usize, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<Digest> {
    let cpu = Device::cpu();
    let size = case.hash.digest_len();
    let is_hex = case.op == Op::RootHex;
    let (item_len, len) = if is_hex { (size, case.count() * size) } else { (BLOCK_LEN, case.count()) };
    // Memory must hold the cached file, the leaves and their tree.
    require_memory(if is_hex { 2 * len } else { len } + 3 * len / item_len * size)?;
    let mut bytes = vec![0; len.min(BATCH * item_len)];
    let mut leaves = Vec::new();
    let batches = len / bytes.len();
    for batch in 0..batches {
        fill(&mut bytes, None, seed * batches + batch);
        if is_hex {
            write(bytes.par_chunks(size).map(|leaf| hex::encode(leaf) + "\n").collect::<String>().as_bytes())?;
            leaves.extend_from_slice(&bytes);
        } else {
            write(&bytes)?;
            leaves.extend(cpu.hash_batch(&case.hash, Messages::blocks(&bytes, BLOCK_LEN))?.to_bytes()?);
        }
    }
    Ok(cpu.tree(&case.hash, &leaves)?.root())
}
