//! Hashing that continues from a prefix, with keys and digest lengths.

use hashgrove::{Hash, Hasher, Messages};

use crate::{assert_digests, cut, everywhere, offsets, oracle};
use common::{byte_hashes, crates, pat, random_bytes};

/// Finishes batches from `hasher`, with and without empty messages. `right` gives the expected digest for a message.
fn check_batches(hasher: &Hasher, right: impl Fn(&[u8]) -> Vec<u8>, case: &str) {
    assert_eq!(hasher.finalize().as_bytes(), right(&[]), "{case}");
    let data = random_bytes(1, 2600);
    let offsets = offsets(0, &[0, 1, 7, 8, 9, 63, 64, 65, 127, 128, 129, 136, 1100]);
    let ragged: Vec<_> = cut(&data, &offsets).map(&right).collect();
    let fixed: Vec<_> = data.chunks(128).take(3).map(&right).collect();
    everywhere(&data, &[], |device, data, place| {
        let check = |messages, expected| {
            assert_digests(device.finish_batch(hasher, messages), expected, &format!("{case} on {place}"));
        };
        check(Messages::ragged(data, &offsets), &ragged);
        check(Messages::ragged(data, &offsets[1..]), &ragged[1..]);
        check(Messages::strided(data, 3, 128, 128), &fixed);
        check(Messages::strided(data, 1, 0, 0), &ragged[..1]);
    });
}

#[test]
fn batches_after_prefixes_around_each_block_size() {
    for hash in byte_hashes() {
        for len in [0, 1, 3, 55, 63, 64, 65, 72, 104, 111, 127, 128, 129, 135, 136, 144, 1023, 1024, 1025, 3072, 7168] {
            let prefix = pat(len);
            let mut hasher = Hasher::new(&hash).unwrap();
            hasher.update(&prefix);
            check_batches(
                &hasher,
                |rest| oracle::hash(&hash, &[&prefix, rest].concat()),
                &format!("{hash} after {len}"),
            );
        }
    }
}

#[test]
fn updates_may_be_cut_anywhere() {
    let data = random_bytes(2, 300);
    for hash in byte_hashes() {
        let expected = oracle::hash(&hash, &data);
        for at in 0..=data.len() {
            let digest = Hasher::new(&hash).unwrap().update(&data[..at]).update(&[]).update(&data[at..]).finalize();
            assert_eq!(digest.as_bytes(), expected, "{hash} cut at {at}");
        }
    }
}

#[test]
fn a_device_absorbs_one_input_between_updates() {
    for hash in byte_hashes() {
        for (before, len) in [(0, 0), (0, 64), (0, 128), (0, 136), (1, 127), (5, 3), (128, 0), (128, 1), (61, 5000)] {
            let data = random_bytes(3, before + len + 9);
            let expected = [before + len, data.len()].map(|end| oracle::hash(&hash, &data[..end]));
            everywhere(&data[before..][..len], &[1], |device, middle, place| {
                let mut hasher = Hasher::new(&hash).unwrap();
                let case = format!("{hash}, {before} + {len} on {place}");
                device.absorb(hasher.update(&data[..before]), middle).unwrap();
                assert_eq!(hasher.finalize().as_bytes(), expected[0], "{case}");
                assert_eq!(hasher.update(&data[before + len..]).finalize().as_bytes(), expected[1], "{case}");
            });
        }
    }
}

#[test]
fn blake2b_at_every_digest_and_key_length() {
    for len in 1..=64 {
        for (key, prefix) in [(vec![], vec![]), (pat(65 - len), vec![]), (pat(len), pat(96 + len))] {
            let mut hasher = Hasher::blake2b(len, &key).unwrap();
            hasher.update(&prefix);
            let case = format!("BLAKE2b of {len} bytes, a key of {} and a prefix of {}", key.len(), prefix.len());
            check_batches(&hasher, |rest| crates::blake2b(len, &key, &[&prefix, rest].concat()), &case);
        }
    }
}

#[test]
fn blake3_batches_in_every_mode() {
    for (mut hasher, mut right) in crate::long::modes() {
        for len in [0, 1000, 24, 1024] {
            hasher.update(&pat(len));
            right.update(&pat(len));
            let case = format!("{} after {}", Hash::BLAKE3, right.count());
            check_batches(&hasher, |rest| right.clone().update(rest).finalize().as_bytes().to_vec(), &case);
        }
    }
}
