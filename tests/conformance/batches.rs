//! Batches of every shape, at every padding and block boundary.

use hashgrove::{Digest, Hash, Messages};

use crate::{assert_digests, cut, everywhere, input, offsets, oracle, unit};
use common::devices;

/// Every length up to twice the largest block size, and the lengths around whole numbers of BLAKE3 chunks.
fn all_lengths(hash: &Hash) -> Vec<usize> {
    match hash.field() {
        Some(field) => (0..=34).map(|count| count * field.element_len()).collect(),
        None => (0..=290).chain([1, 2, 3, 4, 5, 8].into_iter().flat_map(|k| 1024 * k - 1..=1024 * k + 1)).collect(),
    }
}

/// Lengths for each width of load, and on each side of every block size.
fn some_lengths(hash: &Hash) -> Vec<usize> {
    match hash.field() {
        Some(field) => [1, 2, 4, 7, 8, 9, 16, 17, 24].map(|count| count * field.element_len()).into(),
        None => vec![1, 4, 8, 32, 55, 56, 64, 65, 72, 104, 111, 112, 128, 135, 136, 144, 256, 1024, 1040, 3073],
    }
}

#[test]
fn one_message_of_every_length() {
    for hash in Hash::all() {
        for len in all_lengths(&hash) {
            let message = input(&hash, len, len);
            assert_eq!(hash.hash(&message).unwrap().as_bytes(), oracle::hash(&hash, &message), "{hash}, {len} bytes");
        }
    }
}

#[test]
fn ragged_batches_of_every_length() {
    for hash in Hash::all() {
        // There are empty messages at both ends and in the middle. The data has unused bytes before and after them all.
        let lengths = [all_lengths(&hash), vec![0, 0, unit(&hash), 0]].concat();
        let offsets = offsets(3 * unit(&hash), &lengths);
        let data = input(&hash, 1, lengths.iter().sum::<usize>() + 5 * unit(&hash));
        let expected = oracle::hash_each(&hash, cut(&data, &offsets));
        everywhere(&data, &[1, 2, 3, 4, 8], |device, data, place| {
            let digests = device.hash_batch(&hash, Messages::ragged(data, &offsets));
            assert_digests(digests, &expected, &format!("{hash} on {place}"));
        });
    }
}

#[test]
fn fixed_batches() {
    for hash in Hash::all() {
        for len in some_lengths(&hash) {
            let data = input(&hash, len, 5 * len);
            let expected = oracle::hash_each(&hash, data.chunks(len));
            everywhere(&data, &[1, 4, 8], |device, data, place| {
                let digests = device.hash_batch(&hash, Messages::fixed(data, len));
                assert_digests(digests, &expected, &format!("{hash}, {len} bytes on {place}"));
            });
        }
    }
}

#[test]
fn batches_that_end_around_a_block_of_threads() {
    for hash in Hash::all() {
        let data = input(&hash, 2, 257 * 32);
        let expected = oracle::hash_each(&hash, data.chunks(32));
        for count in [0, 1, 31, 32, 33, 127, 128, 129, 257] {
            everywhere(&data[..32 * count], &[], |device, data, place| {
                let digests = device.hash_batch(&hash, Messages::fixed(data, 32));
                assert_digests(digests, &expected[..count], &format!("{count} of {hash} on {place}"));
            });
        }
    }
}

#[test]
fn the_last_block_may_be_short() {
    for hash in Hash::all() {
        for rest in [0, unit(&hash), 64, 128 - unit(&hash)] {
            let data = input(&hash, rest, 3 * 128 + rest);
            let expected = oracle::hash_each(&hash, data.chunks(128));
            everywhere(&data, &[3], |device, data, place| {
                let digests = device.hash_batch(&hash, Messages::blocks(data, 128));
                assert_digests(digests, &expected, &format!("{hash}, {rest} over on {place}"));
            });
        }
    }
}

#[test]
fn strided_batches_skip_the_gaps_and_need_none_at_the_end() {
    for hash in Hash::all() {
        for (len, stride) in [(0, 0), (0, 16), (8, 9), (24, 32), (64, 68), (200, 256), (16, 4096)] {
            let messages: Vec<_> = (0..6).map(|seed| input(&hash, seed, len)).collect();
            // The gaps are all ones, which is out of range in every field, so reading one gives an error.
            let data = messages.join(&vec![0xff; stride - len][..]);
            let expected = oracle::hash_each(&hash, messages.iter().map(Vec::as_slice));
            everywhere(&data, &[2], |device, data, place| {
                let digests = device.hash_batch(&hash, Messages::strided(data, 6, len, stride));
                assert_digests(digests, &expected, &format!("{hash}, {len} of {stride} bytes on {place}"));
            });
        }
    }
}

#[test]
fn batches_from_a_callback() {
    for hash in Hash::all() {
        for len in [0, 3 * unit(&hash), 72] {
            let data = input(&hash, 3, 40 * len);
            let expected = oracle::hash_each(&hash, (0..40).map(|i| &data[i * len..][..len]));
            let messages = Messages::from_fn(40, len, |range, out| {
                assert!(out.as_ptr().cast::<u64>().is_aligned());
                out.copy_from_slice(&data[range.start * len..range.end * len]);
                Ok(())
            });
            for device in devices() {
                let digests = device.hash_batch(&hash, messages.clone());
                assert_digests(digests, &expected, &format!("{hash}, {len} bytes on {device:?}"));
            }
        }
    }
}

#[test]
fn batches_of_many_staging_buffers() {
    let hash = Hash::BLAKE2B_256;
    let len = 10_007;
    let data = input(&hash, 4, 40 << 20);
    // One of the messages is larger than a staging buffer.
    let offsets = offsets(1, &[vec![len; 1500], vec![0, 9 << 20, 0], vec![len + 2; 1500]].concat());
    let starts = || data.chunks_exact(len).map(|record| &record[..1000]);
    let batches = [
        ("blocks", Messages::blocks(&data, len), oracle::hash_each(&hash, data.chunks(len))),
        ("strided", Messages::strided(&data, starts().count(), 1000, len), oracle::hash_each(&hash, starts())),
        ("ragged", Messages::ragged(&data, &offsets), oracle::hash_each(&hash, cut(&data, &offsets))),
        ("long", Messages::fixed(&data, 20 << 20), oracle::hash_each(&hash, data.chunks(20 << 20))),
    ];
    for (shape, messages, expected) in batches {
        for device in devices() {
            assert_digests(device.hash_batch(&hash, messages.clone()), &expected, &format!("{shape} on {device:?}"));
        }
    }
}

#[test]
fn merges() {
    for hash in Hash::all() {
        let size = hash.digest_len();
        let data = input(&hash, 5, 2 * 131 * size);
        let expected = oracle::parents(&hash, &data.chunks(size).map(<[u8]>::to_vec).collect::<Vec<_>>(), None);
        let [left, right] = [0, size].map(|at| Digest::from_bytes(&data[at..][..size]).unwrap());
        assert_eq!(hash.merge(&left, &right).unwrap().as_bytes(), expected[0], "{hash}");
        for count in [0, 1, 2, 17, 131] {
            everywhere(&data[..2 * count * size], &[1, 4], |device, data, place| {
                let case = format!("{count} merges of {hash} on {place}");
                assert_digests(device.merge_batch(&hash, data), &expected[..count], &case);
            });
        }
    }
}

#[test]
fn other_round_constants_reach_every_device() {
    for (standard, count) in [
        (Hash::POSEIDON2_BABYBEAR_16, 8 * 16 + 13),
        (Hash::POSEIDON2_KOALABEAR_24, 8 * 24 + 23 + 8 * 16 + 20),
        (Hash::POSEIDON2_GOLDILOCKS_12, 8 * 12 + 22),
    ] {
        let custom = standard.with_round_constants(&Vec::from_iter(0..count)).unwrap();
        let data = input(&standard, 6, 5 * 96);
        let levels = |hash| oracle::levels(hash, oracle::hash_each(hash, data.chunks(96)), None);
        assert_ne!(levels(&custom)[0], levels(&standard)[0]);
        for device in devices() {
            for hash in [&standard, &custom, &standard] {
                let tree = device.commit(hash, Messages::fixed(&data, 96));
                crate::trees::assert_tree(tree, &levels(hash), &format!("{hash:?} on {device:?}"));
            }
        }
    }
}
