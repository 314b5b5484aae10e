//! `hashgrove selftest`: every kernel against the CPU.

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use hashgrove::{Error, GpuInfo, SelftestReport, SelftestScope};
use serde_json::json;

use crate::global::Global;
use crate::output::{FAILED, print, print_json};
use crate::stderr::{Unit, complain, show};

#[derive(clap::Args)]
pub struct Args {
    /// Run only a few small jobs for each kernel, as for compute-sanitizer
    #[arg(long)]
    quick: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let device = global.device()?;
    let start = Instant::now();
    device.gpu_info().context("selftest needs a GPU")?;
    let bar = global.progress(Some(1), Unit::Items);
    let scope = if args.quick { SelftestScope::Quick } else { SelftestScope::Full };
    let outcome = device.selftest(scope, |progress| {
        show(&bar, progress);
        ControlFlow::Continue(())
    });
    drop(bar);
    let report = match outcome {
        Err(error @ Error::Mismatch(_)) => {
            complain(error);
            return Ok(FAILED.into());
        }
        outcome => outcome?,
    };
    let SelftestReport { checks, kernels, gpu, .. } = report;
    let GpuInfo { name, ptx_fingerprint: fingerprint, .. } = gpu;
    let seconds = start.elapsed().as_secs_f64();
    match global.json {
        true => print_json(&json!({
            "ok": true,
            "device": name,
            "kernels": kernels,
            "checks": checks,
            "seconds": seconds,
            "ptx_fingerprint": fingerprint,
        })),
        false => print(format_args!(
            "passed: {kernels} kernels equal the CPU in {checks} checks on {name} ({seconds:.1} s)\n\
             PTX fingerprint: {fingerprint}"
        )),
    }?;
    Ok(ExitCode::SUCCESS)
}
