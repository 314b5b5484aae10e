//! `prove` when the driver fails. These tests take turns with the mock driver, so they have a process to themselves.
//! Run them by `scripts/with-mock`.

#![cfg(all(feature = "cuda", target_os = "linux"))]
#![allow(dead_code, reason = "these modules are shared with other tests")]

#[path = "../examples/prove/air.rs"]
mod air;
#[path = "../examples/prove/provers.rs"]
mod provers;

use hashgrove::{Device, Error};
use hashgrove_winterfell::{ProofCounts, Prover, counts, set_device};
use mock::Mock;
use winter_air::BatchingMethod::Linear;
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::{FieldExtension, ProofOptions};

/// `CUDA_ERROR_INVALID_VALUE`, after which the device works, and `CUDA_ERROR_ILLEGAL_ADDRESS`, after which it does not.
const PASSING: i32 = 1;
const STICKY: i32 = 700;

/// Chooses a new device. The result makes a proof, checks that it has the stock bytes, and gives the counts.
fn prover() -> impl Fn() -> ProofCounts {
    set_device(Device::cuda(0).unwrap());
    let trace = air::CubicTrace::new(harness::Shape { columns: 2, log_rows: 3 }, 1);
    let options = ProofOptions::new(2, 2, 7, FieldExtension::Quadratic, 4, 1, Linear, Linear);
    let harness::Contest { reproducible, adapter, .. } = provers::contest::<Blake3_256<air::F>, _>(trace, options);
    let expected = reproducible().unwrap().0;
    move || {
        assert!(adapter().unwrap().0 == expected);
        counts()
    }
}

fn assert_nothing_leaks(mock: &Mock) {
    set_device(Device::cpu());
    mock.assert_clean("after the device was replaced");
}

#[test]
fn any_call_of_a_proof_may_fail_and_the_next_proof_is_on_the_gpu() {
    let mock = Mock::take("");
    let prove = prover();
    prove();
    mock.configure("");
    prove();
    let calls = mock.count("calls");
    for call in 1..=calls {
        mock.configure(&format!("fail={call}:{PASSING}"));
        let before = prove();
        assert_eq!(mock.count("misuses"), 0, "{}", mock.report());
        mock.configure("");
        assert_eq!(prove().on_gpu, before.on_gpu + 1);
    }
    assert!(counts().after_failure > calls / 2);
    assert_nothing_leaks(&mock);
}

#[test]
fn a_ruined_context_leaves_every_later_proof_to_the_stock_prover() {
    let mock = Mock::take("");
    for call in [1, 30, 100, 300] {
        let prove = prover();
        mock.configure(&format!("fail={call}:{STICKY}"));
        assert_eq!([prove().after_failure, prove().after_failure], [1, 2], "call {call}");
        assert_nothing_leaks(&mock);
        mock.configure("");
    }
}

#[test]
fn memory_may_run_out_at_any_allocation() {
    let mock = Mock::take("");
    let prove = prover();
    hashgrove_winterfell::device().keep_memory(0);
    // Every block is a multiple of 512 bytes, so each new peak of each plan is the one that fails in turn.
    let counts = (0..).step_by(512).map(|bytes| {
        mock.configure(&format!("memory={bytes}"));
        prove()
    });
    assert!(counts.take_while(|counts| counts.on_gpu == counts.with_less_memory).count() > 20);
    mock.configure("");
    assert_nothing_leaks(&mock);
}

/// The host checks two queries, so here it sees all of a proof. A wrong word that no query reads leaves a valid proof.
#[test]
fn a_bit_flipped_in_any_launch_gives_an_error_or_a_valid_proof() {
    let mock = Mock::take("");
    let trace = air::CubicTrace::new(harness::Shape { columns: 2, log_rows: 3 }, 1);
    let options = ProofOptions::new(2, 2, 7, FieldExtension::Quadratic, 4, 1, Linear, Linear);
    let stock = provers::stock::<Blake3_256<air::F>, _>(&options);
    let verify = provers::contest::<Blake3_256<air::F>, _>(trace.clone(), options).verify;
    let prover = Prover::new(&Device::cuda(0).unwrap(), &stock);
    let expected = prover.prove(trace.clone()).unwrap();
    mock.configure("");
    prover.prove(trace.clone()).unwrap();
    let launches = mock.calls("cuLaunchKernel");
    let mut errors = 0;
    for launch in 1..=launches {
        mock.configure(&format!("flip={launch}"));
        match prover.prove(trace.clone()) {
            Ok(proof) => verify(&proof.to_bytes()).unwrap_or_else(|error| panic!("launch {launch}: {error}")),
            Err(Error::Mismatch(_)) => errors += 1,
            Err(error) => panic!("launch {launch}: {error}"),
        }
        mock.configure("");
        assert!(prover.prove(trace.clone()).unwrap() == expected, "after launch {launch}");
    }
    assert!(errors > launches / 2, "{errors} of {launches}");
}

#[test]
fn two_cards_prove_in_one_process() {
    let _mock = Mock::take("cards=2");
    let trace = air::CubicTrace::new(harness::Shape { columns: 2, log_rows: 3 }, 1);
    let options = ProofOptions::new(2, 2, 7, FieldExtension::Quadratic, 4, 1, Linear, Linear);
    let stock = provers::stock::<Blake3_256<air::F>, _>(&options);
    let devices = [0, 1].map(|ordinal| Device::cuda(ordinal).unwrap());
    let proofs = std::thread::scope(|scope| {
        let threads = devices.each_ref().map(|device| scope.spawn(|| Prover::new(device, &stock).prove(trace.clone())));
        threads.map(|thread| thread.join().unwrap().unwrap())
    });
    assert!(proofs[0] == proofs[1] && devices.iter().all(|device| device.stats().gpu_jobs > 0));
}

#[test]
fn later_proofs_allocate_nothing() {
    let mock = Mock::take("");
    let prove = prover();
    (0..3).for_each(|_| _ = prove());
    let bytes = mock.count("bytes");
    mock.configure("");
    (0..200).for_each(|_| _ = prove());
    assert_eq!(counts().on_gpu, 203);
    assert_eq!((mock.count("bytes"), mock.calls("cuMemAlloc_v2")), (bytes, 0));
    hashgrove_winterfell::release_memory();
    assert!(mock.count("bytes") < bytes / 10);
    assert_nothing_leaks(&mock);
}
