//! Checks of every node of a tree, on both sides of each size at which the launch plan changes.

use super::checker::{Checker, noise, refused_index, spoil};
use super::rows::around;
use crate::backend::{Children, Levels, Odd, View, level_bytes, level_width, node_slots};
use crate::{Device, Hash, Result, Scheme, Tree};

/// Up to this many leaves, a tree is built under every rule for odd nodes. Larger trees rotate through the rules.
const SMALL_TREE: usize = 2100;

pub fn check(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let size = hash.digest_len();
    let counts = leaf_counts(checker, hash)?;
    let leaves = noise(hash.field(), counts.last().map_or(0, |count| count * size));
    let pads = noise(hash.field(), 64 * size);
    let rules = [("promoted", Odd::Promote), ("repeated", Odd::Duplicate), ("padded", Odd::Pad(&pads))];
    for (iteration, &count) in counts.iter().enumerate() {
        let takes_each_rule = count <= checker.quick_or_full(5, SMALL_TREE) && !count.is_power_of_two();
        for &(name, odd) in if takes_each_rule { &rules } else { &rules[iteration % 3..][..1] } {
            checker.compare(format!("the levels above {count} leaves, odd nodes {name}"), |device| {
                inner_nodes(device, hash, odd, &leaves[..count * size])
            })?;
        }
    }
    for count in checker.quick_or_full(vec![129], vec![1, 128, 129, 100_001]) {
        let pairs = noise(hash.field(), 2 * count * size);
        checker.compare_placed(format!("{count} merges"), &pairs, |device, data| {
            device.merge_batch(hash, data)?.to_bytes()
        })?;
    }
    let Some(field) = hash.field() else { return Ok(()) };
    for count in [5, checker.quick_or_full(301, 100_001)] {
        let mut leaves = noise(Some(field), count * size);
        spoil(field, &mut leaves, count * size - field.element_len());
        checker.compare(format!("the last of {count} leaves out of range"), |device| {
            refused_index(device.tree(hash, &leaves))
        })?;
    }
    Ok(())
}

/// The sizes of tree to try, ascending.
fn leaf_counts(checker: &Checker, hash: &Hash) -> Result<Vec<usize>> {
    let boundaries = checker.gpu.require_gpu()?.plan_boundaries(hash);
    let mut counts = vec![2, 3, 5, 21];
    if checker.quick_or_full(true, false) {
        // Every hash shares the planning code, so only BLAKE3, the cheapest, checks the large trees.
        let is_affordable = |&count: &usize| count < SMALL_TREE || *hash == Hash::BLAKE3 && count <= 1 << 21;
        counts.extend(
            boundaries.into_iter().flat_map(|count| [count + 1, (count + 1).next_power_of_two()]).filter(is_affordable),
        );
    } else {
        // Powers of two may use the `reduce_pow2` kernel, whose launch configuration differs for each.
        let widest = boundaries.last().map_or(1, |&count| (count + 1).next_power_of_two());
        counts.extend((4..=widest.ilog2()).map(|log| 1 << log));
        counts.extend((4..=9).chain([32, 256, 1024].into_iter().chain(boundaries).flat_map(around)));
    }
    counts.retain(|&count| count >= 2);
    counts.sort_unstable();
    counts.dedup();
    Ok(counts)
}

/// The levels above `leaves`, from the bottom up. It calls the back end directly, because the public schemes do not
/// offer every rule for odd nodes with every hash.
fn inner_nodes(device: &Device, hash: &Hash, odd: Odd, leaves: &[u8]) -> Result<Vec<u8>> {
    let size = hash.digest_len();
    let count = leaves.len() / hash.digest_len();
    let depth = count.next_power_of_two().ilog2();
    let slots = device.run_on(device.gpu(), |backend| {
        let leaves = backend.copy_of(View::Host(leaves))?;
        let mut nodes = backend.allocate(node_slots(count) * size)?;
        backend.reduce(
            &Levels::of_tree(hash.instance(), odd, count, depth),
            Children::Apart(leaves.view()),
            &mut nodes,
        )?;
        // Read each level separately, because the gaps between levels are never written.
        let read = |level| backend.to_vec(nodes.view().slice(level_bytes(level_width(count, level), size)));
        (1..=depth).map(read).collect::<Result<Vec<_>>>()
    })?;
    Ok(slots.concat())
}

/// The levels of a tree, from the leaves up.
pub fn every_node(tree: &Tree) -> Result<Vec<u8>> {
    Ok((0..=tree.depth()).map(|level| tree.level(level)).collect::<Result<Vec<_>>>()?.concat())
}

/// Gathers every node, out of order, for each size of digest.
pub fn check_gather(checker: &mut Checker) -> Result<()> {
    let count = checker.quick_or_full(37, 1237);
    for hash in [Hash::SHA1, Hash::SHA224, Hash::BLAKE3, Hash::SHA384, Hash::SHA512] {
        checker.compare(format!("gathering {hash} nodes"), |device| {
            let tree = device.tree(&hash, &noise(None, count * hash.digest_len()))?;
            let level = |level| (0..level_width(count, level) as u64).map(move |index| (level, index));
            let mut positions: Vec<_> = (0..=tree.depth()).flat_map(level).chain([(0, 0)]).collect();
            positions.sort_by_key(|&(_, index)| index.reverse_bits());
            Ok(tree.nodes(&positions)?.iter().flat_map(|node| node.as_bytes()).copied().collect())
        })?;
    }
    Ok(())
}

/// Sorts pairs that first differ at each of their bytes, or nowhere, for each size of digest.
pub fn check_sorted(checker: &mut Checker) -> Result<()> {
    let schemes = [Hash::SHA1, Hash::SHA224, Hash::SHA384, Hash::SHA512].map(Scheme::sorted_pairs);
    for scheme in schemes.into_iter().chain([Ok(Scheme::OPENZEPPELIN)]) {
        let scheme = scheme?;
        let count = checker.quick_or_full(131, 100_001);
        let size = scheme.hash().digest_len();
        let mut leaves = noise(None, count * size);
        for (i, pair) in leaves.chunks_exact_mut(2 * size).enumerate() {
            pair.copy_within(..i % (size + 1), size);
        }
        checker.compare(format!("a {scheme} tree of {}", scheme.hash()), |device| {
            every_node(&device.tree(&scheme, &leaves)?)
        })?;
    }
    Ok(())
}
