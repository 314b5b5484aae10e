//! `hashgrove info`: the devices, the driver and the hashes.

use std::process::ExitCode;

use anyhow::Result;
use hashgrove::{Device, GpuInfo, Hash};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::global::{Backend, Global};
use crate::output::{print, print_json};

pub fn run(global: &Global) -> Result<ExitCode> {
    // Open a separate device, so that `Global::explain_fallback` does not print the reason a second time.
    let device = if global.backend == Backend::Auto { Device::auto_on(global.ordinal()) } else { global.device()? };
    let chosen = device.gpu_info();
    let count = if global.backend == Backend::Cpu { 0 } else { Device::gpu_count().unwrap_or(0) };
    let gpus: Vec<_> = (0..count).filter_map(|ordinal| Device::auto_on(ordinal).gpu_info().ok()).collect();
    let version = env!("CARGO_PKG_VERSION");
    let threads = rayon::current_num_threads();
    if global.json {
        print_json(&json!({
            "version": version,
            "cuda_build": cfg!(feature = "cuda"),
            "cpu_threads": threads,
            "gpus": gpus.iter().map(gpu_json).collect::<Vec<_>>(),
            "gpu_in_use": chosen.as_ref().ok().map(|gpu| gpu.ordinal),
            "no_gpu_reason": chosen.as_ref().err().map(ToString::to_string),
            "hashes": Hash::all().map(|hash| hash_json(&hash)).collect::<Vec<_>>(),
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut lines = vec![format!("hashgrove {version}"), format!("CPU: {threads} threads")];
    lines.extend(gpus.iter().map(gpu_line));
    lines.push(match chosen {
        Ok(GpuInfo { ordinal, driver_version: (major, minor), ptx_fingerprint, .. }) => {
            format!("In use: GPU {ordinal}, with a driver for CUDA {major}.{minor} and PTX {ptx_fingerprint}")
        }
        Err(reason) => format!("No GPU is in use: {reason}"),
    });
    lines.push(format!("\n{:<25}{:<10}over", "hash", "digest"));
    lines.extend(Hash::all().map(|hash| hash_line(&hash)));
    print(lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn gpu_line(gpu: &GpuInfo) -> String {
    let GpuInfo { name, ordinal, compute_capability: (major, minor), multiprocessors, .. } = gpu;
    let free = HumanBytes(gpu.free_memory);
    let total = HumanBytes(gpu.total_memory);
    let kernels = if gpu.has_cubins { "cubins built in" } else { "the driver compiles PTX on first use" };
    format!("GPU {ordinal}: {name}, sm_{major}{minor}, {multiprocessors} SMs, {free} free of {total}; {kernels}")
}

fn gpu_json(gpu: &GpuInfo) -> Value {
    let dotted = |(major, minor): (u32, u32)| format!("{major}.{minor}");
    json!({
        "ordinal": gpu.ordinal,
        "name": gpu.name,
        "uuid": gpu.uuid,
        "pci_address": gpu.pci_address,
        "compute_capability": dotted(gpu.compute_capability),
        "multiprocessors": gpu.multiprocessors,
        "total_memory": gpu.total_memory,
        "free_memory": gpu.free_memory,
        "driver_version": dotted(gpu.driver_version),
        "has_cubins": gpu.has_cubins,
        "ptx_fingerprint": gpu.ptx_fingerprint,
    })
}

fn hash_line(hash: &Hash) -> String {
    let over = hash.field().map_or("bytes".into(), |field| field.to_string());
    let remark = if hash.is_legacy() { " (legacy: broken, for formats that demand it)" } else { "" };
    format!("{hash:<25}{} bytes  {over}{remark}", hash.digest_len())
}

fn hash_json(hash: &Hash) -> Value {
    let field = hash.field().map(|field| field.to_string());
    json!({"name": hash.name(), "digest_len": hash.digest_len(), "field": field, "legacy": hash.is_legacy()})
}
