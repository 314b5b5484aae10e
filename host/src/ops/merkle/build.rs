//! Building a tree: over ready leaves, over messages, or over matrices of mixed heights.

use std::sync::Arc;

use super::geometry::{self, TreeGeometry};
use super::{Scheme, Tree, sorted};
use crate::backend::{Backend, Children, Levels, Memory, MessageView, Output, View};
use crate::backend::{level_bytes, level_start, level_width, node_slots};
use crate::device::cost::Cost;
use crate::ops::hash::route::{self, hash_into};
use crate::types::error::require;
use crate::{Buffer, Data, Device, Digest, Error, Hash, Matrix, Messages, Pending, Pipeline, Result, Rows};

impl Device {
    /// Builds the tree over ready leaves: digests, back to back.
    ///
    /// A whole [`Buffer`] on the device is shared with the tree, not copied.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let [a, b, c] = [b"a", b"b", b"c"].map(|message| Hash::SHA256.hash(message).unwrap());
    /// let tree = Device::auto().tree(Hash::SHA256, &[a.as_bytes(), b.as_bytes(), c.as_bytes()].concat())?;
    /// assert_eq!(tree.root(), Hash::SHA256.merge(&Hash::SHA256.merge(&a, &b)?, &c)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the data is whole digests within the scheme's limit,
    /// [`Error::NoLeaves`] if there are none and the scheme has no empty tree, and
    /// [`NotCanonical`](crate::Error::NotCanonical) for a leaf that is out of a field hash's range. Any [error of the
    /// device](crate#errors).
    pub fn tree<'a>(&self, scheme: impl Into<Scheme>, leaves: impl Into<Data<'a>>) -> Result<Tree> {
        let (scheme, Data { view, buffer }) = (scheme.into(), leaves.into());
        let (hash, count) = (scheme.node_hash(), scheme.count_leaves(view.len())?);
        let _span = tracing::info_span!("tree", hash = %scheme.hash(), count).entered();
        scheme.check_limit(count as u64)?;
        if count == 0 {
            return Unrooted::empty(self, &scheme).into_tree(scheme.empty_node()?);
        }
        self.run(tree_cost(hash, count).over(view.len(), view.is_on_gpu()), |backend| {
            let nodes = allocate_nodes(backend, &scheme, count)?;
            let leaves = match buffer.filter(|_| backend.owns(view)) {
                Some(buffer) => buffer.clone(),
                None => Buffer::new(self, backend.copy_of(view)?),
            };
            grow(backend, &scheme, leaves, nodes, &[])?.read_root(backend)
        })
    }

    /// Hashes each message, or each row of a matrix, to a leaf, and builds the tree over them.
    ///
    /// Input on the host is hashed as it is uploaded, and is never on the device whole.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let columns: Vec<u32> = (0..1024 * 10).collect();
    /// let rows = Rows::column_major(Field::BabyBear, &columns, 1024, 10);
    /// let tree = Device::auto().commit(Hash::POSEIDON2_BABYBEAR_16, rows)?;
    /// assert_eq!(tree.cap(3)?.len(), 8);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::hash_batch`] and [`Self::tree`]. A scheme that takes only ready leaves is refused.
    pub fn commit<'a>(&self, scheme: impl Into<Scheme>, messages: impl Into<Messages<'a>>) -> Result<Tree> {
        self.commit_all(&scheme.into(), vec![messages.into().0])
    }

    /// Commits to several matrices in one tree, by Plonky3's rules.
    ///
    /// Rows of matrices of one height are joined, in the order given, and hashed as one message. The
    /// tallest make the leaves. Every other height must be the width of some level, where a node
    /// becomes the merge of what it would have been and the hash of its rows. The scheme is
    /// [`Scheme::plonky3`].
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Rows};
    ///
    /// let words = [3u32; 64];
    /// let tall = Rows::row_major(Field::KoalaBear, &words, 16, 4);
    /// let short = Rows::row_major(Field::KoalaBear, &words, 4, 9);
    /// let tree = Device::auto().commit_matrices(Hash::POSEIDON2_KOALABEAR_16, &[short, tall])?;
    /// assert_eq!(tree.leaf_count(), 16);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::commit`]. A height that is not the width of a level is refused.
    pub fn commit_matrices(&self, hash: impl Into<Hash>, matrices: &[Rows]) -> Result<Tree> {
        self.commit_all(&Scheme::plonky3(hash), matrices.iter().map(|rows| rows.0.clone()).collect())
    }

    fn commit_all(&self, scheme: &Scheme, matrices: Vec<MessageView>) -> Result<Tree> {
        let commitment = Commitment::new(scheme, matrices)?;
        let _span = commitment.span();
        if commitment.leaf_count == 0 {
            return Unrooted::empty(self, scheme).into_tree(scheme.empty_node()?);
        }
        self.run(commitment.cost(), |backend| commitment.queue(self, backend)?.read_root(backend))
    }
}

impl<'p> Pipeline<'p> {
    /// Queues the tree that [`Device::commit_matrices`] builds. For one matrix whose height is a power of two,
    /// it has the nodes of the plain scheme.
    ///
    /// The rows may be those of a [`Matrix`](crate::Matrix), or any others. Rows on the host have been read
    /// when this returns. [`Device::pipeline`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`Device::commit_matrices`]. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn commit(&mut self, hash: impl Into<Hash>, matrices: &[Rows]) -> Result<Pending<'p, Tree>> {
        let (scheme, device) = (Scheme::plonky3(hash), self.device());
        let commitment = Commitment::new(&scheme, matrices.iter().map(|rows| self.admit(&rows.0)).collect())?;
        let _span = commitment.span();
        if commitment.leaf_count == 0 {
            return Err(Error::NoLeaves);
        }
        let tree = self.step(|backend| commitment.queue(device, backend))?;
        Ok(self.pending(tree, Unrooted::top, Unrooted::with_top))
    }

    /// Queues the tree over the rows of `count` matrices of one height, taken in turns: leaf `i * count + j` is the hash
    /// of stored row `i` of `part(j)`. Each part is dropped before the next is made.
    ///
    /// So an extension in natural order is committed to a coset at a time, and is never on the device whole. With a
    /// `partition`, rows are hashed as by [`Rows::partitioned`].
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Layout, Rows};
    ///
    /// let (device, field, parts) = (Device::auto(), Field::Goldilocks, [[0u64, 2], [1, 3]]);
    /// let tree = device.pipeline(|pipeline| {
    ///     let tree = pipeline.commit_interleaved(Hash::BLAKE3, 2, None, |pipeline, j| {
    ///         pipeline.upload(Rows::row_major(field, &parts[j], 2, 1), Layout::default())
    ///     })?;
    ///     pipeline.wait(tree)
    /// })?;
    /// assert_eq!(tree.root(), device.commit(Hash::BLAKE3, Rows::row_major(field, &[0u64, 1, 2, 3], 4, 1))?.root());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::commit`], and any error of `part`. [`Invalid`](Error::Invalid) if the heights differ.
    pub fn commit_interleaved(
        &mut self,
        hash: impl Into<Hash>,
        count: usize,
        partition: Option<usize>,
        mut part: impl FnMut(&mut Self, usize) -> Result<Matrix>,
    ) -> Result<Pending<'p, Tree>> {
        let scheme = Scheme::plonky3(hash);
        let _span = tracing::info_span!("commit", hash = %scheme.hash(), parts = count).entered();
        let (hash, size, mut filled) = (scheme.node_hash(), scheme.digest_len(), None);
        for j in 0..count {
            let matrix = part(self, j)?;
            let rows = self.admit(&partition.into_iter().fold(matrix.rows(), Rows::partitioned).0);
            rows.check(hash)?;
            let len = rows.count.saturating_mul(count).saturating_mul(size);
            let mut leaves = filled.map_or_else(|| self.step(|backend| backend.allocate(len)), Ok)?;
            let first_height = leaves.view().len() / size / count;
            require!(rows.count == first_height, "part {j} has {} rows, but the first has {first_height}", rows.count);
            let to = Output { memory: &mut leaves, start: j * size, stride: count * size };
            self.step(|backend| hash_into(backend, hash.instance(), &[rows], to))?;
            filled = Some(leaves);
        }
        self.tree_over(hash, filled.ok_or(Error::NoLeaves)?)
    }

    /// Queues the tree over leaves that this pipeline has hashed.
    pub(crate) fn tree_over(&mut self, hash: &Hash, leaves: Memory) -> Result<Pending<'p, Tree>> {
        let (scheme, leaves) = (Scheme::plonky3(hash), Buffer::new(self.device(), leaves));
        let tree = self.step(|backend| {
            let nodes = allocate_nodes(backend, &scheme, leaves.len() / scheme.digest_len())?;
            grow(backend, &scheme, leaves, nodes, &[])
        })?;
        Ok(self.pending(tree, Unrooted::top, Unrooted::with_top))
    }
}

/// Matrices that have passed the checks for one tree, the tallest first.
struct Commitment<'a> {
    scheme: &'a Scheme,
    matrices: Vec<MessageView<'a>>,
    leaf_count: usize,
}

impl<'a> Commitment<'a> {
    fn new(scheme: &'a Scheme, mut matrices: Vec<MessageView<'a>>) -> Result<Self> {
        let count = matrices.iter().map(|matrix| matrix.count).max().unwrap_or(0);
        scheme.check_takes_messages()?;
        require!(count <= usize::MAX / 256, "a tree cannot have {count} leaves");
        for (i, matrix) in matrices.iter().enumerate() {
            matrix.check(scheme.node_hash())?;
            require!(
                (0..=depth_of(count)).any(|level| level_width(count, level) == matrix.count),
                "matrix {i} has {} rows, but every height must be {count} / 2^k, rounded up",
                matrix.count
            );
        }
        matrices.sort_by_key(|matrix| std::cmp::Reverse(matrix.count));
        Ok(Self { scheme, matrices, leaf_count: count })
    }

    fn span(&self) -> tracing::span::EnteredSpan {
        tracing::info_span!("commit", hash = %self.scheme.hash(), count = self.leaf_count).entered()
    }

    fn cost(&self) -> Cost {
        let hash = self.scheme.node_hash();
        self.matrices.iter().map(|matrix| route::cost(hash, matrix)).fold(tree_cost(hash, self.leaf_count), Cost::and)
    }

    fn queue(&self, device: &Device, backend: &mut dyn Backend) -> Result<Unrooted> {
        let groups: Vec<_> = self.matrices.chunk_by(|a, b| a.count == b.count).collect();
        let nodes = allocate_nodes(backend, self.scheme, self.leaf_count)?;
        let leaves = sorted::hash_leaves(backend, self.scheme, groups[0])?;
        grow(backend, self.scheme, Buffer::new(device, leaves), nodes, &groups[1..])
    }
}

/// A tree whose nodes may still be queued, so that its root is not known yet.
struct Unrooted {
    scheme: Scheme,
    leaves: Buffer,
    nodes: Buffer,
    has_mixed_heights: bool,
    places: Option<Arc<[u64]>>,
}

impl Unrooted {
    fn empty(device: &Device, scheme: &Scheme) -> Self {
        let none = Buffer::new(device, Memory::Host(Vec::new()));
        Self { scheme: scheme.clone(), leaves: none.clone(), nodes: none, has_mixed_heights: false, places: None }
    }

    /// The highest node.
    fn top(&self) -> View<'_> {
        let (leaves, size) = (self.leaves.view(), self.scheme.digest_len());
        if leaves.len() == size { leaves } else { self.nodes.view().slice(level_bytes(1, size)) }
    }

    fn read_root(self, backend: &mut dyn Backend) -> Result<Tree> {
        let top = backend.to_vec(self.top())?;
        self.with_top(&top)
    }

    fn with_top(self, top: &[u8]) -> Result<Tree> {
        let top = Digest::copy_of(top);
        // A single leaf has met no kernel that would check it.
        self.scheme.node_hash().check_digest(&top, 0)?;
        self.into_tree(top)
    }

    fn into_tree(self, top: Digest) -> Result<Tree> {
        let Self { scheme, leaves, nodes, has_mixed_heights, places } = self;
        let root =
            TreeGeometry { scheme: &scheme, leaf_count: (leaves.len() / scheme.digest_len()) as u64 }.root(top)?;
        Ok(Tree { scheme, leaves, nodes, root, has_mixed_heights, places })
    }
}

/// Memory for the inner nodes. It is taken before the leaves are hashed, so that a tree that is too large fails at once.
fn allocate_nodes(backend: &mut dyn Backend, scheme: &Scheme, leaf_count: usize) -> Result<Memory> {
    let slots = if scheme.is_openzeppelin() { 2 * leaf_count } else { node_slots(leaf_count) };
    backend.allocate(slots * scheme.digest_len())
}

/// Queues the inner nodes. Each of the `shorter` groups of matrices joins at the level of its height.
fn grow(
    backend: &mut dyn Backend,
    scheme: &Scheme,
    leaves: Buffer,
    mut nodes: Memory,
    shorter: &[&[MessageView]],
) -> Result<Unrooted> {
    let (hash, count) = (scheme.node_hash(), leaves.len() / scheme.digest_len());
    let mut levels = Levels::of_tree(hash.instance(), scheme.odd(0), count, depth_of(count));
    let mut children = Children::Apart(leaves.view());
    for group in shorter {
        let depth = depth_of(levels.width) - depth_of(group[0].count);
        backend.reduce(&Levels { depth, ..levels }, children, &mut nodes)?;
        (levels, children) = levels.after(depth);
        join(backend, hash, group, &mut nodes)?;
    }
    let mut places = None;
    if scheme.is_openzeppelin() {
        places = Some(sorted::grow_heap(backend, scheme, leaves.view(), &mut nodes)?);
    } else if scheme.sorts_pairs() {
        sorted::reduce(backend, levels, children, &mut nodes)?;
    } else {
        backend.reduce(&levels, children, &mut nodes)?;
    }
    let nodes = Buffer::new(leaves.device(), nodes);
    Ok(Unrooted { scheme: scheme.clone(), leaves, nodes, has_mixed_heights: !shorter.is_empty(), places })
}

fn depth_of(leaf_count: usize) -> u32 {
    geometry::depth_of(leaf_count as u64)
}

fn tree_cost(hash: &Hash, leaf_count: usize) -> Cost {
    Cost::merges(hash, leaf_count as f64, depth_of(leaf_count).into())
}

/// Merges each node of the level that is as wide as `group` is tall with the hash of its rows.
fn join(backend: &mut dyn Backend, hash: &Hash, group: &[MessageView], nodes: &mut Memory) -> Result<()> {
    let (width, size) = (group[0].count, hash.digest_len());
    let mut pairs = backend.allocate(2 * width * size)?;
    backend.scatter(nodes.view().slice(level_bytes(width, size)), size, size, Output::packed(&mut pairs, 2 * size))?;
    hash_into(backend, hash.instance(), group, Output { memory: &mut pairs, start: size, stride: 2 * size })?;
    let merges = Levels::of_pairs(hash.instance(), width, level_start(width));
    backend.reduce(&merges, Children::Apart(pairs.view()), nodes)
}
