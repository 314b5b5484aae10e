//! The answers to the queries, in the forms of Winterfell's proof.

use std::collections::HashSet;

use hashgrove::stark::Answer;
use winter_air::proof::Queries;
use winter_prover::crypto::{BatchMerkleProof, ElementHasher, Hasher, MerkleTree};
use winter_prover::math::FieldElement;
use winter_prover::{ByteWriter, Serializable};

use crate::convert::element::{Element, F};
use crate::convert::paths::batch_proof;

/// The rows of one segment, and their proof.
pub fn segment_queries<H: ElementHasher<BaseField = F>>(answer: &Answer) -> Queries {
    Queries::new::<H, F, MerkleTree<H>>(paths(answer), rows(answer))
}

/// The bytes of a `FriProof`, which has no public constructor.
pub fn fri_bytes<H: Hasher, E: Element>(layers: &[Answer], remainder: &[E]) -> Vec<u8> {
    let mut bytes = vec![layers.len() as u8];
    for layer in layers {
        let values = rows(layer).concat();
        bytes.write_u32((values.len() * F::ELEMENT_BYTES) as u32);
        bytes.write_many(values);
        let paths = paths::<H>(layer).to_bytes();
        bytes.write_u32(paths.len() as u32);
        bytes.write_bytes(&paths);
    }
    bytes.write_u16((remainder.len() * E::ELEMENT_BYTES) as u16);
    bytes.write_many(remainder);
    // The logarithm of the number of partitions, of which FRI has one.
    bytes.write_u8(0);
    bytes
}

/// The row of each query that is the first to reach its leaf.
fn rows(answer: &Answer) -> Vec<Vec<F>> {
    let mut seen = HashSet::new();
    let firsts = answer.leaves().iter().enumerate().filter(|(_, leaf)| seen.insert(**leaf));
    firsts.map(|(query, _)| answer.rows(query).flat_map(|row| row.numbers()).map(F::new).collect()).collect()
}

fn paths<H: Hasher>(answer: &Answer) -> BatchMerkleProof<H> {
    batch_proof(answer.leaves(), answer.levels(), answer.siblings())
}
