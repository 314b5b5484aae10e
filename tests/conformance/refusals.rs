//! Bad input gets an error with the numbers in it: no panic, no digest, and a device that still works.

use std::fmt::Debug;
use std::io;

use hashgrove::{Device, Digest, Error, Field, Hash, Hasher, Messages, Result, Rows};

use crate::{elements, everywhere, field_hashes, input};
use common::{assert_invalid, devices};

#[track_caller]
fn assert_not_canonical<T: Debug>(result: Result<T>, at: usize, case: &str) {
    let is_right = matches!(result, Err(Error::NotCanonical { index, .. }) if index == at as u64);
    assert!(is_right, "{case}: expected a fault at {at}, found {result:?}");
}

#[test]
fn shapes_that_do_not_fit_their_data() {
    let field = Field::Goldilocks;
    let huge = usize::MAX;
    everywhere(&[0; 100], &[], |device, data, _| {
        for (messages, words) in [
            (Messages::fixed(data, 0), "0 bytes"),
            (Messages::blocks(data, 0), "0 bytes"),
            (Messages::fixed(data, 64), "36 more"),
            (Messages::strided(data, 2, 10, 9), "stride of 9"),
            (Messages::strided(data, 3, 21, 40), "need 101 bytes"),
            (Messages::strided(data, huge >> 9, huge, huge), "the data has 100"),
            (Messages::ragged(data, &[0, 50, 40]), "message 1"),
            (Messages::ragged(data, &[0, 101]), "101"),
            (Messages::ragged(data, &[0, u64::MAX]), "the data has 100"),
            (Rows::row_major(field, data, 4, 4).into(), "need 128 bytes"),
            (Rows::row_major(field, data, 2, huge).into(), "the data has 100"),
            (Rows::column_major(field, data, 4, 4).into(), "need 128 bytes"),
            (Rows::column_major(field, data, 4, 2).stride(3).into(), "stride of 24"),
            (Rows::row_major(field, data, 2, 2).partitioned(0).into(), "0 columns"),
        ] {
            assert_invalid(device.hash_batch(Hash::SHA256, messages.clone()), words);
            assert_invalid(device.commit(Hash::SHA256, messages), words);
        }
        assert_invalid(device.tree(Hash::SHA256, data), "4 bytes more");
        assert_invalid(device.merge_batch(Hash::SHA1, data), "20 more");
    });
}

#[test]
fn sizes_that_no_memory_holds() {
    let never = |_, _: &mut [u8]| Err(io::Error::other("nothing should be read"));
    let huge = usize::MAX;
    for device in devices() {
        for (count, len) in [(huge, 0), (huge / 64, 0), (huge / 512, 8), (huge, huge), (3, huge / 2), (1, huge / 4)] {
            for hash in [Hash::SHA256, Hash::BLAKE3] {
                let messages = Messages::from_fn(count, len, never);
                for error in [device.hash_batch(&hash, messages.clone()).err(), device.commit(&hash, messages).err()] {
                    let is_refused = matches!(error, Some(Error::OutOfMemory { .. } | Error::Invalid(_)));
                    assert!(is_refused, "{count} of {len} bytes for {hash} on {device:?}: {error:?}");
                }
            }
        }
    }
}

#[test]
fn a_tree_of_nothing() {
    everywhere(&[], &[], |device, nothing, place| {
        let trees = [
            device.tree(Hash::BLAKE3, nothing),
            device.commit(Hash::BLAKE3, Messages::blocks(nothing, 64)),
            device.commit(Hash::BLAKE3, Messages::ragged(nothing, &[])),
            device.commit_matrices(Hash::BLAKE3, &[]),
        ];
        assert!(trees.iter().all(|tree| matches!(tree, Err(Error::NoLeaves))), "{place}: {trees:?}");
    });
}

#[test]
fn bytes_and_other_fields_are_not_for_a_field_hash() {
    let hash = Hash::RP64_256;
    assert_invalid(hash.hash(&[0; 57]), "57 bytes");
    assert_invalid(Hasher::new(&hash), "choose a byte hash");
    everywhere(&[0; 60], &[], |device, data, _| {
        for messages in [Messages::fixed(data, 12), Messages::blocks(data, 16), Messages::ragged(data, &[0, 8, 9])] {
            assert_invalid(device.hash_batch(&hash, messages), "whole number");
        }
        assert_invalid(device.hash_batch(&hash, Rows::row_major(Field::BabyBear, data, 2, 2)), "over BabyBear");
    });
}

#[test]
fn the_first_element_out_of_range_is_named() {
    for (hash, field) in field_hashes() {
        let size = field.element_len();
        let count = 138;
        assert_not_canonical(hash.hash(&elements(field, [0, field.modulus()])), 0, "one message");
        for (at, word, value) in
            [(0, 0, field.modulus()), (77, 3, u64::MAX), (count - 2, 32 / size - 1, field.modulus())]
        {
            let mut data = input(&hash, at, 32 * count);
            for at in [at, count - 1] {
                data[32 * at + word * size..][..size].copy_from_slice(&elements(field, [value]));
            }
            everywhere(&data, &[], |device, data, place| {
                let case = format!("{hash} on {place}");
                assert_not_canonical(device.hash_batch(&hash, Messages::fixed(data, 32)), at, &case);
                assert_not_canonical(device.commit(&hash, Messages::fixed(data, 32)), at, &case);
                assert_not_canonical(device.merge_batch(&hash, data), at, &case);
                assert_not_canonical(device.tree(&hash, data), at, &case);
            });
        }
    }
}

#[test]
fn a_lone_or_promoted_leaf_is_checked_too() {
    for (hash, _) in field_hashes() {
        for count in [1, 3, 5] {
            let leaves = [input(&hash, 0, 32 * (count - 1)), vec![0xff; 32]].concat();
            everywhere(&leaves, &[], |device, leaves, place| {
                assert_not_canonical(device.tree(&hash, leaves), count - 1, &format!("{hash} on {place}"));
            });
        }
    }
}

#[test]
fn a_callbacks_error_ends_the_operation() {
    let messages = Messages::from_fn(1000, 64, |range, _| match range.contains(&700) {
        true => Err(io::Error::other("row 700 is lost")),
        false => Ok(()),
    });
    for device in devices() {
        assert_eq!(device.commit(Hash::SHA256, messages.clone()).unwrap_err().to_string(), "row 700 is lost");
    }
}

#[test]
fn heights_that_fit_no_level() {
    let rows = |height| Rows::row_major(Field::BabyBear, &[0u32; 8], height, 1);
    for device in devices() {
        assert_invalid(device.commit_matrices(Hash::BLAKE3, &[rows(8), rows(3)]), "matrix 1 has 3 rows");
        assert_invalid(device.commit_matrices(Hash::BLAKE3, &[rows(0), rows(8)]), "matrix 0 has 0 rows");
    }
}

#[test]
fn reads_past_the_end() {
    for device in devices() {
        let digests = device.hash_batch(Hash::SHA256, Messages::fixed(b"abcde", 1)).unwrap();
        assert_invalid(digests.get(5), "no digest 5");
        assert_invalid(digests.buffer().slice(0..161), "160");
        let tree = device.tree(Hash::SHA256, &digests).unwrap();
        assert_invalid(tree.level(4), "no level 4");
        assert_invalid(tree.nodes(&[(0, 0), (1, 3)]), "no node 3 at level 1");
        assert_invalid(tree.nodes(&[(u32::MAX, 0)]), "no level");
    }
}

#[test]
fn a_buffer_on_the_gpu_is_not_for_the_cpu() {
    for device in devices() {
        let buffer = device.upload(&[0u8; 64]).unwrap();
        let tree = Device::cpu().tree(Hash::SHA256, &buffer);
        match buffer.is_on_gpu() {
            true => assert_invalid(tree, "another device"),
            false => assert_eq!(tree.unwrap().root(), Hash::SHA256.hash(&[0; 64]).unwrap()),
        }
    }
}

#[test]
fn names_keys_lengths_and_constants() {
    assert_invalid("md5".parse::<Hash>(), "choose from blake3");
    assert_invalid("blake3-tree".parse::<Hash>(), "there is no hash");
    assert_invalid("xyz0".parse::<Digest>(), "not hex");
    assert_invalid(Digest::from_bytes(&[0; 65]), "not 65");
    assert_invalid(Hasher::blake2b(0, &[]), "not 0");
    assert_invalid(Hasher::blake2b(65, &[]), "not 65");
    assert_invalid(Hasher::blake2b(32, &[0; 65]), "key");
    assert_invalid(Hasher::blake3_keyed(&[0; 31]), "not 31");
    assert_invalid(Hasher::new(Hash::SHA256).unwrap().finalize_extended(0, &mut [0]), "no extended output");
    assert_invalid(Hasher::new(Hash::BLAKE3).unwrap().finalize_extended(u64::MAX, &mut [0; 2]), "ends at");
    assert_invalid(Hash::RP64_256.with_round_constants(&[]), "only Poseidon2");
    assert_invalid(Hash::POSEIDON2_BABYBEAR_16.with_round_constants(&[0; 140]), "takes 141");
    assert_invalid(Hash::POSEIDON2_BABYBEAR_16.with_round_constants(&[1 << 31; 141]), "round constant 0");
    let short = Hash::SHA1.hash(b"").unwrap();
    assert_invalid(Hash::SHA256.merge(&short, &short), "not 20");
}
