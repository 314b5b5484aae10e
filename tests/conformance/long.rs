//! Long inputs: BLAKE3's tree in every mode, readers, and extended output.

use std::io::{self, Read};

use hashgrove::{Hash, Hasher, Messages};

use crate::{assert_digests, cut, everywhere, offsets, oracle};
use common::{devices, pat, random_bytes};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Our hasher and the `blake3` crate's, in each mode: plain, keyed, and deriving a key.
pub fn modes() -> [(Hasher, blake3::Hasher); 3] {
    let key = [0x5c; 32];
    let context = "hashgrove conformance";
    [
        (Hasher::new(Hash::BLAKE3).unwrap(), blake3::Hasher::new()),
        (Hasher::blake3_keyed(&key).unwrap(), blake3::Hasher::new_keyed(&key)),
        (Hasher::blake3_derive_key(context), blake3::Hasher::new_derive_key(context)),
    ]
}

/// Absorbs `len` bytes on every device, after `before` on the CPU.
fn check_blake3((start, right): &(Hasher, blake3::Hasher), before: usize, len: usize) {
    let data = random_bytes(len as u64, before + len);
    let expected = right.clone().update(&data).finalize();
    assert_eq!(start.clone().update(&data).finalize().as_bytes(), expected.as_bytes(), "{} bytes", data.len());
    everywhere(&data[before..], &[1], |device, rest, place| {
        let mut hasher = start.clone();
        device.absorb(hasher.update(&data[..before]), rest).unwrap();
        assert_eq!(hasher.finalize().as_bytes(), expected.as_bytes(), "{before} + {len} bytes on {place}");
    });
}

#[test]
fn blake3_of_every_small_count_of_chunks() {
    for mode in modes() {
        for len in (0..=34).flat_map(|chunks| [chunks * KIB, chunks * KIB + 1, chunks * KIB + 1023]) {
            check_blake3(&mode, 0, len);
        }
    }
}

#[test]
fn blake3_around_each_power_of_two() {
    for (power, mode) in (16..=23).zip(modes().iter().cycle()) {
        for len in [(1 << power) - 1, 1 << power, (1 << power) + 1, (1 << power) + KIB + 1, (3 << power) / 2 + 777] {
            check_blake3(mode, 0, len);
        }
    }
}

#[test]
fn one_long_message_needs_no_device() {
    let data = pat(5 * MIB + 1);
    for hash in [Hash::BLAKE3, Hash::SHA256, Hash::BLAKE2B_512] {
        assert_eq!(hash.hash(&data).unwrap().as_bytes(), oracle::hash(&hash, &data), "{hash}");
    }
}

#[test]
fn blake3_goes_on_from_any_position() {
    for (before, mode) in
        [1, 64, KIB - 1, KIB, KIB + 1, 3 * KIB, 4 * KIB, 255 * KIB + 5].iter().zip(modes().iter().cycle())
    {
        for len in [0, 1, KIB - 1, KIB, 5 * KIB, 300 * KIB + 3] {
            check_blake3(mode, *before, len);
        }
    }
}

#[test]
fn long_and_short_blake3_messages_share_a_batch() {
    let offsets = offsets(1, &[MIB + 1, 0, 100, MIB, 2 * MIB + 5, MIB + KIB, 65 * KIB, 3]);
    let data = random_bytes(1, 6 * MIB);
    for (mut hasher, mut right) in modes() {
        hasher.update(b"prefix");
        right.update(b"prefix");
        let finish = |message| right.clone().update(message).finalize().as_bytes().to_vec();
        let ragged: Vec<_> = cut(&data, &offsets).map(finish).collect();
        let blocks: Vec<_> = data.chunks(2 * MIB - 9).map(finish).collect();
        everywhere(&data, &[], |device, data, place| {
            assert_digests(device.finish_batch(&hasher, Messages::ragged(data, &offsets)), &ragged, place);
            assert_digests(device.finish_batch(&hasher, Messages::blocks(data, 2 * MIB - 9)), &blocks, place);
        });
    }
}

#[test]
fn long_blake3_messages_from_a_callback() {
    let len = MIB + 8;
    let data = random_bytes(2, 2 * MIB + 16);
    let messages = Messages::from_fn(2, len, |range, out| {
        out.copy_from_slice(&data[range.start * len..range.end * len]);
        Ok(())
    });
    let expected = oracle::hash_each(&Hash::BLAKE3, data.chunks(len));
    for device in devices() {
        assert_digests(device.hash_batch(Hash::BLAKE3, messages.clone()), &expected, &format!("{device:?}"));
    }
}

/// A reader that returns odd numbers of bytes, with an `Interrupted` error before each read.
struct Awkward<'a>(&'a [u8], bool);

impl Read for Awkward<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        let len = out.len().min(100_003);
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { self.0.read(&mut out[..len]) }
    }
}

#[test]
fn readers_that_end_around_a_segment() {
    let data = pat(64 * MIB + 2);
    let cases = [0, 1, 64 * KIB - 1, 64 * KIB, 64 * KIB + 1, 32 * MIB, 32 * MIB + 1, 64 * MIB + 2]
        .map(|len| (Hash::BLAKE3, len));
    for (hash, len) in cases.into_iter().chain([(Hash::BLAKE2B_512, 32 * MIB + 128)]) {
        let expected = oracle::hash(&hash, &data[..len]);
        for device in devices() {
            let mut hasher = Hasher::new(&hash).unwrap();
            assert_eq!(device.absorb_reader(&mut hasher, Awkward(&data[..len], false)).unwrap(), len as u64);
            assert_eq!(hasher.finalize().as_bytes(), expected, "{hash} of {len} bytes on {device:?}");
        }
    }
}

#[test]
fn a_reader_that_fails_leaves_the_hasher_as_it_was() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk is gone"))
        }
    }
    for device in devices() {
        let mut hasher = Hasher::new(Hash::BLAKE3).unwrap();
        let reader = io::repeat(1).take(33 * MIB as u64).chain(Broken);
        let error = device.absorb_reader(hasher.update(b"kept"), reader).unwrap_err();
        assert_eq!(error.to_string(), "the disk is gone");
        assert_eq!(hasher.finalize().as_bytes(), blake3::hash(b"kept").as_bytes());
    }
}

#[test]
fn extended_output_from_any_offset() {
    for (mut hasher, mut right) in modes() {
        for len in [0, 64, 960, 1, 5000] {
            hasher.update(&pat(len));
            let mut reader = right.update(&pat(len)).finalize_xof();
            for (offset, len) in [(0, 0), (0, 131), (1, 63), (63, 2), (64, 64), ((64 << 32) - 5, 70), (u64::MAX - 9, 9)]
            {
                let mut found = vec![0; len];
                let mut expected = vec![0; len];
                hasher.finalize_extended(offset, &mut found).unwrap();
                reader.set_position(offset);
                reader.fill(&mut expected);
                assert_eq!(found, expected, "{len} bytes from {offset}");
            }
        }
    }
}
