//! Work that is under way stops once its device is cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use hashgrove::{Device, Error, Field, Hash, Layout, Messages, Result, Search};

use crate::{assert_works, on_threads};
use mock::Mock;

#[track_caller]
fn assert_cancelled<T>(result: Result<T>) {
    let error = result.err();
    assert!(matches!(error, Some(Error::Cancelled)), "{error:?}");
}

#[test]
fn every_step_and_wait_of_a_pipeline_reads_the_flag() {
    let _mock = Mock::take("");
    for device in [Device::cuda(0).unwrap(), Device::cpu()] {
        let flag = Arc::new(AtomicBool::new(false));
        assert_cancelled(device.cancelled_by(flag.clone()).pipeline(|pipeline| {
            let matrix = pipeline.zeros(Field::BabyBear, 8, 2, Layout::default())?;
            let tree = pipeline.commit(Hash::BLAKE3, &[matrix.rows()])?;
            flag.store(true, Ordering::Relaxed);
            assert_cancelled(pipeline.commit(Hash::BLAKE3, &[matrix.rows()]));
            assert_cancelled(pipeline.wait(tree));
            pipeline.download(&matrix, &mut [0; 64])
        }));
        assert_works(&device);
    }
}

#[test]
fn a_long_upload_stops_at_its_next_piece_and_does_not_fall_back() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    // Short messages stream through the rings, and long ones fill bands.
    for len in [64, 32 << 10] {
        let flag = Arc::new(AtomicBool::new(false));
        let pieces = AtomicUsize::new(0);
        let messages = Messages::from_fn((64 << 20) / len, len, |_, _| {
            pieces.fetch_add(1, Ordering::Relaxed);
            flag.store(true, Ordering::Relaxed);
            Ok(())
        });
        let batch = |device: &Device| device.hash_batch(Hash::SHA1, messages.clone());
        assert_cancelled(on_threads(1, || device.cancelled_by(flag.clone()).with_fallback(batch)));
        assert_eq!(pieces.load(Ordering::Relaxed), 1);
    }
    assert!(device.fallback_reason().is_none());
    assert_works(&device);
}

#[test]
fn a_search_stops_at_its_next_launch() {
    let _mock = Mock::take("");
    let flag = Arc::new(AtomicBool::new(false));
    let device = Device::cuda(0).unwrap().cancelled_by(flag.clone());
    let search = Search::permutation(Hash::POSEIDON2_BABYBEAR_16, &[1; 16], 3, 7, 4).nonces(0..1 << 17);
    assert_cancelled(device.find_each(search, |_| {
        flag.store(true, Ordering::Relaxed);
        Ok(())
    }));
}
