//! Trees over ready leaves, as FRI builds them, against `MerkleTree`.

use hashgrove_winterfell::{GpuHasher, GpuTree};
use winter_prover::Serializable;
use winter_prover::crypto::hashers::{Blake3_256, Rp64_256};
use winter_prover::crypto::{MerkleTree, MerkleTreeError, VectorCommitment};

use crate::air::F;
use crate::choose_device;

pub fn leaves<H: GpuHasher>(count: usize) -> Vec<H::Digest> {
    (0..count).map(|index| H::hash(&index.to_le_bytes())).collect()
}

pub fn opened<H: GpuHasher>(
    tree: &impl VectorCommitment<H, Error = MerkleTreeError>,
    indices: &[usize],
) -> Result<(Vec<H::Digest>, Vec<u8>), MerkleTreeError> {
    tree.open_many(indices).map(|(leaves, proof)| (leaves, proof.to_bytes()))
}

fn both<H: GpuHasher>(count: usize) -> (GpuTree<H>, MerkleTree<H>) {
    choose_device();
    (GpuTree::new(leaves::<H>(count)).unwrap(), MerkleTree::new(leaves::<H>(count)).unwrap())
}

#[test]
fn every_leaf_and_every_set_of_leaves_of_small_trees() {
    for count in [2, 4, 8] {
        let (ours, stock) = both::<Rp64_256>(count);
        assert_eq!((ours.commitment(), ours.domain_len()), (stock.commitment(), count));
        for index in 0..=count {
            assert_eq!(ours.open(index), stock.open(index));
        }
        for set in 0..1 << count {
            let indices: Vec<_> = (0..count).rev().filter(|index| set >> index & 1 == 1).collect();
            assert_eq!(opened(&ours, &indices), opened(&stock, &indices), "{indices:?} of {count}");
        }
    }
}

#[test]
fn scattered_leaves_of_a_large_tree_verify_and_others_do_not() {
    type H = Blake3_256<F>;
    let (ours, stock) = both::<H>(1 << 13);
    for count in 2..80 {
        // The triangular numbers below 2^k are distinct modulo 2^k.
        let indices: Vec<_> = (0..count).map(|i| i * (i + 1) / 2 * (2 * count + 1) % (1 << 13)).collect();
        assert_eq!(opened(&ours, &indices), opened(&stock, &indices));
        let (mut leaves, proof) = ours.open_many(&indices).unwrap();
        assert_eq!(GpuTree::<H>::verify_many(ours.commitment(), &indices, &leaves, &proof), Ok(()));
        leaves.swap(0, 1);
        assert!(GpuTree::<H>::verify_many(ours.commitment(), &indices, &leaves, &proof).is_err());
    }
    let (leaf, path) = ours.open(77).unwrap();
    assert_eq!(GpuTree::<H>::verify(ours.commitment(), 77, leaf, &path), Ok(()));
    assert!(GpuTree::<H>::verify(ours.commitment(), 78, leaf, &path).is_err());
}

#[test]
fn bad_counts_and_indices_get_the_stock_errors() {
    let (ours, stock) = both::<Rp64_256>(8);
    for indices in [&[][..], &[3, 3], &[1, 8], &[2, 2, usize::MAX]] {
        assert_eq!(opened(&ours, indices).unwrap_err(), opened(&stock, indices).unwrap_err());
    }
    for leaves in [0, 1, 3, 12].map(leaves::<Rp64_256>) {
        assert_eq!(GpuTree::<Rp64_256>::new(leaves.clone()).err(), MerkleTree::<Rp64_256>::new(leaves).err());
    }
}
