//! The reference results that the other tests compare with.
//!
//! For Poseidon2 the reference is the library's own single-message path. The Plonky3 adapter's tests check that path
//! against Plonky3, and these tests check every other path against it.

use hashgrove::{Digest, Field, Hash};

use crate::{elements, models, values};
use common::crates;

macro_rules! winterfell {
    ($crypto:ident, $math:ident, $message:expr) => {{
        use $crypto::{Digest, ElementHasher};
        let message = values(Field::Goldilocks, $message).into_iter().map($math::fields::f64::BaseElement::new);
        $crypto::hashers::Rp64_256::hash_elements(&message.collect::<Vec<_>>()).as_bytes().to_vec()
    }};
}

fn is_poseidon2(hash: &Hash) -> bool {
    hash.name().starts_with("poseidon2")
}

fn eidos(tag: u32, len: usize, message: &[u8]) -> Vec<u8> {
    elements(Field::Goldilocks, models::eidos(tag, len, &values(Field::Goldilocks, message)))
}

pub fn hash(hash: &Hash, message: &[u8]) -> Vec<u8> {
    match hash.name() {
        "plonky3-keccak" => models::plonky3_keccak(message),
        "rescue-prime-2021" => winterfell!(winter_crypto_2021, winter_math_2021, message),
        "rp64-256" => winterfell!(winter_crypto, winter_math, message),
        "rpo256" => elements(Field::Goldilocks, models::rpo256(&values(Field::Goldilocks, message))),
        "eidos" => eidos(0x0a01, message.len() / 8, message),
        _ if is_poseidon2(hash) => hash.hash(message).unwrap().as_bytes().to_vec(),
        name => crates::digest(hash, message).unwrap_or_else(|| panic!("{name} has no oracle: add one here")),
    }
}

pub fn hash_each<'a>(of: &Hash, messages: impl IntoIterator<Item = &'a [u8]>) -> Vec<Vec<u8>> {
    messages.into_iter().map(|message| hash(of, message)).collect()
}

pub fn merge(of: &Hash, left: &[u8], right: &[u8]) -> Vec<u8> {
    let digest = |bytes| Digest::from_bytes(bytes).unwrap();
    match of {
        _ if is_poseidon2(of) => of.merge(&digest(left), &digest(right)).unwrap().as_bytes().to_vec(),
        _ if *of == Hash::PLONKY3_SHA256_COMPRESS => models::sha256_compress(&[left, right].concat()),
        _ if *of == Hash::EIDOS => eidos(0, 0, &[left, right].concat()),
        _ => hash(of, &[left, right].concat()),
    }
}

/// The level above `level`. An odd node is merged with `pad` if there is one, and otherwise moves up.
pub fn parents(hash: &Hash, level: &[Vec<u8>], pad: Option<&Vec<u8>>) -> Vec<Vec<u8>> {
    let parent = |pair: &[Vec<u8>]| pair.get(1).or(pad).map_or(pair[0].clone(), |right| merge(hash, &pair[0], right));
    level.chunks(2).map(parent).collect()
}

/// Every level of a tree, from the leaves up.
pub fn levels(hash: &Hash, leaves: Vec<Vec<u8>>, pad: Option<&Vec<u8>>) -> Vec<Vec<Vec<u8>>> {
    std::iter::successors(Some(leaves), |level| (level.len() > 1).then(|| parents(hash, level, pad))).collect()
}
