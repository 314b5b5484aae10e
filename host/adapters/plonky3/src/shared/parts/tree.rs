//! Committed matrices, and reading their tree by Plonky3's rules.

use hashgrove::stark::{RebuildableTree, siblings};
use hashgrove::{Device, Hash, Result, Tree};

use super::convert::element::{rows, stock_digest};
use super::p3::matrix::Matrix;
use super::{Element, Word};

/// The prover data of a [`GpuMmcs`](super::super::GpuMmcs): the matrices on the host, and their tree on the device.
#[derive(Clone, Debug)]
pub struct GpuTree<M> {
    matrices: Vec<M>,
    nodes: RebuildableTree,
    /// The level that the commitment is.
    cap_level: u32,
}

pub(super) fn build<F: Element>(device: &Device, hash: &Hash, matrices: &[impl Matrix<F>]) -> Result<Tree> {
    device.commit_matrices(hash, &matrices.iter().map(|matrix| rows(matrix, hash)).collect::<Vec<_>>())
}

impl<M> GpuTree<M> {
    /// `tree` is the tree over `matrices`.
    pub(super) fn new(device: &Device, tree: Tree, matrices: Vec<M>, cap_height: usize) -> Self {
        let cap_level = (tree.depth() as usize).saturating_sub(cap_height) as u32;
        Self { matrices, nodes: RebuildableTree::new(device, tree), cap_level }
    }

    fn tree(&self) -> &Tree {
        self.nodes.tree()
    }

    pub(super) fn matrices(&self) -> &[M] {
        &self.matrices
    }

    /// The commitment, filled up with zero digests to a power of two.
    pub(super) fn cap<F: Element, W: Word, const N: usize>(&self) -> Vec<[W; N]>
    where
        M: Matrix<F>,
    {
        match self.tree().depth() - self.cap_level {
            0 => vec![stock_digest(&self.tree().root())],
            height => self.gather(&(0..1 << height).map(|index| (self.cap_level, index)).collect::<Vec<_>>()),
        }
    }

    /// Each matrix's row under leaf `index`.
    pub(super) fn rows_at<F: Element>(&self, index: usize) -> Vec<Vec<F>>
    where
        M: Matrix<F>,
    {
        let height = self.tree().leaf_count();
        assert!((index as u64) < height, "index {index} out of bounds for height {height}");
        let row = |matrix: &M| {
            let level = self.tree().depth() - matrix.height().next_power_of_two().ilog2();
            matrix.row(index >> level).expect("the matrix is as tall as its level").into_iter().collect()
        };
        self.matrices.iter().map(row).collect()
    }

    /// The nodes that these leaves lack on their way to the cap.
    pub(super) fn siblings<F: Element, W: Word, const N: usize>(&self, indices: &[usize]) -> Vec<[W; N]>
    where
        M: Matrix<F>,
    {
        self.gather(&siblings(indices, self.cap_level))
    }

    /// The nodes at these levels and indices, in one gather. Past the end of a level they are zero.
    fn gather<F: Element, W: Word, const N: usize>(&self, positions: &[(u32, u64)]) -> Vec<[W; N]>
    where
        M: Matrix<F>,
    {
        let exists = |&(level, index): &(u32, u64)| index << level < self.tree().leaf_count();
        let stored: Vec<_> = positions.iter().copied().filter(exists).collect();
        let found = self.nodes.nodes(&stored, |device| build(device, self.tree().scheme().hash(), &self.matrices));
        let mut nodes = found.unwrap_or_else(|error| panic!("the CPU cannot open the tree: {error}")).into_iter();
        let node = |position| exists(position).then(|| nodes.next()).flatten();
        positions.iter().map(node).map(|node| node.as_ref().map_or([W::default(); N], stock_digest)).collect()
    }
}
