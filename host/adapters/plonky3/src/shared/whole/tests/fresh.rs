//! The masks that the device draws: all are used, and none comes twice.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use hashgrove::stark::{Draw, Mask};
use hashgrove::{Device, Layout, MemoryPlan, Pipeline, Rows};

use super::airs::Steps;
use super::configs::FRI;
use super::configs::salted::{Config, F, HASH, config};
use super::p3::uni_stark::{Proof, verify};
use super::{Filter, GpuConfig, device, tapped};

const AIR: Steps = Steps { log_height: 5, degree: 3, has_preprocessed: false };

/// The words of each matrix that has been drawn.
type Log = Arc<Mutex<Vec<(Draw, Vec<u8>)>>>;

/// Logs the device's masks. The draw that brings the log to `fails_at` entries runs out of memory.
fn logging(log: &Log, fails_at: Option<usize>) -> impl Fn() -> Filter + use<> {
    let log = log.clone();
    move || {
        let log = log.clone();
        Box::new(move |pipeline: &mut Pipeline, draw, matrix| {
            let mut words = vec![0; 4 * draw.height * draw.width];
            pipeline.download(&matrix, &mut words)?;
            let mut log = log.lock().unwrap();
            log.push((draw, words));
            if Some(log.len()) == fails_at {
                pipeline.zeros(draw.field, 1 << 30, 1 << 10, Layout::default())
            } else {
                Ok(matrix)
            }
        })
    }
}

fn prove(device: &Device, start: impl Fn() -> Filter + Send + Sync + 'static) -> (Proof<Config>, Option<MemoryPlan>) {
    let gpu = tapped(GpuConfig::new(device, &config(0), &FRI, HASH).unwrap(), start);
    let (trace, public_values) = AIR.trace::<F>();
    let (proof, report) = gpu.prover(&AIR).unwrap().with_own_steps().prove_with_report(&trace, &public_values).unwrap();
    verify(&config(0), &AIR, &proof, &public_values).unwrap();
    (proof, report.plan)
}

/// Whether any two elements in a row occur twice, or are both zero.
fn has_repeats(log: &Log) -> bool {
    let mut seen = BTreeSet::from([[0; 8]]);
    !log.lock().unwrap().iter().flat_map(|(_, words)| words.as_chunks().0).all(|&pair| seen.insert(pair))
}

#[test]
fn the_devices_masks_give_the_same_proof_when_the_host_uploads_them() {
    let log = Log::default();
    let (on_device, _) = prove(&device(), logging(&log, None));
    let (from_host, _) = prove(&Device::cpu(), move || {
        let mut entries = log.lock().unwrap().clone().into_iter();
        Box::new(move |pipeline: &mut Pipeline, draw, _| {
            let (_, words) = entries.next().unwrap();
            let rows = Rows::row_major(draw.field, &words, draw.height, draw.width).encoding(draw.encoding);
            pipeline.upload(rows, Layout::default().encoding(draw.encoding))
        })
    });
    assert!(postcard::to_allocvec(&on_device) == postcard::to_allocvec(&from_host));
}

#[test]
fn a_proof_draws_as_many_elements_as_the_protocol_asks_for() {
    let log = Log::default();
    prove(&device(), logging(&log, None));
    let mut counts = HashMap::new();
    for (draw, _) in log.lock().unwrap().iter() {
        *counts.entry(draw.mask).or_default() += draw.height * draw.width;
    }
    // 32 rows of 3 columns, 8 chunks and a blowup of 4. The degree, the random codewords and the salts are all 4.
    let expected = [
        (Mask::Trace, 32 * (3 + 2 * 4)),
        (Mask::Quotient, 8 * 32 * 4 + 7 * 32 * (4 + 4)),
        (Mask::Polynomials, 64 * (4 + 4)),
        (Mask::Salts, (1 + 8 + 1) * 256 * 4),
        (Mask::LayerSalts, (64 + 16 + 8) * 4),
    ];
    assert_eq!(counts, expected.into());
}

#[test]
fn two_proofs_from_equal_seeded_configs_share_no_mask_and_no_cap() {
    let log = Log::default();
    let [first, second] = [(); 2].map(|()| {
        let (Proof { commitments, opening_proof: (_, fri), .. }, _) = prove(&device(), logging(&log, None));
        let caps = [commitments.trace, commitments.quotient_chunks, commitments.random.unwrap()];
        caps.iter().chain(&fri.commit_phase_commits).flat_map(|cap| cap.roots().to_vec()).collect::<Vec<_>>()
    });
    assert!(!first.iter().any(|node| second.contains(node)));
    assert!(!has_repeats(&log));
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "only a GPU tries another plan")]
fn a_retry_under_the_next_plan_shares_no_mask_with_the_attempt_before() {
    let log = Log::default();
    assert_eq!(prove(&device(), logging(&log, Some(12))).1, Some(MemoryPlan::Cosets));
    assert!(!has_repeats(&log));
    let first = log.lock().unwrap()[0].clone();
    log.lock().unwrap().push(first);
    assert!(has_repeats(&log), "the test must be able to see a repeat");
}
