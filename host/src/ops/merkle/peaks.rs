//! Peaks: the roots of a tree's largest complete subtrees. They determine its right edge and its root.

use super::Scheme;
use super::geometry::{Position, complete_width, depth_of, peak_positions};
use crate::{Digest, Result};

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
            scheme.check_siblings(left.as_bytes(), node.as_bytes(), (level, first >> level))?;
            node = scheme.merge(&left, &node)?;
            level += 1;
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

    /// The highest node over the leaves.
    pub fn top(&self, scheme: &Scheme) -> Result<Digest> {
        let top = self.edge(scheme, depth_of(self.leaf_count))?.or(self.nodes.first().copied());
        top.map_or_else(|| scheme.empty_node(), Ok)
    }
}
