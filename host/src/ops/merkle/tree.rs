//! A tree that has been built, and reading its nodes.

use std::sync::Arc;

use hashgrove_kernels::abi::INNER;

use super::climb::checked;
use super::geometry::{Position, TreeGeometry, complete_width};
use super::scheme::Kind;
use super::{Part, Proof, Scheme};
use crate::backend::{Pieces, level_bytes, level_start};
use crate::types::error::require;
use crate::{Buffer, Digest, Error, Result};

/// A Merkle tree with every node stored, on the device that built it. Clones share the nodes.
///
/// Level 0 is the leaves, and level [`depth`](Self::depth) the top node. Each level is half as wide as the one below,
/// rounded up. The top node is the root, unless a seal or SSZ's limit and length put the root above it. In an
/// OpenZeppelin tree, level 0 is the leaves as they were given, and level 1 a power of two of parents and leaves.
///
/// ```
/// use hashgrove::{Device, Hash, Messages};
///
/// let tree = Device::auto().commit(Hash::SHA256, Messages::fixed(b"abcde", 1))?;
/// assert_eq!((tree.depth(), tree.level(1)?.len()), (3, 3 * 32));
/// assert_eq!(tree.nodes(&[(0, 4), (3, 0)])?, [Hash::SHA256.hash(b"e")?, tree.root()]);
/// assert_eq!(tree.cap(1)?, tree.nodes(&[(2, 0), (2, 1)])?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) scheme: Scheme,
    pub(super) leaves: Buffer,
    /// The inner nodes, as `level_start` places them.
    pub(super) nodes: Buffer,
    pub(super) top: Digest,
    pub(super) root: Digest,
    pub(super) row_width: u64,
    /// Whether shorter matrices are merged into inner nodes.
    pub(super) has_mixed_heights: bool,
    /// For an OpenZeppelin tree, where each leaf lies among the nodes, which then hold the leaves too.
    pub(super) places: Option<Arc<[u64]>>,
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
        self.geometry().depth()
    }

    /// This tree as one part of a larger one.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for an OpenZeppelin tree, an empty one, one over matrices of mixed heights, or
    /// one with an SSZ limit or length.
    pub fn part(&self) -> Result<Part> {
        require!(!self.has_mixed_heights, "a tree over matrices of mixed heights cannot be a part");
        Part::new(self.geometry(), self.top)
    }

    /// Whether the nodes are in a GPU's memory.
    pub fn is_on_gpu(&self) -> bool {
        self.leaves.is_on_gpu()
    }

    /// Copies one level to the host, as digests back to back.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no such level. Any [error of the device](crate#errors).
    pub fn level(&self, level: u32) -> Result<Vec<u8>> {
        let width = self.width(level)?;
        let size = self.digest_len();
        match level {
            0 => self.leaves.to_vec(),
            _ => self.nodes.read(level_bytes(width, size)),
        }
    }

    /// Copies the nodes at these levels and indices to the host, in one gather and one copy.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no such node. Any [error of the device](crate#errors).
    pub fn nodes(&self, positions: &[(u32, u64)]) -> Result<Vec<Digest>> {
        self.pieces(positions)?;
        Ok(self.gather(positions.iter().copied())?.chunks(self.digest_len()).map(Digest::copy_of).collect())
    }

    /// The level that lies `height` below the root, or the leaves if the tree is not that deep.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a sealed tree. Any [error of the device](crate#errors).
    pub fn cap(&self, height: u32) -> Result<Vec<Digest>> {
        self.scheme.check_unsealed("caps")?;
        Ok(self.level(self.depth().saturating_sub(height))?.chunks(self.digest_len()).map(Digest::copy_of).collect())
    }

    /// Opens the leaves at these indices, which may be in any order and repeat, in one gather.
    ///
    /// A proof from a GPU is checked on the CPU, except under `plain` and `plonky3`, where a prover cannot spare the time.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Verifier};
    ///
    /// let tree = Device::auto().commit(Hash::SHA256, Messages::fixed(b"abcde", 1))?;
    /// let proof = tree.open(&[4, 0])?;
    /// assert_eq!(proof.leaves()[1], Hash::SHA256.hash(b"e")?);
    /// Verifier::new(Hash::SHA256, tree.root(), 5)?.verify_indices(&proof, &[0, 4])?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no such leaf, and [`Error::Mismatch`] if the proof does not lead to
    /// the root. Any [error of the device](crate#errors).
    pub fn open(&self, indices: &[u64]) -> Result<Proof> {
        self.open_checking(indices, self.checks_proofs())
    }

    fn checks_proofs(&self) -> bool {
        self.is_on_gpu() && !matches!(self.scheme.kind, Kind::Plain | Kind::Plonky3)
    }

    pub(super) fn open_checking(&self, indices: &[u64], checks: bool) -> Result<Proof> {
        let geometry = self.geometry();
        let proof = match &self.places {
            Some(places) => self.open_in_heap(places, indices),
            None => Proof::gather(geometry, indices, geometry.padded_depth(), |positions| self.nodes(positions)),
        }?;
        if checks { checked(proof, geometry, self.root) } else { Ok(proof) }
    }

    /// A proof of each leaf by itself, in order. The tree is copied to the host once, so this is far faster than a call of
    /// [`Self::open`] for each.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// let tree = Device::auto().commit(Hash::SHA256, Messages::fixed(b"abcde", 1))?;
    /// assert_eq!(tree.open_each()?.nth(3).transpose()?, Some(tree.open(&[3])?));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Any [error of the device](crate#errors).
    pub fn open_each(&self) -> Result<impl Iterator<Item = Result<Proof>> + use<>> {
        let checks = self.checks_proofs();
        let tree = self.on_host()?;
        Ok((0..tree.leaf_count()).map(move |index| tree.open_checking(&[index], checks)))
    }

    /// As [`Self::open`], with paths that end at the [`cap`](Self::cap) of this height.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Verifier};
    ///
    /// let tree = Device::auto().commit(Hash::BLAKE3, Messages::fixed(b"abcdefgh", 1))?;
    /// let proof = tree.open_to_cap(&[5], 2)?;
    /// assert_eq!(proof.nodes().len(), 1);
    /// Verifier::with_cap(Hash::BLAKE3, &tree.cap(2)?, 8)?.verify(&proof)?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::open`]. A sealed or OpenZeppelin tree is refused.
    pub fn open_to_cap(&self, indices: &[u64], height: u32) -> Result<Proof> {
        self.scheme.check_unsealed("caps")?;
        self.scheme.check_keeps_order("proofs to a cap")?;
        Proof::gather(self.geometry(), indices, self.depth().saturating_sub(height), |positions| self.nodes(positions))
    }

    /// Refuses equal siblings where the scheme does. The tree starts at leaf `first` of the whole list.
    ///
    /// An incomplete node pairs some node with itself, so a sibling that equals it holds two equal complete nodes. It is
    /// therefore enough to compare those.
    pub(super) fn check_siblings(&self, first: u64) -> Result<()> {
        if self.scheme.allows_equal_siblings() {
            return Ok(());
        }
        let size = self.digest_len();
        for level in 0..self.depth() {
            let rights = (1..complete_width(self.leaf_count(), level)).step_by(2);
            for (index, pair) in rights.zip(self.level(level)?.chunks(2 * size)) {
                self.scheme.check_siblings(&pair[..size], &pair[size..], (level, (first >> level) + index))?;
            }
        }
        Ok(())
    }

    pub(super) fn last_leaf(&self) -> Result<Option<Digest>> {
        self.leaf_count().checked_sub(1).map(|last| Ok(self.nodes(&[(0, last)])?[0])).transpose()
    }

    /// The same tree, with its nodes on the host.
    pub(super) fn on_host(&self) -> Result<Self> {
        Ok(Self { leaves: self.leaves.on_host()?, nodes: self.nodes.on_host()?, ..self.clone() })
    }

    /// Where these nodes are stored.
    pub(crate) fn pieces(&self, positions: &[Position]) -> Result<Vec<Pieces<'_>>> {
        let of_one_level = |run: &[Position]| {
            let level = run[0].0;
            let width = self.width(run[0].0)?;
            let len = self.digest_len();
            let last = run.iter().fold(0, |last, &(_, index)| last.max(index));
            require!(last < width as u64, "there is no node {last} at level {level}, which has {width}");
            let memory = if level == 0 { self.leaves.view() } else { self.nodes.view().slice(level_bytes(width, len)) };
            Ok(Pieces { memory, len, starts: run.iter().map(|&(_, index)| index as usize * len).collect() })
        };
        positions.chunk_by(|a, b| a.0 == b.0).map(of_one_level).collect()
    }

    pub(super) fn geometry(&self) -> TreeGeometry<'_> {
        TreeGeometry { scheme: &self.scheme, leaf_count: self.leaf_count(), row_width: self.row_width }
    }

    /// The nodes at positions that the tree has, back to back.
    pub(super) fn gather(&self, positions: impl Iterator<Item = Position>) -> Result<Vec<u8>> {
        let start =
            |level| if level == 0 { 0 } else { INNER | level_start(self.geometry().width(level) as usize) as u64 };
        let starts: Vec<_> = (0..=self.depth()).map(start).collect();
        self.gather_at(&positions.map(|(level, index)| starts[level as usize] + index).collect::<Vec<_>>())
    }

    /// Gathers in one job, or by halves if the device has no room for that.
    pub(super) fn gather_at(&self, indices: &[u64]) -> Result<Vec<u8>> {
        if indices.is_empty() {
            return Ok(Vec::new());
        }
        let leaves = self.leaves.view();
        let size = self.digest_len();
        match self.leaves.device().run_where(leaves, |backend| backend.gather(leaves, self.nodes.view(), size, indices))
        {
            Err(Error::OutOfMemory { free: Some(_), .. }) if indices.len() > 1 => {
                let (first, second) = indices.split_at(indices.len() / 2);
                Ok([self.gather_at(first)?, self.gather_at(second)?].concat())
            }
            gathered => gathered,
        }
    }

    fn width(&self, level: u32) -> Result<usize> {
        require!(level <= self.depth(), "there is no level {level}; the top is at level {}", self.depth());
        Ok(self.geometry().width(level) as usize)
    }

    fn digest_len(&self) -> usize {
        self.scheme.digest_len()
    }
}
