//! What a caller trusts about a tree, and the checks of a proof's form against it.

use super::climb::{Anchor, Climb};
use super::geometry::TreeGeometry;
use super::{Claim, Proof, Scheme};
use crate::backend::{Cpu, MessageView};
use crate::types::error::require;
use crate::types::hash::same_name;
use crate::{Digest, Error, Messages, Result};

/// Returns [`Error::Rejected`], with a formatted reason, unless the condition holds.
macro_rules! reject_unless {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::Error::Rejected(format!($($reason)+)));
        }
    };
}
pub(super) use reject_unless;

/// Verifies proofs against what the caller trusts about a tree: its scheme, its root or cap, and unless the root is
/// sealed, its leaf count.
///
/// It needs no device, and trusts nothing in a proof. A bad proof gives [`Error::Rejected`]. Any other error is about
/// the caller's own arguments. Each method here is a short form of a [`Claim`].
///
/// ```
/// use hashgrove::{Device, Error, Messages, Scheme, Verifier};
///
/// let tree = Device::auto().commit(Scheme::RFC6962, Messages::fixed(b"abcde", 1))?;
/// let proof = tree.open(&[1, 4])?;
///
/// let verifier = Verifier::new(Scheme::RFC6962, tree.root(), 5)?;
/// verifier.verify(&proof)?;
/// verifier.verify_indices(&proof, &[4, 1])?;
/// verifier.verify_leaves(&proof, &[1, 4], &[Scheme::RFC6962.leaf(b"b")?, Scheme::RFC6962.leaf(b"e")?])?;
/// verifier.verify_data(&proof, &[1, 4], Messages::fixed(b"be", 1))?;
/// assert!(matches!(verifier.verify_data(&proof, &[1, 4], Messages::fixed(b"bx", 1)), Err(Error::Rejected(_))));
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Verifier {
    pub(super) scheme: Scheme,
    /// Only a sealed root can do without.
    pub(super) leaf_count: Option<u64>,
    /// The width of each matrix, or the one width of all messages. Empty if the caller gave none.
    pub(super) widths: Vec<u64>,
    pub(super) anchor: Anchor,
}

impl Verifier {
    /// A verifier for the tree with this root.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `root` is not as long as the hash's digests, or an SSZ list has no limit.
    /// [`Error::NotCanonical`] if the root holds an element out of range.
    pub fn new(scheme: impl Into<Scheme>, root: Digest, leaf_count: u64) -> Result<Self> {
        Self::at_root(scheme.into(), root, Some(leaf_count))
    }

    /// A verifier for the sealed tree with this root, which binds the leaf count.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Scheme, Verifier};
    ///
    /// let scheme = Scheme::sealed(Hash::SHA256);
    /// let tree = Device::auto().commit(&scheme, Messages::fixed(b"abcde", 1))?;
    /// Verifier::from_root(&scheme, tree.root())?.verify_data(&tree.open(&[3])?, &[3], Messages::fixed(b"d", 1))?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for another scheme. Otherwise as [`Self::new`].
    pub fn from_root(scheme: impl Into<Scheme>, root: Digest) -> Result<Self> {
        let scheme = scheme.into();
        require!(
            scheme.is_sealed(),
            "a root under {scheme} identifies a list only with its leaf count; give the count (--leaf-count), from the \
             same source as the root and never from the proof"
        );
        Self::at_root(scheme, root, None)
    }

    fn at_root(scheme: Scheme, root: Digest, leaf_count: Option<u64>) -> Result<Self> {
        scheme.hash().check_digest(&root, 0)?;
        scheme.check_list_has_limit()?;
        Ok(Self { scheme, leaf_count, widths: Vec::new(), anchor: Anchor::Root(root) })
    }

    /// A verifier for the tree with this [`cap`](crate::Tree::cap), and for the proofs that
    /// [`Tree::open_to_cap`](crate::Tree::open_to_cap) makes.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Verifier};
    ///
    /// let tree = Device::auto().commit(Hash::BLAKE3, Messages::fixed(b"abcdefgh", 1))?;
    /// Verifier::with_cap(Hash::BLAKE3, &tree.cap(2)?, 8)?.verify(&tree.open_to_cap(&[5], 2)?)?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if no level of the tree has as many nodes as `cap`, and for the sealed and OpenZeppelin
    /// schemes. Each node is checked as the root is in [`Self::new`].
    pub fn with_cap(scheme: impl Into<Scheme>, cap: &[Digest], leaf_count: u64) -> Result<Self> {
        let scheme = scheme.into();
        scheme.check_unsealed("caps")?;
        scheme.check_keeps_order("proofs to a cap")?;
        cap.iter().enumerate().try_for_each(|(i, node)| scheme.hash().check_digest(node, i))?;
        let Some(level) = TreeGeometry::new(&scheme, leaf_count).level_of(cap.len() as u64) else {
            return Err(Error::Invalid(format!("no level of a tree of {leaf_count} leaves has {} nodes", cap.len())));
        };
        let anchor = Anchor::Cap { level, nodes: cap.to_vec() };
        Ok(Self { scheme, leaf_count: Some(leaf_count), widths: Vec::new(), anchor })
    }

    /// Sets the length that the caller trusts every message to have: in elements for a field hash, and else in bytes.
    ///
    /// Under a hash with no padding, which is Poseidon2 and `plonky3-keccak`, messages of several lengths have one digest.
    /// So checking data needs the width, unless the root seals it.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Verifier};
    ///
    /// let hash = Hash::POSEIDON2_BABYBEAR_16;
    /// let tree = Device::auto().commit(&hash, Messages::fixed(&[1u32, 2, 3, 4], 8))?;
    /// let verifier = Verifier::new(&hash, tree.root(), 2)?.with_width(2);
    /// verifier.verify_data(&tree.open(&[1])?, &[1], Messages::fixed(&[3u32, 4], 8))?;
    /// assert!(verifier.verify_data(&tree.open(&[1])?, &[1], Messages::fixed(&[3u32, 4, 0], 12)).is_err());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    #[must_use]
    pub fn with_width(self, width: u64) -> Self {
        self.with_widths(&[width])
    }

    /// As [`Self::with_width`], for each matrix of [`Self::verify_matrices`] in turn.
    #[must_use]
    pub fn with_widths(self, widths: &[u64]) -> Self {
        Self { widths: widths.to_vec(), ..self }
    }

    /// Starts a [`Claim`] about this tree.
    pub fn claim(&self) -> Claim<'_> {
        Claim::new(self)
    }

    /// Checks that the tree has the proof's leaves at the proof's indices. The proof chooses both.
    ///
    /// # Errors
    ///
    /// As [`Claim::verify`].
    pub fn verify(&self, proof: &Proof) -> Result<()> {
        self.claim().verify(proof)
    }

    /// As [`Self::verify`], and checks that the proof opens exactly `indices`. They may be in any order, and may
    /// repeat.
    ///
    /// # Errors
    ///
    /// As [`Claim::set_indices`] and [`Claim::verify`].
    pub fn verify_indices(&self, proof: &Proof, indices: &[u64]) -> Result<()> {
        self.claim_at(indices)?.verify(proof)
    }

    /// As [`Self::verify_indices`], and checks that the leaves at `indices` are `leaves`.
    ///
    /// # Errors
    ///
    /// As [`Self::verify_indices`].
    pub fn verify_leaves(&self, proof: &Proof, indices: &[u64], leaves: &[Digest]) -> Result<()> {
        let mut claim = self.claim_at(indices)?;
        claim.push_digests(leaves);
        claim.verify(proof)
    }

    /// As [`Self::verify_indices`], and checks that the leaves at `indices` are the hashes of `messages`.
    ///
    /// # Errors
    ///
    /// As [`Self::verify_indices`] and [`Claim::push`].
    pub fn verify_data<'a>(&self, proof: &Proof, indices: &[u64], messages: impl Into<Messages<'a>>) -> Result<()> {
        let mut claim = self.claim_at(indices)?;
        claim.push(messages)?;
        claim.verify(proof)
    }

    fn claim_at(&self, indices: &[u64]) -> Result<Claim<'_>> {
        let mut claim = self.claim();
        claim.set_indices(indices)?;
        Ok(claim)
    }

    /// The geometry that the caller trusts. Only a sealed root can lack it.
    pub(super) fn geometry(&self) -> Result<TreeGeometry<'_>> {
        let leaf_count = self.leaf_count.ok_or_else(|| Error::Invalid("this check needs the leaf count".into()))?;
        Ok(TreeGeometry::new(&self.scheme, leaf_count))
    }

    /// Checks all that can be checked without hashing, and returns the climb that checks the rest.
    pub(super) fn check_form(&self, proof: &Proof) -> Result<Climb<'_>> {
        let scheme = &self.scheme;
        let hash = scheme.hash();
        let &Proof { leaf_count: count, width, ref indices, ref leaves, .. } = proof;
        reject_unless!(same_name(&proof.scheme, scheme.name()), "its scheme is {:?}, not {scheme}", proof.scheme);
        reject_unless!(same_name(&proof.hash, hash.name()), "its hash is {:?}, not {hash}", proof.hash);
        if let Some(trusted) = self.leaf_count {
            reject_unless!(count == trusted, "it is for a tree of {count} leaves, not {trusted}");
        }
        reject_unless!(width == 0 || scheme.is_sealed(), "it has a width, which only a sealed proof has");
        scheme.check_limit(count).map_err(|error| Error::Rejected(error.to_string()))?;
        reject_unless!(!indices.is_empty(), "it opens no leaf");
        reject_unless!(indices.is_sorted_by(|a, b| a < b), "its indices are not ascending and distinct");
        let last = indices[indices.len() - 1];
        reject_unless!(last < count, "it opens leaf {last}, but the tree has {count}, and indices start at 0");
        reject_unless!(leaves.len() == indices.len(), "it has {} leaves for {} indices", leaves.len(), indices.len());
        self.check_digests(leaves, "leaf")?;
        self.check_digests(&proof.nodes, "node")?;
        Ok(Climb::new(TreeGeometry { scheme, leaf_count: count, row_width: width }, &self.anchor))
    }

    pub(super) fn check_digests(&self, digests: &[Digest], what: &str) -> Result<()> {
        digests.iter().enumerate().try_for_each(|(i, digest)| {
            let checked = self.scheme.hash().check_digest(digest, i);
            checked.map_err(|error| Error::Rejected(format!("its {what} {i} is no digest: {error}")))
        })
    }

    /// For each message of a batch, hashes its concatenation with the same message of the other batches.
    pub(super) fn hash_rows(&self, batches: &[MessageView]) -> Result<Vec<Digest>> {
        let digests = self.scheme.hash_leaves(&mut Cpu, batches)?;
        Ok(digests.view().on_host()?.chunks(self.scheme.digest_len()).map(Digest::copy_of).collect())
    }
}
