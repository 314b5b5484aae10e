//! The host's processor and free memory.

use anyhow::{Result, ensure};
use serde::Serialize;

#[derive(Serialize)]
pub struct Processor {
    pub name: String,
    pub threads: usize,
    /// The CPU's widest vector extension, which hashgrove detects at run time.
    pub vectors: String,
    /// The widest vector extension enabled at compile time. Plonky3's crates use nothing wider.
    pub compiled_vectors: String,
}

impl Processor {
    pub fn this() -> Self {
        let (vectors, compiled_vectors) = cfg_select! {
            target_arch = "x86_64" => {{
                let widest = |avx512, avx2| if avx512 { "AVX-512" } else if avx2 { "AVX2" } else { "SSE2" };
                (
                    widest(is_x86_feature_detected!("avx512f"), is_x86_feature_detected!("avx2")),
                    widest(cfg!(target_feature = "avx512f"), cfg!(target_feature = "avx2")),
                )
            }}
            target_feature = "neon" => { ("NEON", "NEON") }
            _ => { ("none", "none") }
        };
        Self {
            name: proc_entry("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into()),
            threads: rayon::current_num_threads(),
            vectors: vectors.into(),
            compiled_vectors: compiled_vectors.into(),
        }
    }
}

/// Fails if Linux reports less than `len` bytes available. An error is better than being killed for lack of memory.
pub fn require_memory(len: usize) -> Result<()> {
    let available = proc_entry("/proc/meminfo", "MemAvailable");
    if let Some(kib) = available.and_then(|text| text.strip_suffix(" kB")?.parse::<usize>().ok()) {
        let free = kib * 1024;
        ensure!(len <= free, "{len} bytes of host memory are needed and {free} are free; lower --log-size");
    }
    Ok(())
}

/// The value on the first `KEY: VALUE` line of a file under `/proc`.
fn proc_entry(path: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().into())
}
