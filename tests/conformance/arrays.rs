//! Arrays with any strides, against a copy that takes one element at a time.

use hashgrove::{Array, Device, Error, Field, Hash, Integer};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use sha2::{Digest, Sha256};

use common::{assert_invalid, devices, random_bytes, seeded};

fn in_c_order(data: &[u8], start: usize, size: usize, axes: &[(usize, isize)]) -> Vec<u8> {
    let [(len, stride), inner @ ..] = axes else { return data[start..start + size].to_vec() };
    (0..*len as isize).flat_map(|i| in_c_order(data, start.wrapping_add_signed(i * stride), size, inner)).collect()
}

/// Checks a view's copy and its digests, from the host and from each device.
fn check(data: &[u8], start: usize, size: usize, axes: &[(usize, isize)]) {
    let expected = in_c_order(data, start, size, axes);
    for device in devices() {
        let buffer = device.upload(data).unwrap();
        let arrays = [Array::new(data, start, size, axes).unwrap(), Array::new(&buffer, start, size, axes).unwrap()];
        assert!(device.pack(&arrays[1]).unwrap().to_vec().unwrap() == expected);
        for (hash, digest) in
            [(Hash::BLAKE3, *blake3::hash(&expected).as_bytes()), (Hash::SHA256, Sha256::digest(&expected).into())]
        {
            let digests = device.hash_arrays(hash, &arrays).unwrap();
            assert!(digests.len() == 2 && digests.iter().all(|ours| ours.as_bytes() == digest), "{device:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_view_has_the_bytes_of_its_elements(
        axes in vec((select(&[0usize, 1, 2, 3, 3, 4, 17][..]), -40..40isize), 0..4),
        size in select(&[1usize, 2, 3, 4, 8, 16][..]),
        offset in select(&[0usize, 0, 1, 4][..]),
    ) {
        let axes: Vec<_> = axes.iter().map(|&(len, stride)| (len, stride * size as isize)).collect();
        check(&random_bytes(1, 4100 * size), 2048 * size + offset, size, &axes);
    }
}

#[test]
fn a_long_view_is_cut_inside_its_rows() {
    check(&random_bytes(2, 1100 * 333 * 3), 0, 3, &[(333, 3), (1100, 999)]);
    let data = random_bytes(3, 70_001);
    let axes = [(500, 0), (70_001, 1)];
    let digests = Device::cpu().hash_arrays(Hash::BLAKE3, &[Array::new(&data, 0, 1, &axes).unwrap()]).unwrap();
    assert_eq!(digests[0].as_bytes(), blake3::hash(&data.repeat(500)).as_bytes());
}

#[test]
fn many_arrays_keep_their_order() {
    let data = random_bytes(4, 600_000);
    let lens = [1025, 0, 600_000, 64, 262_144, 262_145, 1, 70_000];
    for device in devices() {
        let buffer = device.upload(&data).unwrap();
        let arrays = lens.map(|len| Array::contiguous(buffer.slice(0..len).unwrap()));
        for hash in [Hash::BLAKE3, Hash::KECCAK256] {
            assert_eq!(device.hash_arrays(&hash, &arrays).unwrap(), lens.map(|len| hash.hash(&data[..len]).unwrap()));
        }
        let words = device.upload(&[1, u64::MAX]).unwrap();
        let arrays = [Array::contiguous(&[1u64]), Array::new(&words, 0, 8, &[]).unwrap(), Array::contiguous(&words)];
        assert!(matches!(device.hash_arrays(Hash::RPO256, &arrays), Err(Error::NotCanonical { index: 2, .. })));
    }
}

#[test]
fn a_view_must_lie_in_its_data() {
    assert_invalid(Array::new(b"abcd", 0, 1, &[(5, 1)]), "bytes 0 to 4");
    assert_invalid(Array::new(b"abcd", 2, 1, &[(4, -1)]), "bytes -1 to 2");
    assert_invalid(Array::new(b"abcd", usize::MAX, 2, &[(2, isize::MIN)]), "spans");
    assert_invalid(Array::new(b"abcd", 0, 1, &[(1 << 32, 0); 2]), "more than");
    assert!(
        matches!(Array::new(b"abcd", 0, 1, &[(1, 0); 65]), Err(Error::Unsupported(text)) if text.contains("64 axes"))
    );
}

#[test]
fn integers_become_elements_only_within_the_field() {
    for device in devices() {
        let convert =
            |field, integer, bytes: &[u8]| device.to_elements(field, integer, &device.upload(bytes)?)?.to_vec();
        let p = Field::BabyBear.modulus();
        let top = [0, 0, 0, 0x80];
        assert_eq!(
            convert(Field::BabyBear, Integer::U64, &(p - 1).to_le_bytes()).unwrap(),
            (p as u32 - 1).to_le_bytes()
        );
        assert_eq!(convert(Field::Goldilocks, Integer::U32, &top).unwrap(), (1u64 << 31).to_le_bytes());
        for (field, integer, bytes) in [
            (Field::BabyBear, Integer::U64, &p.to_le_bytes()[..]),
            (Field::BabyBear, Integer::I64, &(1u64 << 32).to_le_bytes()),
            (Field::Goldilocks, Integer::I32, &top),
            (Field::Goldilocks, Integer::I64, &i64::MIN.to_le_bytes()),
        ] {
            let error = convert(field, integer, &[&vec![0; bytes.len()], bytes, bytes].concat()).unwrap_err();
            assert!(matches!(error, Error::NotCanonical { index: 1, .. }), "{error}");
        }
    }
}
