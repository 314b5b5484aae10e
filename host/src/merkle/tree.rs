//! A tree that has been built, and reading its nodes.

use hashgrove_kernels::launch::INNER;

use super::Scheme;
use crate::backend::{level_start, level_width};
use crate::error::require;
use crate::{Buffer, Digest, Result};

/// A Merkle tree with every node stored, on the device that built it. Clones share the nodes.
///
/// Level 0 is the leaves, and level [`depth`](Self::depth) the root. Each level is half as wide as
/// the one below, rounded up.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) scheme: Scheme,
    pub(super) leaves: Buffer,
    /// The inner nodes, as `level_start` places them.
    pub(super) nodes: Buffer,
    pub(super) root: Digest,
}

/// The number of levels above `leaf_count` leaves.
pub(super) fn depth_of(leaf_count: usize) -> u32 {
    leaf_count.next_power_of_two().ilog2()
}

impl Tree {
    /// The root.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// The rules that it was built by.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> u64 {
        (self.leaves.len() / self.digest_len()) as u64
    }

    /// The number of levels above the leaves.
    pub fn depth(&self) -> u32 {
        depth_of(self.leaf_count() as usize)
    }

    /// Whether the nodes are in a GPU's memory.
    pub fn is_on_gpu(&self) -> bool {
        self.leaves.is_on_gpu()
    }

    /// Copies one level to the host, as digests back to back.
    pub fn level(&self, level: u32) -> Result<Vec<u8>> {
        let (width, size) = (self.width(level)?, self.digest_len());
        match level {
            0 => self.leaves.to_vec(),
            _ => self.nodes.read(level_start(width) * size..(level_start(width) + width) * size),
        }
    }

    /// Copies the nodes at these levels and indices to the host, in one gather and one copy.
    pub fn nodes(&self, positions: &[(u32, u64)]) -> Result<Vec<Digest>> {
        let index = |&(level, index): &(u32, u64)| {
            let width = self.width(level)?;
            require!(index < width as u64, "there is no node {index} at level {level}, which has {width}");
            Ok(if level == 0 { index } else { INNER | (level_start(width) as u64 + index) })
        };
        let indices = positions.iter().map(index).collect::<Result<Vec<_>>>()?;
        let (leaves, size) = (self.leaves.view(), self.digest_len());
        let bytes = self
            .leaves
            .device()
            .run_where(leaves, |backend| backend.gather(leaves, self.nodes.view(), size, &indices))?;
        Ok(bytes.chunks(size).map(Digest::copy_of).collect())
    }

    /// The level that lies `height` below the root, or the leaves if the tree is not that deep.
    pub fn cap(&self, height: u32) -> Result<Vec<Digest>> {
        Ok(self.level(self.depth().saturating_sub(height))?.chunks(self.digest_len()).map(Digest::copy_of).collect())
    }

    fn width(&self, level: u32) -> Result<usize> {
        require!(level <= self.depth(), "there is no level {level}; the root is at level {}", self.depth());
        Ok(level_width(self.leaf_count() as usize, level))
    }

    fn digest_len(&self) -> usize {
        self.scheme.hash().digest_len()
    }
}
