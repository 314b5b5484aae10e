//! A prover's first step: uploading a trace, extending it and committing to the extension.

use std::ops::Range;

use crate::backend::{BandedLde, Extended, MatrixShape, Rearrangement, Source, Transform};
use crate::data::rearrange::shape_of;
use crate::{Domain, Hash, Layout, Major, Matrix, Pending, Pipeline, Result, RowOrder, Rows, Tree};

/// A band is whole blocks of every sponge.
const BAND_STEP: usize = 16;
/// The host reads shorter runs of a row too slowly to fill the bus, and smaller bands leave some of its threads idle.
const LEAST_RUN_BYTES: usize = 1024;
const LEAST_BAND_BYTES: usize = 32 << 20;
const MOST_BANDS: usize = 7;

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
        let band_width = band_width(shape_of(&self.admit(&rows.0), layout)?, to.size());
        self.commit_lde_in_bands(&hash.into(), rows, layout, [from, to], band_width)
    }

    /// The same with bands of this many columns, where the job allows bands.
    pub(crate) fn commit_lde_in_bands(
        &mut self,
        hash: &Hash,
        rows: Rows<'_>,
        layout: Layout,
        [from, to]: [Domain; 2],
        band_width: Option<usize>,
    ) -> Result<(Matrix, Pending<'p, Tree>)> {
        let view = self.admit(&rows.0);
        let upload = Rearrangement::new(shape_of(&view, layout)?, layout);
        let MatrixShape { field, height, .. } = upload.from;
        // A callback writes whole rows, and would be asked for them again in each band.
        let is_on_host = !view.is_on_gpu() && !matches!(view.source, Source::Fill(..));
        let is_plain = [upload.from.layout.major, layout.major] == [Major::Row; 2] && layout.order == RowOrder::Natural;
        // The separate steps say what is wrong with a job that is not valid.
        let is_valid = [from.field(), to.field(), hash.field().unwrap_or(field)] == [field; 3]
            && height == from.size()
            && height <= to.size();
        let size = field.element_len();
        let band = |columns: Range<usize>| view.columns(columns.start * size..columns.end * size);
        let job = (band_width.filter(|_| is_on_host && is_plain && is_valid)).map(|band_width| BandedLde {
            band: &band,
            upload,
            from,
            to,
            band_width,
            hash: Some(hash),
        });
        let extended = job.map_or(Ok(None), |job| self.step(|backend| backend.extend_in_bands(&job)))?;

        let (matrix, leaves) = match extended {
            Some(Extended { matrix, leaves }) => {
                (self.matrix(matrix, Transform { input: upload.to, domain: to }.output()), leaves)
            }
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

/// The columns in a band, unless the trace is too small or narrow for bands. Three bands and the extension of one are on
/// the device at once, and those must take no more than the whole trace would.
fn band_width(trace: MatrixShape, extended_height: usize) -> Option<usize> {
    let row_len = trace.width * trace.field.element_len();
    let count = MOST_BANDS.min(row_len / LEAST_RUN_BYTES).min(row_len.saturating_mul(trace.height) / LEAST_BAND_BYTES);
    (count >= 3 + extended_height / trace.height).then(|| trace.width.div_ceil(count).next_multiple_of(BAND_STEP))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Field;

    #[test]
    fn only_a_large_and_wide_trace_with_a_small_blowup_has_bands() {
        let of = |height: usize, width, blowup| {
            band_width(
                MatrixShape { field: Field::BabyBear, height, width, layout: Layout::default() },
                height * blowup,
            )
        };
        assert_eq!(
            [of(1 << 16, 2633, 4), of(1 << 17, 1312, 2), of(1 << 15, 1280, 2)],
            [Some(384), Some(272), Some(256)]
        );
        assert_eq!([of(1 << 16, 1279, 2), of(1 << 13, 2633, 2), of(1 << 22, 64, 2), of(1 << 16, 2633, 8)], [None; 4]);
    }
}
