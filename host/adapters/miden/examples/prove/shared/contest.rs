//! One program, proved by the stock prover and by hashgrove. Both are timed from the finished trace.

use std::path::Path;
use std::sync::Arc;

use harness::{
    Case, Contest, Details, Prove, Result, Shape, duration_of, median, memory_of_plans, require_same, timed,
};
use hashgrove::Device;
use p3_air::BaseAir;

use super::adapter::Prover;
use super::miden_air::MidenAir;
use super::miden_prover::{self, ExecutionProof, HashFunction, PrecompileStatus};
use super::miden_verifier::Verifier;
use super::workload::{Workload, trace_of};
use super::{FIELD_HASH, files, heights, programs};
use crate::timing::{on_one_thread, throughput};

pub fn of_case(case: Case, files: Option<(&Path, Option<&Path>)>, device: &Device) -> Result<Contest> {
    let workload = match files {
        Some((program, inputs)) => files::read(program, inputs)?,
        None => programs::built_in(case.air, case.shape.log_rows)?,
    };
    let hash_fn = match case.hash.trim_end_matches("-0.36") {
        "blake3" => HashFunction::Blake3_256,
        "keccak" => HashFunction::Keccak,
        _ => FIELD_HASH,
    };
    let prover = Prover::new().with_hash_fn(hash_fn).with_device(device);
    // This loads the kernels and commits to the preprocessed columns, as `new` does in the other examples.
    prover.prove(programs::built_in("smallest", 0)?.witness()?)?;
    if case.air == "precompile" && device.is_auto() {
        check_with_precompile(&workload, hash_fn, &prover)?;
    }
    between(workload, hash_fn, prover)
}

/// The contest leaves a precompile unproved. This checks the whole proof, of which the stock prover makes that part.
fn check_with_precompile(workload: &Workload, hash_fn: HashFunction, prover: &Prover) -> Result<()> {
    let stock = miden_prover::Prover::new().with_hash_fn(hash_fn);
    let ours = on_one_thread(|| Ok(workload.run_and_prove(prover)?))?;
    let theirs = on_one_thread(|| Ok(workload.run_and_prove_with_stock(&stock)?))?;
    require_same(&ours.to_bytes(), &theirs.to_bytes())?;
    let is_complete = Verifier::new().verify(&workload.witness()?.claim(), &ours)?.is_complete();
    if is_complete { Ok(()) } else { Err("the precompile is not proved".into()) }
}

/// `prover` has `hash_fn`.
pub fn between(workload: Workload, hash_fn: HashFunction, prover: Prover) -> Result<Contest> {
    let workload = Arc::new(workload);
    let claim = workload.witness()?.claim();
    let heights = heights(workload.trace()?);
    let stock = miden_prover::Prover::new().with_hash_fn(hash_fn);
    let reproducible = {
        let workload = workload.clone();
        let stock = stock.clone();
        move || {
            let witness = workload.witness()?;
            let (proof, time) = timed(|| on_one_thread(|| Ok(stock.prove(witness)?)));
            Ok((proof?.to_bytes(), time))
        }
    };
    Ok(Contest {
        // Miden's own `Prover` takes no finished trace. On the CPU, ours hands it to Miden's `ProverInstance` as that does.
        stock: from_trace(&workload, prover.clone().with_device(&Device::cpu())),
        reproducible: Box::new(reproducible),
        adapter: from_trace(&workload, prover.clone()),
        variants: Vec::new(),
        verify: Box::new(move |bytes| {
            Ok(Verifier::new().verify(&claim, &ExecutionProof::read_from_bytes(bytes)?).map(drop)?)
        }),
        memory: Some(memory_of_plans(|plan| prover.memory_needed(&heights, plan))?),
        details: Details {
            shape: Some(Shape { columns: MidenAir::Core.width(), log_rows: heights[0].ilog2() as usize }),
            more_times: Some(Box::new(move |runs| whole_times(&workload, &heights, &stock, &prover, runs))),
            ..Details::default()
        },
    })
}

fn from_trace(workload: &Arc<Workload>, prover: Prover) -> Prove {
    let workload = workload.clone();
    Box::new(move || {
        let (vm, precompile) = workload.witness()?.into_parts();
        let trace = trace_of(vm)?;
        let (outcome, time) = timed(|| prover.prove_trace(trace));
        let status = precompile.map_or(PrecompileStatus::Empty, PrecompileStatus::Deferred);
        Ok((ExecutionProof::new(outcome?.0, status).to_bytes(), time))
    })
}

/// Describes the steps before the proof, and the whole time that a user of `prove_sync` waits.
fn whole_times(
    workload: &Workload,
    heights: &[usize],
    stock: &miden_prover::Prover,
    prover: &Prover,
    runs: usize,
) -> Result<String> {
    let execution = median(runs, || duration_of(|| workload.witness()))?;
    let building = median(runs, || {
        let (vm, _) = workload.witness()?.into_parts();
        duration_of(|| trace_of(vm))
    })?;
    let before =
        format!("the tables have {heights:?} rows; execution takes {execution:.2?}, and building them {building:.2?}");
    if workload.witness()?.has_precompiles() {
        return Ok(format!("{before}\nthe precompile is left unproved"));
    }
    let ours = median(runs, || duration_of(|| Ok(workload.run_and_prove(prover)?)))?;
    let theirs = median(runs, || duration_of(|| Ok(workload.run_and_prove_with_stock(stock)?)))?;
    let gain = theirs.div_duration_f64(ours);
    let service = throughput(runs, &|| Ok(workload.run_and_prove(prover).map(drop)?))?;
    Ok(format!(
        "{before}\nfrom the program to the proof: {ours:.2?}, and stock {theirs:.2?}, or {gain:.1} times as long\n{service}"
    ))
}
