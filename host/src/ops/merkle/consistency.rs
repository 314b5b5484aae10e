//! Proofs that one RFC 6962 tree is a prefix of another (RFC 9162, section 2.1.4).
//!
//! Such a proof is the path of the old tree's last leaf in the new tree. The lowest part of the path is replaced by one
//! *seed*, the root of the old tree's last complete subtree. The seed is left out if it is the old root.

use super::climb::Anchor;
use super::geometry::TreeGeometry;
use super::verify::reject_unless;
use super::{Proof, SavedTree, Scheme, Tree, TreeTop, Verifier};
use crate::types::error::require;
use crate::{Digest, Error, Result};

impl Tree {
    /// Proves that this RFC 6962 tree extends the one over its first `old_count` leaves.
    ///
    /// ```
    /// use hashgrove::{Device, Messages, Scheme, Verifier};
    ///
    /// let log = |entries: &[u8]| Device::auto().commit(Scheme::RFC6962, Messages::fixed(entries, 1));
    /// let old = log(b"abc")?;
    /// let new = log(b"abcdefg")?;
    /// let path = new.prove_consistency(3)?;
    /// Verifier::new(Scheme::RFC6962, new.root(), 7)?.verify_consistency(&path, old.root(), 3)?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the scheme is not `rfc6962`, or `old_count` is 0 or above the leaf count. Otherwise as
    /// [`Self::open`].
    pub fn prove_consistency(&self, old_count: u64) -> Result<Vec<Digest>> {
        prove(self.geometry(), old_count, |indices| self.open(indices))
    }
}

impl TreeTop {
    /// As [`Tree::prove_consistency`]. The builder must have kept the proof of leaf `old_count - 1`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the scheme is not `rfc6962`, or `old_count` is 0 or above the leaf count. Otherwise as
    /// [`Self::open`].
    pub fn prove_consistency(&self, old_count: u64) -> Result<Vec<Digest>> {
        prove(self.geometry(), old_count, |indices| self.open(indices))
    }
}

impl SavedTree {
    /// As [`Tree::prove_consistency`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the scheme is not `rfc6962`, or `old_count` is 0 or above the leaf count. Otherwise as
    /// [`Self::open`].
    pub fn prove_consistency(&self, old_count: u64) -> Result<Vec<Digest>> {
        prove(self.geometry(), old_count, |indices| self.open(indices))
    }
}

fn check_arguments(scheme: &Scheme, old_count: u64) -> Result<()> {
    require!(*scheme == Scheme::RFC6962, "only the rfc6962 scheme has consistency proofs, not {scheme}");
    require!(old_count > 0, "every tree extends the empty one, so there is nothing to prove");
    Ok(())
}

fn prove(geometry: TreeGeometry, old_count: u64, open: impl FnOnce(&[u64]) -> Result<Proof>) -> Result<Vec<Digest>> {
    let TreeGeometry { scheme, leaf_count, .. } = geometry;
    check_arguments(scheme, old_count)?;
    require!(old_count <= leaf_count, "a tree of {leaf_count} leaves cannot extend one of {old_count}");
    if old_count == leaf_count {
        return Ok(Vec::new());
    }
    let proof = open(&[old_count - 1])?;
    let (within, above) = proof.nodes.split_at(old_count.trailing_zeros() as usize);
    let seed = within.iter().try_fold(proof.leaves[0], |node, left| scheme.merge(left, &node))?;
    Ok((!old_count.is_power_of_two()).then_some(seed).into_iter().chain(above.iter().copied()).collect())
}

impl Verifier {
    /// Checks that the tree extends the one with `old_root` and `old_count` leaves.
    ///
    /// ```
    /// use hashgrove::{Device, Error, Messages, Scheme, Verifier};
    ///
    /// let log = |entries: &[u8]| Device::auto().commit(Scheme::RFC6962, Messages::fixed(entries, 1));
    /// let old = log(b"abc")?;
    /// let rewritten = log(b"aXcdefg")?;
    /// let verifier = Verifier::new(Scheme::RFC6962, rewritten.root(), 7)?;
    /// let outcome = verifier.verify_consistency(&rewritten.prove_consistency(3)?, old.root(), 3);
    /// assert!(matches!(outcome, Err(Error::Rejected(_))));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if `path` does not prove it. [`Error::Invalid`] if the scheme is not `rfc6962`, the verifier
    /// has a cap, `old_count` is 0, or `old_root` has the wrong length.
    pub fn verify_consistency(&self, path: &[Digest], old_root: Digest, old_count: u64) -> Result<()> {
        let scheme = &self.scheme;
        check_arguments(scheme, old_count)?;
        let geometry = self.geometry()?;
        let count = geometry.leaf_count;
        scheme.hash().check_digest(&old_root, 0)?;
        let Anchor::Root(root) = self.anchor else {
            return Err(Error::Invalid("a consistency proof is checked against a root, not a cap".into()));
        };
        reject_unless!(old_count <= count, "a tree of {count} leaves cannot extend one of {old_count}");
        self.check_digests(path, "node")?;
        let mut nodes = path.iter().copied();
        let mut next = || nodes.next().ok_or_else(|| Error::Rejected("it has too few nodes".into()));
        let mut old = old_root;
        let mut new = old_root;
        if old_count < count {
            if !old_count.is_power_of_two() {
                old = next()?;
                new = old;
            }
            for level in old_count.trailing_zeros()..geometry.depth() {
                let index = (old_count - 1) >> level;
                if index % 2 == 1 {
                    let left = next()?;
                    old = scheme.merge(&left, &old)?;
                    new = scheme.merge(&left, &new)?;
                } else if geometry.has((level, index + 1)) {
                    new = scheme.merge(&new, &next()?)?;
                }
            }
        }
        reject_unless!(next().is_err(), "it has too many nodes");
        reject_unless!(old == old_root, "it leads to another old root");
        reject_unless!(new == root, "it leads to another root");
        Ok(())
    }
}
