//! Whole proofs: the bytes of the stock prover on one thread, which the stock verifier accepts.

use crate::device;
use crate::provers::contest;
use crate::stock::HASHES;
use harness::Shape;

fn assert_same_proofs(shape: Shape) {
    for hash in HASHES {
        let device = device();
        contest(hash, &device, shape, 5)
            .and_then(|contest| contest.check())
            .unwrap_or_else(|error| panic!("{hash}: {error}"));
        assert_eq!(device.stats().gpu_jobs > 0, cfg!(feature = "cuda"));
    }
}

#[test]
fn narrow_traces() {
    assert_same_proofs(Shape { columns: 2, log_rows: 6 });
}

#[test]
fn wide_traces() {
    assert_same_proofs(Shape { columns: 37, log_rows: 3 });
}
