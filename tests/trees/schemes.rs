//! Each scheme's roots, against the crates and vectors of its ecosystem.

use bitcoin::hashes::{Hash as _, sha256d};
use ct_merkle::mem_backed_tree::MemoryBackedTree;
use hashgrove::{Device, Digest, Error, Hash, Messages, Scheme};

use crate::model::sha256;
use crate::support::*;
use common::{devices, pat, random_bytes, vectors};

/// Every small count, and both sides of some powers of two.
fn counts() -> impl Iterator<Item = usize> {
    (1..=33).chain([127, 128, 129, 1023, 1025, 4097])
}

#[test]
fn plain_matches_rs_merkle() {
    for count in counts() {
        let leaves = random_bytes(1, 32 * count);
        let oracle = rs_merkle::MerkleTree::<rs_merkle::algorithms::Sha256>::from_leaves(leaves.as_chunks().0);
        let mut indices = vec![0, count / 3, count - 1];
        indices.dedup();
        for device in devices() {
            let tree = device.tree(Hash::SHA256, &leaves).unwrap();
            assert_eq!(tree.root(), digest(oracle.root().unwrap()), "{count}");
            let proof = tree.open(&indices.iter().map(|&index| index as u64).collect::<Vec<_>>()).unwrap();
            assert_eq!(joined(proof.nodes()), oracle.proof(&indices).to_bytes(), "{count}");
        }
    }
}

#[test]
fn rfc6962_matches_ct_merkle() {
    for count in counts() {
        let entries = random_bytes(2, 63 * count);
        let mut oracle = MemoryBackedTree::<sha2::Sha256, &[u8]>::new();
        entries.chunks(63).for_each(|entry| oracle.push(entry));
        for device in devices() {
            let tree = device.commit(Scheme::RFC6962, Messages::fixed(&entries, 63)).unwrap();
            assert_eq!(tree.root(), digest(oracle.root().as_bytes()), "{count}");
            for index in [0, count / 2, count - 1] {
                let proof = tree.open(&[index as u64]).unwrap();
                assert_eq!(joined(proof.nodes()), oracle.prove_inclusion(index).as_bytes(), "{index} of {count}");
            }
        }
    }
}

#[test]
fn bitcoin_matches_the_bitcoin_crate() {
    for count in counts() {
        let transactions = random_bytes(3, 100 * count);
        let root = bitcoin::merkle_tree::calculate_root(transactions.chunks(100).map(sha256d::Hash::hash)).unwrap();
        for device in devices() {
            let tree = device.commit(Scheme::BITCOIN, Messages::fixed(&transactions, 100)).unwrap();
            assert_eq!(Scheme::BITCOIN.display_order(tree.root()).to_string(), root.to_string(), "{count}");
        }
    }
}

#[test]
fn ssz_matches_tree_hash() {
    for count in counts().chain([0]) {
        let chunks = random_bytes(4, 32 * count);
        for device in devices() {
            let root = |scheme: &Scheme| device.tree(scheme, &chunks).unwrap().root();
            assert_eq!(root(&Scheme::SSZ), digest(tree_hash::merkle_root(&chunks, 0)), "{count}");
            for limit in [count, count + 1, 1 << 40] {
                let scheme = Scheme::SSZ.with_limit(limit as u64).unwrap();
                let oracle = tree_hash::merkle_root(&chunks, limit);
                assert_eq!(root(&scheme), digest(oracle), "{count} of {limit}");
                let list = scheme.with_length(4 * count as u64).unwrap();
                assert_eq!(root(&list), digest(tree_hash::mix_in_length(&oracle, 4 * count)));
            }
        }
    }
}

#[test]
fn bittorrent_pads_with_zero_leaves_to_a_power_of_two() {
    for len in [1, 16_384, 16_385, 3 * 16_384, 4 * 16_384 + 1, 9 * 16_384 - 1] {
        let file = pat(len);
        let mut level: Vec<_> = file.chunks(16_384).map(|block| sha256(&[block])).collect();
        level.resize(level.len().next_power_of_two(), digest([0; 32]));
        while level.len() > 1 {
            level = level.chunks(2).map(|pair| sha256(&[&joined(pair)])).collect();
        }
        for device in devices() {
            assert_eq!(device.commit(Scheme::BITTORRENT_V2, Messages::blocks(&file, 16_384)).unwrap().root(), level[0]);
        }
    }
}

#[test]
fn known_rfc6962_roots_keep_a_repeated_leaf_apart() {
    for device in devices() {
        for (text, start) in [
            ("", "e3b0c44298fc1c149afbf4c8996fb924"),
            ("a", "022a6979e6dab7aa5ae4c3e5e45f7e97"),
            ("abc", "36642e73c2540ab121e3a6bf9545b0a2"),
            ("abcc", "e9636069c740c9ff51625b01a0b04039"),
            ("abcde", "fe14a5426fbd70c0fa73f52342afed0d"),
        ] {
            assert_eq!(&letters(&device, Scheme::RFC6962, text).root().to_string()[..32], start, "{text}");
        }
    }
}

#[test]
fn only_rfc6962_and_ssz_have_an_empty_tree() {
    for (device, scheme) in devices().iter().flat_map(|device| schemes(0).into_iter().map(move |s| (device, s))) {
        let whole = device.tree(&scheme, &[0u8; 0]);
        let streamed = device.tree_builder(&scheme).finish();
        if ["rfc6962", "ssz"].contains(&scheme.name()) {
            let tree = whole.unwrap();
            assert_eq!((streamed.unwrap().root(), scheme.join(&[]).unwrap()), (tree.root(), tree.root()));
            assert_eq!((tree.leaf_count(), tree.level(0).unwrap().len()), (0, 0));
            assert_invalid(tree.open(&[0]), "there is no leaf 0");
        } else {
            assert!(matches!((whole, streamed), (Err(Error::NoLeaves), Err(Error::NoLeaves))), "{scheme}");
        }
    }
}

#[test]
fn names_ignore_case_and_separators() {
    assert_eq!(Scheme::named("BitTorrent_V2", None).unwrap(), Scheme::BITTORRENT_V2);
    assert_eq!(Scheme::named("RFC-6962", Some(Hash::SHA256)).unwrap(), Scheme::RFC6962);
    assert_eq!(Scheme::named("plain", None).unwrap(), Scheme::plain(Hash::BLAKE3));
    assert_invalid(Scheme::named("ct", None), "choose from sealed, plain, rfc6962, bitcoin, ssz, bittorrent-v2");
    for name in ["rfc6962", "bitcoin", "ssz", "bittorrent-v2"] {
        assert_eq!(Scheme::named(name, None).unwrap().name(), name);
        assert_invalid(Scheme::named(name, Some(Hash::BLAKE3)), "sha256 by definition");
    }
}

#[test]
fn ssz_alone_has_a_limit_and_a_length_and_takes_no_messages() {
    assert_invalid(Scheme::BITCOIN.with_limit(4), "only the ssz scheme");
    assert_invalid(Scheme::plain(Hash::SHA256).with_length(4), "only the ssz scheme");
    let device = Device::cpu();
    let two = Scheme::SSZ.with_limit(2).unwrap();
    assert_invalid(device.tree(&two, &[0u8; 96]), "3 chunks are more than the limit of 2");
    assert_invalid(device.tree_builder(&two).push_leaves(&[0u8; 96]), "limit of 2");
    assert_invalid(device.commit(&two, Messages::fixed(&[0u8; 64], 32)), "ready chunks");
    assert_invalid(device.tree_builder(&two).push(Messages::fixed(&[0u8; 64], 32)), "ready chunks");
    assert_invalid(two.leaf(&[0; 31]), "32 bytes, not 31");
}

#[test]
fn the_largest_ssz_limit_makes_64_levels() {
    let scheme = Scheme::SSZ.with_limit(u64::MAX).unwrap();
    let tree = Device::cpu().tree(&scheme, &pat(96)).unwrap();
    assert_eq!(tree.root(), crate::model::Model::new(&scheme, &pat(96)).root);
    let proof = tree.open(&[2]).unwrap();
    assert_eq!(proof.nodes().len(), 64);
    verifier(&tree).verify(&proof).unwrap();
}

#[test]
#[ignore = "needs the public vectors"]
fn rfc6962_vectors() {
    let file = vectors("rfc6962");
    let entries = file["leaves"].as_array().unwrap().iter().map(|leaf| hex::decode(leaf.as_str().unwrap()).unwrap());
    let mut data = Vec::new();
    let mut offsets = vec![0];
    for entry in entries {
        data.extend(entry);
        offsets.push(data.len() as u64);
    }
    let roots = all_from_hex(&file["roots"]);
    for device in devices() {
        let log =
            |count: u64| device.commit(Scheme::RFC6962, Messages::ragged(&data, &offsets[..=count as usize])).unwrap();
        assert_eq!(log(8).level(0).unwrap(), joined(&all_from_hex(&file["leaf_hashes"])));
        assert_eq!((0..=8).map(|count| log(count).root()).collect::<Vec<_>>(), roots);
        for case in file["inclusion"].as_array().unwrap() {
            let tree = log(case["tree_size"].as_u64().unwrap());
            let index = case["leaf_index"].as_u64().unwrap();
            let proof = tree.open(&[index]).unwrap();
            assert_eq!((proof.nodes(), tree.root()), (&all_from_hex(&case["path"])[..], from_hex(&case["root"])));
            verifier(&tree).verify_leaves(&proof, &[index], &[from_hex(&case["leaf_hash"])]).unwrap();
        }
        for case in file["consistency"].as_array().unwrap() {
            let tree = log(case["new_size"].as_u64().unwrap());
            let old = case["old_size"].as_u64().unwrap();
            let path = all_from_hex(&case["path"]);
            assert_eq!(tree.prove_consistency(old).unwrap(), path);
            verifier(&tree).verify_consistency(&path, roots[old as usize], old).unwrap();
        }
    }
}

#[test]
#[ignore = "needs the public vectors"]
fn bitcoin_vectors() {
    let order = |digest: Digest| Scheme::BITCOIN.display_order(digest);
    for block in vectors("bitcoin-merkle")["blocks"].as_array().unwrap() {
        let txids: Vec<_> = all_from_hex(&block["txids"]).into_iter().map(order).collect();
        let header = hex::decode(block["header"].as_str().unwrap()).unwrap();
        assert_eq!(order(Scheme::BITCOIN.leaf(&header).unwrap()), from_hex(&block["block_hash"]));
        for device in devices() {
            let tree = device.tree(Scheme::BITCOIN, &joined(&txids)).unwrap();
            assert_eq!(order(tree.root()), from_hex(&block["merkle_root"]));
            assert_eq!(tree.root().as_bytes(), &header[36..68]);
        }
    }
}
