//! Proofs on the CUDA back end, under the mock driver.

use hashgrove::{Device, Error, MemoryPlan, Place, Reason};
use mock::Mock;

use super::release::FIELD_HASH;
use super::stark::{HASHES, chains, params, prover, stock_proof};
use crate::timing::on_one_thread;

#[test]
fn every_hash_and_plan_gives_the_stock_bytes_in_exactly_the_counted_memory() {
    let _mock = Mock::take("");
    let airs = chains();
    for hash_fn in HASHES {
        let expected = stock_proof(&airs, hash_fn, params());
        for plan in MemoryPlan::ALL {
            let device = Device::cuda(0).unwrap();
            let ours = prover(&device, &airs, hash_fn, params()).with_plan(plan);
            // The first proof also commits to the preprocessed columns.
            ours.prove(airs.statement(|_| ())).unwrap();
            ours.release_memory();
            device.take_peak_memory();
            let held = device.take_peak_memory();
            let (proof, report) = ours.prove(airs.statement(|_| ())).unwrap();
            assert!(proof.bytes() == expected && report.place == Place::Gpu, "{hash_fn:?} under {plan:?}");
            let needed = ours.memory_needed(airs.statement(|_| ()).statement(), &airs.heights(), plan).unwrap();
            assert_eq!(device.take_peak_memory() - held, needed, "{hash_fn:?} under {plan:?}");
        }
    }
}

#[test]
fn a_bit_flipped_in_any_launch_gives_an_error_or_a_valid_proof() {
    let mock = Mock::take("");
    let airs = chains();
    let ours = prover(&Device::cuda(0).unwrap(), &airs, FIELD_HASH, params());
    let prove = || ours.prove(airs.statement(|_| ())).map(|(proof, _)| proof.bytes().to_vec());
    let expected = prove().unwrap();
    mock.configure("");
    prove().unwrap();
    let launches = mock.calls("cuLaunchKernel");
    let mut errors = 0;
    for launch in 1..=launches {
        mock.configure(&format!("flip={launch}"));
        match prove() {
            Ok(proof) => assert!(super::stark::is_accepted(&airs, &proof), "launch {launch}"),
            Err(Error::Mismatch(_)) => errors += 1,
            Err(error) => panic!("launch {launch}: {error}"),
        }
        mock.configure("");
        assert!(prove().unwrap() == expected, "after launch {launch}");
    }
    assert!(errors > launches / 2, "{errors} of {launches}");
}

#[test]
fn after_a_fault_an_automatic_device_gives_the_stock_proof_and_a_pinned_one_the_error() {
    let mut airs = chains();
    airs.0[0].log_height = 10;
    let expected = stock_proof(&airs, FIELD_HASH, params());
    for settings in ["dies=0:5", "memory=100000", "fail=cuInit:100"] {
        let _mock = Mock::take(settings);
        let automatic = prover(&Device::auto(), &airs, FIELD_HASH, params());
        let (proof, report) = on_one_thread(|| Ok(automatic.prove(airs.statement(|_| ()))?)).unwrap();
        assert!(proof.bytes() == expected, "{settings}");
        assert!(matches!(report.reason, Reason::Failed(_) | Reason::NoGpu(_)), "{settings}: {report}");
        let pinned =
            Device::cuda(0).and_then(|it| prover(&it, &airs, FIELD_HASH, params()).prove(airs.statement(|_| ())));
        assert!(pinned.is_err(), "{settings}");
    }
}
