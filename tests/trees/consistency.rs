//! RFC 6962's consistency proofs.

use ct_merkle::mem_backed_tree::MemoryBackedTree;
use hashgrove::{Device, Hash, Messages, SavedTree, Scheme, Verifier};

use crate::support::*;
use common::{devices, pat};

#[test]
fn every_pair_of_sizes_matches_ct_merkle_and_no_change_passes() {
    let entries = pat(33);
    let mut roots = Vec::new();
    let mut oracle = MemoryBackedTree::<sha2::Sha256, &[u8]>::new();
    for count in 1..=entries.len() {
        oracle.push(&entries[count - 1..count]);
        roots.push(digest(oracle.root().as_bytes()));
        for device in devices() {
            let tree = device.commit(Scheme::RFC6962, Messages::fixed(&entries[..count], 1)).unwrap();
            let verifier = verifier(&tree);
            for (old, &old_root) in (1..).zip(&roots) {
                let path = tree.prove_consistency(old).unwrap();
                assert_eq!(
                    joined(&path),
                    oracle.prove_consistency(count - old as usize).as_bytes(),
                    "{old} to {count}"
                );
                verifier.verify_consistency(&path, old_root, old).unwrap();

                assert_rejected(verifier.verify_consistency(&path, flipped(old_root, 0), old));
                assert_rejected(verifier.verify_consistency(&[&path[..], &[old_root]].concat(), old_root, old));
                let other = Verifier::new(Scheme::RFC6962, flipped(tree.root(), 0), count as u64).unwrap();
                assert_rejected(other.verify_consistency(&path, old_root, old));
                for i in 0..path.len() {
                    let mut forged = path.clone();
                    forged[i] = flipped(path[i], i);
                    assert_rejected(verifier.verify_consistency(&forged, old_root, old));
                    assert_rejected(verifier.verify_consistency(&path[..i], old_root, old));
                }
            }
        }
    }
}

#[test]
fn a_saved_tree_proves_the_same() {
    let tree = letters(&Device::cpu(), Scheme::RFC6962, "abcdefghijk");
    let folder = tempfile::tempdir().unwrap();
    tree.save(folder.path().join("log")).unwrap();
    let saved = SavedTree::load(folder.path().join("log")).unwrap();
    for old in 1..=11 {
        assert_eq!(saved.prove_consistency(old).unwrap(), tree.prove_consistency(old).unwrap());
    }
}

#[test]
fn senseless_sizes_and_other_schemes_are_refused() {
    let tree = letters(&Device::cpu(), Scheme::RFC6962, "abc");
    assert_invalid(tree.prove_consistency(0), "empty");
    assert_invalid(tree.prove_consistency(4), "3 leaves cannot extend one of 4");
    assert_invalid(verifier(&tree).verify_consistency(&[], tree.root(), 0), "empty");
    assert_rejected(verifier(&tree).verify_consistency(&[], tree.root(), u64::MAX));
    assert_invalid(letters(&Device::cpu(), Hash::SHA256, "abc").prove_consistency(1), "only the rfc6962 scheme");
}
