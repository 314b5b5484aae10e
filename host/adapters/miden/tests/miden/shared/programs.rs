//! The VM's proofs of real programs, made by hashgrove's steps on the CPU back end.
//!
//! A signature and the proof of a precompile are too large for that, so only `scripts/gpu-check` has them.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hashgrove::{Device, Error, MemoryPlan};
use mock::Mock;

use super::ORDER_LOG_ROWS;
use super::release::adapter::Prover;
use super::release::contest::between;
use super::release::miden_processor::ExecutionError;
use super::release::miden_processor::advice::AdviceInputs;
use super::release::miden_prover::{self, HashFunction, ProverError};
use super::release::programs::{ORDERS, built_in};
use super::release::workload::Workload;
use super::release::{FIELD_HASH, heights};
use crate::timing::on_one_thread;

fn on_own_steps(hash_fn: HashFunction) -> Prover {
    Prover::new().with_hash_fn(hash_fn).with_device(&Device::cpu()).with_own_steps()
}

fn has_the_stock_bytes(workload: Workload, hash_fn: HashFunction) {
    let prover = on_own_steps(hash_fn);
    between(workload, hash_fn, prover.clone()).unwrap().check().unwrap();
    assert_eq!(prover.counts().on_cpu, 1);
}

macro_rules! programs {
    ($($test:ident: $name:literal, $hash_fn:expr;)*) => {$(
        #[test]
        fn $test() {
            has_the_stock_bytes(built_in($name, 9).unwrap(), $hash_fn);
        }
    )*};
}

programs! {
    the_smallest_trace: "smallest", FIELD_HASH;
    a_chain_of_hashes: "blake3-chain", HashFunction::Blake3_256;
    u32_operations: "u32", HashFunction::Keccak;
    memory: "memory", HashFunction::Blake3_256;
    advice_inputs: "advice", HashFunction::Blake3_256;
    a_kernel: "kernel", HashFunction::Blake3_256;
    merkle_paths: "merkle", FIELD_HASH;
    a_precompile_that_is_left_for_later: "precompile", HashFunction::Blake3_256;
    unreduced_words: "unreduced", HashFunction::Blake3_256;
}

#[test]
fn tables_in_every_order_of_height() {
    for name in ORDERS {
        let workload = built_in(name, ORDER_LOG_ROWS).unwrap();
        let heights = &heights(workload.trace().unwrap())[..3];
        let ranks = heights.iter().map(|own| heights.iter().filter(|&other| other < own).count().to_string());
        assert_eq!(format!("order-{}", String::from_iter(ranks)), name, "{heights:?}");
        has_the_stock_bytes(workload, HashFunction::Blake3_256);
    }
}

#[test]
fn the_default_hash_is_the_stock_one_and_the_leanest_plan_gives_its_bytes() {
    let workload = built_in("smallest", 0).unwrap();
    let expected = on_one_thread(|| Ok(workload.run_and_prove_with_stock(&miden_prover::Prover::new())?)).unwrap();
    let prover = Prover::new().with_device(&Device::cpu()).with_own_steps().with_plan(MemoryPlan::Least);
    assert!(workload.run_and_prove(&prover).unwrap() == expected);
}

#[test]
fn a_program_that_fails_gives_midens_own_error() {
    let workload = Workload::new("begin push.1 assertz end", None, &[], AdviceInputs::default()).unwrap();
    let ours = workload.run_and_prove(&on_own_steps(FIELD_HASH)).unwrap_err();
    let theirs = workload.run_and_prove_with_stock(&miden_prover::Prover::new()).unwrap_err();
    assert!(matches!(ours, ExecutionError::OperationError { .. }), "{ours:?}");
    assert_eq!(ours.to_string(), theirs.to_string());
}

#[test]
fn the_limit_on_the_hosts_memory_holds() {
    let prover = on_own_steps(FIELD_HASH).with_max_prover_memory_bytes(1000);
    let outcome = prover.prove(built_in("smallest", 0).unwrap().witness().unwrap());
    assert!(matches!(outcome, Err(ProverError::TraceGeneration(_))));
}

#[test]
fn a_cancelled_proof_is_an_error() {
    let device = Device::cpu().cancelled_by(Arc::new(AtomicBool::new(true)));
    let prover = Prover::new().with_device(&device);
    let workload = built_in("smallest", 0).unwrap();
    assert!(matches!(prover.prove_trace(workload.trace().unwrap()), Err(Error::Cancelled)));
    let error = workload.run_and_prove(&prover).unwrap_err().to_string();
    assert!(error.contains(&Error::Cancelled.to_string()), "{error}");
}

/// The stock prover is stopped by its limit on memory, which shows that it was reached and saves a minute.
#[test]
fn the_proof_of_a_precompile_is_left_to_the_stock_prover_unless_the_device_is_pinned() {
    let _mock = Mock::take("");
    let workload = built_in("precompile", 0).unwrap();
    let witnesses = || Vec::from_iter(workload.witness().unwrap().into_parts().1);
    let pinned = Prover::new().with_device(&Device::cuda(0).unwrap());
    let errors =
        [pinned.prove_full(workload.witness().unwrap()).map(drop), pinned.prove_precompiles(witnesses()).map(drop)];
    for error in errors {
        assert!(error.unwrap_err().to_string().contains("traces of a precompile"));
    }

    let automatic = Prover::new().with_device(&Device::auto()).with_max_precompile_prover_memory_bytes(1);
    assert!(matches!(automatic.prove_precompiles(witnesses()), Err(ProverError::PrecompileProofGeneration(_))));
    assert_eq!(automatic.counts().unsupported, 1);
}

#[test]
fn a_core_table_of_four_million_rows_fits_in_16_gb() {
    let mut heights = heights(built_in("smallest", 0).unwrap().trace().unwrap());
    heights[..3].copy_from_slice(&[1 << 22, 1 << 21, 1 << 18]);
    let prover = on_own_steps(FIELD_HASH);
    let needed = MemoryPlan::ALL.map(|plan| prover.memory_needed(&heights, plan).unwrap());
    assert!(needed[0] > needed[1] && needed[1] > needed[2] && needed[2] < 16_000_000_000, "{needed:?}");
    heights[0] = 3;
    assert!(matches!(prover.memory_needed(&heights, MemoryPlan::Fastest), Err(Error::Invalid(_))));
}
