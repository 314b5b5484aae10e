//! The geometry of a tree, which follows from its scheme and leaf count alone.
//!
//! A node is *complete* if all 2^level leaves below it exist. Appending leaves never changes a complete node. Any other
//! node is the last of its level, and lies on the tree's right *edge*.

use super::Scheme;
use super::scheme::Kind;
use crate::backend::node_slots;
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

/// How many complete nodes a tree has.
fn complete_count(leaf_count: u64) -> u128 {
    2 * u128::from(leaf_count) - u128::from(leaf_count.count_ones())
}

/// How many nodes come before a complete one in [`TreeGeometry::stored_positions`].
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

/// All that describes a tree but its nodes. The scheme and the leaf count determine the position of every node.
#[derive(Clone, Copy)]
pub struct TreeGeometry<'a> {
    pub scheme: &'a Scheme,
    pub leaf_count: u64,
    /// The width of a message, if the root seals one, or else 0.
    pub row_width: u64,
}

impl<'a> TreeGeometry<'a> {
    /// The geometry of a tree that seals no width.
    pub fn new(scheme: &'a Scheme, leaf_count: u64) -> Self {
        Self { scheme, leaf_count, row_width: 0 }
    }

    /// Whether the tree is OpenZeppelin's heap of sorted leaves. A new leaf can move every node of a heap, so it has no
    /// complete nodes: it is built whole, and stored as its leaves.
    pub fn is_heap(self) -> bool {
        self.scheme.kind == Kind::OpenZeppelin
    }

    /// The digests that the buffer of inner nodes has room for. A heap also holds its leaves there.
    pub fn node_slots(self) -> usize {
        let count = self.leaf_count as usize;
        if self.is_heap() { 2 * count } else { node_slots(count) }
    }

    /// The nodes of a saved tree: the complete ones, in the order in which appending leaves completes them.
    pub fn stored_positions(self) -> impl Iterator<Item = Position> {
        let is_heap = self.is_heap();
        let completed = move |leaf: u64| if is_heap { 0 } else { leaf.trailing_ones() };
        (0..self.leaf_count).flat_map(move |leaf| (0..=completed(leaf)).map(move |level| (level, leaf >> level)))
    }

    /// The number of [`Self::stored_positions`].
    pub fn stored_count(self) -> u128 {
        if self.is_heap() { self.leaf_count.into() } else { complete_count(self.leaf_count) }
    }

    /// The level of the top node, the lowest that covers every leaf.
    pub fn depth(self) -> u32 {
        depth_of(self.leaf_count)
    }

    /// The level of the root. It is above the top node when an SSZ limit pads the tree.
    pub fn padded_depth(self) -> u32 {
        depth_of(self.scheme.limit().unwrap_or(self.leaf_count))
    }

    pub fn width(self, level: u32) -> u64 {
        if self.is_heap() && level > 0 {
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

    /// The root, given the top node. SSZ first pads it up to its limit.
    pub fn root(self, top: Digest) -> Result<Digest> {
        let padded =
            (self.depth()..self.padded_depth()).try_fold(top, |node, level| self.scheme.odd_parent(node, level));
        self.scheme.root_over(padded?, self.leaf_count, self.row_width)
    }
}
