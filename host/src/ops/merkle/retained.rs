//! The complete nodes that a streaming build keeps after it drops each subtree.

use std::collections::HashMap;

use super::Tree;
use super::geometry::{Position, complete_width, paths};
use crate::{Digest, Result};

#[derive(Clone, Debug)]
pub struct RetainedNodes {
    /// The leaves whose paths are kept, ascending and distinct.
    pub chosen: Vec<u64>,
    /// Those leaves, and the siblings along their paths.
    pub paths: HashMap<Position, Digest>,
    /// The lowest of the levels that are kept whole.
    pub from_level: u32,
    /// Those levels, as digests back to back.
    levels: Vec<Vec<u8>>,
}

impl RetainedNodes {
    /// A `from_level` so high that no whole level is kept.
    pub const NO_LEVEL: u32 = u64::BITS - 1;

    pub fn nothing() -> Self {
        Self { chosen: Vec::new(), paths: HashMap::new(), from_level: Self::NO_LEVEL, levels: Vec::new() }
    }

    /// Keeps the needed nodes of a subtree that starts at leaf `first`. That is a multiple of its leaf count, rounded
    /// up to a power of two.
    pub fn add_tree(&mut self, tree: &Tree, first: u64) -> Result<()> {
        let count = tree.leaf_count();
        let size = tree.scheme().digest_len();
        let width = |level| complete_width(count, level);
        for level in self.from_level..=count.ilog2() {
            self.extend_level(level, &tree.level(level)?[..width(level) as usize * size]);
        }
        let chosen: Vec<_> = self.chosen_among(first, count).iter().map(|index| index - first).collect();
        let mut wanted: Vec<_> = chosen.iter().map(|&index| (0, index)).collect();
        // Keep every sibling, even one that other chosen leaves determine, so that each leaf can be opened alone.
        for (level, path_nodes) in (0..tree.depth()).zip(paths(chosen)) {
            wanted.extend(path_nodes.iter().map(|index| (level, index ^ 1)));
        }
        wanted.retain(|&(level, index)| index < width(level));
        wanted.sort_unstable();
        wanted.dedup();
        for (&(level, index), node) in wanted.iter().zip(tree.nodes(&wanted)?) {
            self.offer((level, (first >> level) + index), node);
        }
        Ok(())
    }

    /// Keeps a node above the subtrees, if it is needed.
    pub fn add_parent(&mut self, (level, index): Position, node: Digest) {
        if level >= self.from_level {
            self.extend_level(level, node.as_bytes());
        }
        self.offer((level, index), node);
    }

    /// Keeps a node if a chosen path needs it.
    pub fn offer(&mut self, (level, index): Position, node: Digest) {
        let covers_chosen = |index: u64| !self.chosen_among(index << level, 1 << level).is_empty();
        if covers_chosen(index ^ 1) || (level == 0 && covers_chosen(index)) {
            self.paths.insert((level, index), node);
        }
    }

    pub fn get(&self, (level, index): Position, digest_len: usize) -> Option<Digest> {
        if let Some(height) = level.checked_sub(self.from_level) {
            return self.levels.get(height as usize)?.chunks(digest_len).nth(index as usize).map(Digest::copy_of);
        }
        self.paths.get(&(level, index)).copied()
    }

    fn chosen_among(&self, first: u64, count: u64) -> &[u64] {
        let from = &self.chosen[self.chosen.partition_point(|&index| index < first)..];
        &from[..from.partition_point(|&index| index - first < count)]
    }

    fn extend_level(&mut self, level: u32, nodes: &[u8]) {
        let height = (level - self.from_level) as usize;
        self.levels.resize(self.levels.len().max(height + 1), Vec::new());
        self.levels[height].extend_from_slice(nodes);
    }
}
