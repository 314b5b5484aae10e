//! Building a tree of any size in bounded memory, one aligned subtree at a time.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use super::geometry::{TreeGeometry, peak_positions};
use super::intake::Intake;
use super::leaf_source::LeafSource;
use super::peaks::Peaks;
use super::proof::ascending;
use super::retained::RetainedNodes;
use super::store::Writer;
use super::{Scheme, Tree};
use crate::types::error::require;
use crate::{Data, Device, Digest, Error, Messages, Result};

/// Enough for a subtree of 2^21 digests of 32 bytes, which is far more than it takes to keep any GPU busy.
const DEFAULT_MEMORY: u64 = 128 << 20;
const MIN_MEMORY: u64 = 256;
/// Leaves are buffered on the host until there are this many, so that small batches do not each cost a job.
const MIN_SUBTREE: usize = 1 << 16;

/// Builds a tree from batches of any size, in bounded memory on the host and on the device.
///
/// Each aligned run of leaves is built as one subtree. The builder keeps only its root, and the nodes that the options
/// ask for. If memory runs short, it builds smaller subtrees. Set the options before the first push.
///
/// An OpenZeppelin tree sorts all its leaves, so it is built and kept whole, in about 200 bytes a leaf.
///
/// ```
/// use hashgrove::{Device, Hash, Messages};
///
/// let device = Device::auto();
/// let mut builder = device.tree_builder(Hash::BLAKE3).max_memory(1 << 20)?.keep_proof_of(&[3])?;
/// builder.push(Messages::fixed(b"ab", 1))?;
/// builder.push_leaves(Hash::BLAKE3.hash(b"c")?.as_bytes())?;
/// builder.push(Messages::fixed(b"de", 1))?;
/// let top = builder.finish()?;
///
/// let whole = device.commit(Hash::BLAKE3, Messages::fixed(b"abcde", 1))?;
/// assert_eq!(top.root(), whole.root());
/// assert_eq!(top.open(&[3])?, whole.open(&[3])?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[must_use = "a tree is neither whole nor saved until `finish`"]
pub struct TreeBuilder {
    pub(super) device: Device,
    pub(super) scheme: Scheme,
    pub(super) memory: u64,
    pub(super) peaks: Peaks,
    pub(super) kept: RetainedNodes,
    pub(super) file: Option<Writer>,
    pub(super) intake: Intake,
    /// The last leaf that `peaks` covers, if an SSZ length must be checked against it.
    pub(super) last_leaf: Option<Digest>,
    /// Buffered leaves, which follow those that `peaks` covers and do not yet fill a subtree.
    waiting: Vec<u8>,
    /// The most leaves to give one job. It shrinks when a job runs out of memory.
    fitting: usize,
    /// Whether a push failed part-way, so that leaves are missing.
    is_broken: bool,
}

impl Device {
    /// Starts a tree whose leaves come in batches, or that is too large for the device.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let device = Device::auto();
    /// let leaves = vec![7u8; 1000 * 32];
    /// let mut builder = device.tree_builder(Hash::SHA256);
    /// leaves.chunks(300 * 32).try_for_each(|batch| builder.push_leaves(batch))?;
    /// assert_eq!(builder.finish()?.root(), device.tree(Hash::SHA256, &leaves)?.root());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn tree_builder(&self, scheme: impl Into<Scheme>) -> TreeBuilder {
        TreeBuilder {
            device: self.clone(),
            scheme: scheme.into(),
            memory: DEFAULT_MEMORY,
            peaks: Peaks::default(),
            kept: RetainedNodes::nothing(),
            file: None,
            intake: Intake::default(),
            last_leaf: None,
            waiting: Vec::new(),
            fitting: usize::MAX,
            is_broken: false,
        }
    }
}

impl TreeBuilder {
    /// Limits the device memory used for leaves and nodes. It never exceeds 128 MiB, whatever the limit. A GPU's
    /// staging buffers for uploads are not counted.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `bytes` is below 256, or a leaf has been pushed.
    pub fn max_memory(self, bytes: u64) -> Result<Self> {
        self.check_unstarted()?;
        require!(bytes >= MIN_MEMORY, "a memory cap of {bytes} bytes is too small; give at least {MIN_MEMORY}");
        Ok(Self { memory: bytes.min(DEFAULT_MEMORY), ..self })
    }

    /// Writes the tree to a file for [`SavedTree`](crate::SavedTree) as it grows. The file appears at `path`, and
    /// replaces any file there, only when [`Self::finish`] succeeds.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, SavedTree};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("letters.tree");
    /// let mut builder = Device::auto().tree_builder(Hash::BLAKE3).save_to(&path)?;
    /// builder.push(Messages::fixed(b"abcde", 1))?;
    /// assert!(!path.exists());
    /// assert_eq!(builder.finish()?.root(), SavedTree::load(&path)?.root());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a leaf has been pushed, or the hash has custom round constants. [`Error::Io`] if the file
    /// cannot be created.
    pub fn save_to(self, path: impl AsRef<Path>) -> Result<Self> {
        self.check_unstarted()?;
        Ok(Self { file: Some(Writer::create(path.as_ref(), &self.scheme)?), ..self })
    }

    /// Keeps the nodes that [`TreeTop::open`](crate::TreeTop::open) needs for any of these leaves.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a leaf has been pushed.
    pub fn keep_proof_of(mut self, indices: &[u64]) -> Result<Self> {
        self.check_unstarted()?;
        self.kept.chosen = ascending(indices);
        Ok(self)
    }

    /// Keeps, on the host, every node from `level` up: about two digests for each 2^`level` leaves.
    /// [`TreeTop::open_with`](crate::TreeTop::open_with) then recomputes 2^`level` leaves for each that it opens.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let device = Device::auto();
    /// let leaves = Vec::from_iter(0..4000u64);
    /// let mut builder = device.tree_builder(Hash::BLAKE3).keep_from_level(4)?;
    /// builder.push_leaves(&leaves)?;
    /// assert_eq!(builder.finish()?.open_with_leaves(&[700], &leaves)?, device.tree(Hash::BLAKE3, &leaves)?.open(&[700])?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a leaf has been pushed.
    pub fn keep_from_level(mut self, level: u32) -> Result<Self> {
        self.check_unstarted()?;
        self.kept.from_level = level.min(RetainedNodes::NO_LEVEL);
        Ok(self)
    }

    /// The number of leaves so far.
    pub fn leaf_count(&self) -> u64 {
        self.peaks.leaf_count + (self.waiting.len() / self.scheme.digest_len()) as u64
    }

    /// Appends a leaf for each message.
    ///
    /// # Errors
    ///
    /// As [`Device::commit`], but the index in [`Error::NotCanonical`] counts from the first leaf of the tree.
    /// [`Error::Io`] if the saved file cannot be written. After a push that fails part-way, every later push is
    /// [`Error::Invalid`].
    pub fn push<'a>(&mut self, messages: impl Into<Messages<'a>>) -> Result<()> {
        self.push_batch(&LeafSource::Messages(messages.into()))
    }

    /// Appends leaf digests, given back to back.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the data ends inside a digest or passes an SSZ limit, or if the scheme takes no ready
    /// leaves. Otherwise as [`Self::push`].
    pub fn push_leaves<'a>(&mut self, leaves: impl Into<Data<'a>>) -> Result<()> {
        self.push_batch(&LeafSource::Leaves(leaves.into()))
    }

    pub(super) fn geometry(&self) -> TreeGeometry<'_> {
        TreeGeometry { scheme: &self.scheme, leaf_count: self.leaf_count(), row_width: self.intake.row_width() }
    }

    fn check_unstarted(&self) -> Result<()> {
        require!(self.leaf_count() == 0, "a builder's options must be set before its first leaf");
        Ok(())
    }

    fn check_unbroken(&self) -> Result<()> {
        require!(!self.is_broken, "an earlier push failed, so the tree lacks leaves; start a new builder");
        Ok(())
    }

    fn push_batch(&mut self, batch: &LeafSource) -> Result<()> {
        let count = batch.count(&self.scheme)?;
        let intake = match batch {
            LeafSource::Messages(messages) => {
                self.intake.with_messages(&self.scheme, &messages.0, self.leaf_count())?
            }
            LeafSource::Leaves(_) if count == 0 => self.intake,
            LeafSource::Leaves(_) => self.intake.with_leaves(&self.scheme)?,
        };
        self.push_range(batch, 0..count)?;
        self.intake = intake;
        Ok(())
    }

    /// Appends part of a batch that has passed its checks.
    pub(super) fn push_range(&mut self, batch: &LeafSource, mut rest: Range<usize>) -> Result<()> {
        self.check_unbroken()?;
        self.scheme.check_limit(self.leaf_count().saturating_add(rest.len() as u64))?;
        self.is_broken = true;
        // Try larger jobs again, in case memory has been freed since the last shortage.
        self.fitting = self.fitting.saturating_mul(2);
        let unit = if self.geometry().is_heap() { usize::MAX } else { MIN_SUBTREE.min(self.capacity(2)) };
        while !rest.is_empty() {
            let room = unit - (self.leaf_count() % unit as u64) as usize;
            if room == unit && rest.len() >= unit {
                let whole_units = rest.start..rest.end - rest.len() % unit;
                rest.start = whole_units.end;
                self.grow(batch, whole_units)?;
                continue;
            }
            let (count, leaves) = self.attempt(batch, rest.start, room.min(rest.len()), LeafSource::into_leaves)?;
            self.waiting.extend(leaves);
            rest.start += count;
            if count == room {
                self.grow_waiting()?;
            }
        }
        self.is_broken = false;
        Ok(())
    }

    /// Builds the buffered leaves, so that `peaks` covers every leaf. Nothing may be pushed afterwards.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.check_unbroken()?;
        self.grow_waiting()
    }

    /// Builds all the leaves as one tree, and copies it to the host.
    pub(super) fn build_whole(&mut self) -> Result<Tree> {
        self.check_unbroken()?;
        let tree = self.device.tree(&self.scheme, &std::mem::take(&mut self.waiting))?.on_host()?;
        self.file.as_mut().map_or(Ok(()), |file| file.append_tree(&tree))?;
        self.peaks.leaf_count = tree.leaf_count();
        Ok(tree)
    }

    fn grow_waiting(&mut self) -> Result<()> {
        let leaves = std::mem::take(&mut self.waiting);
        self.grow(&LeafSource::Leaves((&leaves).into()), 0..leaves.len() / self.scheme.digest_len())
    }

    /// Builds these leaves as subtrees, each as large as the alignment of its first leaf allows.
    fn grow(&mut self, batch: &LeafSource, mut rest: Range<usize>) -> Result<()> {
        while !rest.is_empty() {
            let alignment = 1 << self.peaks.leaf_count.trailing_zeros().min(usize::BITS - 1);
            let (count, tree) = self.attempt(batch, rest.start, rest.len().min(alignment), LeafSource::into_tree)?;
            self.absorb(&tree)?;
            rest.start += count;
        }
        Ok(())
    }

    /// The most leaves that fit in the memory limit, rounded down to a power of two.
    fn capacity(&self, digests_per_leaf: usize) -> usize {
        1 << (self.memory as usize / digests_per_leaf / self.scheme.digest_len()).max(1).ilog2()
    }

    /// Runs `job` on the leaves from `start` in the batch. Returns how many it took, and its result. It takes `wanted`,
    /// or else the largest smaller power of two that fits in memory.
    fn attempt<'a, T>(
        &mut self,
        batch: &LeafSource<'a>,
        start: usize,
        wanted: usize,
        job: fn(LeafSource<'a>, &Device, &Scheme) -> Result<T>,
    ) -> Result<(usize, T)> {
        loop {
            let count = wanted.min(1 << self.fitting.ilog2()).min(self.capacity(batch.digests_per_leaf(&self.scheme)));
            // A smaller subtree on the GPU is faster than a large one on the CPU, so ask for the error, not a fallback.
            let device = if count > MIN_SUBTREE { &self.device.reporting_shortage() } else { &self.device };
            match job(batch.part(start..start + count, self.scheme.digest_len()), device, &self.scheme) {
                Err(Error::OutOfMemory { .. }) if count > 1 => self.fitting = count.next_power_of_two() / 2,
                Err(Error::NotCanonical { index, field }) => {
                    return Err(Error::NotCanonical { index: self.leaf_count() + index, field });
                }
                result => return Ok((count, result?)),
            }
        }
    }

    /// Appends the complete nodes of a subtree. Its incomplete nodes are dropped, since later leaves change them.
    fn absorb(&mut self, tree: &Tree) -> Result<()> {
        let Self { scheme, peaks, kept, file, last_leaf, .. } = self;
        let first = peaks.leaf_count;
        tree.check_siblings(first)?;
        if scheme.length().is_some() {
            *last_leaf = tree.last_leaf()?;
        }
        kept.add_tree(tree, first)?;
        file.as_mut().map_or(Ok(()), |file| file.append_tree(tree))?;
        let positions: Vec<_> = peak_positions(tree.leaf_count()).collect();
        let nodes = if positions.len() == 1 { vec![tree.top] } else { tree.nodes(&positions)? };
        for ((level, index), node) in positions.into_iter().zip(nodes) {
            kept.offer((level, (first >> level) + index), node);
            peaks.push(scheme, level, node, |position, parent| {
                kept.add_parent(position, parent);
                file.as_mut().map_or(Ok(()), |file| file.append(parent.as_bytes()))
            })?;
        }
        Ok(())
    }
}

impl fmt::Debug for TreeBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut f = f.debug_struct("TreeBuilder");
        f.field("scheme", &self.scheme).field("leaf_count", &self.leaf_count()).finish_non_exhaustive()
    }
}
