//! What the `prove` examples do: check each case, time its provers, and report.

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;

use hashgrove::Device;
use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::{Case, Contest, Prove, Result, Shape, Statement, race, require_same, timed};

/// The `main` of an example, whose results are called `op`. The first of `statements` is the default, and `setup` makes
/// the provers of a case.
pub fn main(op: &str, statements: &[Statement], setup: fn(Case, &Device) -> Result<Contest>) -> ExitCode {
    main_with(op, |&()| statements, |case, device, &()| setup(case, device))
}

/// The same, for an example that has flags of its own.
pub fn main_with<'a, Own: clap::Args>(
    op: &str,
    statements: impl FnOnce(&Own) -> &'a [Statement],
    setup: impl Fn(Case, &Device, &Own) -> Result<Contest>,
) -> ExitCode {
    let outcome = Arguments::parse(statements)
        .and_then(|(arguments, own)| run(op, arguments, &|case, device| setup(case, device, &own)));
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(op: &str, arguments: Arguments, setup: &dyn Fn(Case, &Device) -> Result<Contest>) -> Result<()> {
    let Arguments { cases, device, runs, only_checks, compares_bytes, is_json } = arguments;
    let mut report: Box<dyn Write> = if is_json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let card = device.gpu_info().map_or_else(|reason| format!("no GPU ({reason})"), |gpu| gpu.name);
    writeln!(report, "{} CPU threads, {card}", rayon::current_num_threads())?;

    let mut results = Vec::new();
    let mut proofs = Vec::new();
    for case in cases {
        let mut contest = setup(case, &device).map_err(|error| format!("{case}: {error}"))?;
        let case = Case { shape: contest.details.shape.unwrap_or(case.shape), ..case };
        let named = |error| format!("{case}: {error}");
        let jobs = device.stats().gpu_jobs;
        device.release_memory();
        // The first call resets the peak to what is held now.
        device.take_peak_memory();
        let held = device.take_peak_memory();
        let (_, time) = (contest.adapter)().map_err(named)?;
        let used = device.take_peak_memory().saturating_sub(held);
        // In the GPU's place the stock prover runs on all threads, and its nonce then depends on their timing.
        let on_gpu = device.stats().gpu_jobs > jobs;
        let is_random = contest.details.is_random;
        let compares_bytes = compares_bytes && on_gpu && !is_random;
        contest.variants.retain(|_| on_gpu);
        let ((), compile_time) = timed(|| device.wait_for_compiler());
        // A variant may have a filler, which its first proof starts to compile.
        contest.variants.iter().try_for_each(|variant| (variant.prove)().map(drop)).map_err(named)?;
        device.wait_for_compiler();
        let before = device.stats();
        let proof = contest.verified_proof().map_err(named)?;
        writeln!(report, "\n{case}: the first proof took {time:.2?}, and the stock verifier accepts it")?;
        let compiled = device.stats().compiled_runs - before.compiled_runs;
        if compiled > 0 {
            let all = compiled + device.stats().interpreted_runs - before.interpreted_runs;
            writeln!(report, "the compiler was done {compile_time:.2?} later, and then ran {compiled} of {all} runs")?;
        }
        if !on_gpu {
            writeln!(report, "the stock prover made it in the GPU's place, so there are no bytes to compare")?;
        } else if let Some(needed) = contest.memory {
            let [fastest, cosets, least, peak] =
                [needed[0], needed[1], needed[2], used].map(|bytes| bytes as f64 / 1e6);
            writeln!(
                report,
                "its memory plans need {fastest:.0}, {cosets:.0} and {least:.0} MB, and it used {peak:.0}"
            )?;
            if only_checks && !needed.contains(&used) {
                return Err(format!("{case}: the plans need {needed:?} bytes, but the proof used {used}").into());
            }
        }
        if !only_checks {
            let expected = on_gpu.then_some(&proof[..]);
            for (suffix, mut result) in race::race(&contest, expected, runs, &device, &mut report).map_err(named)? {
                let Case { air, hash, shape: Shape { columns, log_rows }, .. } = case;
                let keys = json!({
                    "op": format!("{op}{}{suffix}", contest.details.op_suffix), "air": air, "hash": hash, "log_size": log_rows, "columns": columns,
                    "verified": compares_bytes || (is_random && on_gpu),
                });
                result.extend(keys.as_object().cloned().unwrap_or_default());
                results.push(Value::Object(result));
            }
            if let Some(more_times) = &contest.details.more_times {
                writeln!(report, "\n{}", more_times(runs).map_err(named)?)?;
            }
        }
        proofs.extend(compares_bytes.then_some((case, proof, contest.reproducible)));
    }
    compare(&proofs, &mut report)?;
    if only_checks {
        writeln!(report, "{}", device.stats())?;
    }
    if is_json {
        writeln!(io::stdout(), "{:#}", json!({ "device": card, "results": results }))?;
    }
    Ok(())
}

/// Compares each proof with the stock prover's on one thread. Those are slow, so they all run at once.
fn compare(proofs: &[(Case, Vec<u8>, Prove)], report: &mut dyn Write) -> Result<()> {
    writeln!(report)?;
    thread::scope(|scope| {
        let threads: Vec<_> = proofs.iter().map(|(_, _, reproducible)| scope.spawn(reproducible)).collect();
        for ((case, ours, _), thread) in proofs.iter().zip(threads) {
            let (theirs, _) = thread.join().map_err(|_| format!("{case}: the stock prover panicked"))??;
            require_same(ours, &theirs).map_err(|error| format!("{case}: {error}"))?;
            writeln!(report, "{case}: the same {} bytes as the stock prover's", ours.len())?;
        }
        Ok(())
    })
}
