//! Streaming builds under memory limits. Each test runs in its own process, so that its peak memory is its own.

#![cfg(target_os = "linux")]

use std::fs;

use hashgrove::{Device, Hash, Messages};

use crate::support::*;

/// `count` messages, each of which holds its own index.
fn numbers(count: usize) -> Messages<'static> {
    Messages::from_fn(count, 8, |range, out| {
        range.zip(out.as_chunks_mut().0).for_each(|(number, message)| *message = (number as u64).to_le_bytes());
        Ok(())
    })
}

fn peak_resident_bytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
}

#[test]
fn a_stream_stays_under_its_cap_where_the_whole_tree_does_not() {
    in_own_process("export RAYON_NUM_THREADS=2", || {
        let device = Device::cpu();
        let messages = numbers((1 << 21) + 3);
        let before = peak_resident_bytes();
        let mut builder = device.tree_builder(Hash::SHA256).max_memory(8 << 20).unwrap().keep_proof_of(&[77]).unwrap();
        builder.push(messages.clone()).unwrap();
        let top = builder.finish().unwrap();
        assert!(peak_resident_bytes() - before < 32 << 20);
        let whole = device.commit(Hash::SHA256, messages).unwrap();
        assert!(peak_resident_bytes() - before > 100 << 20);
        assert_eq!((top.root(), top.open(&[77]).unwrap()), (whole.root(), whole.open(&[77]).unwrap()));
    });
}

#[cfg(feature = "cuda")]
#[test]
fn a_tree_larger_than_a_nearly_full_mock_card_is_built_and_saved() {
    const CARD: u64 = 8 << 20;
    in_own_process(&format!("export RAYON_NUM_THREADS=2 HASHGROVE_MOCK=memory={CARD}"), || {
        let messages = numbers((1 << 17) + 3);
        let folder = tempfile::tempdir().unwrap();
        let [whole_file, streamed_file] = ["whole", "streamed"].map(|name| folder.path().join(name));
        let whole = Device::cpu().commit(Hash::BLAKE3, messages.clone()).unwrap();
        whole.save(&whole_file).unwrap();
        // An upload takes 2 MiB. Even with nothing taken, the card has no room to gather a whole subtree at once.
        for taken_kib in [0, 5 << 10, (6 << 10) - 100] {
            let device = Device::cuda(0).unwrap();
            assert_eq!(device.gpu_info().unwrap().total_memory, CARD, "this test needs `scripts/with-mock`");
            let _ballast: Vec<_> = (0..taken_kib).map(|_| device.upload(&[0u8; 1024]).unwrap()).collect();
            let error = device.commit(Hash::BLAKE3, messages.clone()).unwrap_err();
            assert!(matches!(error, hashgrove::Error::OutOfMemory { free: Some(_), .. }), "{error}");

            let mut builder = device.tree_builder(Hash::BLAKE3).save_to(&streamed_file).unwrap();
            builder.push(messages.clone()).unwrap();
            assert_eq!(builder.finish().unwrap().root(), whole.root());
            assert!(fs::read(&streamed_file).unwrap() == fs::read(&whole_file).unwrap());
            assert_eq!(device.stats().cpu_jobs, 0);
        }
    });
}
