//! The sealed scheme: its roots, and what its root alone binds.

use hashgrove::{Device, Digest, Field, Hash, Messages, Part, Proof, Rows, SavedTree, Scheme, Verifier};

use crate::support::*;
use common::{devices, pat};

fn has_no_padding(hash: &Hash) -> bool {
    hash.name().starts_with("poseidon2") || *hash == Hash::PLONKY3_KECCAK
}

fn is_invertible(hash: &Hash) -> bool {
    hash.name().starts_with("poseidon2") && *hash != Hash::POSEIDON2_GOLDILOCKS_12
}

/// These numbers as the hash's elements, or as bytes.
fn elements(hash: &Hash, numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let len = hash.field().map_or(1, Field::element_len);
    numbers.into_iter().flat_map(|number| number.to_le_bytes().into_iter().take(len)).collect()
}

/// The sealed root by its definition, from single hashes.
fn model(hash: &Hash, rows: &[&[u8]], width: u64) -> Digest {
    let mut level: Vec<_> = rows.iter().map(|row| hash.hash(row).unwrap()).collect();
    while level.len() > 1 {
        let parent = |pair: &[Digest]| pair.get(1).map_or(pair[0], |right| hash.merge(&pair[0], right).unwrap());
        level = level.chunks(2).map(parent).collect();
    }
    let numbers = [rows.len() as u64, if has_no_padding(hash) { width } else { 0 }];
    let tail = match hash.field() {
        Some(_) => elements(hash, numbers.iter().flat_map(|number| [0, 16, 32, 48].map(|at| number >> at & 0xffff))),
        None => numbers.map(u64::to_le_bytes).concat(),
    };
    hash.hash(&[level[0].as_bytes(), &tail].concat()).unwrap()
}

#[test]
fn known_roots() {
    for (hash, root) in [
        (Hash::BLAKE3, "9acd1f63466bfdc7e1c0fee63e7a2a86fa232e5c58f3083c68b1a32178395844"),
        (Hash::SHA256, "affa82a793f91332ac06b8085f6aa00e585a907d05f6456550a0dc50494fdde8"),
        (Hash::RP64_256, "3fdc91bd9c4ab29d9cb22298aa8e2499799a309b12471d309bdfd0832347e265"),
        (Hash::POSEIDON2_BABYBEAR_16, "ed1819217e0bab671c640865d1c4ab20d724674b0ec8077337abf10ecd32c633"),
    ] {
        let data = if hash.field().is_some() { elements(&hash, 1..=6) } else { b"abc".to_vec() };
        for device in devices() {
            let tree = device.commit(Scheme::sealed(&hash), Messages::fixed(&data, data.len() / 3)).unwrap();
            assert_eq!(tree.root().to_string(), root, "{hash}");
        }
    }
}

#[test]
fn every_hash_gives_the_root_of_the_model_whole_streamed_saved_and_joined() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tree");
    for (device, hash) in devices().iter().flat_map(|device| Hash::all().map(move |hash| (device, hash))) {
        let scheme = Scheme::sealed(&hash);
        let data = elements(&hash, 0..11 * 3);
        let len = data.len() / 11;
        let root = model(&hash, &Vec::from_iter(data.chunks(len)), 3);
        let tree = device.commit(&scheme, Messages::fixed(&data, len)).unwrap();

        let builder = device.tree_builder(&scheme).max_memory(512).unwrap().keep_from_level(2).unwrap();
        let mut builder = builder.save_to(&path).unwrap();
        data.chunks(3 * len).try_for_each(|batch| builder.push(Messages::fixed(batch, len))).unwrap();
        let top = builder.finish().unwrap();
        let saved = SavedTree::load(&path).unwrap();
        let part = |run: &[u8]| device.commit(&scheme, Messages::fixed(run, len)).unwrap().part().unwrap();
        let joined = Part::join(&Vec::from_iter(data.chunks(4 * len).map(part))).unwrap();
        assert_eq!([tree.root(), top.root(), saved.root(), joined.root()], [root; 4], "{hash}");
        assert_eq!(top.part().unwrap(), joined);

        let proof = tree.open(&[10]).unwrap();
        assert_eq!(top.open_with(&[10], Messages::fixed(&data, len)).unwrap(), proof);
        assert_eq!(saved.open(&[10]).unwrap(), proof);
        let verifier = Verifier::from_root(&scheme, root).unwrap();
        verifier.verify_data(&proof, &[10], Messages::fixed(&data[10 * len..], len)).unwrap();
        assert_rejected(verifier.verify_data(&proof, &[10], Messages::fixed(&data[..len], len)));
    }
}

#[test]
fn a_count_or_width_past_one_limb_is_sealed() {
    let hash = Hash::POSEIDON2_KOALABEAR_16;
    let data = elements(&hash, 0..65_537);
    for width in [1, 65_537] {
        let tree = Device::cpu().commit(Scheme::sealed(&hash), Messages::fixed(&data, 4 * width)).unwrap();
        assert_eq!(tree.root(), model(&hash, &Vec::from_iter(data.chunks(4 * width)), width as u64));
    }
}

#[test]
fn lists_that_share_a_plain_root_have_different_sealed_roots() {
    let cpu = Device::cpu();
    let file = pat(2048);
    let digests = cpu.hash_batch(Hash::BLAKE3, Messages::fixed(&file, 1024)).unwrap().to_bytes().unwrap();
    for (hash, a, b) in [
        (Hash::BLAKE3, Messages::blocks(&file, 1024), Messages::blocks(&digests, 1024)),
        (Hash::POSEIDON2_BABYBEAR_16, Messages::fixed(&[1u32, 2, 3], 12), Messages::fixed(&[1u32, 2, 3, 0], 16)),
        (Hash::PLONKY3_KECCAK, Messages::fixed(b"a", 1), Messages::fixed(b"a\0", 2)),
    ] {
        let roots = |scheme: Scheme| [&a, &b].map(|list| cpu.commit(&scheme, list.clone()).unwrap().root());
        assert!(matches!(roots(Scheme::plain(&hash)), [a, b] if a == b));
        assert!(matches!(roots(Scheme::sealed(&hash)), [a, b] if a != b));
    }
}

#[test]
fn the_root_binds_the_count_and_the_width_that_a_proof_claims() {
    let scheme = Scheme::sealed(Hash::POSEIDON2_GOLDILOCKS_12);
    let tree = Device::cpu().commit(&scheme, Messages::fixed(&[7u64; 15], 24)).unwrap();
    let proof = tree.open(&[0]).unwrap();
    let verifier = Verifier::from_root(&scheme, tree.root()).unwrap();
    let claiming = |count, width| {
        Proof::new(&scheme, count, vec![0], proof.leaves().to_vec(), proof.nodes().to_vec()).with_width(width)
    };
    verifier.verify(&claiming(5, 3)).unwrap();
    for (count, width) in [(6, 3), (8, 3), (5, 4), (5, 0), (5, 3 + (1 << 48))] {
        assert_rejected(verifier.verify(&claiming(count, width)));
    }
    assert_rejected(Verifier::new(&scheme, tree.root(), 6).unwrap().verify(&proof));
    assert_rejected(verifier.with_width(4).verify(&proof));
    assert_invalid(Verifier::from_root(scheme.hash(), tree.root()), "only with its leaf count");
}

#[test]
fn a_longer_row_with_the_same_digest_is_rejected_under_every_scheme() {
    for hash in Hash::all().filter(has_no_padding) {
        let row = elements(&hash, [1, 2, 3]);
        let longer = elements(&hash, [1, 2, 3, 0]);
        assert_eq!(hash.hash(&row).unwrap(), hash.hash(&longer).unwrap());
        for scheme in [Scheme::sealed(&hash), Scheme::plain(&hash), Scheme::plonky3(&hash)] {
            let tree = Device::cpu().commit(&scheme, Messages::fixed(&row.repeat(3), row.len())).unwrap();
            let proof = tree.open(&[1]).unwrap();
            let verify =
                |verifier: Verifier, row: &[u8]| verifier.verify_data(&proof, &[1], Messages::fixed(row, row.len()));
            verify(verifier(&tree).with_width(3), &row).unwrap();
            assert_rejected(verify(verifier(&tree).with_width(3), &longer));
            match scheme.name() {
                "sealed" => assert_rejected(verify(verifier(&tree), &longer)),
                _ => assert_invalid(verify(verifier(&tree), &row), "give the width"),
            }
        }
    }
}

#[test]
fn without_padding_all_messages_have_one_length() {
    let cpu = Device::cpu();
    for hash in Hash::all() {
        let scheme = Scheme::sealed(&hash);
        let data = [1u64; 5];
        let mut builder = cpu.tree_builder(&scheme);
        builder.push(Messages::fixed(&data[..4], 16)).unwrap();
        for outcome in [
            cpu.commit(&scheme, Messages::blocks(&data, 16)).map(drop),
            cpu.commit(&scheme, Messages::ragged(&data, &[0, 8, 16, 32, 40])).map(drop),
            builder.push(Messages::fixed(&data, 8)),
        ] {
            if has_no_padding(&hash) { assert_invalid(outcome, "message 2 has") } else { outcome.unwrap() }
        }
        assert_eq!(builder.push_leaves(&vec![0u8; hash.digest_len()]).is_err(), has_no_padding(&hash));
    }
}

#[test]
fn under_invertible_parents_only_data_is_committed_to_or_proved() {
    for hash in Hash::all() {
        let scheme = Scheme::sealed(&hash);
        let tree = Device::cpu().commit(&scheme, Messages::fixed(&[1u64, 2, 3], 8)).unwrap();
        let leaves = tree.level(0).unwrap();
        let proof = tree.open(&[1]).unwrap();
        for (outcome, cause) in [
            (Device::cpu().tree(&scheme, &leaves).map(drop), "no ready leaves"),
            (Device::cpu().tree_builder(&scheme).push_leaves(&leaves), "no ready leaves"),
            (verifier(&tree).verify(&proof), "only the rows themselves"),
            (verifier(&tree).verify_leaves(&proof, &[1], proof.leaves()), "only the rows themselves"),
        ] {
            if is_invertible(&hash) { assert_invalid(outcome, cause) } else { outcome.unwrap() }
        }
    }
}

#[test]
fn caps_and_mixed_heights_are_refused() {
    let tree = sealed_rows();
    assert_invalid(tree.cap(0), "for provers");
    assert_invalid(tree.open_to_cap(&[0], 1), "for provers");
    assert_invalid(Verifier::with_cap(tree.scheme(), &[tree.root()], 3), "for provers");
    let row = Rows::row_major(Field::BabyBear, &[1u32, 2], 1, 2);
    assert_invalid(verifier(&tree).verify_matrices(&tree.open(&[0]).unwrap(), &[0], &[(3, row)]), "for provers");
}
