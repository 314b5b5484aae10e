//! The vector commitment, through which FRI builds its trees.

use std::fmt;
use std::marker::PhantomData;

use hashgrove::{Device, Tree};
use rayon::prelude::*;
use winter_prover::crypto::{BatchMerkleProof, Digest, MerkleTree, MerkleTreeError, VectorCommitment};

use super::opening::{Committed, Leaves};
use crate::GpuHasher;
use crate::convert::paths::BinaryTree;

/// Replaces `MerkleTree`. The nodes stay on the device, and an opening fetches all that it needs in one job.
///
/// ```
/// use hashgrove_winterfell::GpuTree;
/// use winter_prover::crypto::{Hasher, MerkleTree, VectorCommitment, hashers::Rp64_256};
///
/// let leaves = (0..64).map(|byte| Rp64_256::hash(&[byte])).collect();
/// let tree = GpuTree::<Rp64_256>::new(leaves)?;
/// let (opened, proof) = tree.open_many(&[40, 3])?;
/// MerkleTree::verify_batch(&tree.commitment(), &[40, 3], &opened, &proof)?;
/// # Ok::<(), winter_prover::crypto::MerkleTreeError>(())
/// ```
pub struct GpuTree<H>(Committed<Digests<H>>);

impl<H> BinaryTree for GpuTree<H> {}

/// Leaf digests, as canonical bytes.
struct Digests<H>(Vec<[u8; 32]>, PhantomData<H>);

impl<H: GpuHasher> Leaves for Digests<H> {
    type Hasher = H;

    fn commit(&self, device: &Device) -> hashgrove::Result<Tree> {
        device.tree(H::HASH, self.0.as_flattened())
    }
}

impl<H: GpuHasher> VectorCommitment<H> for GpuTree<H> {
    type Options = ();
    type Proof = Vec<H::Digest>;
    type MultiProof = BatchMerkleProof<H>;
    type Error = MerkleTreeError;

    fn with_options(items: Vec<H::Digest>, (): ()) -> Result<Self, MerkleTreeError> {
        /// The fewest leaves that are worth a rayon task.
        const TASK: usize = 4096;
        match items.len() {
            count @ 0..2 => Err(MerkleTreeError::TooFewLeaves(2, count)),
            count if !count.is_power_of_two() => Err(MerkleTreeError::NumberOfLeavesNotPowerOfTwo(count)),
            _ => {
                let leaves = items.par_iter().with_min_len(TASK).map(Digest::as_bytes).collect();
                Ok(Self(Committed::new(Digests(leaves, PhantomData))))
            }
        }
    }

    fn commitment(&self) -> H::Digest {
        self.0.root()
    }

    fn domain_len(&self) -> usize {
        self.0.leaf_count()
    }

    fn get_proof_domain_len(proof: &Self::Proof) -> usize {
        MerkleTree::<H>::get_proof_domain_len(proof)
    }

    fn get_multiproof_domain_len(proof: &Self::MultiProof) -> usize {
        MerkleTree::<H>::get_multiproof_domain_len(proof)
    }

    fn open(&self, index: usize) -> Result<(H::Digest, Self::Proof), MerkleTreeError> {
        self.0.open(index)
    }

    fn open_many(&self, indices: &[usize]) -> Result<(Vec<H::Digest>, Self::MultiProof), MerkleTreeError> {
        self.0.open_many(indices)
    }

    fn verify(root: H::Digest, index: usize, item: H::Digest, proof: &Self::Proof) -> Result<(), MerkleTreeError> {
        MerkleTree::<H>::verify(root, index, item, proof)
    }

    fn verify_many(
        root: H::Digest,
        indices: &[usize],
        items: &[H::Digest],
        proof: &Self::MultiProof,
    ) -> Result<(), MerkleTreeError> {
        MerkleTree::verify_batch(&root, indices, items, proof)
    }
}

impl<H: GpuHasher> fmt::Debug for GpuTree<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuTree")
            .field("root", &self.0.root())
            .field("leaf_count", &self.0.leaf_count())
            .finish_non_exhaustive()
    }
}
