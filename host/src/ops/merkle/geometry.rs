//! The geometry of a tree, which follows from its scheme and leaf count alone.
//!
//! A node is *complete* if all 2^level leaves below it exist. Appending leaves never changes a complete node. Any other
//! node is the last of its level, and lies on the tree's right *edge*.

use super::Scheme;
use crate::{Digest, Result};

/// The level of a node, from 0 for the leaves, and its index there.
pub type Position = (u32, u64);

/// The number of levels above `leaf_count` leaves.
pub fn depth_of(leaf_count: u64) -> u32 {
    u64::BITS - leaf_count.saturating_sub(1).leading_zeros()
}

/// The number of complete nodes at `level`.
pub fn complete_width(leaf_count: u64, level: u32) -> u64 {
    leaf_count.unbounded_shr(level)
}

/// The *peaks*: the roots of the largest complete subtrees, from left to right. Each set bit of the count has one.
pub fn peak_positions(leaf_count: u64) -> impl Iterator<Item = Position> {
    let levels = (0..u64::BITS).rev().filter(move |level| leaf_count >> level & 1 == 1);
    levels.map(move |level| (level, (leaf_count >> level) - 1))
}

/// The complete nodes, in the order in which appending leaves completes them.
pub fn post_order(leaf_count: u64) -> impl Iterator<Item = Position> {
    (0..leaf_count).flat_map(|leaf| (0..=leaf.trailing_ones()).map(move |level| (level, leaf >> level)))
}

/// How many complete nodes a tree has.
pub fn complete_count(leaf_count: u64) -> u128 {
    2 * u128::from(leaf_count) - u128::from(leaf_count.count_ones())
}

/// How many nodes come before a complete one in [`post_order`].
pub fn post_order_rank((level, index): Position) -> u128 {
    complete_count(((index + 1) << level) - 1) + u128::from(level)
}

/// The nodes on the paths of some leaves, level by level. It starts with `indices`, which are ascending and distinct.
pub fn paths(indices: Vec<u64>) -> impl Iterator<Item = Vec<u64>> {
    std::iter::successors(Some(indices), |below| Some(families(below).map(|family| family[0] / 2).collect()))
}

/// The siblings that a proof of these leaves needs in its lowest `levels` levels: those that cannot be computed from
/// the leaves. A sibling may lie past the end of its level. `indices` are ascending and distinct.
pub fn siblings(indices: &[u64], levels: u32) -> Vec<Position> {
    let mut siblings = Vec::new();
    for (level, known) in (0..levels).zip(paths(indices.to_vec())) {
        siblings.extend(families(&known).filter(|family| family.len() == 1).map(|family| (level, family[0] ^ 1)));
    }
    siblings
}

/// Ascending indices, grouped by parent.
fn families(indices: &[u64]) -> impl Iterator<Item = &[u64]> {
    indices.chunk_by(|a, b| a / 2 == b / 2)
}

/// A tree's scheme and leaf count, which determine the position of every node.
#[derive(Clone, Copy)]
pub struct TreeGeometry<'a> {
    pub scheme: &'a Scheme,
    pub leaf_count: u64,
}

impl TreeGeometry<'_> {
    /// The level of the top node, the lowest that covers every leaf.
    pub fn depth(self) -> u32 {
        depth_of(self.leaf_count)
    }

    /// The level of the root. It is above the top node when an SSZ limit pads the tree.
    pub fn padded_depth(self) -> u32 {
        depth_of(self.scheme.limit().unwrap_or(self.leaf_count))
    }

    pub fn width(self, level: u32) -> u64 {
        if self.scheme.is_openzeppelin() && level > 0 {
            // The leaves that lie one level higher than the rest fill level 1 up to a power of two.
            return 1u64.unbounded_shl(self.depth().saturating_sub(level));
        }
        self.leaf_count.checked_sub(1).map_or(0, |last| last.unbounded_shr(level) + 1)
    }

    pub fn has(self, (level, index): Position) -> bool {
        index < self.width(level)
    }

    /// The level that has `width` nodes.
    pub fn level_of(self, width: u64) -> Option<u32> {
        (0..=self.depth()).find(|&level| self.width(level) == width)
    }

    /// The root, given the top node. They differ only for SSZ, which pads to its limit and mixes in its length.
    pub fn root(self, top: Digest) -> Result<Digest> {
        let padded =
            (self.depth()..self.padded_depth()).try_fold(top, |node, level| self.scheme.odd_parent(node, level));
        self.scheme.mix_in_length(padded?)
    }
}
