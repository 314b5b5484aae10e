//! How much of the card's memory a job takes, and what happens when there is too little.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use hashgrove::autolykos::Puzzle;
use hashgrove::{Buffer, Device, Error, Hash, Messages, Result};

use crate::{MIB, free_memory, gpu};
use common::random_bytes;

/// The most that `job` holds at once, as far as polling sees, and what it gave.
fn peak_use<T: Send>(gpu: &Device, job: impl FnOnce() -> T + Send) -> (usize, T) {
    let before = free_memory(gpu);
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let polls = std::iter::from_fn(|| (!is_done.load(Ordering::Relaxed)).then(|| free_memory(gpu)));
            polls.min().unwrap_or(before)
        });
        let output = scope.spawn(job).join();
        is_done.store(true, Ordering::Relaxed);
        (before.saturating_sub(watcher.join().unwrap().min(free_memory(gpu))), output.unwrap())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_holds_the_nodes_and_at_most_64_mib_more() -> Result<()> {
    // Small words are elements of every field.
    let input = vec![1u8; 512 * MIB];
    for (hash, row_len) in [(Hash::BLAKE3, None), (Hash::RP64_256, None), (Hash::SHA256, Some(256))] {
        let (gpu, _turn) = gpu();
        let (peak, tree) = peak_use(&gpu, || match row_len {
            Some(len) => gpu.commit(&hash, Messages::fixed(&input, len)),
            None => gpu.tree(&hash, &input),
        });
        let nodes = 2 * tree?.leaf_count() as usize * hash.digest_len();
        assert!((nodes - 8 * MIB..=nodes + 64 * MIB).contains(&peak), "{hash}: {peak} bytes for {nodes} of nodes");
    }
    Ok(())
}

/// Takes all but about `left` bytes, in ordinary allocations: the digests of empty messages.
fn fill_card(gpu: &Device, left: usize) -> Result<Vec<Buffer>> {
    let mut ballast = Vec::new();
    let nothing = gpu.upload(&[0u8])?;
    while let spare @ 0x100_0000.. = free_memory(gpu).saturating_sub(left) {
        let messages = Messages::strided(&nothing, spare.min(1024 * MIB) / 64, 0, 0);
        ballast.push(gpu.hash_batch(Hash::BLAKE2B_512, messages)?.buffer().clone());
    }
    Ok(ballast)
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_streams_or_refuses_when_nearly_full() -> Result<()> {
    let (gpu, _turn) = gpu();
    let cpu = Device::cpu();
    let input = random_bytes(2, 1024 * MIB);
    let commit = |device: &Device| Ok::<_, Error>(device.commit(Hash::BLAKE3, Messages::fixed(&input, 4096))?.root());
    let ballast = fill_card(&gpu, 256 * MIB)?;

    assert_eq!(commit(&gpu)?, commit(&cpu)?, "rows larger than the free memory are streamed");
    let error = gpu.tree(Hash::BLAKE3, &input).expect_err("2 GiB of nodes cannot fit");
    let Error::OutOfMemory { needed, free: Some(free), .. } = error else { panic!("{error}") };
    assert!(needed >= input.len() as u64 && free < 300 * MIB as u64, "{error}");
    assert!(error.to_string().contains(&format!("{needed} bytes are needed and {free} are free")), "{error}");
    let small = &input[..MIB];
    assert_eq!(gpu.tree(Hash::SHA256, small)?.root(), cpu.tree(Hash::SHA256, small)?.root());

    // One CPU thread is slow enough for `auto` to try the GPU.
    let auto = Device::auto();
    let leaves = vec![1u8; 256 * MIB];
    auto.gpu_info()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let tree = pool.install(|| auto.tree(Hash::SHA3_256, &leaves))?;
    assert!(matches!(auto.fallback_reason(), Some(Error::OutOfMemory { .. })) && !tree.is_on_gpu());
    assert_eq!(tree.root(), cpu.tree(Hash::SHA3_256, &leaves)?.root());

    drop(ballast);
    assert_eq!(gpu.tree(Hash::BLAKE3, &input)?.root(), cpu.tree(Hash::BLAKE3, &input)?.root());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_refuses_the_largest_autolykos_table_with_under_60_gib_free() -> Result<()> {
    let (gpu, _turn) = gpu();
    let _ballast = fill_card(&gpu, 59 * 1024 * MIB)?;
    let table = |puzzle| gpu.autolykos_table(puzzle, |_| ControlFlow::Continue(()));
    let error = table(Puzzle::at(4_198_400)).expect_err("63.9 GiB cannot fit");
    let Error::OutOfMemory { free: Some(free @ ..0xf_0000_0000), .. } = error else { panic!("{error}") };
    assert!(error.to_string().contains(&format!("68606227200 bytes are needed and {free} are free")), "{error}");
    let small = Puzzle::at(1).with_table_size(3)?;
    assert_eq!(table(small)?.element(2)?, small.element(2)?);
    Ok(())
}
