//! `hashgrove demo`: a few trees over a built-in sample.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use hashgrove::{Device, Hash, Messages, Scheme};
use serde_json::json;

use crate::global::Global;
use crate::output::{print, print_json};

const ROW_BYTES: usize = 64;
/// Each hash, with log2 of its number of rows on a GPU and on the CPU.
const TREES: [(Hash, u32, u32); 6] = [
    (Hash::BLAKE3, 20, 18),
    (Hash::SHA256, 20, 18),
    (Hash::KECCAK256, 20, 17),
    (Hash::POSEIDON2_BABYBEAR_16, 20, 16),
    (Hash::RP64_256, 18, 14),
    (Hash::RESCUE_PRIME_2021, 18, 14),
];

pub fn run(global: &Global) -> Result<ExitCode> {
    let device = global.device()?;
    let gpu = device.gpu_info();
    // The demo is meant to show the GPU, so do not let `auto` move these small jobs to the CPU.
    let device = gpu.as_ref().map_or(Ok(device), |gpu| Device::cuda(gpu.ordinal))?;
    let (backend, name) = match &gpu {
        Ok(gpu) => ("cuda", gpu.name.clone()),
        Err(_) => ("cpu", format!("{} threads", rayon::current_num_threads())),
    };
    // The 32-bit words 0, 1, 2, ... are canonical in the 31-bit fields, and in pairs in Goldilocks.
    let sample: Vec<u8> = (0..(ROW_BYTES as u32 / 4) << 20).flat_map(u32::to_le_bytes).collect();
    let mut lines = vec![
        format!("Merkle trees over rows of {ROW_BYTES} bytes of a built-in sample. Back end: {backend} ({name})\n"),
        format!("{:<23}{:>6}{:>12}  root", "hash", "leaves", "time"),
    ];
    let mut trees = Vec::new();
    for (hash, with_gpu, without) in TREES {
        let log_size = if gpu.is_ok() { with_gpu } else { without };
        let root = |device: &Device, log_size: u32| {
            let rows = Messages::fixed(&sample[..ROW_BYTES << log_size], ROW_BYTES);
            device.commit(Scheme::sealed(&hash), rows).map(|tree| tree.root())
        };
        // This also loads the kernels before the clock starts.
        ensure!(root(&device, 10)? == root(&Device::cpu(), 10)?, "the GPU's {hash} is wrong; run `hashgrove selftest`");
        let start = Instant::now();
        let root = root(&device, log_size)?;
        let ms = start.elapsed().as_secs_f64() * 1e3;
        lines.push(format!("{hash:<23}{:>6}{ms:>9.2} ms  {root}", format!("2^{log_size}")));
        trees.push(json!({"hash": hash.name(), "leaf_count": 1 << log_size, "ms": ms, "root": root.to_string()}));
    }
    lines.push("\nFor a file of your own: hashgrove root FILE. For more: hashgrove --help".into());
    match global.json {
        true => print_json(&json!({"backend": backend, "device": name, "trees": trees})),
        false => print(lines.join("\n")),
    }?;
    Ok(ExitCode::SUCCESS)
}
