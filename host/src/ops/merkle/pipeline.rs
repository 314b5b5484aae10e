//! The methods of [`Pipeline`] that queue a prover's tree.

use super::build::{Commitment, Unrooted, allocate_nodes, grow};
use super::{Scheme, Tree};
use crate::backend::Memory;
use crate::{Buffer, Error, Hash, Pending, Pipeline, Result, Rows};

impl<'p> Pipeline<'p> {
    /// Queues the tree that [`Device::commit_matrices`](crate::Device::commit_matrices) builds. For one matrix whose
    /// height is a power of two, it has the nodes of the plain scheme.
    ///
    /// The rows may be those of a [`Matrix`](crate::Matrix), or any others. Rows on the host have been read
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
