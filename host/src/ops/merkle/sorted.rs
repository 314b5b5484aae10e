//! The schemes that hash the smaller of two children first.
//!
//! An OpenZeppelin tree of n leaves is a heap of 2n - 1 nodes: node 1 is the root, and node i has the children 2i and
//! 2i + 1. The last n are the leaves, from the largest to the smallest. So a leaf's *place* in the heap is not its index.

use std::iter;
use std::sync::Arc;

use hashgrove_kernels::abi::INNER;
use rayon::prelude::*;

use super::geometry::depth_of;
use super::proof::checked_indices;
use super::verify::reject_unless;
use super::{Proof, Scheme, Tree};
use crate::backend::{Backend, Children, Levels, Memory, View, zeros};
use crate::{Digest, Result};

const NODE_LEN: usize = 32;

/// As the back end's `reduce`, with each level's pairs sorted before they are merged.
pub fn reduce(backend: &mut dyn Backend, mut levels: Levels, mut children: Children, nodes: &mut Memory) -> Result<()> {
    let size = levels.instance.digest_len;
    while levels.depth > 0 {
        let level = match children {
            Children::Apart(view) => view,
            Children::Inner(at) => nodes.view().slice(at * size..(at + levels.width) * size),
        };
        let sorted = backend.sort_pairs(level, size)?;
        backend.reduce(&Levels { depth: 1, ..levels }, Children::Apart(sorted.view()), nodes)?;
        (levels, children) = levels.after(1);
    }
    Ok(())
}

/// Queues the nodes of an OpenZeppelin tree over one or more leaves. Returns the place of each leaf.
pub fn grow_heap(backend: &mut dyn Backend, scheme: &Scheme, leaves: View, heap: &mut Memory) -> Result<Arc<[u64]>> {
    let count = leaves.len() / NODE_LEN;
    let mut bytes = backend.to_vec(leaves)?;
    // Equal leaves keep their order, as they do in OpenZeppelin's library.
    let mut sorted: Vec<([u8; NODE_LEN], usize)> = bytes.as_chunks().0.iter().copied().zip(0..).collect();
    sorted.par_sort_unstable_by(|a, b| b.cmp(a));
    let mut places = zeros(count)?;
    for (((leaf, index), slot), place) in sorted.into_iter().zip(bytes.as_chunks_mut().0).zip(count as u64..) {
        *slot = leaf;
        places[index] = place;
    }
    backend.write(View::Host(&bytes), heap, count * NODE_LEN)?;
    for first in (1..=depth_of(count as u64)).rev().map(|depth| 1 << depth) {
        let pairs = Levels::of_pairs(scheme.hash().instance(), count.min(first) - first / 2, first / 2);
        reduce(backend, pairs, Children::Inner(first), heap)?;
    }
    Ok(places.into())
}

impl Tree {
    /// Opens leaves of an OpenZeppelin tree. A verifier cannot know where their paths meet, so each has its whole path.
    pub(super) fn open_in_heap(&self, places: &[u64], indices: &[u64]) -> Result<Proof> {
        let indices = checked_indices(indices, self.leaf_count())?;
        let path = |&index: &u64| {
            iter::successors(Some(places[index as usize]), |place| Some(place / 2)).take_while(|&place| place > 1)
        };
        let siblings = indices.iter().flat_map(path).map(|place| INNER | (place ^ 1));
        let bytes = self.gather_at(&indices.iter().copied().chain(siblings).collect::<Vec<_>>())?;
        let mut digests = bytes.chunks(NODE_LEN).map(Digest::copy_of);
        let leaves = digests.by_ref().take(indices.len()).collect();
        Ok(Proof::new(&self.scheme, self.leaf_count(), indices, leaves, digests.collect()))
    }
}

/// Checks that each path of a proof from [`Tree::open_in_heap`] leads to `root`.
pub fn climb_heap(scheme: &Scheme, proof: &Proof, root: Digest) -> Result<()> {
    let shortest = proof.leaf_count.ilog2();
    let longest = depth_of(proof.leaf_count);
    let mut siblings = proof.nodes.iter();
    for (index, &leaf) in proof.indices.iter().zip(&proof.leaves) {
        let mut node = leaf;
        let mut len = 0;
        while len < shortest || (len < longest && node != root) {
            let Some(sibling) = siblings.next() else { break };
            node = scheme.merge(&node, sibling)?;
            len += 1;
        }
        reject_unless!(node == root, "the path of leaf {index} leads to another root");
        reject_unless!(len >= shortest, "the path of leaf {index} is too short for the tree");
    }
    reject_unless!(siblings.len() == 0, "it has more nodes than its paths need, by {}", siblings.len());
    Ok(())
}
