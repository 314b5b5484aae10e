//! Levels of a tree, and where they lie among its inner nodes.

use std::ops::Range;

use hashgrove_kernels::abi::level_slots;

use super::View;
use crate::types::hash::Instance;

/// What becomes of the last node of a level of odd width.
#[derive(Clone, Copy)]
pub enum Odd<'a> {
    /// It moves up unchanged.
    Promote,
    /// It is its own sibling.
    Duplicate,
    /// It takes a sibling from these digests, one for each level from the children up.
    Pad(&'a [u8]),
}

/// Levels to build.
#[derive(Clone, Copy)]
pub struct Levels<'a> {
    pub instance: Instance<'a>,
    pub odd: Odd<'a>,
    /// The number of children.
    pub width: usize,
    /// How many levels. None is built above a single node.
    pub depth: u32,
    /// The index among the nodes of the first parent.
    pub parents_at: usize,
}

/// Where the children of the first level are.
#[derive(Clone, Copy)]
pub enum Children<'a> {
    /// In other memory, which the back end owns.
    Apart(View<'a>),
    /// Among the nodes, from this index on.
    Inner(usize),
}

impl<'a> Levels<'a> {
    /// `depth` levels above `width` nodes, placed as in the whole tree over them.
    pub fn of_tree(instance: Instance<'a>, odd: Odd<'a>, width: usize, depth: u32) -> Self {
        Self { instance, odd, width, depth, parents_at: level_start(level_width(width, 1)) }
    }

    /// One level: the parents of `count` pairs, from index `parents_at` on.
    pub fn of_pairs(instance: Instance<'a>, count: usize, parents_at: usize) -> Self {
        Self { instance, odd: Odd::Promote, width: 2 * count, depth: (count > 0).into(), parents_at }
    }

    /// The levels that remain when the first `built` are done, and where their children are.
    pub fn after(&self, built: u32) -> (Self, Children<'static>) {
        let mut rest = *self;
        let mut children_at = 0;
        for _ in 0..built {
            children_at = rest.parents_at;
            rest.width = level_width(rest.width, 1);
            rest.parents_at = rest.parents_at.saturating_sub(level_slots(level_width(rest.width, 1) as u64) as usize);
        }
        if let Odd::Pad(pads) = self.odd {
            rest.odd = Odd::Pad(&pads[built as usize * self.instance.digest_len..]);
        }
        (Self { depth: self.depth - built, ..rest }, Children::Inner(children_at))
    }
}

/// The width of the level that lies `level` above one of `width` nodes.
pub fn level_width(width: usize, level: u32) -> usize {
    width.div_ceil(1 << level)
}

/// The index among the inner nodes at which a level of this width starts.
pub fn level_start(width: usize) -> usize {
    match width {
        0 | 1 => 1,
        _ => level_start(width.div_ceil(2)) + level_slots(width.div_ceil(2) as u64) as usize,
    }
}

/// Where a level of this width lies among inner nodes of `size` bytes.
pub fn level_bytes(width: usize, size: usize) -> Range<usize> {
    level_start(width) * size..(level_start(width) + width) * size
}

/// The room, in digests, that the inner nodes over this many leaves take.
pub fn node_slots(leaf_count: usize) -> usize {
    level_start(leaf_count)
}

/// The powers of two that sum to `count`, largest first, each with the sum of those before it.
pub fn binary_parts(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let sizes = (0..usize::BITS).rev().map(|bit| 1 << bit).filter(move |size| count & size != 0);
    sizes.map(move |size| (count & !(size | (size - 1)), size))
}
