//! The methods of [`Pipeline`] that queue a prover's tree.

use super::build::{Commitment, Unrooted, allocate_nodes, grow};
use super::{Scheme, Tree};
use crate::backend::{Memory, Output};
use crate::ops::hash::route::hash_into;
use crate::types::error::require;
use crate::{Buffer, Error, Hash, Matrix, Pending, Pipeline, Result, Rows};

impl<'p> Pipeline<'p> {
    /// Queues the tree that [`Device::commit_matrices`](crate::Device::commit_matrices) builds. For one matrix whose
    /// height is a power of two, it has the nodes of the plain scheme.
    ///
    /// The rows may be those of a [`Matrix`], or any others. Rows on the host have been read
    /// when this returns. [`Device::pipeline`](crate::Device::pipeline) has an example.
    ///
    /// # Errors
    ///
    /// As for [`Device::commit_matrices`](crate::Device::commit_matrices). See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn commit(&mut self, hash: impl Into<Hash>, matrices: &[Rows]) -> Result<Pending<'p, Tree>> {
        let scheme = Scheme::plonky3(hash);
        let device = self.device();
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
    /// let device = Device::auto();
    /// let field = Field::Goldilocks;
    /// let parts = [[0u64, 2], [1, 3]];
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
        let hash = scheme.node_hash();
        let size = scheme.digest_len();
        let mut filled = None;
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
        let scheme = Scheme::plonky3(hash);
        let leaves = Buffer::new(self.device(), leaves);
        let tree = self.step(|backend| {
            let nodes = allocate_nodes(backend, &scheme, leaves.len() / scheme.digest_len())?;
            grow(backend, &scheme, leaves, nodes, &[])
        })?;
        Ok(self.pending(tree, Unrooted::top, Unrooted::with_top))
    }
}
