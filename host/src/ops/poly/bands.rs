//! Extending a trace of the host a band of columns at a time, so that the LDE of one band overlaps the upload of the next.

use std::ops::Range;

use crate::backend::{BandedLde, Extended, MatrixShape, Memory, Rearrangement, Source, Transform};
use crate::data::rearrange::shape_of;
use crate::{Domain, Hash, Layout, Major, Matrix, Pipeline, Result, RowOrder, Rows};

/// A band of rows is whole blocks of every sponge.
const ROW_BAND_STEP: usize = 16;
/// The host reads shorter runs of a row too slowly to fill the bus, and smaller bands leave some of its threads idle.
const LEAST_RUN_BYTES: usize = 1024;
const LEAST_BAND_BYTES: usize = 32 << 20;
const MOST_BANDS: usize = 7;
/// A band of separate columns is written to the LDE in runs of this many bytes, which fill whole sectors.
const APART_STEP_BYTES: usize = 64;
/// With fewer bands of separate columns, too little of the LDE is hidden to repay putting it together.
const LEAST_BANDS_APART: usize = 4;

/// The columns of a trace.
pub enum HostColumns<'a, 'r> {
    /// They lie side by side.
    InRows(&'r Rows<'a>),
    /// There are so many, and the function gives the rows of any range of them.
    Apart(usize, &'r (dyn Fn(Range<usize>) -> Rows<'a> + Sync)),
}

/// An upload into `layout`, and an LDE into bit-reversed order.
pub struct Bands<'a, 'r> {
    pub columns: HostColumns<'a, 'r>,
    pub layout: Layout,
    pub from: Domain,
    pub to: Domain,
    /// The hash of the LDE's leaves, if those are wanted.
    pub hash: Option<&'r Hash>,
    /// The columns in a band, in place of what suits the trace.
    pub band_width: Option<usize>,
}

impl Pipeline<'_> {
    /// The LDE, with its leaves if the hash can take a row a band at a time. `None` means that bands do not suit the job.
    /// That includes any job that is not valid, since the separate steps say what is wrong with it.
    pub(crate) fn lde_in_bands(&mut self, job: Bands) -> Result<Option<(Matrix, Option<Memory>)>> {
        let Bands { columns, layout, from, to, hash, band_width } = job;
        let whole = match columns {
            HostColumns::InRows(rows) => self.admit(&rows.0),
            HostColumns::Apart(width, rows_of) => rows_of(0..width).0,
        };
        let upload = Rearrangement::new(shape_of(&whole, layout)?, layout);
        let MatrixShape { field, height, .. } = upload.from;
        let band_width = match columns {
            // A callback writes whole rows, and would be asked for them again in each band.
            HostColumns::InRows(_) if matches!(whole.source, Source::Fill(..)) => None,
            HostColumns::InRows(_) => band_width.or_else(|| band_of_rows(upload.from, to.size())),
            HostColumns::Apart(..) => band_width.or_else(|| band_of_columns(upload.from)),
        };
        let is_plain = [upload.from.layout.major, layout.major] == [Major::Row; 2] && layout.order == RowOrder::Natural;
        let fields = [from.field(), to.field(), hash.and_then(Hash::field).unwrap_or(field)];
        let is_valid = fields == [field; 3] && height == from.size() && height <= to.size();
        let Some(band_width) = band_width.filter(|_| is_plain && is_valid && !whole.is_on_gpu()) else {
            return Ok(None);
        };

        let size = field.element_len();
        let band = |range: Range<usize>| match columns {
            HostColumns::InRows(_) => whole.columns(range.start * size..range.end * size),
            HostColumns::Apart(_, rows_of) => rows_of(range).0,
        };
        let hash = hash.filter(|_| band_width.is_multiple_of(ROW_BAND_STEP));
        let job = BandedLde { band: &band, upload, from, to, band_width, hash };
        let extended = self.step(|backend| backend.extend_in_bands(&job))?;
        let shape = Transform::new(upload.to, to).output();
        Ok(extended.map(|Extended { matrix, leaves }| (self.matrix(matrix, shape), leaves)))
    }
}

/// The columns in a band of a row-major trace, unless that is too small or narrow for bands. Three bands and the LDE of
/// one are on the device at once, and those must take no more than the whole trace would.
fn band_of_rows(trace: MatrixShape, lde_height: usize) -> Option<usize> {
    let row_len = trace.width * trace.field.element_len();
    let count = MOST_BANDS.min(row_len / LEAST_RUN_BYTES).min(row_len.saturating_mul(trace.height) / LEAST_BAND_BYTES);
    (count >= 3 + lde_height / trace.height).then(|| trace.width.div_ceil(count).next_multiple_of(ROW_BAND_STEP))
}

/// The same for separate columns, which the host reads at full speed in a band of any width.
fn band_of_columns(trace: MatrixShape) -> Option<usize> {
    let row_len = trace.width * trace.field.element_len();
    let count = MOST_BANDS.min(row_len / APART_STEP_BYTES).min(row_len.saturating_mul(trace.height) / LEAST_BAND_BYTES);
    let step = APART_STEP_BYTES / trace.field.element_len();
    (count >= LEAST_BANDS_APART).then(|| trace.width.div_ceil(count).next_multiple_of(step))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Field};

    #[test]
    fn only_a_large_and_wide_trace_with_a_small_blowup_has_bands_of_rows() {
        let of = |height: usize, width, blowup| {
            let trace = MatrixShape { field: Field::BabyBear, height, width, layout: Layout::default() };
            band_of_rows(trace, height * blowup)
        };
        assert_eq!(
            [of(1 << 16, 2633, 4), of(1 << 17, 1312, 2), of(1 << 15, 1280, 2)],
            [Some(384), Some(272), Some(256)]
        );
        assert_eq!([of(1 << 16, 1279, 2), of(1 << 13, 2633, 2), of(1 << 22, 64, 2), of(1 << 16, 2633, 8)], [None; 4]);
    }

    #[test]
    #[cfg_attr(not(feature = "cuda"), ignore = "only a GPU has a bus to overlap")]
    fn separate_columns_give_the_lde_of_the_whole_trace() -> Result<()> {
        const WIDTH: usize = 21;
        let field = Field::Goldilocks;
        let rows_of = |columns: Range<usize>| {
            Rows::from_fn(field, 32, columns.len(), move |rows, out| {
                let cells = rows.flat_map(|row| columns.clone().map(move |column| (row * WIDTH + column).pow(3)));
                out.chunks_mut(8).zip(cells).for_each(|(word, cell)| word.copy_from_slice(&cell.to_le_bytes()));
                Ok(())
            })
        };
        let layout = Layout::default();
        let from = Domain::winterfell(5)?;
        let to = Domain::winterfell(8)?.shifted(7)?;
        let expected = Device::cpu().pipeline(|pipeline| {
            let values = pipeline.upload(rows_of(0..WIDTH), layout)?;
            pipeline.lde(values, from, to, RowOrder::BitReversed)
        })?;
        for band_width in [1, 8, WIDTH].map(Some) {
            let job = Bands { columns: HostColumns::Apart(WIDTH, &rows_of), layout, from, to, hash: None, band_width };
            let (lde, _) =
                Device::cuda(0)?.pipeline(|pipeline| pipeline.lde_in_bands(job))?.expect("bands were asked for");
            assert_eq!(lde.to_vec(layout)?, expected.to_vec(layout)?);
        }
        Ok(())
    }
}
