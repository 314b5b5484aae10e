//! Hashing a proof's paths from its leaves up to a root or a cap, on the CPU.

use super::Proof;
use super::geometry::TreeGeometry;
use super::sorted::climb_heap;
use super::verify::reject_unless;
use crate::{Digest, Error, Result};

/// What the paths of a proof must lead to.
#[derive(Clone, Debug)]
pub enum Anchor {
    Root(Digest),
    Cap { level: u32, nodes: Vec<Digest> },
}

/// Nodes of one level with their indices, ascending and distinct.
pub type Known = Vec<(u64, Digest)>;

/// The way up one tree.
pub struct Climb<'a> {
    geometry: TreeGeometry<'a>,
    anchor: &'a Anchor,
    allows_equal_siblings: bool,
}

impl<'a> Climb<'a> {
    pub fn new(geometry: TreeGeometry<'a>, anchor: &'a Anchor) -> Self {
        Self { geometry, anchor, allows_equal_siblings: geometry.scheme.allows_equal_siblings() }
    }

    /// The number of levels that a proof crosses.
    pub fn levels(&self) -> u32 {
        match self.anchor {
            Anchor::Root(_) => self.geometry.padded_depth(),
            Anchor::Cap { level, .. } => *level,
        }
    }

    /// Hashes from the leaves of a well-formed proof up to the anchor. `joining[k]` is merged into level `k + 1`.
    pub fn run(&self, proof: &Proof, joining: &[Known]) -> Result<()> {
        let TreeGeometry { scheme, leaf_count, row_width } = self.geometry;
        if let (true, Anchor::Root(root)) = (self.geometry.is_heap(), self.anchor) {
            return climb_heap(scheme, proof, *root);
        }
        let mut known: Known = proof.indices.iter().copied().zip(proof.leaves.iter().copied()).collect();
        let mut siblings = proof.nodes.iter().copied();
        for level in 0..self.levels() {
            let families = known.chunk_by(|a, b| a.0 / 2 == b.0 / 2);
            let parents = families.map(|family| Ok((family[0].0 / 2, self.parent(level, family, &mut siblings)?)));
            known = parents.collect::<Result<_>>()?;
            for ((_, node), (_, rows)) in known.iter_mut().zip(joining.get(level as usize).into_iter().flatten()) {
                *node = scheme.merge(node, rows)?;
            }
        }
        reject_unless!(siblings.len() == 0, "it has more nodes than its paths need, by {}", siblings.len());
        match self.anchor {
            Anchor::Root(root) => {
                let reached = scheme.root_over(known[0].1, leaf_count, row_width)?;
                reject_unless!(reached == *root, "it leads to another root");
            }
            Anchor::Cap { nodes, .. } => {
                for (index, node) in known {
                    reject_unless!(nodes[index as usize] == node, "it does not lead to node {index} of the cap");
                }
            }
        }
        Ok(())
    }

    /// The parent of the one or two known children in `family`.
    fn parent(
        &self,
        level: u32,
        family: &[(u64, Digest)],
        siblings: &mut impl Iterator<Item = Digest>,
    ) -> Result<Digest> {
        let scheme = self.geometry.scheme;
        let mut next = || siblings.next().ok_or_else(|| Error::Rejected(format!("its nodes run out at level {level}")));
        let (index, node) = family[0];
        let (left, right) = match family.get(1) {
            Some(&(_, right)) => (node, right),
            None if index % 2 == 1 => (next()?, node),
            None if self.geometry.has((level, index + 1)) => (node, next()?),
            None => {
                let Some(sibling) = scheme.odd_sibling(node, level) else { return Ok(node) };
                reject_unless!(next()? == sibling, "the last node of level {level} has a sibling that cannot exist");
                return scheme.merge(&node, &sibling);
            }
        };
        reject_unless!(
            self.allows_equal_siblings || left != right,
            "node {index} of level {level} equals its sibling, which no valid block has (CVE-2012-2459)"
        );
        scheme.merge(&left, &right)
    }
}

/// Whether a proof that was gathered from a tree's own nodes leads to its root. It does not judge the tree's list.
pub fn leads_to(proof: &Proof, geometry: TreeGeometry, root: Digest) -> bool {
    Climb { geometry, anchor: &Anchor::Root(root), allows_equal_siblings: true }.run(proof, &[]).is_ok()
}

/// The proof, unless the device that built its tree computed a wrong node on its paths.
pub fn checked(proof: Proof, geometry: TreeGeometry, root: Digest) -> Result<Proof> {
    match leads_to(&proof, geometry, root) {
        true => Ok(proof),
        false => Err(Error::Mismatch("the paths of the chosen leaves do not lead to the tree's root".into())),
    }
}
