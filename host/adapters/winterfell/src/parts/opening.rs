//! Openings of a tree on the device, in Winterfell's form.

use hashgrove::stark::{RebuildableTree, finish, siblings};
use hashgrove::{Device, Result, Tree};
use winter_prover::crypto::{BatchMerkleProof, Hasher, MerkleTreeError};

use crate::convert::hasher::stock_digest;
use crate::convert::paths::batch_proof;
use crate::process::device;

/// The data that a tree is built over. It stays on the host, so that the tree can be rebuilt if the device fails.
pub(crate) trait Leaves {
    type Hasher: Hasher;

    /// Builds the tree. Its leaf count is a power of two, and at least 2.
    fn commit(&self, device: &Device) -> Result<Tree>;
}

type DigestOf<L> = <<L as Leaves>::Hasher as Hasher>::Digest;
type Opened<L, Proof> = Result<(Vec<DigestOf<L>>, Proof), MerkleTreeError>;

/// Leaves, and the tree over them.
pub(crate) struct Committed<L> {
    pub leaves: L,
    nodes: RebuildableTree,
}

impl<L: Leaves> Committed<L> {
    pub fn new(leaves: L) -> Self {
        let device = device();
        let tree = on_the_cpu_at_worst(finish(&device, |device| leaves.commit(device)));
        Self { nodes: RebuildableTree::new(&device, tree), leaves }
    }

    pub fn leaf_count(&self) -> usize {
        self.nodes.tree().leaf_count() as usize
    }

    pub fn root(&self) -> DigestOf<L> {
        stock_digest::<L::Hasher>(self.nodes.tree().root().as_bytes())
    }

    /// A leaf and its path, as `MerkleTree::prove` gives them.
    pub fn open(&self, index: usize) -> Result<(DigestOf<L>, Vec<DigestOf<L>>), MerkleTreeError> {
        let (leaves, proof) = self.open_many(&[index])?;
        Ok((leaves[0], proof.nodes.concat()))
    }

    /// Leaves and their proof, as `MerkleTree::prove_batch` gives them.
    pub fn open_many(&self, indices: &[usize]) -> Opened<L, BatchMerkleProof<L::Hasher>> {
        self.check_indices(indices)?;
        let depth = self.nodes.tree().depth();
        let positions: Vec<_> =
            indices.iter().map(|&index| (0, index as u64)).chain(siblings(indices, depth)).collect();
        let nodes = on_the_cpu_at_worst(self.nodes.nodes(&positions, |device| self.leaves.commit(device)));
        let mut nodes = nodes.iter().map(|node| node.as_bytes());
        let leaves = nodes.by_ref().take(indices.len()).map(stock_digest::<L::Hasher>).collect();
        Ok((leaves, batch_proof(indices, depth, nodes)))
    }

    /// Refuses the indices that Winterfell would.
    fn check_indices(&self, indices: &[usize]) -> Result<(), MerkleTreeError> {
        if let Some(&index) = indices.iter().find(|&&index| index >= self.leaf_count()) {
            return Err(MerkleTreeError::LeafIndexOutOfBounds(self.leaf_count(), index));
        }
        let mut sorted = indices.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        match sorted.len() {
            0 => Err(MerkleTreeError::TooFewLeafIndexes),
            len if len < indices.len() => Err(MerkleTreeError::DuplicateLeafIndex),
            _ => Ok(()),
        }
    }
}

/// The jobs here are well formed, so one that also fails on the CPU has run out of the host's memory.
fn on_the_cpu_at_worst<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("the CPU failed too: {error}"))
}
