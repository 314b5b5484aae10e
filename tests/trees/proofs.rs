//! Opening and verifying, and the proofs that must be refused.

use hashgrove::{Device, Digest, Field, Hash, Messages, Proof, Scheme, Verifier};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::model::Model;
use crate::support::*;
use common::devices;

/// The parts of a proof, for tests to tamper with.
struct Parts {
    leaf_count: u64,
    indices: Vec<u64>,
    leaves: Vec<Digest>,
    nodes: Vec<Digest>,
}

fn changed(scheme: &Scheme, proof: &Proof, change: impl FnOnce(&mut Parts)) -> Proof {
    let indices = proof.indices().to_vec();
    let leaves = proof.leaves().to_vec();
    let nodes = proof.nodes().to_vec();
    let mut parts = Parts { leaf_count: proof.leaf_count(), indices, leaves, nodes };
    change(&mut parts);
    Proof::new(scheme, parts.leaf_count, parts.indices, parts.leaves, parts.nodes)
}

#[test]
fn every_index_of_every_tree_of_up_to_33_leaves() {
    for (scheme, count) in (1..=33).flat_map(|count| schemes(count).into_iter().map(move |scheme| (scheme, count))) {
        let scheme = &scheme;
        let leaves = leaves(scheme, count, count);
        let model = Model::new(scheme, &leaves);
        let verifier = Verifier::new(scheme, model.root, count).unwrap();
        for device in devices() {
            let tree = device.tree(scheme, &leaves).unwrap();
            assert_eq!(tree.root(), model.root, "{scheme:?}, {count} leaves on {device:?}");
            for (index, leaf) in (0..).zip(leaves.chunks(32)) {
                let proof = tree.open(&[index]).unwrap();
                assert_eq!(proof.nodes(), model.siblings(&[index]), "{scheme:?}, {index} of {count}");
                verifier.verify_leaves(&proof, &[index], &[digest(leaf)]).unwrap();
            }
        }
    }
}

#[test]
fn every_hash_opens_and_verifies() {
    for (device, hash) in devices().iter().flat_map(|device| Hash::all().map(move |hash| (device, hash))) {
        let messages = Messages::fixed(&[1u64, 2, 3, 4, 5], 8);
        let tree = device.commit(&hash, messages).unwrap();
        let width = 8 / hash.field().map_or(1, Field::element_len) as u64;
        verifier(&tree)
            .with_width(width)
            .verify_data(&tree.open(&[1, 4]).unwrap(), &[4, 1], Messages::fixed(&[5u64, 2], 8))
            .unwrap();
    }
}

#[test]
fn opening_many_leaves_is_one_job() {
    let device = Device::cpu();
    let tree = letters(&device, Scheme::BITCOIN, "abcdefghijk");
    device.take_stats();
    assert_eq!(tree.open(&[10, 3, 3, 0]).unwrap().indices(), [0, 3, 10]);
    assert_eq!(device.stats().cpu_jobs, 1);
    assert_invalid(tree.open(&[3, 11]), "there is no leaf 11: the tree has 11");
    assert_invalid(tree.open(&[]), "at least one index");
}

#[test]
fn a_single_leaf_has_an_empty_path() {
    let tree = letters(&Device::cpu(), Scheme::RFC6962, "a");
    let proof = tree.open(&[0]).unwrap();
    assert_eq!(proof.nodes(), []);
    verifier(&tree).verify_data(&proof, &[0], Messages::fixed(b"a", 1)).unwrap();
    assert_rejected(verifier(&tree).verify_data(&proof, &[0], Messages::fixed(b"b", 1)));
    assert_rejected(verifier(&tree).verify(&letters(&Device::cpu(), Scheme::RFC6962, "b").open(&[0]).unwrap()));
}

#[test]
fn the_leaf_count_comes_from_the_caller() {
    for scheme in schemes(5) {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 1, 5)).unwrap();
        let proof = tree.open(&[0]).unwrap();
        let claiming = |count| changed(&scheme, &proof, |parts| parts.leaf_count = count);
        for count in [0, 4, 6, 7, 8, 105, u64::MAX] {
            assert_rejected(verifier(&tree).verify(&claiming(count)));
            assert_rejected(Verifier::new(&scheme, tree.root(), count).unwrap().verify(&proof));
        }
        // Without a seal, a path does not prove the leaf count: it verifies for any count that gives it the same shape.
        let believing = |count| Verifier::new(&scheme, tree.root(), count).unwrap().verify(&claiming(count));
        assert_eq!([6, 7, 8].map(|count| believing(count).is_ok()), [scheme.name() != "sealed"; 3]);
        [0, 4, u64::MAX].map(believing).into_iter().for_each(assert_rejected);
        // Under an SSZ limit all paths have the same length, so 105 gives the same shape too.
        if scheme.limit().is_none() {
            assert_rejected(believing(105));
        }
    }
}

#[test]
fn a_path_one_node_longer_or_shorter_is_rejected() {
    for scheme in schemes(5) {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 1, 5)).unwrap();
        for proof in (0..5).map(|index| tree.open(&[index]).unwrap()) {
            let longer = changed(&scheme, &proof, |parts| parts.nodes.push(tree.root()));
            let shorter = changed(&scheme, &proof, |parts| parts.nodes.truncate(proof.nodes().len() - 1));
            [longer, shorter].iter().for_each(|forged| assert_rejected(verifier(&tree).verify(forged)));
        }
    }
}

#[test]
fn a_proof_must_be_about_what_the_caller_asks() {
    let tree = letters(&Device::cpu(), Hash::SHA256, "abcde");
    let proof = tree.open(&[1, 3]).unwrap();
    let verifier = verifier(&tree);
    verifier.verify_data(&proof, &[3, 1, 3], Messages::fixed(b"dbd", 1)).unwrap();
    assert_rejected(verifier.verify_data(&proof, &[3, 1, 3], Messages::fixed(b"dbb", 1)));
    for indices in [&[][..], &[1], &[1, 2], &[1, 3, 4]] {
        assert_rejected(verifier.verify_indices(&proof, indices));
    }
    assert_rejected(verifier.verify_leaves(&proof, &[3, 1], proof.leaves()));
    assert_invalid(verifier.verify_leaves(&proof, &[1, 3], &proof.leaves()[..1]), "1 leaves for 2 indices");
    assert_invalid(verifier.verify_data(&proof, &[1, 3], Messages::fixed(b"b", 1)), "give one for each");
    assert_invalid(Verifier::new(Hash::SHA1, tree.root(), 5), "20 bytes, not 32");
    for other in [Scheme::plain(Hash::BLAKE3), Scheme::RFC6962] {
        assert_rejected(verifier.verify(&changed(&other, &proof, |_| ())));
        assert_rejected(Verifier::new(&other, tree.root(), 5).unwrap().verify(&changed(&other, &proof, |_| ())));
    }
}

#[test]
fn a_leaf_cannot_be_passed_off_as_padding() {
    for scheme in schemes(4).into_iter().filter(|scheme| scheme.length().is_none()) {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 1, 4)).unwrap();
        let proof = changed(&scheme, &tree.open(&[2]).unwrap(), |parts| parts.leaf_count = 3);
        assert_rejected(Verifier::new(&scheme, tree.root(), 3).unwrap().verify(&proof));
    }
}

#[test]
fn the_modulus_does_not_stand_for_zero() {
    let scheme = Scheme::plain(Hash::RESCUE_PRIME_2021);
    let tree = Device::cpu().tree(&scheme, &[0u64; 8]).unwrap();
    let proof = tree.open(&[0]).unwrap();
    let alias = digest([Field::Goldilocks.modulus(), 0, 0, 0].map(u64::to_le_bytes).concat());
    verifier(&tree).verify(&proof).unwrap();
    assert_rejected(verifier(&tree).verify(&changed(&scheme, &proof, |parts| parts.leaves[0] = alias)));
    assert_rejected(verifier(&tree).verify(&changed(&scheme, &proof, |parts| parts.nodes[0] = alias)));
}

#[test]
fn the_last_leaf_of_the_largest_tree_overflows_nothing() {
    let scheme = Scheme::plonky3(Hash::SHA256);
    let node = digest([7; 32]);
    let padding = digest([0; 32]);
    let merge = |left, right| scheme.hash().merge(&left, &right).unwrap();
    let root = (1..64).fold(merge(node, padding), |right, _| merge(node, right));
    let proof = Proof::new(&scheme, u64::MAX, vec![u64::MAX - 1], vec![node], [vec![padding], vec![node; 63]].concat());
    Verifier::new(&scheme, root, u64::MAX).unwrap().verify(&proof).unwrap();
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn multiproofs_match_the_model(which in any::<Index>(), count in 1..300u64, picks in vec(any::<u64>(), 1..20)) {
        let scheme = which.get(&schemes(count)).clone();
        let leaves = leaves(&scheme, 5, count);
        let indices = picks.iter().map(|pick| pick % count).collect::<Vec<_>>();
        let model = Model::new(&scheme, &leaves);
        for device in devices() {
            let proof = device.tree(&scheme, &leaves)?.open(&indices)?;
            prop_assert_eq!(proof.nodes(), model.siblings(&indices));
            Verifier::new(&scheme, model.root, count)?.verify_indices(&proof, &indices)?;
        }
    }

    #[test]
    fn every_change_to_a_proof_is_rejected(
        (scheme, count) in scheme_and_count(1..70),
        picks in vec(any::<u64>(), 1..5),
        (at, bit) in (any::<Index>(), 0..512usize),
    ) {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 6, count))?;
        let proof = tree.open(&picks.iter().map(|pick| pick % count).collect::<Vec<_>>())?;
        let leaf = at.index(proof.leaves().len());
        let node = at.index(proof.nodes().len().max(1));
        let changes: [&dyn Fn(&mut Parts); 14] = [
            &|parts| parts.leaves[leaf] = flipped(parts.leaves[leaf], bit),
            &|parts| parts.leaves[leaf] = digest(&parts.leaves[leaf].as_bytes()[1..]),
            &|parts| parts.leaves.push(parts.leaves[leaf]),
            &|parts| parts.leaves.reverse(),
            &|parts| parts.nodes.iter_mut().skip(node).take(1).for_each(|node| *node = flipped(*node, bit)),
            &|parts| parts.nodes.insert(node, parts.leaves[leaf]),
            &|parts| parts.nodes.push(parts.leaves[leaf]),
            &|parts| parts.nodes.truncate(node),
            &|parts| parts.nodes.reverse(),
            &|parts| parts.indices[leaf] ^= 1 << (bit % 8),
            &|parts| parts.indices[leaf] ^= 1 << (bit % 64),
            &|parts| (parts.indices, parts.leaves) = (parts.indices.repeat(2), parts.leaves.repeat(2)),
            &|parts| (parts.indices, parts.leaves, parts.nodes) = Default::default(),
            &|parts| parts.leaf_count ^= 1 << (bit % 64),
        ];
        verifier(&tree).verify(&proof)?;
        for forged in changes.map(|change| changed(&scheme, &proof, change)).iter().filter(|&forged| *forged != proof) {
            assert_rejected(verifier(&tree).verify(forged));
        }
    }
}
