//! The lists that Bitcoin, SSZ and BitTorrent do not have, and so must give no root.

use hashgrove::{Device, Digest, Messages, Part, Proof, Result, Scheme, Verifier};

use crate::model::Model;
use crate::support::*;
use common::{devices, pat};

/// The root over ready leaves, or the error: built whole on each device, and streamed in small and large subtrees.
fn roots(scheme: &Scheme, leaves: &[u8]) -> Vec<Result<Digest>> {
    let streamed = [256, 1 << 20].map(|memory| {
        let mut builder = Device::cpu().tree_builder(scheme).max_memory(memory)?;
        leaves.chunks(3 * 32).try_for_each(|batch| builder.push_leaves(batch))?;
        Ok(builder.finish()?.root())
    });
    devices().iter().map(|device| Ok(device.tree(scheme, leaves)?.root())).chain(streamed).collect()
}

/// Bitcoin Core's test for a mutated block: two equal nodes are paired, before the odd one is doubled.
fn is_mutated(level: &[String]) -> bool {
    let parents = || level.chunks(2).map(|pair| pair[0].clone() + &pair[pair.len() - 1]).collect::<Vec<_>>();
    level.len() > 1 && (level.chunks_exact(2).any(|pair| pair[0] == pair[1]) || is_mutated(&parents()))
}

#[test]
fn bitcoin_refuses_just_the_lists_that_bitcoin_calls_mutated() {
    let named = ["abcc", "aabc", "abbc", "abcdefef", "abcdefe", "abcdabcde", "abcdefghijklijkl", "abcdefghijkkijk"];
    let binary = (1..256u32).map(|bits| format!("{bits:b}"));
    for list in named.map(String::from).into_iter().chain(binary) {
        let leaves: Vec<_> = list.bytes().flat_map(|letter| [letter; 32]).collect();
        let is_mutated = is_mutated(&Vec::from_iter(list.chars().map(String::from)));
        for root in roots(&Scheme::BITCOIN, &leaves) {
            match is_mutated {
                true => assert_invalid(root, "mutated"),
                false => assert_eq!(root.unwrap(), Model::new(&Scheme::BITCOIN, &leaves).root, "{list}"),
            }
        }
        assert_eq!(Device::cpu().commit(Scheme::BITCOIN, Messages::fixed(list.as_bytes(), 1)).is_err(), is_mutated);
    }
    for root in roots(&Scheme::BITCOIN, &[pat(10 * 32), pat(10 * 32).split_off(8 * 32)].concat()) {
        assert_invalid(root, "from leaf 10 on, the list repeats the 2 before");
    }
    let part = letters(&Device::cpu(), Scheme::BITCOIN, "ab").part().unwrap();
    assert_invalid(Part::join(&[part.clone(), part]), "mutated");
}

#[test]
fn bitcoin_rejects_a_doubled_node_as_a_real_one() {
    for (list, claimed_count, opened) in [("abc", 4, 2), ("abcdef", 8, 4)] {
        let tree = letters(&Device::cpu(), Scheme::BITCOIN, list);
        let proof = tree.open(&[opened]).unwrap();
        let verifier = Verifier::new(Scheme::BITCOIN, tree.root(), claimed_count).unwrap();
        for index in [opened, tree.leaf_count()] {
            let forged =
                Proof::new(Scheme::BITCOIN, claimed_count, vec![index], proof.leaves().into(), proof.nodes().into());
            assert!(verifier.verify(&forged).unwrap_err().to_string().contains("equals its sibling"));
        }
    }
}

#[test]
fn an_ssz_length_must_fill_exactly_its_chunks() {
    let list = |length| Scheme::SSZ.with_limit(64).unwrap().with_length(length).unwrap();
    let ones = |bits: usize| {
        let byte = |i: usize| (0..8).filter(|bit| 8 * i + bit < bits).map(|bit| 1u8 << bit).sum::<u8>();
        Vec::from_iter((0..bits.div_ceil(256) * 32).map(byte))
    };
    for value_bits in [1, 8, 16, 32, 64, 128, 256] {
        for length in [0, 1, 256 / value_bits, 256 / value_bits + 1, 5 * 256 / value_bits - 1] {
            let chunks = ones(length * value_bits);
            let expected = tree_hash::mix_in_length(&tree_hash::merkle_root(&chunks, 64), length);
            for root in roots(&list(length as u64), &chunks) {
                assert_eq!(root.unwrap(), digest(expected), "{length} values of {value_bits} bits");
            }
        }
    }
    for (scheme, chunks, cause) in [
        (list(1000), ones(256), "does not fill 1 chunks"),
        (list(2), ones(2 * 48 * 8), "does not fill 3 chunks"),
        (list(0), ones(256), "does not fill"),
        (list(1), ones(0), "does not fill"),
        (list(255), ones(256), "end marker"),
        (list(7), ones(7 * 64 + 1), "after its first 192 bits"),
        (Scheme::SSZ.with_length(4).unwrap(), ones(256), "always has a limit"),
        (Scheme::SSZ.with_length(0).unwrap(), ones(0), "always has a limit"),
    ] {
        for root in roots(&scheme, &chunks) {
            assert_invalid(root, cause);
        }
    }
    assert_invalid(Verifier::new(Scheme::SSZ.with_length(4).unwrap(), digest([1; 32]), 1), "always has a limit");
    assert_invalid(list(1000).join(&[(digest([1; 32]), 1)]), "does not fill");
}

#[test]
fn bittorrent_takes_whole_blocks_or_leaves_with_their_piece_length() {
    for root in roots(&Scheme::BITTORRENT_V2, &pat(96)) {
        assert_invalid(root, "piece length");
    }
    let cpu = Device::cpu();
    let file = pat(40_000);
    for len in [1024, 32_768] {
        assert_invalid(cpu.commit(Scheme::BITTORRENT_V2, Messages::blocks(&file, len)), "not a block of a file");
    }
    let mut builder = cpu.tree_builder(Scheme::BITTORRENT_V2);
    builder.push(Messages::blocks(&file, 16_384)).unwrap();
    assert_invalid(builder.push(Messages::blocks(&file, 16_384)), "message 3");
    let blocks = cpu.commit(Scheme::BITTORRENT_V2, Messages::blocks(&file, 16_384)).unwrap().level(0).unwrap();
    let root = builder.finish().unwrap().root();
    assert_eq!(cpu.tree(Scheme::BITTORRENT_V2.with_piece_length(16_384).unwrap(), &blocks).unwrap().root(), root);
}
