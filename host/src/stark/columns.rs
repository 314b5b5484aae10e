//! A matrix on the host whose columns lie apart, as in a `Vec` of `Vec`s.

use std::ops::Range;

use crate::types::error::require;
use crate::{Encoding, Field, Result, Rows};

/// So many rows are transposed at a time, so that what is written stays in the cache until it is complete.
const TILE_ROWS: usize = 64;

/// Columns that lie apart on the host. A column of an extension field counts as one column for each coefficient.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "a trace may be a secret")]
pub struct Columns<'a> {
    field: Field,
    encoding: Encoding,
    /// The coefficients in each element of a slice.
    degree: usize,
    slices: Vec<&'a [u8]>,
}

impl<'a> Columns<'a> {
    /// Each of `slices` is the bytes of one column, whose elements are `degree` words each.
    pub fn new(field: Field, encoding: Encoding, degree: usize, slices: Vec<&'a [u8]>) -> Result<Self> {
        let len = slices.first().map_or(0, |slice| slice.len());
        let element_len = degree.saturating_mul(field.element_len());
        require!(
            len > 0 && len.is_multiple_of(element_len),
            "a column has {len} bytes, which is not one or more elements of {element_len}"
        );
        require!(slices.iter().all(|slice| slice.len() == len), "the columns differ in height");
        Ok(Self { field, encoding, degree, slices })
    }

    /// The whole matrix.
    pub fn rows(&self) -> Rows<'a> {
        self.band(0..self.width())
    }

    pub(super) fn width(&self) -> usize {
        self.slices.len() * self.degree
    }

    /// The rows of some of the columns.
    pub(super) fn band(&self, columns: Range<usize>) -> Rows<'a> {
        let Self { field, encoding, degree, .. } = *self;
        let word_len = field.element_len();
        let height = self.slices[0].len() / (degree * word_len);
        let from_first_word = |column: usize| &self.slices[column / degree][column % degree * word_len..];
        let columns: Vec<_> = columns.map(from_first_word).collect();
        let transpose = if word_len == size_of::<u32>() { transpose::<4> } else { transpose::<8> };
        let rows = Rows::from_fn(field, height, columns.len(), move |rows, out| {
            transpose(&columns, degree, rows, out);
            Ok(())
        });
        rows.encoding(encoding)
    }
}

/// Writes `rows` of the columns, each of which has a word of `N` bytes in every `step` words.
fn transpose<const N: usize>(columns: &[&[u8]], step: usize, rows: Range<usize>, out: &mut [u8]) {
    let tiles = out.as_chunks_mut::<N>().0.chunks_mut(TILE_ROWS * columns.len());
    for (first_row, tile) in rows.step_by(TILE_ROWS).zip(tiles) {
        for (index, column) in columns.iter().enumerate() {
            let words = &column.as_chunks::<N>().0[first_row * step..];
            for (offset, row) in tile.chunks_exact_mut(columns.len()).enumerate() {
                row[index] = words[offset * step];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Layout};

    #[test]
    fn any_band_has_the_cells_of_its_columns() -> Result<()> {
        // This is two tiles and part of a third.
        const HEIGHT: usize = 130;
        for (field, degree) in
            [(Field::BabyBear, 1), (Field::BabyBear, 4), (Field::Goldilocks, 1), (Field::Goldilocks, 3)]
        {
            let cell = |row: usize, column: usize| (100 * row + column).to_le_bytes()[..field.element_len()].to_vec();
            let cells = |columns: Range<usize>| -> Vec<u8> {
                (0..HEIGHT).flat_map(|row| columns.clone().flat_map(move |column| cell(row, column))).collect()
            };
            let slices: Vec<_> = (0..5).map(|index| cells(index * degree..(index + 1) * degree)).collect();
            let columns = Columns::new(field, Encoding::Canonical, degree, slices.iter().map(Vec::as_slice).collect())?;
            for band in [0..5 * degree, 1..2, 2..5 * degree - 1] {
                let layout = Layout::default();
                let matrix = Device::cpu().pipeline(|pipeline| pipeline.upload(columns.band(band.clone()), layout))?;
                assert_eq!(matrix.to_vec(layout)?, cells(band));
            }
        }
        Ok(())
    }

    #[test]
    fn columns_are_whole_elements_and_of_one_height() {
        let new = |degree, slices| Columns::new(Field::BabyBear, Encoding::Canonical, degree, slices).is_ok();
        assert!(new(2, vec![&[0; 8], &[0; 8]]));
        assert!(!new(2, vec![&[0; 8], &[0; 16]]));
        assert!(!new(2, vec![&[0; 12]]));
        assert!(!new(0, vec![&[0; 8]]));
        assert!(!new(1, vec![]));
    }
}
