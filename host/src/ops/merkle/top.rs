//! The result of a streaming build, and openings that recompute the nodes that were not kept.

use std::collections::HashMap;
use std::fmt;

use super::climb::checked;
use super::geometry::{Position, TreeGeometry, peak_positions};
use super::leaf_source::LeafSource;
use super::peaks::Peaks;
use super::proof::checked_indices;
use super::retained::RetainedNodes;
use super::{Part, Proof, Scheme, Tree, TreeBuilder};
use crate::types::error::require;
use crate::{Data, Device, Digest, Error, Messages, Result};

/// The root of a tree from a [`TreeBuilder`], and the nodes that the builder was told to keep.
///
/// Every proof is checked on the CPU before it is returned, so a wrong node on its paths gives [`Error::Mismatch`].
///
/// ```
/// use hashgrove::{Device, Hash, Messages, Verifier};
///
/// let data: Vec<u32> = (0..16_000).collect();
/// let records = Messages::fixed(&data, 64);
/// let mut builder = Device::auto().tree_builder(Hash::BLAKE3).keep_from_level(6)?;
/// builder.push(records.clone())?;
/// let top = builder.finish()?;
///
/// // This hashes 64 of the 1000 records again.
/// let proof = top.open_with(&[700], records)?;
/// Verifier::new(Hash::BLAKE3, top.root(), 1000)?.verify(&proof)?;
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone)]
pub struct TreeTop {
    device: Device,
    scheme: Scheme,
    memory: u64,
    peaks: Peaks,
    kept: RetainedNodes,
    top: Digest,
    root: Digest,
    row_width: u64,
    /// An OpenZeppelin tree, which has no peaks.
    pub(super) whole: Option<Tree>,
}

impl TreeBuilder {
    /// Completes the tree, and moves the saved file into place if there is one.
    ///
    /// # Errors
    ///
    /// [`Error::NoLeaves`] if nothing was pushed and the scheme has no empty tree. [`Error::Invalid`] if an earlier
    /// push failed, or an SSZ length does not fit the chunks. It builds the last leaves and finishes the file, so it can
    /// also fail as [`Self::push_leaves`] does.
    pub fn finish(mut self) -> Result<TreeTop> {
        let whole = match self.geometry().is_heap() {
            true => Some(self.build_whole()?),
            false => self.flush().map(|()| None)?,
        };
        self.scheme.check_length(self.leaf_count(), self.last_leaf)?;
        let top = whole.as_ref().map_or_else(|| self.peaks.top(&self.scheme), |tree| Ok(tree.top))?;
        let root = self.geometry().root(top)?;
        if let Some(file) = self.file.take() {
            file.finish(self.geometry(), root)?;
        }
        let Self { device, scheme, memory, peaks, kept, intake, .. } = self;
        Ok(TreeTop { device, scheme, memory, peaks, kept, top, root, row_width: intake.row_width(), whole })
    }
}

impl TreeTop {
    /// The root.
    pub fn root(&self) -> Digest {
        self.root
    }

    /// The scheme that it was built with.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> u64 {
        self.peaks.leaf_count
    }

    /// As [`Tree::part`].
    ///
    /// # Errors
    ///
    /// As [`Tree::part`].
    pub fn part(&self) -> Result<Part> {
        Part::new(self.geometry(), self.top)
    }

    /// Opens leaves from the kept nodes alone. That works for any leaves given to [`TreeBuilder::keep_proof_of`].
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// let mut builder = Device::auto().tree_builder(Hash::BLAKE3).keep_proof_of(&[1, 2])?;
    /// builder.push(Messages::fixed(b"abcdefgh", 1))?;
    /// let top = builder.finish()?;
    /// assert!(top.open(&[2]).is_ok() && top.open(&[6]).is_err());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `indices` is empty, has one past the last leaf, or needs a node that was not kept.
    pub fn open(&self, indices: &[u64]) -> Result<Proof> {
        self.open_from(indices, &HashMap::new())
    }

    /// Opens any leaves, given all the messages of the tree. It reads only the messages below the lowest kept ancestor
    /// of each leaf.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `indices` is empty or has one past the last leaf, if the number of messages is not the
    /// leaf count, or if those that are read have changed. Otherwise as [`Device::commit`].
    pub fn open_with<'a>(&self, indices: &[u64], messages: impl Into<Messages<'a>>) -> Result<Proof> {
        self.recompute(indices, &LeafSource::Messages(messages.into()))
    }

    /// As [`Self::open_with`], given all the leaf digests of the tree.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let mut builder = Device::auto().tree_builder(Hash::BLAKE3).keep_from_level(2)?;
    /// builder.push_leaves(&[7u8; 16 * 32])?;
    /// let top = builder.finish()?;
    /// assert!(top.open_with_leaves(&[5], &[7u8; 16 * 32]).is_ok());
    /// assert!(top.open_with_leaves(&[5], &[8u8; 16 * 32]).is_err());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::open_with`].
    pub fn open_with_leaves<'a>(&self, indices: &[u64], leaves: impl Into<Data<'a>>) -> Result<Proof> {
        self.recompute(indices, &LeafSource::Leaves(leaves.into()))
    }

    pub(super) fn geometry(&self) -> TreeGeometry<'_> {
        TreeGeometry { scheme: &self.scheme, leaf_count: self.leaf_count(), row_width: self.row_width }
    }

    fn get(&self, position: Position) -> Option<Digest> {
        self.kept.get(position, self.scheme.digest_len()).or_else(|| self.peaks.get(position))
    }

    fn open_from(&self, indices: &[u64], recomputed: &HashMap<Position, Digest>) -> Result<Proof> {
        if let Some(tree) = &self.whole {
            return tree.open_checking(indices, true);
        }
        let complete = |at| recomputed.get(&at).copied().or_else(|| self.get(at)).ok_or_else(|| not_kept(at));
        let fetch = |positions: &[Position]| self.peaks.fetch(&self.scheme, positions, complete);
        let geometry = self.geometry();
        checked(Proof::gather(geometry, indices, geometry.padded_depth(), fetch)?, geometry, self.root)
    }

    fn recompute(&self, indices: &[u64], batch: &LeafSource) -> Result<Proof> {
        let count = batch.count(&self.scheme)? as u64;
        let leaf_count = self.leaf_count();
        require!(count == leaf_count, "the data makes {count} leaves, but the tree has {leaf_count}; give all of it");
        if self.whole.is_some() {
            return self.open(indices);
        }
        let level = self.kept.from_level;
        let mut recomputed = HashMap::new();
        for group in checked_indices(indices, count)?.chunk_by(|a, b| a >> level == b >> level) {
            let first = group[0] >> level << level;
            let end = first + (count - first).min(1 << level);
            let changed = || {
                let last = end - 1;
                Error::Invalid(format!("the data for leaves {first} to {last} is not what the tree was built from"))
            };
            let part = self.rebuild(batch, first..end, group).map_err(|error| match error {
                Error::NotCanonical { .. } => changed(),
                error => error,
            })?;
            let in_tree = |(level, index): Position| (level, (first >> level) + index);
            let kept = peak_positions(end - first).map(|peak| self.get(in_tree(peak)));
            if !kept.eq(part.peaks.nodes.into_iter().map(Some)) {
                return Err(changed());
            }
            recomputed.extend(part.kept.paths.into_iter().map(|(position, node)| (in_tree(position), node)));
        }
        self.open_from(indices, &recomputed)
    }

    /// Builds these leaves as a tree of their own, and keeps the paths of the chosen ones.
    fn rebuild(&self, batch: &LeafSource, leaves: std::ops::Range<u64>, chosen: &[u64]) -> Result<TreeBuilder> {
        let chosen: Vec<_> = chosen.iter().map(|index| index - leaves.start).collect();
        let mut part = self.device.tree_builder(&self.scheme).max_memory(self.memory)?.keep_proof_of(&chosen)?;
        part.push_range(batch, leaves.start as usize..leaves.end as usize)?;
        part.flush()?;
        Ok(part)
    }
}

fn not_kept((level, index): Position) -> Error {
    Error::Invalid(format!(
        "node {index} of level {level} was not kept; name the leaves in keep_proof_of, or give the data to open_with"
    ))
}

impl fmt::Debug for TreeTop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("TreeTop");
        f.field("root", &self.root).field("leaf_count", &self.leaf_count()).finish_non_exhaustive()
    }
}
