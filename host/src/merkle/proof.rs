//! Openings, and how one is put together from wherever a tree's nodes are.

use super::Scheme;
use super::shape::{Position, Shape, siblings};
use crate::backend::Odd;
use crate::error::require;
use crate::{Digest, Result};

/// An opening of one or many leaves. Nothing in it is to be trusted until a
/// [`Verifier`](crate::Verifier) has accepted it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub(super) hash: String,
    pub(super) scheme: String,
    pub(super) leaf_count: u64,
    pub(super) indices: Vec<u64>,
    pub(super) leaves: Vec<Digest>,
    pub(super) nodes: Vec<Digest>,
}

impl Proof {
    /// A proof from its parts, such as those of another format. Only verifying checks them.
    pub fn new(scheme: &Scheme, leaf_count: u64, indices: Vec<u64>, leaves: Vec<Digest>, nodes: Vec<Digest>) -> Self {
        Self { hash: scheme.hash().name().into(), scheme: scheme.name().into(), leaf_count, indices, leaves, nodes }
    }

    /// The number of leaves that it says the tree has.
    pub fn leaf_count(&self) -> u64 {
        self.leaf_count
    }

    /// The indices of the opened leaves, ascending and distinct.
    pub fn indices(&self) -> &[u64] {
        &self.indices
    }

    /// The leaves at those indices.
    pub fn leaves(&self) -> &[Digest] {
        &self.leaves
    }

    /// The siblings that the leaves do not yield: level by level from the bottom, and ascending
    /// within a level. Repeated and zero siblings are among them.
    pub fn nodes(&self) -> &[Digest] {
        &self.nodes
    }

    /// Opens `indices` through `levels` levels, with one call of `fetch` for all the nodes.
    pub(super) fn gather(
        shape: Shape,
        indices: &[u64],
        levels: u32,
        fetch: impl FnOnce(&[Position]) -> Result<Vec<Digest>>,
    ) -> Result<Self> {
        let indices = checked_indices(indices, shape.leaf_count)?;
        let mut positions: Vec<_> = indices.iter().map(|&index| (0, index)).collect();
        // Each sibling is a constant of the scheme, or else the next node that is fetched.
        let mut constants = Vec::new();
        for (level, index) in siblings(&indices, levels) {
            match shape.scheme.odd(level) {
                _ if shape.has((level, index)) => positions.push((level, index)),
                Odd::Promote => continue,
                Odd::Duplicate => positions.push((level, index - 1)),
                Odd::Pad(pads) => {
                    constants.push(Some(Digest::copy_of(&pads[..shape.scheme.digest_len()])));
                    continue;
                }
            }
            constants.push(None);
        }
        let mut fetched = fetch(&positions)?.into_iter();
        let leaves = fetched.by_ref().take(indices.len()).collect();
        let nodes = constants.into_iter().filter_map(|constant| constant.or_else(|| fetched.next())).collect();
        Ok(Self::new(shape.scheme, shape.leaf_count, indices, leaves, nodes))
    }
}

/// The indices, ascending and distinct.
pub fn ascending(indices: &[u64]) -> Vec<u64> {
    let mut indices = indices.to_vec();
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// The same, if there are some and a tree of `leaf_count` has them all.
pub fn checked_indices(indices: &[u64], leaf_count: u64) -> Result<Vec<u64>> {
    require!(!indices.is_empty(), "no leaf was chosen; a proof needs at least one index");
    for index in indices {
        require!(*index < leaf_count, "there is no leaf {index}: the tree has {leaf_count}, and indices start at 0");
    }
    Ok(ascending(indices))
}

/// Whether a shorter list has the same root, because an odd node is its own sibling. That is so when
/// the last two nodes of a level are equal siblings, unless they are the whole level.
pub fn repeats_tail(shape: Shape, fetch: impl FnOnce(&[Position]) -> Result<Vec<Digest>>) -> Result<bool> {
    if !matches!(shape.scheme.odd(0), Odd::Duplicate) {
        return Ok(false);
    }
    let levels = (0..shape.depth()).map(|level| (level, shape.width(level)));
    let even = levels.filter(|&(_, width)| width > 2 && width.is_multiple_of(2));
    let positions: Vec<_> = even.flat_map(|(level, width)| [(level, width - 2), (level, width - 1)]).collect();
    Ok(fetch(&positions)?.chunks(2).any(|pair| pair[0] == pair[1]))
}
