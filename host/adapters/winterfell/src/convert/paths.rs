//! Winterfell's Merkle tree, and its proof of several leaves.

use winter_prover::crypto::{BatchMerkleProof, Hasher, MerkleTree};

use super::hasher::stock_digest;

/// A type that commits as Winterfell's `MerkleTree` does. No other crate can name this trait.
pub trait BinaryTree {}

impl<H: Hasher> BinaryTree for MerkleTree<H> {}

/// The proof of `leaves`, given the bytes of their [siblings](hashgrove::stark::siblings) in a tree of this depth.
///
/// It has one list of nodes for each pair of leaves with an opened leaf. A missing sibling of the level's `i`-th known node
/// goes to list `i`. At the leaves, `i` counts pairs instead.
pub fn batch_proof<'a, H: Hasher>(
    leaves: &[usize],
    depth: u32,
    mut siblings: impl Iterator<Item = &'a [u8]>,
) -> BatchMerkleProof<H> {
    let mut known = leaves.to_vec();
    known.sort_unstable();
    known.dedup();
    let mut nodes = vec![Vec::new(); families(&known).count()];
    for level in 0..depth {
        let mut rank = 0;
        for family in families(&known) {
            if family.len() == 1 {
                nodes[rank].extend(siblings.next().map(stock_digest::<H>));
            }
            rank += if level == 0 { 1 } else { family.len() };
        }
        known = families(&known).map(|family| family[0] / 2).collect();
    }
    BatchMerkleProof { nodes, depth: depth as u8 }
}

/// Sorted nodes of one level, grouped by their parent.
fn families(nodes: &[usize]) -> impl Iterator<Item = &[usize]> {
    nodes.chunk_by(|a, b| a / 2 == b / 2)
}
