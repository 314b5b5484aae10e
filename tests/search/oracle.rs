//! Slow, obvious references, on other crates' hashes.

use std::fmt::Debug;

use hashgrove::{Device, Digest, Error, Hash, Hit, Messages, Result};
use num_bigint::BigUint;

use common::crates;

pub fn blake2b(len: usize, message: &[u8]) -> Vec<u8> {
    crates::blake2b(len, &[], message)
}

/// The digest from another crate or, if no crate here has the hash, from our own batches.
pub fn digest(hash: &Hash, message: &[u8]) -> Vec<u8> {
    let ours = || Device::cpu().hash_batch(hash, Messages::fixed(message, message.len()))?.to_bytes();
    crates::digest(hash, message).unwrap_or_else(|| ours().unwrap())
}

/// The digest of `bytes` with a nonce of `width` bytes written at `offset`.
pub fn with_nonce(hash: &Hash, bytes: &[u8], offset: usize, width: usize, nonce: u64) -> Vec<u8> {
    digest(hash, &[&bytes[..offset], &nonce.to_le_bytes()[..width], &bytes[offset + width..]].concat())
}

pub fn autolykos_element(height: u32, index: u32) -> Vec<u8> {
    static NUMBERS: std::sync::LazyLock<Vec<u8>> =
        std::sync::LazyLock::new(|| (0..1024u64).flat_map(u64::to_be_bytes).collect());
    blake2b(32, &[&index.to_be_bytes()[..], &height.to_be_bytes(), &NUMBERS].concat()).split_off(1)
}

pub fn autolykos_hit(message: &[u8], height: u32, table_size: u32, nonce: u64) -> Vec<u8> {
    let element =
        |bytes: &[u8]| autolykos_element(height, (BigUint::from_bytes_be(bytes) % table_size).try_into().unwrap());
    let input = [message, &nonce.to_be_bytes()].concat();
    let ring = blake2b(32, &[element(&blake2b(32, &input)[24..]), input].concat()).repeat(2);
    let sum: BigUint = (0..32).map(|k| BigUint::from_bytes_be(&element(&ring[k..k + 4]))).sum();
    blake2b(32, &bytes_of_number(&sum))
}

/// A number below 2^256, as 32 big-endian bytes.
pub fn bytes_of_number(number: &BigUint) -> Vec<u8> {
    hex::decode(format!("{number:064x}")).unwrap()
}

pub fn pairs(hits: impl IntoIterator<Item = Hit>) -> Vec<(u64, Vec<u8>)> {
    hits.into_iter().map(|hit| (hit.nonce, hit.digest.as_bytes().to_vec())).collect()
}

pub fn nonces(hits: Result<Vec<Hit>>) -> Vec<u64> {
    hits.unwrap().iter().map(|hit| hit.nonce).collect()
}

/// The digest plus one, which is the lowest target that the digest meets.
pub fn successor(digest: &Digest) -> Vec<u8> {
    (BigUint::from_bytes_be(digest.as_bytes()) + 1u8).to_bytes_be()
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, words: &str) {
    match result {
        Err(Error::Invalid(message) | Error::Malformed(message)) => assert!(message.contains(words), "{message}"),
        other => panic!("{other:?} is not a refusal with {words:?}"),
    }
}
