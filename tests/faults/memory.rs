//! A card that is nearly full, and how much of one a job takes.

use hashgrove::{Device, Error, Field, Hash, Layout, Messages, Pipeline, Rows};

use crate::{assert_streams, assert_works, on_threads};
use common::pat;
use mock::Mock;

const MIB: u64 = 1 << 20;

#[test]
fn a_job_that_does_not_fit_names_the_bytes_and_the_next_one_works() {
    let _mock = Mock::take(&format!("memory={}", 32 * MIB));
    let device = Device::cuda(0).unwrap();
    let data = pat(40 * MIB as usize);
    for error in [device.upload(&data).err(), device.hash_batch(Hash::SHA256, Messages::fixed(&data, 32)).err()] {
        let Some(error @ Error::OutOfMemory { needed, free: Some(free), .. }) = error else { panic!("{error:?}") };
        assert!(needed == 40 * MIB && (24 * MIB..=32 * MIB).contains(&free), "{error:?}");
        assert!(error.to_string().contains(&format!("{needed} bytes are needed and {free} are free")), "{error}");
        assert_works(&device);
    }
}

#[test]
fn input_larger_than_the_card_streams() {
    let _mock = Mock::take(&format!("memory={}", 12 * MIB));
    on_threads(2, || assert_streams(&Device::cuda(0).unwrap(), &pat(24 * MIB as usize), "twice the card"));
}

#[test]
fn a_tree_takes_its_nodes_and_little_more() {
    let mock = Mock::take("");
    on_threads(2, || {
        let leaves = pat(16 * MIB as usize);
        let tree = Device::cuda(0).unwrap().tree(Hash::BLAKE3, &leaves).unwrap();
        assert_eq!(tree.root(), Device::cpu().tree(Hash::BLAKE3, &leaves).unwrap().root());
    });
    assert!((32 * MIB..38 * MIB).contains(&mock.count("peak_bytes")), "{}", mock.report());
}

#[test]
fn memory_kept_for_reuse_is_given_up_before_a_job_fails() {
    let _mock = Mock::take(&format!("memory={}", 24 * MIB));
    on_threads(2, || {
        let device = Device::cuda(0).unwrap();
        drop([0; 4].map(|_| device.upload(&pat(4 * MIB as usize)).unwrap()));
        let data = pat(18 * MIB as usize);
        assert!(device.upload(&data).unwrap().to_vec().unwrap() == data);
    });
}

#[test]
fn freed_memory_is_kept_up_to_the_limit_that_was_set() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let free_after_a_job = |limit| {
        device.keep_memory(limit);
        drop(device.hash_batch(Hash::SHA1, Messages::fixed(&[0u8; 64], 64)).unwrap());
        device.gpu_info().unwrap().free_memory
    };
    let with_none_kept = free_after_a_job(0);
    assert!(with_none_kept - free_after_a_job(u64::MAX) >= MIB);
    assert_eq!(free_after_a_job(0), with_none_kept);
}

#[test]
fn memory_is_not_reused_after_a_failed_wait() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let leaves = pat(32 * 1000);
    device.tree(Hash::SHA256, &leaves).unwrap();
    let kept = mock.count("bytes");
    assert!(kept >= 2 * leaves.len() as u64, "the tree's two blocks wait in the pool");
    mock.configure("fail=cuStreamSynchronize:999");
    assert!(device.tree(Hash::SHA256, &leaves).is_err());
    assert!(mock.count("bytes") <= kept - 2 * leaves.len() as u64, "{}", mock.report());
    mock.configure("");
    assert_works(&device);
}

#[test]
fn keep_memory_raises_and_lowers_the_limit() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let kept_after_a_job = || {
        drop(on_threads(1, || device.upload(&pat(64 * MIB as usize)).unwrap()));
        mock.count("bytes") / (64 * MIB)
    };
    assert_eq!(kept_after_a_job(), 0);
    device.keep_memory(65 * MIB);
    assert_eq!(kept_after_a_job(), 1);
    device.keep_memory(MIB);
    assert_eq!(kept_after_a_job(), 0);
}

#[test]
fn a_pipeline_reuses_what_it_drops_without_waiting() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let words = [7u32; 3000];
    device.keep_memory(0);
    let calls_for = |count| {
        mock.configure("");
        let upload = |pipeline: &mut Pipeline| {
            pipeline.upload(Rows::row_major(Field::BabyBear, &words, 1000, 3), Layout::default())
        };
        device.pipeline(|pipeline| (0..count).try_for_each(|_| upload(pipeline).map(drop))).unwrap();
        ["cuMemAlloc_v2", "cuStreamSynchronize", "cuEventSynchronize"].map(|function| mock.calls(function))
    };
    calls_for(1);
    assert_eq!(calls_for(10), calls_for(1));
}

#[test]
fn a_limit_holds_for_blocks_in_use_and_kept_ones_together() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let upload = |mib| on_threads(1, || device.upload(&pat((mib * MIB) as usize)));
    device.limit_memory(20 * MIB);
    let held = upload(8).unwrap();
    (3..=11).for_each(|mib| drop(upload(mib).unwrap()));
    // The few words of a stream do not count.
    assert!(mock.count("peak_bytes") < 20 * MIB + 512, "{}", mock.report());
    assert_eq!([device.take_peak_memory() / MIB, device.take_peak_memory() / MIB], [19, 8]);
    let Err(Error::OutOfMemory { needed, free: Some(free), .. }) = upload(13) else { panic!("13 MiB more do not fit") };
    assert_eq!((needed, free.div_ceil(MIB)), (13 * MIB, 12));
    drop(held);
    upload(19).unwrap();
}

#[test]
fn zeros_do_not_cross_the_bus() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let matrix = device.pipeline(|pipeline| pipeline.zeros(Field::Goldilocks, 100, 3, Layout::default())).unwrap();
    assert_eq!(device.stats().uploaded_bytes, 0);
    assert_eq!(matrix.to_vec(Layout::default()).unwrap(), [0; 2400]);
}

#[test]
fn releasing_frees_kept_blocks_and_tables_at_once() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let root = || device.tree(Hash::POSEIDON2_BABYBEAR_16, &[5u32; 8 * 64]).unwrap().root();
    let before = root();
    assert!(mock.count("bytes") > 4096);
    device.release_memory();
    assert!(mock.count("bytes") < 512, "only a stream's own words are left");
    assert_eq!(root(), before);
}
