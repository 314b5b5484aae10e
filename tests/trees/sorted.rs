//! The schemes that sort their pairs, against models on the `sha3` crate.

use hashgrove::{Device, Digest, Hash, Messages, Proof, Result, SavedTree, Scheme, Verifier};
use proptest::collection::vec;
use proptest::prelude::*;
use sha3::{Digest as _, Keccak256};

use crate::support::{
    assert_invalid, assert_malformed, assert_rejected, digest, flipped, joined, letters, seeded, verifier,
};
use common::{byte_hashes, devices};

/// As in Solidity's `MerkleProof`.
fn parent(a: Digest, b: Digest) -> Digest {
    digest(Keccak256::digest(joined(&[a.min(b), a.max(b)])))
}

fn openzeppelin_root(leaves: &[Digest]) -> Digest {
    let mut sorted = leaves.to_vec();
    sorted.sort();
    let mut nodes: Vec<_> = sorted[1..].iter().chain(sorted.iter().rev()).copied().collect();
    (0..leaves.len() - 1).rev().for_each(|i| nodes[i] = parent(nodes[2 * i + 1], nodes[2 * i + 2]));
    nodes[0]
}

fn sorted_pairs_root(level: &[Digest]) -> Digest {
    let above = || level.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&right| parent(pair[0], right)));
    if level.len() == 1 { level[0] } else { sorted_pairs_root(&above().collect::<Vec<_>>()) }
}

fn verify_unindexed(verifier: &Verifier, proof: &Proof, messages: Messages) -> Result<()> {
    let mut claim = verifier.claim();
    claim.push(messages)?;
    claim.verify(proof)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_way_to_build_gives_the_root_and_proofs_of_the_model(messages in vec(0..50u8, 1..70), cut in 1..9usize, bit: usize) {
        let sorted_pairs = Scheme::sorted_pairs(Hash::KECCAK256)?;
        for (scheme, model, hashes) in [(Scheme::OPENZEPPELIN, openzeppelin_root as fn(&[Digest]) -> _, 2), (sorted_pairs, sorted_pairs_root, 1)] {
            let leaf = |&message: &u8| (0..hashes).fold(digest([message]), |bytes, _| digest(Keccak256::digest(bytes)));
            let leaves: Vec<_> = messages.iter().map(leaf).collect();
            prop_assert_eq!(scheme.leaf(&messages[..1])?, leaves[0]);
            for device in devices() {
                let tree = device.commit(&scheme, Messages::fixed(&messages, 1))?;
                let file = tempfile::NamedTempFile::new()?;
                let mut builder = device.tree_builder(&scheme).max_memory(1024)?.keep_from_level(0)?.save_to(file.path())?;
                messages.chunks(cut).try_for_each(|batch| builder.push(Messages::fixed(batch, 1)))?;
                let top = builder.finish()?;
                let saved = SavedTree::load(file.path())?;
                prop_assert_eq!([tree.root(), top.root(), saved.root(), device.tree(&scheme, &joined(&leaves))?.root()], [model(&leaves); 4]);
                prop_assert_eq!(tree.level(0)?, joined(&leaves));
                for (index, proof) in (0..).zip(tree.open_each()?) {
                    let proof = proof?;
                    prop_assert_eq!(proof.nodes().iter().fold(leaves[index as usize], |a, &b| parent(a, b)), tree.root());
                    prop_assert!(top.open(&[index])? == proof && saved.open(&[index])? == proof);
                }
                let indices: Vec<_> = (0..tree.leaf_count()).step_by(cut).collect();
                let proof = tree.open(&indices)?;
                let data = Vec::from_iter(messages.iter().copied().step_by(cut));
                verify_unindexed(&verifier(&tree), &proof, Messages::fixed(&data, 1))?;
                let mut digests = [proof.leaves(), proof.nodes()].concat();
                let at = bit % digests.len();
                digests[at] = flipped(digests[at], bit);
                let nodes = digests.split_off(indices.len());
                assert_rejected(verifier(&tree).verify(&Proof::new(&scheme, tree.leaf_count(), indices, digests, nodes)));
            }
        }
    }
}

#[test]
fn a_path_of_another_length_is_rejected() {
    let tree = letters(&Device::cpu(), Scheme::OPENZEPPELIN, "abcdefgh");
    let proof = tree.open(&[0]).unwrap();
    let leaf = proof.leaves()[0];
    let nodes = proof.nodes();
    let verify = |leaf, nodes: &[Digest]| {
        verifier(&tree).verify(&Proof::new(Scheme::OPENZEPPELIN, 8, vec![0], vec![leaf], nodes.to_vec()))
    };
    verify(leaf, nodes).unwrap();
    assert_rejected(verify(parent(leaf, nodes[0]), &nodes[1..]));
    assert_rejected(verify(tree.root(), &[]));
    assert_rejected(verify(leaf, &[nodes, &[leaf]].concat()));
}

#[test]
fn an_index_is_refused_and_rows_may_come_in_any_order() {
    for scheme in [Scheme::OPENZEPPELIN, Scheme::sorted_pairs(Hash::KECCAK256).unwrap()] {
        let tree = letters(&Device::cpu(), scheme, "abcde");
        let verifier = verifier(&tree);
        let proof = tree.open(&[0, 3]).unwrap();
        assert_invalid(verifier.verify_indices(&proof, &[0, 3]), "no proof can show an index");
        assert_invalid(verifier.verify_leaves(&proof, &[0, 3], proof.leaves()), "no proof can show an index");
        assert_invalid(verifier.verify_data(&proof, &[0, 3], Messages::fixed(b"ad", 1)), "no proof can show an index");
        let verify = |rows: &[u8]| verify_unindexed(&verifier, &proof, Messages::fixed(rows, 1));
        verify(b"ad").and(verify(b"da")).unwrap();
        for rows in [&b"aa"[..], b"ab", b"a", b"add", b""] {
            assert_rejected(verify(rows));
        }
    }
}

#[test]
fn two_nodes_do_not_pass_for_a_message() {
    let cpu = Device::cpu();
    for hash in byte_hashes() {
        let scheme = Scheme::sorted_pairs(&hash).unwrap();
        let tree = letters(&cpu, &scheme, "abc");
        let [a, b, c] = tree.nodes(&[(0, 0), (0, 1), (0, 2)]).unwrap()[..] else { panic!() };
        let pair = joined(&[a.min(b), a.max(b)]);
        let forged = Proof::new(&scheme, 3, vec![2], vec![hash.merge(&a.min(b), &a.max(b)).unwrap()], vec![c]);
        verifier(&tree).verify(&forged).unwrap();
        let message = Messages::fixed(&pair, pair.len());
        assert_invalid(verify_unindexed(&verifier(&tree), &forged, message.clone()), "openzeppelin");
        assert_invalid(cpu.commit(&scheme, message), "ready leaves");
        assert_invalid(scheme.leaf(&pair), "message 0");
        let mut builder = cpu.tree_builder(&scheme);
        builder.push(Messages::fixed(b"ab", 1)).unwrap();
        assert_invalid(builder.push(Messages::blocks(&vec![0u8; 200 + pair.len()], 200)), "message 3");
        // Without padding, two nodes and a zero have the parent's hash too.
        assert_eq!(scheme.leaf(&[&pair[..], &[0]].concat()).is_err(), hash == Hash::PLONKY3_KECCAK);
    }
}

#[test]
fn what_needs_leaves_in_order_is_refused() {
    let tree = letters(&Device::cpu(), Scheme::OPENZEPPELIN, "abcde");
    assert_invalid(tree.open_to_cap(&[0], 1), "sorts all its leaves");
    assert_invalid(Scheme::OPENZEPPELIN.join(&[(tree.root(), 5)]), "sorts all its leaves");
}

#[test]
fn a_saved_tree_of_version_1_opens_unless_it_is_damaged() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut bytes = include_bytes!("fixtures/openzeppelin-1.tree").to_vec();
    std::fs::write(&file, &bytes).unwrap();
    let tree = letters(&Device::cpu(), Scheme::OPENZEPPELIN, "abcde");
    assert_eq!(SavedTree::load(&file).unwrap().open(&[3]).unwrap(), tree.open(&[3]).unwrap());
    bytes[200] ^= 1;
    std::fs::write(&file, &bytes).unwrap();
    assert_malformed(SavedTree::load(&file), "damaged");
}
