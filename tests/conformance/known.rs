//! Known answers: those that expose faults of other libraries, and the public vectors.

use hashgrove::{Encoding, Field, Hash, Hasher, Messages, Rows};
use serde_json::Value;

use crate::trees::assert_tree;
use crate::{assert_digests, elements, everywhere, values};
use common::{devices, pat, vectors};

/// Hashes `message` alone and within a batch. The digest must start with `expected`, in hex.
fn check(start: &Hasher, message: &[u8], expected: &str) {
    let digest = start.clone().update(message).finalize();
    assert!(digest.to_string().starts_with(expected), "{start:?} of {} bytes is {digest}", message.len());
    let offsets = crate::offsets(0, &[1, message.len(), 1]);
    everywhere(&[b"<", message, b">"].concat(), &[], |device, data, place| {
        let digests = device.finish_batch(start, Messages::ragged(data, &offsets)).unwrap();
        assert_eq!(digests.get(1).unwrap(), digest, "{start:?} of {} bytes on {place}", message.len());
    });
}

fn plain(hash: Hash) -> Hasher {
    Hasher::new(&hash).unwrap()
}

#[test]
fn sha2_padding_that_needs_one_more_block() {
    check(&plain(Hash::SHA384), &pat(111), "f5f9fe110d809d34029de262a01b2083");
    check(&plain(Hash::SHA384), &pat(112), "33ba080ec0ccb378e4e95fed3b26c23a");
    check(&plain(Hash::SHA384), &pat(119), "0c8d3031d85cefa23a09e13ce03623f0");
    check(&plain(Hash::SHA256), &pat(56), "da2ae4d6b36748f2a318f23e7ab1dfdf");
}

#[test]
fn blake2b_with_a_full_last_block() {
    check(&plain(Hash::BLAKE2B_512), &pat(128), "2319e3789c47e2daa5fe807f61bec2a1");
    check(&plain(Hash::BLAKE2B_512), &pat(256), "93463ac058b6163eb43be3f5bb32b285");
    check(&Hasher::blake2b(64, b"k").unwrap(), &[], "a393a0e4093eea8bfd03ebe262849654");
}

#[test]
fn a_short_blake2b_digest_is_not_a_cut_long_one() {
    check(&plain(Hash::BLAKE2B_256), b"abc", "bddd813c634239723171ef3fee98579b");
    check(&plain(Hash::BLAKE2B_512), b"abc", "ba80a53f");
}

#[test]
fn blake3_of_nothing_and_its_output_past_32_bytes() {
    check(&plain(Hash::BLAKE3), &[], "af1349b9f5f9a1a6a0404dea36dcc949");
    let mut output = [0; 16];
    plain(Hash::BLAKE3).finalize_extended(32, &mut output).unwrap();
    assert_eq!(hex::encode(output), "e00f03e7b69af26b7faaf09fcd333050");
}

#[test]
fn an_empty_message_alone_and_amid_others() {
    let nothing = hex::encode(blake3::hash(b"").as_bytes());
    let zeros = "00".repeat(32);
    for (hash, expected) in [(Hash::BLAKE3, nothing), (Hash::RESCUE_PRIME_2021, zeros)] {
        assert_eq!(hash.hash(&[]).unwrap().to_string(), expected);
        everywhere(&[1; 16], &[], |device, data, place| {
            for (offsets, index) in [(&[0, 0][..], 0), (&[0, 8, 8, 16], 1)] {
                let digests = device.hash_batch(&hash, Messages::ragged(data, offsets)).unwrap();
                assert_eq!(digests.get(index).unwrap().to_string(), expected, "{hash} on {place}");
            }
        });
    }
}

#[test]
fn rescue_of_nothing_of_trailing_zeros_and_of_the_modulus() {
    let hash = Hash::RESCUE_PRIME_2021;
    let field = Field::Goldilocks;
    for device in devices() {
        let digest = |row: &[u64]| {
            let rows = Rows::row_major(field, row, 1, row.len()).encoding(Encoding::Unreduced);
            values(field, &device.hash_batch(&hash, rows).unwrap().to_bytes().unwrap())
        };
        assert_eq!(digest(&[]), [0; 4]);
        assert_eq!(digest(&[1, 2, 3])[0], 2625054888512703756);
        assert_eq!(digest(&[1, 2, 3, 0])[0], 8612340028810944852);
        assert_eq!([digest(&[0])[0], digest(&[field.modulus()])[0]], [11885548739758852043; 2]);
        let parent = device.merge_batch(&hash, &[0u64, 1, 2, 3, 4, 5, 6, 7]).unwrap();
        assert_eq!(values(field, &parent.to_bytes().unwrap())[0], 17817756578466965241);
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().filter(|list| !list.is_empty()).expect("a list with something in it")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
#[ignore = "needs the public vectors"]
fn blake3_vectors() {
    let file = vectors("blake3");
    let modes = [
        ("hash", plain(Hash::BLAKE3)),
        ("keyed_hash", Hasher::blake3_keyed(text(&file["key"]).as_bytes()).unwrap()),
        ("derive_key", Hasher::blake3_derive_key(text(&file["context_string"]))),
    ];
    for case in list(&file["cases"]) {
        let input = pat(case["input_len"].as_u64().unwrap() as usize);
        for (mode, start) in &modes {
            check(start, &input, &text(&case[mode])[..64]);
            everywhere(&input, &[], |device, data, place| {
                let mut hasher = start.clone();
                let mut output = [0; 131];
                device.absorb(&mut hasher, data).unwrap();
                hasher.finalize_extended(0, &mut output).unwrap();
                assert_eq!(hex::encode(output), text(&case[mode]), "{mode} of {} bytes on {place}", input.len());
            });
        }
    }
}

#[test]
#[ignore = "needs the public vectors"]
fn blake2b_vectors() {
    for case in list(&vectors("blake2b")["cases"]) {
        let [key, message] = ["key", "in"].map(|name| hex::decode(text(&case[name])).unwrap());
        check(&Hasher::blake2b(64, &key).unwrap(), &message, text(&case["out"]));
    }
}

#[test]
#[ignore = "needs the public vectors"]
fn rescue_prime_2021_vectors() {
    let hash = Hash::RESCUE_PRIME_2021;
    let file = vectors("rescue-prime-2021");
    let bytes = |numbers: &Value| {
        elements(Field::Goldilocks, numbers.as_array().unwrap().iter().map(|number| number.as_u64().unwrap()))
    };
    let merge = &file["merge"];
    let merkle = &file["merkle"];
    let [leaves, inner] =
        ["leaves", "inner_nodes_heap_order_from_1"].map(|name| Vec::from_iter(list(&merkle[name]).iter().map(bytes)));
    let levels = [leaves.clone(), inner[3..7].to_vec(), inner[1..3].to_vec(), vec![bytes(&merkle["root"])]];
    for device in devices() {
        let place = format!("{device:?}");
        for case in list(&file["hash_elements"]) {
            let input = bytes(&case["input"]);
            let digests = device.hash_batch(&hash, Messages::strided(&input, 1, input.len(), input.len()));
            assert_digests(digests, &[bytes(&case["output"])], &place);
        }
        let pair = [bytes(&merge["left"]), bytes(&merge["right"])].concat();
        assert_digests(device.merge_batch(&hash, &pair), &[bytes(&merge["output"])], &place);
        assert_tree(device.tree(&hash, &leaves.concat()), &levels, &place);
    }
}
