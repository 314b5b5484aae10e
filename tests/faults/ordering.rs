//! Copies and kernels keep their order. The mock runs each as late as it may, so a missing wait shows.

use hashgrove::{Device, Field, Hash, Messages, Rows, Target, Template};

use crate::{assert_streams, on_threads};
use common::{pat, random_bytes};
use mock::{self, Mock, current_context};

#[test]
fn no_copy_races_a_kernel() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let inputs = [1, 2].map(|seed| random_bytes(seed, 14 << 20));
    // Few threads, so that each comes round to its own staging buffers again.
    on_threads(2, || {
        for (iteration, data) in inputs.iter().cycle().take(4).enumerate() {
            assert_streams(&device, data, &format!("iteration {iteration}"));
        }
    });
}

#[test]
fn no_stream_blocks_and_every_copy_is_pinned() {
    let mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    assert_streams(&device, &pat(3 << 20), "a large input");
    device.tree(Hash::SHA256, &pat(32 * 100)).unwrap().open(&[7]).unwrap();
    let template = Template::new(Hash::BLAKE3, &pat(76), 39, 4).unwrap();
    device.find_all(template.search(&Target::leading_zeros(3)).nonces(0..50)).unwrap();
    assert_eq!([mock.count("blocking_streams"), mock.count("pageable_copies")], [0, 0]);
}

#[test]
fn a_callback_is_given_zeros_whatever_the_buffer_held() {
    let _mock = Mock::take("");
    let rows = |width| {
        Rows::from_fn(Field::BabyBear, 6000, width, |_, out| {
            assert!(out.iter().all(|&byte| byte == 0), "an earlier call's bytes are still there");
            out.fill(1);
            Ok(())
        })
    };
    on_threads(1, || {
        for device in [Device::cuda(0).unwrap(), Device::cpu()] {
            // The third job of a thread comes round to the buffer of the first.
            for _ in 0..3 {
                device.commit(Hash::BLAKE3, rows(3)).unwrap();
            }
            device.commit_matrices(Hash::BLAKE3, &[rows(300), rows(2)]).unwrap();
        }
    });
}

/// The mock's card is full at 256 threads, and a second launch for the rest would take as long as the first.
#[test]
fn long_messages_that_do_not_fill_the_card_twice_take_one_launch() {
    let mock = Mock::take("");
    let data = random_bytes(3, 300 * (140 << 10));
    let len = 140 << 10;
    let device = Device::cuda(0).unwrap();
    let offsets: Vec<_> = (0..300).map(|i| i * len as u64 + i % 3).collect();
    for messages in [Messages::strided(&data, 300, len - 1, len), Messages::ragged(&data, &offsets)] {
        mock.configure("");
        let digests = |device: &Device| device.hash_batch(Hash::SHA512, messages.clone()).unwrap().to_bytes().unwrap();
        assert!(digests(&device) == digests(&Device::cpu()));
        assert_eq!(mock.count("launches"), 1);
    }
}

#[test]
fn bands_shrink_on_a_small_card_and_are_not_refilled_early() {
    let _mock = Mock::take(&format!("memory={}", 8 << 20));
    let data = random_bytes(4, 15 << 20);
    let digests = |device: Device| device.hash_batch(Hash::SHA1, Messages::fixed(&data, 60 << 10))?.to_bytes();
    assert_eq!(digests(Device::cuda(0).unwrap()).unwrap(), digests(Device::cpu()).unwrap());
}

#[test]
fn borrowed_memory_is_read_after_its_owners_work_and_never_freed() {
    const NON_BLOCKING: u32 = 1;
    read_borrowed_memory(NON_BLOCKING, |stream| stream);
}

/// The default stream waits for every blocking stream, and ours do not block.
#[test]
fn borrowed_memory_is_read_after_the_default_stream() {
    read_borrowed_memory(0, |_| std::ptr::null_mut());
}

/// Fills memory on a stream with these flags, and borrows it from the stream that `named` gives.
fn read_borrowed_memory(flags: u32, named: fn(mock::Handle) -> mock::Handle) {
    let _mock = Mock::take("");
    let data = pat(32 * 50);
    let mut context = current_context();
    let mut stream = std::ptr::null_mut();
    let mut address = 0;
    // SAFETY: each handle is used between the call that makes it and the one that ends it.
    unsafe {
        assert_eq!(mock::cuDevicePrimaryCtxRetain(&mut context, 0) | mock::cuCtxPushCurrent_v2(context), 0);
        assert_eq!(mock::cuStreamCreate(&mut stream, flags) | mock::cuMemAlloc_v2(&mut address, data.len()), 0);
        assert_eq!(mock::cuMemcpyHtoDAsync_v2(address, data.as_ptr(), data.len(), stream), 0);
        {
            let device = Device::cuda(0).unwrap();
            let tree = device.tree(Hash::SHA256, &device.borrow(address, data.len(), named(stream)).unwrap()).unwrap();
            assert_eq!(tree.root(), Device::cpu().tree(Hash::SHA256, &data).unwrap().root());
        }
        assert_eq!(mock::cuMemFree_v2(address) | mock::cuStreamDestroy_v2(stream), 0);
        assert_eq!(mock::cuCtxPopCurrent_v2(&mut context) | mock::cuDevicePrimaryCtxRelease_v2(0), 0);
    }
}
