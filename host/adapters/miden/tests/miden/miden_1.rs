//! Miden 1.0: the shared tests, and Eidos against Miden's own.

#[path = "shared/mod.rs"]
mod shared;

use hashgrove::{Device, Digest, Hash, Messages};
use release::miden_core::field::QuadFelt;
use release::miden_core::{Felt, Word};
use release::miden_crypto::hash::eidos::Eidos;
use release::miden_crypto::merkle::MerkleTree;
use release::miden_crypto::stark::air::{MultiAir, Statement};

use crate::v1 as release;

pub use release::miden_air::config::eidos_config as field_config;

/// The rows of the tallest table in a program of `programs::ORDERS`.
const ORDER_LOG_ROWS: usize = 13;

fn statement<MA: MultiAir<Felt, QuadFelt>>(airs: MA, public_values: Vec<Felt>) -> Statement<Felt, QuadFelt, MA> {
    let each = (0..airs.airs().len()).map(|index| (index, public_values.clone())).collect();
    Statement::new(airs, each, Vec::new()).unwrap()
}

fn bytes(elements: &[Felt]) -> Vec<u8> {
    elements.iter().flat_map(|element| element.as_canonical_u64().to_le_bytes()).collect()
}

fn digest(word: Word) -> Digest {
    Digest::from_bytes(&bytes(word.as_elements())).unwrap()
}

#[test]
fn eidos_is_midens() {
    let element = |index: u64| Felt::new_unchecked(Felt::ORDER - 1 - index * index * 0x0123_4567_89ab);
    let elements = Vec::from_iter((0..40).map(element));
    for len in 0..=elements.len() {
        assert_eq!(Hash::EIDOS.hash(&bytes(&elements[..len])).unwrap(), digest(Eidos::hash_elements(&elements[..len])));
    }
    let leaves = Vec::from_iter(elements.chunks(5).map(Eidos::hash_elements));
    let parent = Hash::EIDOS.merge(&digest(leaves[0]), &digest(leaves[1])).unwrap();
    assert_eq!(parent, digest(Eidos::merge(&[leaves[0], leaves[1]])));
    let tree =
        Device::cpu().commit(hashgrove::Scheme::plain(Hash::EIDOS), Messages::fixed(&bytes(&elements), 40)).unwrap();
    assert_eq!(tree.root(), digest(MerkleTree::new(leaves).unwrap().root()));
}
