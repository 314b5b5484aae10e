//! Queuing the nodes of a tree: over ready leaves, over messages, or over matrices of mixed heights.

use std::sync::Arc;

use super::geometry::{self, TreeGeometry};
use super::intake::Intake;
use super::{Scheme, Tree, sorted};
use crate::backend::{Backend, Children, Levels, Memory, MessageView, Output, View};
use crate::backend::{level_bytes, level_start, level_width};
use crate::device::cost::Cost;
use crate::ops::hash::route::{self, hash_into};
use crate::types::error::require;
use crate::{Buffer, Data, Device, Digest, Hash, Result};

/// Builds the tree over ready leaves, even under a scheme that takes none from a caller.
pub fn over_leaves(device: &Device, scheme: &Scheme, Data { view, buffer }: Data) -> Result<Tree> {
    let count = scheme.count_leaves(view.len())?;
    let _span = tracing::info_span!("tree", hash = %scheme.hash(), count).entered();
    scheme.check_limit(count as u64)?;
    if count == 0 {
        return empty(device, scheme);
    }
    device.run(tree_cost(scheme.node_hash(), count).over(view.len(), view.is_on_gpu()), |backend| {
        let nodes = allocate_nodes(backend, scheme, count)?;
        let leaves = match buffer.filter(|_| backend.owns(view)) {
            Some(buffer) => buffer.clone(),
            None => Buffer::new(device, backend.copy_of(view)?),
        };
        grow(backend, scheme, leaves, nodes, &[])?.read_root(backend)
    })
}

/// Builds the tree over one batch of messages, or over several matrices.
pub fn over_matrices(device: &Device, scheme: &Scheme, matrices: Vec<MessageView>) -> Result<Tree> {
    let commitment = Commitment::new(scheme, matrices)?;
    let _span = commitment.span();
    if commitment.leaf_count == 0 {
        return empty(device, scheme);
    }
    device.run(commitment.cost(), |backend| commitment.queue(device, backend)?.read_root(backend))
}

fn empty(device: &Device, scheme: &Scheme) -> Result<Tree> {
    let none = Buffer::new(device, Memory::Host(Vec::new()));
    Unrooted::new(scheme, none.clone(), none).into_tree(scheme.empty_node()?)
}

/// Matrices that have passed the checks for one tree, the tallest first.
pub struct Commitment<'a> {
    scheme: &'a Scheme,
    matrices: Vec<MessageView<'a>>,
    pub leaf_count: usize,
    row_width: u64,
}

impl<'a> Commitment<'a> {
    pub fn new(scheme: &'a Scheme, mut matrices: Vec<MessageView<'a>>) -> Result<Self> {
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
        let intake =
            matrices.iter().try_fold(Intake::default(), |intake, rows| intake.with_messages(scheme, rows, 0))?;
        Ok(Self { scheme, matrices, leaf_count: count, row_width: intake.row_width() })
    }

    pub fn span(&self) -> tracing::span::EnteredSpan {
        tracing::info_span!("commit", hash = %self.scheme.hash(), count = self.leaf_count).entered()
    }

    fn cost(&self) -> Cost {
        let hash = self.scheme.node_hash();
        self.matrices.iter().map(|matrix| route::cost(hash, matrix)).fold(tree_cost(hash, self.leaf_count), Cost::and)
    }

    pub fn queue(&self, device: &Device, backend: &mut dyn Backend) -> Result<Unrooted> {
        let groups: Vec<_> = self.matrices.chunk_by(|a, b| a.count == b.count).collect();
        let nodes = allocate_nodes(backend, self.scheme, self.leaf_count)?;
        let leaves = self.scheme.hash_leaves(backend, groups[0])?;
        let tree = grow(backend, self.scheme, Buffer::new(device, leaves), nodes, &groups[1..])?;
        Ok(Unrooted { row_width: self.row_width, ..tree })
    }
}

/// A tree whose nodes may still be queued, so that its root is not known yet.
pub struct Unrooted {
    scheme: Scheme,
    leaves: Buffer,
    nodes: Buffer,
    row_width: u64,
    has_mixed_heights: bool,
    places: Option<Arc<[u64]>>,
}

impl Unrooted {
    fn new(scheme: &Scheme, leaves: Buffer, nodes: Buffer) -> Self {
        Self { scheme: scheme.clone(), leaves, nodes, row_width: 0, has_mixed_heights: false, places: None }
    }

    /// The highest node.
    pub fn top(&self) -> View<'_> {
        let leaves = self.leaves.view();
        let size = self.scheme.digest_len();
        if leaves.len() == size { leaves } else { self.nodes.view().slice(level_bytes(1, size)) }
    }

    fn read_root(self, backend: &mut dyn Backend) -> Result<Tree> {
        let top = backend.to_vec(self.top())?;
        self.with_top(&top)
    }

    pub fn with_top(self, top: &[u8]) -> Result<Tree> {
        let top = Digest::copy_of(top);
        // A single leaf has met no kernel that would check it.
        self.scheme.node_hash().check_digest(&top, 0)?;
        self.into_tree(top)
    }

    fn into_tree(self, top: Digest) -> Result<Tree> {
        let Self { scheme, leaves, nodes, row_width, has_mixed_heights, places } = self;
        let leaf_count = (leaves.len() / scheme.digest_len()) as u64;
        let root = TreeGeometry { scheme: &scheme, leaf_count, row_width }.root(top)?;
        Ok(Tree { scheme, leaves, nodes, top, root, row_width, has_mixed_heights, places })
    }
}

/// Memory for the inner nodes. It is taken before the leaves are hashed, so that a tree that is too large fails at once.
pub fn allocate_nodes(backend: &mut dyn Backend, scheme: &Scheme, leaf_count: usize) -> Result<Memory> {
    backend.allocate(TreeGeometry::new(scheme, leaf_count as u64).node_slots() * scheme.digest_len())
}

/// Queues the inner nodes. Each of the `shorter` groups of matrices joins at the level of its height.
pub fn grow(
    backend: &mut dyn Backend,
    scheme: &Scheme,
    leaves: Buffer,
    mut nodes: Memory,
    shorter: &[&[MessageView]],
) -> Result<Unrooted> {
    let hash = scheme.node_hash();
    let count = leaves.len() / scheme.digest_len();
    let mut levels = Levels::of_tree(hash.instance(), scheme.odd(0), count, depth_of(count));
    let mut children = Children::Apart(leaves.view());
    for group in shorter {
        let depth = depth_of(levels.width) - depth_of(group[0].count);
        backend.reduce(&Levels { depth, ..levels }, children, &mut nodes)?;
        (levels, children) = levels.after(depth);
        join(backend, hash, group, &mut nodes)?;
    }
    let mut places = None;
    if TreeGeometry::new(scheme, count as u64).is_heap() {
        places = Some(sorted::grow_heap(backend, scheme, leaves.view(), &mut nodes)?);
    } else if scheme.sorts_pairs() {
        sorted::reduce(backend, levels, children, &mut nodes)?;
    } else {
        backend.reduce(&levels, children, &mut nodes)?;
    }
    let nodes = Buffer::new(leaves.device(), nodes);
    Ok(Unrooted { has_mixed_heights: !shorter.is_empty(), places, ..Unrooted::new(scheme, leaves, nodes) })
}

fn depth_of(leaf_count: usize) -> u32 {
    geometry::depth_of(leaf_count as u64)
}

fn tree_cost(hash: &Hash, leaf_count: usize) -> Cost {
    Cost::merges(hash, leaf_count as f64, depth_of(leaf_count).into())
}

/// Merges each node of the level that is as wide as `group` is tall with the hash of its rows.
fn join(backend: &mut dyn Backend, hash: &Hash, group: &[MessageView], nodes: &mut Memory) -> Result<()> {
    let width = group[0].count;
    let size = hash.digest_len();
    let mut pairs = backend.allocate(2 * width * size)?;
    backend.scatter(nodes.view().slice(level_bytes(width, size)), size, size, Output::packed(&mut pairs, 2 * size))?;
    hash_into(backend, hash.instance(), group, Output { memory: &mut pairs, start: size, stride: 2 * size })?;
    let merges = Levels::of_pairs(hash.instance(), width, level_start(width));
    backend.reduce(&merges, Children::Apart(pairs.view()), nodes)
}
