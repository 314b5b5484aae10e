//! An automatic device finishes on the CPU what its GPU cannot take, and says why.

use std::ops::ControlFlow::Continue;

use hashgrove::autolykos::Puzzle;
use hashgrove::{Device, Error, Hash, Messages, Result, Search, Target};

use crate::on_threads;
use mock::Mock;

type Job = fn(&Device) -> Result<String>;

/// A hash so slow on one CPU thread that a few thousand merges go to the GPU.
const SLOW: Hash = Hash::RESCUE_PRIME_2021;

fn words(count: u64) -> Vec<u64> {
    (0..count).collect()
}

fn grinding() -> Search<'static> {
    Search::permutation(SLOW, &[1; 12], 0, 0, 6).nonces(0..4096)
}

const JOBS: [Job; 6] = [
    |device| Ok(device.tree(SLOW, &words(4 << 12))?.open(&[7])?.nodes()[11].to_string()),
    |device| Ok(device.commit(SLOW, Messages::fixed(&words(1 << 12), 8))?.root().to_string()),
    |device| Ok(hex::encode(device.hash_batch(SLOW, Messages::fixed(&words(1 << 12), 8))?.to_bytes()?)),
    |device| Ok(hex::encode(device.merge_batch(SLOW, &words(8 << 12))?.to_bytes()?)),
    |device| Ok(format!("{:?}", device.find_all(grinding())?)),
    |device| {
        let mut builder = device.tree_builder(SLOW);
        builder.push_leaves(&words(4 << 12))?;
        Ok(builder.finish()?.root().to_string())
    },
];

/// An automatic device that has started its GPU.
fn auto() -> Device {
    let device = Device::auto();
    device.gpu_info().unwrap();
    device
}

#[test]
fn a_full_card_or_an_old_driver_leaves_the_job_to_the_cpu() {
    let mock = Mock::take("");
    let expected = JOBS.map(|job| job(&Device::cpu()).unwrap());
    for (setting, reason) in [
        ("memory=600", "out of GPU memory"),
        ("fail=cuModuleLoadDataEx:2", "memory ran out"),
        ("fail=cuModuleLoadDataEx:222", "the driver is too old"),
        ("fail=cuModuleGetFunction:500", "lacks a function or kernel"),
        ("fail=cuFuncGetAttribute:1", "cuFuncGetAttribute failed"),
    ] {
        mock.configure(setting);
        for (i, (job, expected)) in JOBS.iter().zip(&expected).enumerate() {
            let device = auto();
            assert!(on_threads(1, || job(&device)).unwrap() == *expected, "job {i} with {setting}");
            let found = device.fallback_reason().map(Error::to_string);
            assert!(found.as_ref().is_some_and(|found| found.contains(reason)), "job {i} with {setting}: {found:?}");
        }
        assert!(JOBS[0](&Device::cuda(0).unwrap()).unwrap_err().to_string().contains(reason), "cuda never falls back");
    }
}

#[test]
fn other_faults_and_input_on_the_gpu_stay_errors() {
    let mock = Mock::take("fail=cuLaunchKernel:999");
    let device = auto();
    assert!(matches!(on_threads(1, || JOBS[0](&device)), Err(Error::Driver { code: 999, .. })));
    let leaves = device.upload(&words(16)).unwrap();
    mock.configure("fail=cuModuleLoadDataEx:222");
    assert!(matches!(device.tree(Hash::SHA256, &leaves), Err(Error::Driver { code: 222, .. })));
    assert!(device.fallback_reason().is_none());
}

#[test]
fn with_fallback_retries_faults_on_the_cpu_but_not_bad_input() {
    let mock = Mock::take("");
    let expected = JOBS[0](&Device::cpu()).unwrap();
    for setting in ["memory=600", "fail=cuLaunchKernel:999", "fail=cuStreamSynchronize:700"] {
        mock.configure(setting);
        let device = Device::cuda(0).unwrap();
        assert_eq!(device.with_fallback(JOBS[0]).unwrap(), expected, "{setting}");
        assert!(device.fallback_reason().is_some() && device.stats().cpu_jobs > 0, "{setting}");
    }
    mock.configure("");
    let device = Device::cuda(0).unwrap();
    let error = device.with_fallback(|device| device.tree(SLOW, &[u64::MAX; 8])).unwrap_err();
    assert!(matches!(error, Error::NotCanonical { .. }), "{error}");
    assert!(device.fallback_reason().is_none() && device.stats().cpu_jobs == 0);
}

#[test]
fn a_search_that_has_given_a_hit_is_not_run_again() {
    let _mock = Mock::take("memory=4000000");
    let device = auto();
    let mut hits = 0;
    let found = |_| {
        hits += 1;
        device.upload(&vec![0u8; 8 << 20]).map(drop)
    };
    assert!(matches!(on_threads(1, || device.find_each(grinding(), found)), Err(Error::OutOfMemory { .. })));
    assert_eq!((hits, device.stats().cpu_jobs), (1, 0));
}

#[test]
fn a_stream_shrinks_its_subtrees_before_it_leaves_the_gpu() {
    let _mock = Mock::take(&format!("memory={}", 8 << 20));
    let device = auto();
    let leaves = words(4 << 17);
    let root = on_threads(1, || {
        let mut builder = device.tree_builder(SLOW);
        builder.push_leaves(&leaves).unwrap();
        builder.finish().unwrap().root()
    });
    assert_eq!((root, device.stats().cpu_jobs), (Device::cpu().tree(SLOW, &leaves).unwrap().root(), 0));
}

#[test]
fn an_autolykos_table_that_does_not_fit_stays_an_error() {
    let _mock = Mock::take("");
    let puzzle = Puzzle::at(4_198_400);
    for device in [auto(), Device::cuda(0).unwrap()] {
        let search = || device.find_lowest(puzzle.search(b"", &Target::leading_zeros(60))).err();
        for error in [device.autolykos_table(puzzle, |_| Continue(())).err(), on_threads(1, search)] {
            let Some(error @ Error::OutOfMemory { free: Some(free), .. }) = error else { panic!("{error:?}") };
            assert!(
                error.to_string().contains(&format!("68606227200 bytes are needed and {free} are free")),
                "{error}"
            );
        }
        crate::assert_works(&device);
    }
}

#[cfg(feature = "formats")]
#[test]
fn the_cpu_takes_short_batches_until_the_gpu_has_started() {
    use hashgrove::input::{Batch, Kind, Reader, Source};

    let mock = Mock::take("");
    let file = tempfile::NamedTempFile::new().unwrap();
    // Hashes batches until one is whole, or is the last. Returns their sizes, and the device.
    let run = |len: u64| {
        file.as_file().set_len(len).unwrap();
        let device = Device::auto();
        let source = Source::open(&file).unwrap();
        let mut counts = Vec::new();
        let mut reader = Reader::new(source, Kind::Rows(8), SLOW)
            .unwrap()
            .encoding(hashgrove::Encoding::Canonical)
            .unwrap()
            .paced_for(&device);
        while let Some(Batch::Messages(rows)) = reader.next_batch().unwrap() {
            counts.push(rows.count());
            if rows.count() > 1 << 18 {
                break;
            }
            device.hash_batch(SLOW, rows).unwrap();
        }
        (counts, device)
    };
    let (counts, _) = on_threads(1, || run(64 * 100));
    assert_eq!((counts, mock.calls("cuInit")), (vec![100], 0));

    let (counts, device) = on_threads(1, || run(1 << 40));
    assert!(counts[0] <= 1 << 11 && counts.last() > Some(&(1 << 18)), "{counts:?}");
    assert!(mock.calls("cuModuleLoadDataEx") > 0 && device.fallback_reason().is_none());
}

#[cfg(feature = "formats")]
#[test]
fn a_reader_leaves_no_thread_in_the_driver() {
    use hashgrove::input::{Kind, Reader, Source};

    let mock = Mock::take("");
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 40).unwrap();
    let starting = || {
        let reader = Reader::new(Source::open(&file).unwrap(), Kind::Rows(8), SLOW).unwrap();
        let mut reader = reader.encoding(hashgrove::Encoding::Canonical).unwrap().paced_for(&Device::auto());
        on_threads(1, || assert!(reader.next_batch().unwrap().is_some()));
        reader
    };
    // The thread holds the device, so nothing is left on the card once the thread has ended.
    drop(starting());
    assert!(mock.calls("cuModuleLoadDataEx") > 0);
    mock.assert_clean("after the reader was dropped");

    starting().close().expect("the GPU is being started").join().unwrap();
}
