//! A prover's first step: uploading a trace, extending it and committing to the extension.

use super::{Bands, HostColumns};
use crate::{Domain, Hash, Layout, Matrix, Pending, Pipeline, Result, RowOrder, Rows, Tree};

impl<'p> Pipeline<'p> {
    /// The same as [`Self::upload`] into `layout`, [`Self::lde`] into bit-reversed order, and [`Self::commit`] to that.
    ///
    /// It is sooner for a large, wide, row-major trace in host memory. That crosses the bus in bands of columns, and each
    /// band is extended, and with Poseidon2 also hashed, while the next ones cross.
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Field, Hash, Layout, Rows};
    ///
    /// let (field, trace) = (Field::KoalaBear, (0..256 * 10).collect::<Vec<u32>>());
    /// let (from, to) = (Domain::plonky3(field, 8)?, Domain::plonky3(field, 9)?.shifted(3)?);
    /// let (extension, tree) = Device::auto().pipeline(|pipeline| {
    ///     let (hash, rows) = (Hash::POSEIDON2_KOALABEAR_16, Rows::row_major(field, &trace, 256, 10));
    ///     let (extension, tree) = pipeline.commit_lde(hash, rows, Layout::default(), from, to)?;
    ///     Ok((extension, pipeline.wait(tree)?))
    /// })?;
    /// assert_eq!((extension.height(), tree.leaf_count()), (512, 512));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of the three steps.
    pub fn commit_lde(
        &mut self,
        hash: impl Into<Hash>,
        rows: Rows<'_>,
        layout: Layout,
        from: Domain,
        to: Domain,
    ) -> Result<(Matrix, Pending<'p, Tree>)> {
        self.commit_lde_in_bands(&hash.into(), rows, layout, [from, to], None)
    }

    /// The same, with bands of this many columns in place of those that suit the trace.
    pub(crate) fn commit_lde_in_bands(
        &mut self,
        hash: &Hash,
        rows: Rows<'_>,
        layout: Layout,
        [from, to]: [Domain; 2],
        band_width: Option<usize>,
    ) -> Result<(Matrix, Pending<'p, Tree>)> {
        let job = Bands { columns: HostColumns::InRows(&rows), layout, from, to, hash: Some(hash), band_width };
        let (matrix, leaves) = match self.lde_in_bands(job)? {
            Some(extended) => extended,
            None => {
                let values = tracing::info_span!("upload").in_scope(|| self.upload(rows, layout))?;
                (self.lde(values, from, to, RowOrder::BitReversed)?, None)
            }
        };
        let tree = match leaves {
            Some(leaves) => self.tree_over(hash, leaves)?,
            None => self.commit(hash, &[matrix.rows()])?,
        };
        Ok((matrix, tree))
    }
}
