//! Every module must assemble for every generation of card, with no local memory beyond what is listed here.

use std::env;
use std::path::Path;
use std::process::Command;

use hashgrove_kernels::registry::{Module, modules};
use rayon::prelude::*;

/// V100, T4, A100, H100 and RTX Blackwell.
const ARCHS: [u32; 5] = [70, 75, 80, 90, 120];

/// The most bytes of stack frame that a kernel may have on a card, and the most that it may spill and load back.
fn allowance(module: &str, kernel: &str, arch: u32) -> (u32, u32) {
    let has_64_bit_sha2 = module == "sha384" || module.starts_with("sha512");
    let has_31_bit_ntt = module == "ntt-babybear" || module == "ntt-koalabear";
    let has_31_bit_poseidon2 =
        module.starts_with("poseidon2-") && !module.contains("goldilocks") && !module.ends_with("-f64");
    match (module, kernel, arch) {
        // A thread that hashes several BLAKE3 chunks keeps a stack of subtrees, indexed at run time.
        ("blake3", "rows" | "nonce", _) | ("blake3-tree", "chunks", _) | ("blake3-lifted", ..) => (512, 0),
        // Rescue's `rows` spills a few words to let more warps run. A permutation has 100,000 instructions to hide that.
        ("rp64-256" | "rpo256", "rows", _) => (32, 32),
        ("rescue-prime-2021", "rows", _) => (128, 256),
        // These kernels have a register limit that was tuned on the H100, where nothing may spill.
        (_, "reduce_pow2", 70) if has_64_bit_sha2 => (144, 320),
        (_, "reduce_pow2", 120) if has_64_bit_sha2 => (512, 960),
        (_, "pass_32x16" | "pass_32x8", 70 | 75 | 80 | 120) if has_31_bit_ntt => (16, 32),
        (_, "middle_16x16", 70 | 75 | 80) if has_31_bit_ntt => (40, 64),
        (_, "reduce", 70) if has_31_bit_poseidon2 => (16, 32),
        _ => (0, 0),
    }
}

/// What ptxas reports of a file.
pub fn assemble(file: &Path, arch: u32) -> String {
    let mut ptxas = Command::new(env::var_os("PTXAS").unwrap_or("ptxas".into()));
    let out = tempfile::tempdir().unwrap();
    ptxas.arg("--verbose").arg(format!("--gpu-name=sm_{arch}")).arg(file);
    let run = ptxas.arg("-o").arg(out.path().join("cubin")).output();
    let run = run.expect("there is no ptxas; run `scripts/ptx assemble`");
    let report = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.success(), "ptxas refused {file:?} for sm_{arch}: {report}");
    report.into()
}

/// Assembles a module, and describes each of its kernels that uses more local memory than it may.
fn excesses(module: &Module, arch: u32) -> Vec<String> {
    let report = assemble(&crate::path(module), arch);
    let kernels: Vec<_> = report.split("Function properties for ").skip(1).collect();
    assert_eq!(kernels.len(), module.own_kernels().count(), "{report}");
    let excess = |properties: &str| {
        let (symbol, usage) = properties.lines().zip(properties.lines().skip(1)).next().unwrap();
        let numbers: Vec<u32> = usage.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let (most_frame, most_spilt) = allowance(module.name, &symbol[module.constant.len() + 1..], arch);
        let is_allowed =
            matches!(numbers[..], [frame, stores, loads] if frame <= most_frame && stores.max(loads) <= most_spilt);
        (!is_allowed).then(|| format!("{symbol} on sm_{arch}: {}", usage.trim()))
    };
    kernels.into_iter().filter_map(excess).collect()
}

#[test]
#[ignore = "needs ptxas"]
fn every_module_assembles_for_every_card_with_only_the_listed_spills_and_frames() {
    let jobs = modules::with_shared()
        .filter(|module| !module.kernels.is_empty())
        .flat_map(|module| ARCHS.map(|arch| (module, arch)));
    let excesses: Vec<_> = jobs.par_bridge().flat_map_iter(|(module, arch)| excesses(module, arch)).collect();
    assert!(excesses.is_empty(), "{excesses:#?}");
}
