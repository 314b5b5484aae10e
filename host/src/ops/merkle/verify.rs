//! Checking openings, on the CPU.

use super::geometry::TreeGeometry;
use super::proof::ascending;
use super::sorted::{climb_heap, hash_leaves};
use super::{Proof, Scheme};
use crate::backend::{Cpu, MessageView};
use crate::types::error::require;
use crate::types::hash::same_name;
use crate::{Digest, Error, Messages, Result, Rows};

/// Returns [`Error::Rejected`], with a formatted reason, unless the condition holds.
macro_rules! reject_unless {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::Error::Rejected(format!($($reason)+)));
        }
    };
}
pub(super) use reject_unless;

/// Verifies proofs against what the caller trusts about a tree: its scheme, its root or cap, and its leaf count.
///
/// It needs no device, and trusts nothing in a proof. A bad proof gives [`Error::Rejected`]. Any other error is about
/// the caller's own arguments.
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
    pub(super) leaf_count: u64,
    pub(super) anchor: Anchor,
}

/// What the paths of a proof must lead to.
#[derive(Clone, Debug)]
pub(super) enum Anchor {
    Root(Digest),
    Cap { level: u32, nodes: Vec<Digest> },
}

/// Nodes of one level with their indices, ascending and distinct.
type Known = Vec<(u64, Digest)>;

impl Verifier {
    /// A verifier for the tree with this root.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `root` is not as long as the hash's digests, and [`Error::NotCanonical`] if it holds an
    /// element out of range.
    pub fn new(scheme: impl Into<Scheme>, root: Digest, leaf_count: u64) -> Result<Self> {
        let scheme = scheme.into();
        scheme.hash().check_digest(&root, 0)?;
        Ok(Self { scheme, leaf_count, anchor: Anchor::Root(root) })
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
    /// [`Error::Invalid`] if no level of the tree has as many nodes as `cap`. Each node is checked as the root is in
    /// [`Self::new`].
    pub fn with_cap(scheme: impl Into<Scheme>, cap: &[Digest], leaf_count: u64) -> Result<Self> {
        let scheme = scheme.into();
        scheme.check_keeps_order("proofs to a cap")?;
        cap.iter().enumerate().try_for_each(|(i, node)| scheme.hash().check_digest(node, i))?;
        let Some(level) = (TreeGeometry { scheme: &scheme, leaf_count }).level_of(cap.len() as u64) else {
            return Err(Error::Invalid(format!("no level of a tree of {leaf_count} leaves has {} nodes", cap.len())));
        };
        Ok(Self { scheme, leaf_count, anchor: Anchor::Cap { level, nodes: cap.to_vec() } })
    }

    /// Checks that the tree has the proof's leaves at the proof's indices. The proof chooses both.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if the proof is for another tree, is malformed, or does not lead to the root or cap.
    pub fn verify(&self, proof: &Proof) -> Result<()> {
        self.check_form(proof)?;
        self.climb(proof, &[])
    }

    /// As [`Self::verify`], and checks that the proof opens exactly `indices`. They may be in any order, and may
    /// repeat.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if either check fails.
    pub fn verify_indices(&self, proof: &Proof, indices: &[u64]) -> Result<()> {
        self.verify(proof)?;
        check_indices(proof, indices)
    }

    /// As [`Self::verify_indices`], and checks that the leaves at `indices` are `leaves`.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if a check fails. [`Error::Invalid`] unless there is one leaf for each index.
    pub fn verify_leaves(&self, proof: &Proof, indices: &[u64], leaves: &[Digest]) -> Result<()> {
        check_one_each(indices, leaves.len(), "leaves")?;
        self.verify_indices(proof, indices)?;
        check_leaves(proof, indices, leaves)
    }

    /// As [`Self::verify_indices`], and checks that the leaves at `indices` are the hashes of `messages`.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if a check fails. [`Error::Invalid`] unless the scheme hashes messages, and there is one
    /// valid message for each index, on the host. [`Error::NotCanonical`] if a message holds an element out of range.
    pub fn verify_data<'a>(&self, proof: &Proof, indices: &[u64], messages: impl Into<Messages<'a>>) -> Result<()> {
        self.scheme.check_takes_messages()?;
        self.verify_leaves(proof, indices, &self.hash_rows(indices, &[messages.into().0])?)
    }

    /// Checks an opening of a tree from [`Device::commit_matrices`](crate::Device::commit_matrices).
    ///
    /// Give each matrix, in the order of the commitment, as its height and its opened rows: one for
    /// each index. Where a matrix is 2^k times shorter than the tallest, that is row `index >> k`.
    /// Heights and widths must come from the caller, not from the prover.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows, Scheme, Verifier};
    ///
    /// let (hash, words) = (Hash::POSEIDON2_BABYBEAR_16, (0..16).collect::<Vec<u32>>());
    /// let column = |range: std::ops::Range<usize>| Rows::row_major(Field::BabyBear, &words[range.clone()], range.len(), 1);
    /// let tree = Device::auto().commit_matrices(&hash, &[column(0..16), column(0..4)])?;
    ///
    /// let verifier = Verifier::with_cap(Scheme::plonky3(hash), &tree.cap(1)?, 16)?;
    /// verifier.verify_matrices(&tree.open_to_cap(&[9], 1)?, &[9], &[(16, column(9..10)), (4, column(2..3))])?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::verify_data`]. Also [`Error::Invalid`] if no matrix is as tall as the tree, or a height is not the
    /// width of one of its levels. A matrix with fewer rows than the cap has nodes is refused too, since the cap does
    /// not cover it.
    pub fn verify_matrices(&self, proof: &Proof, indices: &[u64], matrices: &[(u64, Rows)]) -> Result<()> {
        self.scheme.check_keeps_order("matrices of mixed heights")?;
        let (count, levels) = (self.leaf_count, self.levels());
        let mut groups = vec![Vec::new(); levels as usize + 1];
        for (i, (height, rows)) in matrices.iter().enumerate() {
            let Some(level) = self.geometry().level_of(*height).filter(|&level| level <= levels) else {
                return Err(Error::Invalid(format!(
                    "matrix {i} has {height} rows, but every height must be {count} / 2^k, rounded up, with k at most {levels}"
                )));
            };
            groups[level as usize].push(rows.0.clone());
        }
        require!(!groups[0].is_empty(), "no matrix has {count} rows, though the tallest makes the leaves");
        self.check_form(proof)?;
        check_indices(proof, indices)?;
        check_leaves(proof, indices, &self.hash_rows(indices, &groups[0])?)?;
        let joining = (1..).zip(&groups[1..]).map(|(level, group)| self.joining(level, indices, group));
        self.climb(proof, &joining.collect::<Result<Vec<_>>>()?)
    }

    pub(super) fn geometry(&self) -> TreeGeometry<'_> {
        TreeGeometry { scheme: &self.scheme, leaf_count: self.leaf_count }
    }

    /// The number of levels that a proof crosses.
    fn levels(&self) -> u32 {
        match self.anchor {
            Anchor::Root(_) => self.geometry().padded_depth(),
            Anchor::Cap { level, .. } => level,
        }
    }

    /// For each index, hashes the concatenation of its message from every batch.
    fn hash_rows(&self, indices: &[u64], batches: &[MessageView]) -> Result<Vec<Digest>> {
        let (hash, size) = (self.scheme.node_hash(), self.scheme.digest_len());
        for batch in batches {
            batch.check(hash)?;
            check_one_each(indices, batch.count, "messages or rows")?;
        }
        let digests = hash_leaves(&mut Cpu, &self.scheme, batches)?;
        Ok(digests.view().on_host()?.chunks(size).map(Digest::copy_of).collect())
    }

    /// The digests of the opened rows of the matrices that join at `level`.
    fn joining(&self, level: u32, indices: &[u64], matrices: &[MessageView]) -> Result<Known> {
        if matrices.is_empty() {
            return Ok(Known::new());
        }
        let rows = indices.iter().map(|index| index.unbounded_shr(level));
        let mut known: Known = rows.zip(self.hash_rows(indices, matrices)?).collect();
        known.sort_by_key(|&(row, _)| row);
        known.dedup();
        for pair in known.windows(2) {
            reject_unless!(pair[0].0 != pair[1].0, "row {} at level {level} is opened in two ways", pair[0].0);
        }
        Ok(known)
    }

    /// Checks all that can be checked without hashing.
    fn check_form(&self, proof: &Proof) -> Result<()> {
        let (scheme, hash, count) = (&self.scheme, self.scheme.hash(), self.leaf_count);
        let Proof { indices, leaves, .. } = proof;
        reject_unless!(same_name(&proof.scheme, scheme.name()), "its scheme is {:?}, not {scheme}", proof.scheme);
        reject_unless!(same_name(&proof.hash, hash.name()), "its hash is {:?}, not {hash}", proof.hash);
        reject_unless!(proof.leaf_count == count, "it is for a tree of {} leaves, not {count}", proof.leaf_count);
        scheme.check_limit(count).map_err(|error| Error::Rejected(error.to_string()))?;
        reject_unless!(!indices.is_empty(), "it opens no leaf");
        reject_unless!(indices.is_sorted_by(|a, b| a < b), "its indices are not ascending and distinct");
        let last = indices[indices.len() - 1];
        reject_unless!(last < count, "it opens leaf {last}, but the tree has {count}, and indices start at 0");
        reject_unless!(leaves.len() == indices.len(), "it has {} leaves for {} indices", leaves.len(), indices.len());
        self.check_digests(leaves, "leaf")?;
        self.check_digests(&proof.nodes, "node")
    }

    pub(super) fn check_digests(&self, digests: &[Digest], what: &str) -> Result<()> {
        digests.iter().enumerate().try_for_each(|(i, digest)| {
            let checked = self.scheme.hash().check_digest(digest, i);
            checked.map_err(|error| Error::Rejected(format!("its {what} {i} is no digest: {error}")))
        })
    }

    /// Hashes from the leaves up to the anchor. `joining[k]` is merged into level `k + 1`.
    fn climb(&self, proof: &Proof, joining: &[Known]) -> Result<()> {
        if let (true, Anchor::Root(root)) = (self.scheme.is_openzeppelin(), &self.anchor) {
            return climb_heap(&self.scheme, proof, *root);
        }
        let mut known: Known = proof.indices.iter().copied().zip(proof.leaves.iter().copied()).collect();
        let mut siblings = proof.nodes.iter().copied();
        for level in 0..self.levels() {
            let families = known.chunk_by(|a, b| a.0 / 2 == b.0 / 2);
            let parents = families.map(|family| Ok((family[0].0 / 2, self.parent(level, family, &mut siblings)?)));
            known = parents.collect::<Result<_>>()?;
            for ((_, node), (_, rows)) in known.iter_mut().zip(joining.get(level as usize).into_iter().flatten()) {
                *node = self.scheme.merge(node, rows)?;
            }
        }
        reject_unless!(siblings.len() == 0, "it has more nodes than its paths need, by {}", siblings.len());
        match &self.anchor {
            Anchor::Root(root) => {
                reject_unless!(self.scheme.mix_in_length(known[0].1)? == *root, "it leads to another root");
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
        let mut next = || siblings.next().ok_or_else(|| Error::Rejected(format!("its nodes run out at level {level}")));
        let (index, node) = family[0];
        let (left, right) = match family.get(1) {
            Some(&(_, right)) => (node, right),
            None if index % 2 == 1 => (next()?, node),
            None if self.geometry().has((level, index + 1)) => (node, next()?),
            None => {
                let Some(sibling) = self.scheme.odd_sibling(node, level) else { return Ok(node) };
                reject_unless!(next()? == sibling, "the last node of level {level} has a sibling that cannot exist");
                (node, sibling)
            }
        };
        self.scheme.merge(&left, &right)
    }
}

fn check_one_each(indices: &[u64], count: usize, what: &str) -> Result<()> {
    require!(count == indices.len(), "there are {count} {what} for {} indices; give one for each", indices.len());
    Ok(())
}

/// Checks that the proof opens exactly `indices`. Its own indices must already be known to ascend.
fn check_indices(proof: &Proof, indices: &[u64]) -> Result<()> {
    let wanted = ascending(indices);
    for index in &wanted {
        reject_unless!(proof.indices.binary_search(index).is_ok(), "it does not open leaf {index}");
    }
    for index in &proof.indices {
        reject_unless!(wanted.binary_search(index).is_ok(), "it also opens leaf {index}, which was not asked for");
    }
    Ok(())
}

/// Checks that the proof has `leaves` at `indices`. It must already have passed `check_form`.
fn check_leaves(proof: &Proof, indices: &[u64], leaves: &[Digest]) -> Result<()> {
    for (index, leaf) in indices.iter().zip(leaves) {
        let is_proved = proof.indices.binary_search(index).is_ok_and(|i| proof.leaves[i] == *leaf);
        reject_unless!(is_proved, "its leaf {index} is not the one that was given");
    }
    Ok(())
}
