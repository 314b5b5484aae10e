//! A few long messages go where they are faster than on a GPU thread each: to the host, or to BLAKE3's tiles.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hashgrove::{Array, Device, Encoding, Error, Field, Hash, Hasher, Layout, Messages, Result, Rows};

use crate::on_threads;
use common::{random_bytes, random_elements};
use mock::Mock;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Compares a job on the card with the same on the CPU, and gives its number of launches.
#[track_caller]
fn launches(mock: &Mock, job: impl Fn(&Device) -> Result<Vec<u8>> + Sync) -> u64 {
    mock.configure("");
    assert!(on_threads(2, || job(&Device::cuda(0).unwrap())).unwrap() == job(&Device::cpu()).unwrap());
    mock.count("launches")
}

#[test]
fn two_long_rows_of_any_serial_hash_take_no_launch() {
    let mock = Mock::take("");
    for hash in Hash::all().filter(|hash| *hash != Hash::BLAKE3) {
        // Eidos is over a field, but as fast as a byte hash.
        let len = if hash.field().is_some() && hash != Hash::EIDOS { 32 * KIB } else { 256 * KIB };
        let field = hash.field().unwrap_or(Field::Goldilocks);
        let data = random_elements(field, 1, (2 * len + 8) / field.element_len());
        let launched = launches(&mock, |device| {
            let buffer = device.upload(&data)?;
            let on_card = device.hash_batch(&hash, Messages::strided(&buffer, 2, len, len + 8))?.to_bytes()?;
            assert_eq!(on_card[hash.digest_len()..], *hash.hash(&data[len + 8..])?.as_bytes(), "{hash}");
            let arrays = [Array::contiguous(&buffer), Array::new(&buffer, 8, len, &[])?];
            assert_eq!(device.hash_arrays(&hash, &arrays)?[0], hash.hash(&data)?, "{hash}");
            Ok([on_card, device.hash_batch(&hash, Messages::blocks(&data, len))?.to_bytes()?].concat())
        });
        assert_eq!(launched, 1, "{hash}: only the arrays' copy is a launch");
    }
}

#[test]
fn rows_longer_than_a_window_follow_a_key_and_a_prefix() {
    let mock = Mock::take("");
    let data = random_bytes(2, 9 * MIB + 3);
    let mut hasher = Hasher::blake2b(21, b"key").unwrap();
    hasher.update(b"prefix");
    let launched = launches(&mock, |device| {
        let buffer = device.upload(&data)?;
        let mut whole = hasher.clone();
        device.absorb(&mut whole, &buffer)?;
        let digests = device.finish_batch(&hasher, Messages::blocks(&buffer, 5 * MIB + 1))?.to_bytes()?;
        Ok([whole.finalize().as_bytes(), &digests].concat())
    });
    assert_eq!(launched, 0);
}

#[test]
fn matrices_of_any_layout_are_joined_converted_and_partitioned() {
    let mock = Mock::take("");
    let field = Field::BabyBear;
    let width = 70_001;
    let data = random_elements(field, 3, 2 * width);
    for hash in [Hash::POSEIDON2_BABYBEAR_16, Hash::SHA256, Hash::BLAKE3] {
        launches(&mock, |device| {
            let buffer = device.upload(&data)?;
            let on_card = Rows::column_major(field, &buffer, 2, width);
            let on_host = Rows::column_major(field, &data, 2, width).encoding(Encoding::Montgomery);
            let short = Rows::row_major(field, &buffer, 1, width);
            let mut roots = Vec::new();
            for matrices in [
                vec![on_card.clone(), on_host.clone(), short],
                vec![on_card.clone().partitioned(50_000)],
                vec![on_host],
                vec![on_card],
            ] {
                roots.extend(device.commit_matrices(&hash, &matrices)?.root().as_bytes());
            }
            Ok(roots)
        });
        let downloads = mock.calls("cuMemcpyDtoHAsync_v2");
        assert_eq!(downloads > 4, hash != Hash::BLAKE3, "{hash}: {downloads} downloads for four roots");
    }
}

#[test]
fn the_stragglers_of_a_ragged_batch_leave_the_rest_on_the_card() {
    let mock = Mock::take("");
    let mut offsets = vec![3];
    for i in 0..6000 {
        offsets.push(offsets[i] + if i % 2000 == 1000 { MIB } else { i % 50 } as u64);
    }
    let data = random_bytes(4, offsets[6000] as usize);
    let launched = launches(&mock, |device| {
        let on_card = device.hash_batch(Hash::SHA1, Messages::ragged(&device.upload(&data)?, &offsets))?.to_bytes()?;
        Ok([on_card, device.hash_batch(Hash::SHA1, Messages::ragged(&data, &offsets))?.to_bytes()?].concat())
    });
    assert_eq!(launched, 2 * 4);
}

#[test]
fn the_earliest_bad_element_is_named_whichever_side_finds_it() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let offsets = Vec::from_iter((0..=1000).map(|row| 4 * row + if row > 500 { 256 * KIB as u64 } else { 0 }));
    for rows in [[7, 500], [500, 900], [900, 901]] {
        let mut words = vec![1; offsets[1000] as usize / 4];
        rows.iter().for_each(|&row| words[offsets[row] as usize / 4] = u32::MAX);
        let error = device.hash_batch(Hash::POSEIDON2_BABYBEAR_16, Messages::ragged(&words, &offsets)).unwrap_err();
        assert!(matches!(error, Error::NotCanonical { index, .. } if index == rows[0] as u64), "{rows:?}: {error}");
    }
}

#[test]
fn long_blake3_rows_share_a_few_launches() {
    let mock = Mock::take("");
    let data = random_bytes(5, 5 * MIB + 9);
    let keyed = Hasher::blake3_keyed(&[7; 32]).unwrap();
    // A launch hashes the tiles of 256 KiB, and another merges them. The first case ends in a short row, which takes a third.
    for (len, expected) in [(MIB + 1, 3), (300 * KIB, 2), (100 * KIB, 1)] {
        let on_card =
            |device: &Device| device.finish_batch(&keyed, Messages::blocks(&device.upload(&data)?, len))?.to_bytes();
        let on_host = |device: &Device| device.hash_batch(Hash::BLAKE3, Messages::blocks(&data, len))?.to_bytes();
        let counts = [launches(&mock, on_card), launches(&mock, on_host)];
        assert_eq!(counts, [expected; 2], "rows of {len} bytes");
    }
}

#[test]
fn a_blake3_row_of_a_matrix_has_no_limit() {
    let mock = Mock::take("");
    let data = random_elements(Field::Goldilocks, 6, 600_000);
    let mut prefix = Hasher::new(Hash::BLAKE3).unwrap();
    prefix.update(b"prefix");
    launches(&mock, |device| {
        let buffer = device.upload(&data)?;
        let row = Rows::row_major(Field::Goldilocks, &buffer, 1, 600_000);
        let joined =
            device.commit_matrices(Hash::BLAKE3, &[row.clone(), Rows::row_major(Field::Goldilocks, &data, 1, 2)])?;
        assert_eq!(joined.root().as_bytes(), blake3::hash(&[&data, &data[..16]].concat()).as_bytes());
        device.finish_batch(&prefix, row)?.to_bytes()
    });
}

#[test]
fn the_host_stops_between_groups_of_rows_once_it_is_cancelled() {
    let mock = Mock::take("");
    let flag = Arc::new(AtomicBool::new(false));
    let device = Device::cuda(0).unwrap().cancelled_by(flag.clone());
    let rows = Rows::from_fn(Field::BabyBear, 3, MIB, |rows, _| {
        assert_eq!(rows.start, 0, "a second row was asked for");
        flag.store(true, Ordering::Relaxed);
        Ok(())
    });
    assert!(matches!(on_threads(1, || device.hash_batch(Hash::SHA256, rows)), Err(Error::Cancelled)));
    assert_eq!(mock.count("launches"), 0);
}

#[test]
fn a_download_reports_the_bad_element_of_an_earlier_step() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let buffer = device.upload(&random_bytes(7, MIB)).unwrap();
    let mut words = [0; 100];
    words[99] = u32::MAX;
    let outcome = device.pipeline(|pipeline| {
        pipeline.upload(Rows::row_major(Field::BabyBear, &words, 100, 1), Layout::default())?;
        pipeline.commit(Hash::SHA256, &[Rows::row_major(Field::BabyBear, &buffer, 1, MIB / 4)]).map(drop)
    });
    assert!(matches!(outcome, Err(Error::NotCanonical { index: 99, .. })), "{outcome:?}");
}

#[test]
fn a_full_card_joins_fewer_rows_at_a_time() {
    let _mock = Mock::take(&format!("memory={}", 7 * MIB));
    let data = random_elements(Field::BabyBear, 8, MIB);
    let root = |device: Device| {
        let buffer = device.upload(&data)?;
        let rows = Rows::row_major(Field::BabyBear, &buffer, 4, MIB / 4);
        on_threads(2, || device.commit_matrices(Hash::SHA256, &[rows.clone(), rows])).map(|tree| tree.root())
    };
    assert_eq!(root(Device::cuda(0).unwrap()).unwrap(), root(Device::cpu()).unwrap());
}

#[test]
fn empty_messages_take_any_route() {
    let mock = Mock::take("");
    let data = random_elements(Field::BabyBear, 9, 64 * KIB);
    let end = data.len() as u64;
    for hash in [Hash::POSEIDON2_BABYBEAR_16, Hash::SHA256, Hash::BLAKE3] {
        launches(&mock, |device| {
            let buffer = device.upload(&data)?;
            let row = |width| Rows::column_major(Field::BabyBear, &buffer, 1, width);
            let mut bytes = device.commit_matrices(&hash, &[row(0), row(64 * KIB), row(0)])?.level(0)?;
            let offsets = [0, 0, end, end];
            for messages in [Messages::ragged(&buffer, &offsets), Messages::ragged(&data, &offsets), row(0).into()] {
                bytes.extend(device.hash_batch(&hash, messages)?.to_bytes()?);
            }
            Ok(bytes)
        });
    }
}
