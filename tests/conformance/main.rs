//! Every hash and operation against independent implementations, on every device.
//!
//! The CPU back end itself calls `sha2` and `blake3`. For those hashes, these tests are an independent check only of
//! the GPU, real or emulated.

mod arrays;
mod batches;
mod extensions;
mod fields;
mod groups;
mod known;
mod lifted;
mod long;
mod models;
mod oracle;
mod prefixes;
mod refusals;
mod rows;
mod trees;

use hashgrove::{Data, Device, Digests, Field, Hash, Result};

fn field_hashes() -> impl Iterator<Item = (Hash, Field)> {
    Hash::all().filter_map(|hash| Some((hash.clone(), hash.field()?)))
}

/// The size of one byte or field element. A message's length is a multiple of it.
fn unit(hash: &Hash) -> usize {
    hash.field().map_or(1, Field::element_len)
}

/// `len` bytes that `hash` accepts.
fn input(hash: &Hash, seed: usize, len: usize) -> Vec<u8> {
    match hash.field() {
        Some(field) => common::random_elements(field, seed as u64, len / field.element_len()),
        None => common::random_bytes(seed as u64, len),
    }
}

/// Little-endian elements of `field`.
fn elements(field: Field, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    values.into_iter().flat_map(|value| value.to_le_bytes().into_iter().take(field.element_len())).collect()
}

/// The inverse of [`elements`].
fn values(field: Field, bytes: &[u8]) -> Vec<u64> {
    let value = |word: &[u8]| word.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
    bytes.chunks(field.element_len()).map(value).collect()
}

/// The offsets of messages of these lengths that lie back to back from `start`.
fn offsets(start: usize, lengths: &[usize]) -> Vec<u64> {
    let ends = lengths.iter().scan(start, |end, len| {
        *end += len;
        Some(*end)
    });
    [start].into_iter().chain(ends).map(|offset| offset as u64).collect()
}

/// The messages that `offsets` cut `data` into.
fn cut<'a>(data: &'a [u8], offsets: &'a [u64]) -> impl Iterator<Item = &'a [u8]> {
    offsets.windows(2).map(|pair| &data[pair[0] as usize..pair[1] as usize])
}

/// Calls `check` on every device with `data` on the host, in a buffer, and at each of the byte offsets `shifts` in a
/// buffer. The last argument of `check` describes the placement.
fn everywhere(data: &[u8], shifts: &[usize], check: impl Fn(&Device, Data, &str)) {
    for device in common::devices() {
        check(&device, data.into(), &format!("{device:?}, from the host"));
        let buffer = device.upload(data).unwrap();
        if !buffer.is_on_gpu() {
            continue;
        }
        check(&device, (&buffer).into(), &format!("{device:?}, from a buffer"));
        for &shift in shifts {
            let buffer = device.upload(&[&vec![0xff; shift], data].concat()).unwrap();
            check(&device, buffer.slice(shift..buffer.len()).unwrap(), &format!("{device:?}, {shift} bytes in"));
        }
    }
}

/// Names the first digest that differs, which is easier to read than two long lists.
#[track_caller]
fn assert_same(found: &[u8], expected: &[Vec<u8>], case: &str) {
    assert_eq!(found.len(), expected.iter().map(Vec::len).sum::<usize>(), "the size of {case}");
    for (i, digest) in expected.iter().enumerate() {
        let found = &found[i * digest.len()..][..digest.len()];
        assert!(found == digest, "digest {i} of {case} is {}, not {}", hex::encode(found), hex::encode(digest));
    }
}

#[track_caller]
fn assert_digests(found: Result<Digests>, expected: &[Vec<u8>], case: &str) {
    let found = found.and_then(|digests| digests.to_bytes()).unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_same(&found, expected, case);
}
