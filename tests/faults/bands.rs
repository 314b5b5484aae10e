//! Long messages, which are gathered into bands so that a launch has enough of them.
//!
//! The mock's card is full with 256 threads. On one thread of the host, 256 messages of more than 8 KiB are more than
//! an upload has in flight, so they go through bands.

use hashgrove::{Device, Error, Field, Hash, Messages, Rows};
use sha1::{Digest, Sha1};

use crate::{assert_works, on_threads};
use common::{random_bytes, random_elements};
use mock::Mock;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// A card with room for the smallest band, and little else.
const SMALL_CARD: usize = 3 * MIB;

/// Hashes a batch on a card of `memory` bytes, compares it with `plain`, and returns the number of launches.
#[track_caller]
fn launches<'a>(mock: &Mock, memory: usize, batch: Messages, plain: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    mock.configure(&format!("memory={memory}"));
    let digests = on_threads(1, || Device::cuda(0).unwrap().hash_batch(Hash::SHA1, batch)?.to_bytes()).unwrap();
    assert!(digests == plain.into_iter().flat_map(Sha1::digest).collect::<Vec<_>>());
    mock.count("launches")
}

#[test]
fn wide_rows_take_turns_in_two_bands_of_bounded_size() {
    let mock = Mock::take("");
    let len = 24 * KIB + 1;
    let data = random_bytes(1, 26 * MIB);
    assert_eq!(launches(&mock, 1 << 30, Messages::blocks(&data, len), data.chunks(len)), 3);
    assert!((23 * MIB..25 * MIB).contains(&(mock.count("peak_bytes") as usize)), "{}", mock.report());
}

#[test]
fn every_source_fills_one_band_or_several_on_a_small_card() {
    let mock = Mock::take("");
    let field = Field::Goldilocks;
    let height = 75;
    let width = 6001;
    let data = random_elements(field, 2, height * width);
    let len = 8 * width;
    let words = data.as_chunks::<8>().0;
    let columns: Vec<_> = (0..height * width).map(|i| words[i % height * width + i / height]).collect();
    let padded = data.chunks(len).collect::<Vec<_>>().join(&[9u8; 3][..]);
    let callback = |rows: std::ops::Range<usize>, out: &mut [u8]| {
        out.copy_from_slice(&data[rows.start * len..rows.end * len]);
        Ok(())
    };
    for (memory, expected) in [(1 << 30, 1), (SMALL_CARD, 3)] {
        for (source, batch) in [
            ("packed", Messages::fixed(&data, len)),
            ("strided", Messages::strided(&padded, height, len, len + 3)),
            ("columns", Rows::column_major(field, columns.as_flattened(), height, width).into()),
            ("a callback", Messages::from_fn(height, len, callback)),
        ] {
            assert_eq!(launches(&mock, memory, batch, data.chunks(len)), expected, "{source} in {memory} bytes");
        }
    }
}

#[test]
fn rows_longer_than_a_piece_share_a_launch() {
    let mock = Mock::take("");
    let len = 2 * MIB + 5;
    // With fewer rows, the host would be faster.
    let data = random_bytes(3, 14 * len);
    let callback = |rows: std::ops::Range<usize>, out: &mut [u8]| {
        out.copy_from_slice(&data[rows.start * len..rows.end * len]);
        Ok(())
    };
    assert_eq!(launches(&mock, 1 << 30, Messages::from_fn(14, len, callback), data.chunks(len)), 1);
    assert_eq!(launches(&mock, SMALL_CARD, Messages::fixed(&data, len), data.chunks(len)), 14);
}

#[test]
fn ragged_messages_share_a_band_with_their_offsets() {
    let mock = Mock::take("");
    let mut offsets = vec![7];
    let long = (0..75).map(|i| 21 * KIB + i);
    // The offsets of the short messages are more than a small copy.
    for len in long.clone().chain([0]).chain((0..40_000).map(|i| i % 5)).chain(long).chain([0]) {
        offsets.push(offsets[offsets.len() - 1] + len as u64);
    }
    let data = random_bytes(4, offsets[offsets.len() - 1] as usize);
    let plain = || offsets.windows(2).map(|ends| &data[ends[0] as usize..ends[1] as usize]);
    assert_eq!(launches(&mock, 1 << 30, Messages::ragged(&data, &offsets), plain()), 1);
    // This card has room for all the messages and their digests, but then not for the offsets.
    assert!(launches(&mock, data.len() + MIB + 64 * KIB, Messages::ragged(&data, &offsets), plain()) > 1);
}

#[test]
fn matrices_from_both_sides_are_joined_in_bands_that_fit() {
    let _mock = Mock::take(&format!("memory={}", 5 * MIB));
    let field = Field::BabyBear;
    let height = 400;
    let data = random_elements(field, 5, height * 1500);
    let leaves = |device: &Device| {
        let buffer = device.upload(&data)?;
        let parts = [Rows::column_major(field, &buffer, height, 1500), Rows::row_major(field, &data, height, 300)];
        device.commit_matrices(Hash::SHA1, &parts)?.level(0)
    };
    assert!(leaves(&Device::cuda(0).unwrap()).unwrap() == leaves(&Device::cpu()).unwrap());
}

#[test]
fn an_error_in_a_later_band_names_its_cause_and_the_device_works_afterwards() {
    let _mock = Mock::take(&format!("memory={SMALL_CARD}"));
    let device = Device::cuda(0).unwrap();
    let field = Field::BabyBear;
    let height = 100;
    let width = 8 * KIB;
    let error = |hash, batch: Messages| on_threads(1, || device.hash_batch(hash, batch)).unwrap_err();

    let mut words = vec![1u32; height * width];
    words[98 * width + 5] = field.modulus() as u32;
    let found = error(Hash::POSEIDON2_BABYBEAR_16, Rows::row_major(field, &words, height, width).into());
    assert!(matches!(found, Error::NotCanonical { index: 98, .. }), "{found}");

    let failing = |rows: std::ops::Range<usize>, _: &mut [u8]| match rows.contains(&98) {
        true => Err(std::io::Error::other("row 98 is lost")),
        false => Ok(()),
    };
    let found = error(Hash::SHA1, Messages::from_fn(height, 4 * width, failing));
    assert!(found.to_string().contains("row 98 is lost"), "{found}");

    let found = error(Hash::SHA1, Messages::from_fn(40, SMALL_CARD, |_, _| Ok(())));
    assert!(matches!(found, Error::OutOfMemory { needed, .. } if needed == SMALL_CARD as u64), "{found}");
    assert_works(&device);
}
