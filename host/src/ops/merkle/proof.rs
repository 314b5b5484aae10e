//! Merkle proofs, and assembling one from any store of nodes.

use super::Scheme;
use super::geometry::{Position, TreeGeometry, siblings};
use crate::backend::Odd;
use crate::types::error::require;
use crate::{Digest, Result};

/// An opening of one or more leaves. Trust nothing in it until a [`Verifier`](crate::Verifier) has accepted it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub(super) hash: String,
    pub(super) scheme: String,
    pub(super) leaf_count: u64,
    pub(super) width: u64,
    pub(super) indices: Vec<u64>,
    pub(super) leaves: Vec<Digest>,
    pub(super) nodes: Vec<Digest>,
}

impl Proof {
    /// Assembles a proof from its parts, such as those read from another format. They are not checked until it is
    /// verified.
    ///
    /// ```
    /// use hashgrove::{Hash, Proof, Verifier};
    ///
    /// let a = Hash::SHA256.hash(b"a")?;
    /// let b = Hash::SHA256.hash(b"b")?;
    /// let proof = Proof::new(Hash::SHA256, 2, vec![1], vec![b], vec![a]);
    /// Verifier::new(Hash::SHA256, Hash::SHA256.merge(&a, &b)?, 2)?.verify(&proof)?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn new(
        scheme: impl Into<Scheme>,
        leaf_count: u64,
        indices: Vec<u64>,
        leaves: Vec<Digest>,
        nodes: Vec<Digest>,
    ) -> Self {
        let scheme = scheme.into();
        let hash = scheme.hash().name().into();
        Self { hash, scheme: scheme.name().into(), leaf_count, width: 0, indices, leaves, nodes }
    }

    /// Sets the [width](Self::width) of a sealed proof that is assembled from its parts.
    #[must_use]
    pub fn with_width(self, width: u64) -> Self {
        Self { width, ..self }
    }

    /// The name of the scheme that the proof claims for the tree.
    pub fn scheme_name(&self) -> &str {
        &self.scheme
    }

    /// The width of a message that the proof claims the root to seal, in elements or bytes. It is 0 unless the tree is
    /// sealed, and over messages under a hash with no padding.
    pub fn width(&self) -> u64 {
        self.width
    }

    /// The leaf count that the proof claims for the tree.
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

    /// The siblings that cannot be computed from the opened leaves: level by level from the bottom, and ascending
    /// within a level. They include the duplicates and zero padding that some schemes give an odd node.
    pub fn nodes(&self) -> &[Digest] {
        &self.nodes
    }

    /// Opens `indices` through `levels` levels, with one call of `fetch` for all the nodes.
    pub(super) fn gather(
        geometry: TreeGeometry,
        indices: &[u64],
        levels: u32,
        fetch: impl FnOnce(&[Position]) -> Result<Vec<Digest>>,
    ) -> Result<Self> {
        let indices = checked_indices(indices, geometry.leaf_count)?;
        let sources = siblings(&indices, levels).into_iter().filter_map(|position| Sibling::at(geometry, position));
        let sources: Vec<_> = sources.collect();
        let leaf_positions = indices.iter().map(|&index| (0, index));
        let positions: Vec<_> = leaf_positions.chain(sources.iter().filter_map(Sibling::position)).collect();
        let mut fetched = fetch(&positions)?.into_iter();
        let leaves = fetched.by_ref().take(indices.len()).collect();
        let node = |source: &Sibling| match source {
            Sibling::Node(_) => fetched.next(),
            Sibling::Padding(bytes) => Some(Digest::copy_of(bytes)),
        };
        let nodes = sources.iter().filter_map(node).collect();
        Ok(Self::new(geometry.scheme, geometry.leaf_count, indices, leaves, nodes).with_width(geometry.row_width))
    }
}

/// Where a node of a proof comes from.
enum Sibling<'a> {
    Node(Position),
    Padding(&'a [u8]),
}

impl<'a> Sibling<'a> {
    /// The source of the sibling at this position, which may be just past the end of its level. `None` if the scheme
    /// promotes the odd node.
    fn at(geometry: TreeGeometry<'a>, (level, index): Position) -> Option<Self> {
        match geometry.scheme.odd(level) {
            _ if geometry.has((level, index)) => Some(Self::Node((level, index))),
            Odd::Promote => None,
            Odd::Duplicate => Some(Self::Node((level, index - 1))),
            Odd::Pad(pads) => Some(Self::Padding(&pads[..geometry.scheme.digest_len()])),
        }
    }

    fn position(&self) -> Option<Position> {
        if let Self::Node(position) = self { Some(*position) } else { None }
    }
}

/// The indices, ascending and distinct.
pub fn ascending(indices: &[u64]) -> Vec<u64> {
    let mut indices = indices.to_vec();
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// As [`ascending`], but refuses an empty list and an index that is not below `leaf_count`.
pub fn checked_indices(indices: &[u64], leaf_count: u64) -> Result<Vec<u64>> {
    require!(!indices.is_empty(), "no leaf was chosen; a proof needs at least one index");
    for index in indices {
        require!(*index < leaf_count, "there is no leaf {index}: the tree has {leaf_count}, and indices start at 0");
    }
    Ok(ascending(indices))
}
