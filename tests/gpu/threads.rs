//! Many threads on one device, and copies beside kernels.

use std::thread;

use hashgrove::{Device, Field, Hash, Hasher, Messages, Result};

use crate::{MIB, assert_same_tree, free_memory, gpu};
use common::{random_bytes, random_elements};

const THREADS: usize = 16;
/// Has no factor in common with the numbers of hashes, kinds and sizes.
const DISTINCT_JOBS: usize = 211;

/// Job `number`, over its own part of `input`.
fn job(device: &Device, number: usize, input: &[u8]) -> Result<Vec<u8>> {
    let hashes =
        [Hash::BLAKE3, Hash::SHA256, Hash::KECCAK256, Hash::RP64_256, Hash::BLAKE2B_512, Hash::SHA1, Hash::RPO256];
    let hash = &hashes[number % hashes.len()];
    let count = [1, 70, 1500, 9000][number % 4] + number;
    let input = &input[8 * number..][..2 * count * hash.digest_len()];
    Ok(match number % 5 {
        0 => device.tree(hash, input)?.root().as_bytes().into(),
        1 => device.hash_batch(hash, Messages::blocks(input, 200))?.to_bytes()?,
        2 => device.merge_batch(hash, &device.upload(input)?)?.to_bytes()?,
        3 => {
            let tree = device.commit(hash, Messages::blocks(input, 8))?;
            tree.nodes(&[(0, 1), (1, 0), (tree.depth(), 0)])?.iter().flat_map(|node| node.as_bytes()).copied().collect()
        }
        _ => whole(device, input)?,
    })
}

fn whole(device: &Device, input: &[u8]) -> Result<Vec<u8>> {
    let mut hasher = Hasher::new(Hash::BLAKE3)?;
    device.absorb(&mut hasher, input)?;
    Ok(hasher.finalize().as_bytes().into())
}

/// The memory that this process has resident.
fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() * 1024
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_serves_16_threads_without_growing() -> Result<()> {
    let (gpu, _turn) = gpu();
    let input = random_elements(Field::Goldilocks, 3, 2 * MIB / 8);
    let expected = (0..DISTINCT_JOBS).map(|number| job(&Device::cpu(), number, &input)).collect::<Result<Vec<_>>>()?;
    // Gives the bytes that are free on the card and resident on the host afterwards.
    let round = |jobs: usize| {
        let work = |first: usize| {
            for number in (first..jobs).step_by(THREADS).map(|i| i % DISTINCT_JOBS) {
                assert!(job(&gpu, number, &input).unwrap() == expected[number], "job {number} is wrong");
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|first| drop(scope.spawn(move || work(first)))));
        (free_memory(&gpu), resident_bytes())
    };
    // The first round loads the kernels and fills the pools.
    let (free_before, resident_before) = round(2_000);
    let (free, resident) = round(10_000);
    // The pools vary within their limits. The jobs allocate over 1 GiB, so a leak is far more.
    assert!(free + 32 * MIB >= free_before, "free device memory fell from {free_before} to {free}");
    assert!(resident <= resident_before + 96 * MIB, "resident memory rose from {resident_before} to {resident}");
    assert_eq!(gpu.stats().cpu_jobs, 0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_keeps_a_tree_across_threads_after_its_device_is_dropped() -> Result<()> {
    let (gpu, _turn) = gpu();
    let leaves = random_bytes(6, 3200);
    let expected = Device::cpu().tree(Hash::SHA256, &leaves)?;
    let tree = thread::spawn(move || gpu.tree(Hash::SHA256, &leaves)).join().unwrap()?;
    thread::spawn(move || assert_same_tree(&tree, &expected)).join().unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_never_lets_a_copy_race_a_kernel() -> Result<()> {
    let (gpu, _turn) = gpu();
    let inputs = [4, 5].map(|seed| random_bytes(seed, 64 * MIB));
    // A kernel over long rows is slower than its copy, and one over BLAKE3's chunks is faster.
    let results = |device: &Device, input: &[u8]| {
        Ok((whole(device, input)?, device.commit(Hash::SHA256, Messages::fixed(input, 4096))?.root()))
    };
    let expected = inputs.iter().map(|input| results(&Device::cpu(), input)).collect::<Result<Vec<_>>>()?;
    // With one thread there is one stage, whose buffers are reused soonest.
    for threads in [1, THREADS] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for iteration in 0..200 {
            let got = pool.install(|| results(&gpu, &inputs[iteration % 2]))?;
            assert_eq!(got, expected[iteration % 2], "iteration {iteration} on {threads} threads");
        }
    }
    Ok(())
}
