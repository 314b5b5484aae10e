//! Contexts across threads, the order of dropping, and other CUDA code in the process.

use std::thread;

use hashgrove::{Device, Hash, Messages};

use crate::{assert_works, root};
use common::{pat, random_bytes};
use mock::{Mock, cuCtxCreate_v2, cuCtxDestroy_v2, current_context};

fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn a_tree_outlives_its_device_and_each_step_has_its_own_thread() {
    let _mock = Mock::take("");
    let leaves = pat(32 * 100);
    let device = elsewhere(|| Device::cuda(0).unwrap());
    let tree = elsewhere(|| device.tree(Hash::SHA256, &leaves).unwrap());
    elsewhere(|| drop(device));
    let expected = Device::cpu().tree(Hash::SHA256, &leaves).unwrap();
    assert_eq!(elsewhere(|| tree.level(2).unwrap()), expected.level(2).unwrap());
    elsewhere(|| drop(tree));
}

#[test]
fn two_devices_on_one_card_share_buffers_and_end_in_any_order() {
    let _mock = Mock::take("");
    let leaves = pat(32 * 100);
    let first = Device::cuda(0).unwrap();
    let second = Device::cuda(0).unwrap();
    assert_works(&first);
    let buffer = first.upload(&leaves).unwrap();
    drop(first);
    let tree = second.tree(Hash::SHA256, &buffer).unwrap();
    drop(buffer);
    assert_works(&second);
    drop(second);
    assert_eq!(tree.root(), Device::cpu().tree(Hash::SHA256, &leaves).unwrap().root());
    assert_eq!(tree.level(0).unwrap(), leaves);
}

#[test]
fn the_context_of_other_code_is_left_as_it_was() {
    let _mock = Mock::take("");
    let mut theirs = current_context();
    assert_eq!(cuCtxCreate_v2(&mut theirs, 0, 0), 0);
    let device = Device::cuda(0).unwrap();
    assert_works(&device);
    assert_eq!(current_context(), theirs);
    assert!(device.tree(Hash::RP64_256, &[u64::MAX; 8]).is_err());
    drop(device);
    assert_eq!(current_context(), theirs);
    // SAFETY: it was made above, and is not used again.
    assert_eq!(unsafe { cuCtxDestroy_v2(theirs) }, 0);
}

#[test]
fn a_callback_that_panics_leaks_nothing_and_the_device_goes_on() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let messages = Messages::from_fn(10_000, 1024, |range, _| {
        assert!(!range.contains(&7000), "this panic is part of the test");
        Ok(())
    });
    assert!(thread::scope(|scope| scope.spawn(|| device.commit(Hash::BLAKE3, messages)).join()).is_err());
    assert_works(&device);
}

#[test]
fn sixteen_threads_share_a_device_and_memory_does_not_grow() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let job = |seed: u64| {
        let data = random_bytes(seed, 64 * (1 + seed as usize % 97));
        let run = |device: &Device| match seed % 4 {
            0 => Ok(root(device, &data)?.as_bytes().to_vec()),
            1 => device.hash_batch(Hash::SHA256, Messages::fixed(&device.upload(&data)?, 32))?.to_bytes(),
            2 => device.tree(Hash::KECCAK256, &data)?.level(1),
            // Random words are out of range, and one job's fault must not reach another.
            _ => device.merge_batch(Hash::POSEIDON2_BABYBEAR_16, &data)?.to_bytes(),
        };
        let [found, expected] = [&device, &Device::cpu()].map(|device| run(device).map_err(|e| e.to_string()));
        assert_eq!(found, expected, "job {seed}");
    };
    thread::scope(|scope| {
        for thread in 0..16 {
            scope.spawn(move || (0..100).for_each(|i| job(100 * thread + i)));
        }
    });
    // With a stream, two events and a few blocks for each thread. A leak in each job would be 1,600.
    assert!(mock.count("objects") < 600 && mock.count("peak_bytes") < 64 << 20, "{}", mock.report());
}

#[test]
fn a_card_is_in_use_while_its_context_is_held_and_asking_starts_nothing() {
    let mock = Mock::take("cards=2");
    assert_eq!([0, 1, 2].map(Device::is_gpu_in_use), [false; 3]);
    assert_eq!([mock.calls("cuInit"), mock.calls("cuDevicePrimaryCtxRetain")], [0, 0]);
    let device = Device::cuda(1).unwrap();
    assert_eq!([0, 1, 2].map(Device::is_gpu_in_use), [false, true, false]);
    drop(device);
    assert!(!Device::is_gpu_in_use(1));
}
