//! Every node of trees of every small size, and of those around each power of two.

use hashgrove::{Hash, Messages, Result, Scheme, Tree};

use crate::{assert_same, everywhere, input, oracle};
use common::devices;

/// Reads the tree by levels, by gathering, and by caps.
#[track_caller]
pub fn assert_tree(tree: Result<Tree>, levels: &[Vec<Vec<u8>>], case: &str) {
    let tree = tree.unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_eq!((tree.leaf_count(), tree.depth()), (levels[0].len() as u64, levels.len() as u32 - 1), "{case}");
    let mut positions = Vec::new();
    let mut nodes = Vec::new();
    for (level, expected) in (0..).zip(levels) {
        assert_same(&tree.level(level).unwrap(), expected, &format!("level {level} of {case}"));
        for index in [expected.len() - 1, 0, expected.len() / 2] {
            positions.push((level, index as u64));
            nodes.push(expected[index].clone());
        }
    }
    let bytes =
        |digests: Vec<hashgrove::Digest>| digests.iter().flat_map(|d| d.as_bytes()).copied().collect::<Vec<_>>();
    assert_same(&bytes(tree.nodes(&positions).unwrap()), &nodes, &format!("a gather from {case}"));
    assert_same(&bytes(tree.cap(2).unwrap()), &levels[levels.len().saturating_sub(3)], &format!("a cap of {case}"));
    assert_eq!(tree.root().as_bytes(), levels[levels.len() - 1][0], "the root of {case}");
}

fn check(hash: &Hash, count: usize, is_padded: bool) {
    let size = hash.digest_len();
    let scheme = if is_padded { Scheme::plonky3 } else { Scheme::plain }(hash.clone());
    let leaves = input(hash, count, count * size);
    let levels =
        oracle::levels(hash, leaves.chunks(size).map(<[u8]>::to_vec).collect(), is_padded.then_some(&vec![0; size]));
    for device in devices() {
        assert_tree(device.tree(&scheme, &leaves), &levels, &format!("{count} leaves of {scheme:?} on {device:?}"));
    }
}

#[test]
fn every_small_size() {
    for hash in Hash::all() {
        (1..=33).for_each(|count| check(&hash, count, false));
        [1, 2, 3, 5, 6, 9, 33].into_iter().for_each(|count| check(&hash, count, true));
    }
}

/// Sizes from one block up to many blocks that each build several levels. A slow hash reaches those sooner.
#[test]
fn sizes_around_each_power_of_two() {
    for hash in Hash::all() {
        let largest = match hash.name() {
            "blake3" => 16,
            "sha1" | "sha384" => 13,
            "rescue-prime-2021" | "rp64-256" | "rpo256" => 8,
            _ => 10,
        };
        for power in 6..=largest {
            check(&hash, (1 << power) - 1, power % 2 == 0);
            check(&hash, 1 << power, false);
            check(&hash, (1 << power) + 1, power % 2 == 1);
        }
    }
}

/// Wide enough that the bottom level gets one thread per node, and the levels above get twelve.
#[test]
fn a_rescue_tree_through_both_of_its_kernels() {
    check(&Hash::RP64_256, 3001, false);
}

#[test]
fn leaves_may_lie_anywhere() {
    for hash in [Hash::SHA1, Hash::SHA224, Hash::SHA384, Hash::BLAKE2B_512, Hash::POSEIDON2_KOALABEAR_16] {
        for count in [1, 601] {
            let leaves = input(&hash, 1, count * hash.digest_len());
            let levels = oracle::levels(&hash, leaves.chunks(hash.digest_len()).map(<[u8]>::to_vec).collect(), None);
            everywhere(&leaves, &[1, 4, 8, 16], |device, leaves, place| {
                assert_tree(device.tree(&hash, leaves), &levels, &format!("{count} of {hash} on {place}"));
            });
        }
    }
}

#[test]
fn a_commitment_is_the_tree_over_a_batch() {
    for hash in Hash::all() {
        for count in [1, 2, 37] {
            let data = input(&hash, count, count * 40 - 8);
            let levels = oracle::levels(&hash, oracle::hash_each(&hash, data.chunks(40)), None);
            everywhere(&data, &[], |device, data, place| {
                let messages = Messages::blocks(data, 40);
                let case = format!("{count} of {hash} on {place}");
                assert_tree(device.commit(&hash, messages.clone()), &levels, &case);
                assert_tree(device.tree(&hash, &device.hash_batch(&hash, messages).unwrap()), &levels, &case);
            });
        }
    }
}
