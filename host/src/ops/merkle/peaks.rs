//! Peaks: the roots of a tree's largest complete subtrees. They determine its right edge and its root.

use super::Scheme;
use super::geometry::{Position, TreeGeometry, complete_width, depth_of, peak_positions};
use crate::types::error::require;
use crate::{Digest, Error, Result};

/// The nodes at [`peak_positions`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Peaks {
    pub leaf_count: u64,
    pub nodes: Vec<Digest>,
}

impl Peaks {
    /// Appends the complete subtree of 2^`level` leaves whose root is `node`, and calls `made` with each parent that
    /// this completes. The current leaf count must be a multiple of 2^`level`.
    pub fn push(
        &mut self,
        scheme: &Scheme,
        mut level: u32,
        mut node: Digest,
        mut made: impl FnMut(Position, Digest) -> Result<()>,
    ) -> Result<()> {
        let first = self.leaf_count;
        debug_assert!(first.trailing_zeros() >= level);
        self.leaf_count += 1 << level;
        while let Some(left) = self.nodes.pop_if(|_| first >> level & 1 == 1) {
            (level, node) = (level + 1, scheme.merge(&left, &node)?);
            made((level, first >> level), node)?;
        }
        self.nodes.push(node);
        Ok(())
    }

    pub fn get(&self, position: Position) -> Option<Digest> {
        peak_positions(self.leaf_count).position(|peak| peak == position).map(|i| self.nodes[i])
    }

    /// Computes the last node of `level`, if that node is incomplete.
    fn edge(&self, scheme: &Scheme, level: u32) -> Result<Option<Digest>> {
        let mut peaks = self.nodes.iter().rev();
        (0..level).try_fold(None, |edge, below| {
            let peak = (self.leaf_count >> below & 1 == 1).then(|| peaks.next().copied()).flatten();
            match (peak, edge) {
                (Some(left), Some(right)) => scheme.merge(&left, &right).map(Some),
                _ => peak.or(edge).map(|odd| scheme.odd_parent(odd, below)).transpose(),
            }
        })
    }

    /// The nodes at these positions. Edge nodes are computed from the peaks, and `complete` supplies the others.
    pub fn fetch(
        &self,
        scheme: &Scheme,
        positions: &[Position],
        mut complete: impl FnMut(Position) -> Result<Digest>,
    ) -> Result<Vec<Digest>> {
        let node = |&(level, index): &Position| {
            let is_on_edge = index == complete_width(self.leaf_count, level);
            let edge = if is_on_edge { self.edge(scheme, level)? } else { None };
            edge.map_or_else(|| complete((level, index)), Ok)
        };
        positions.iter().map(node).collect()
    }

    pub fn root(&self, scheme: &Scheme) -> Result<Digest> {
        let geometry = TreeGeometry { scheme, leaf_count: self.leaf_count };
        let top = self.edge(scheme, geometry.depth())?.or(self.nodes.first().copied());
        geometry.root(top.map_or_else(|| scheme.empty_node(), Ok)?)
    }
}

impl Scheme {
    /// The root of a tree that was built in parts, perhaps on several cards or machines, from the
    /// root and the leaf count of each part, in order.
    ///
    /// Every part except the last must have a power of two of leaves. Every part must start at a multiple of its own
    /// count, rounded up to a power of two. Build the parts of an SSZ tree with no limit and no length.
    ///
    /// ```
    /// use hashgrove::{Device, Messages, Scheme};
    ///
    /// let root = |data: &[u8]| Device::auto().commit(Scheme::BITCOIN, Messages::fixed(data, 1)).map(|tree| tree.root());
    /// let parts = [(root(b"abcd")?, 4), (root(b"efgh")?, 4), (root(b"ij")?, 2)];
    /// assert_eq!(Scheme::BITCOIN.join(&parts)?, root(b"abcdefghij")?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a part is empty or breaks those rules, a root has the wrong length, or there are too many
    /// leaves, and for the OpenZeppelin scheme. [`Error::NotCanonical`] if a root holds an element out of range. [`Error::NoLeaves`] if there are no
    /// parts and the scheme has no empty tree.
    pub fn join(&self, parts: &[(Digest, u64)]) -> Result<Digest> {
        self.check_keeps_order("parts to join")?;
        let mut peaks = Peaks::default();
        for (i, &(root, count)) in parts.iter().enumerate() {
            self.hash().check_digest(&root, i)?;
            require!(count > 0, "part {i} has no leaves; leave it out");
            require!(
                count.is_power_of_two() || i == parts.len() - 1,
                "part {i} has {count} leaves, but every part before the last must have a power of two"
            );
            // A short last part is pushed as if it were complete, because the levels above its root are the same.
            let (first, level) = (peaks.leaf_count, depth_of(count));
            let Some(room) = count.checked_next_power_of_two().filter(|&room| first.checked_add(room).is_some()) else {
                return Err(Error::Invalid(format!("with part {i}, the tree is too large for a 64-bit leaf count")));
            };
            require!(
                first.is_multiple_of(room),
                "part {i} has {count} leaves, so it must start at a multiple of {room}, not at leaf {first}"
            );
            self.check_limit(first + count)?;
            peaks.push(self, level, root, |_, _| Ok(()))?;
        }
        peaks.root(self)
    }
}
