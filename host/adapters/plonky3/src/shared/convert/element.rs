//! Converting Plonky3's field elements and digests to and from hashgrove's.

use std::ops::Range;

use hashgrove::stark::{Row, Scalars};
use hashgrove::{Digest, Encoding, Extension, Field, Hash, Layout, Pipeline, Result, RowOrder, Rows};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::p3::baby_bear::BabyBear;
use super::p3::field::{BasedVectorSpace, PrimeField64, TwoAdicField};
use super::p3::goldilocks::Goldilocks;
use super::p3::koala_bear::KoalaBear;
use super::p3::matrix::Matrix;
use super::p3::matrix::dense::RowMajorMatrix;

/// A field whose matrices can be committed to: `BabyBear`, `KoalaBear` or `Goldilocks`.
pub trait Element: PrimeField64 + TwoAdicField + Word + sealed::Element {}

/// The element type of a digest array: `u8`, `u64` or an [`Element`].
pub trait Word: Copy + Default + Eq + Send + Sync + sealed::Word {}

mod sealed {
    /// Each of these types is `repr(transparent)` over one word, and any word below the modulus is an element.
    pub trait Element {
        const FIELD: hashgrove::Field;
        /// The encoding of `to_unique_u64`, which is what Plonky3's byte hashes take.
        const UNIQUE: hashgrove::Encoding;

        /// An element as Plonky3 draws it.
        fn drawn_from(rng: &mut dyn rand::Rng) -> Self;
    }

    pub trait Word {
        fn from_canonical(word: u64) -> Self;
    }
}

macro_rules! elements {
    ($($field:ident: $unique:ident),*) => {$(
        impl Element for $field {}
        impl sealed::Element for $field {
            const FIELD: Field = Field::$field;
            const UNIQUE: Encoding = Encoding::$unique;

            fn drawn_from(rng: &mut dyn Rng) -> Self {
                rng.random()
            }
        }
    )*};
}
elements!(BabyBear: Montgomery, KoalaBear: Montgomery, Goldilocks: Canonical);

macro_rules! words {
    ($($word:ty: $from:expr),*) => {$(
        impl Word for $word {}
        impl sealed::Word for $word {
            fn from_canonical(word: u64) -> Self {
                $from(word)
            }
        }
    )*};
}
// In the small fields `from_u64` divides 128 bits, which takes ten times as long.
words!(u8: |word| word as u8, u64: u64::from, Goldilocks: Self::new);
words!(BabyBear: |word| Self::new(word as u32), KoalaBear: |word| Self::new(word as u32));

/// Converts a digest to Plonky3's type.
pub(crate) fn stock_digest<W: Word, const N: usize>(digest: &Digest) -> [W; N] {
    stock_words(digest.as_bytes())
}

/// The same, from the digest's `size_of::<[W; N]>()` bytes.
pub(crate) fn stock_words<W: Word, const N: usize>(bytes: &[u8]) -> [W; N] {
    std::array::from_fn(|i| {
        let mut word = [0; 8];
        word[..size_of::<W>()].copy_from_slice(&bytes[i * size_of::<W>()..][..size_of::<W>()]);
        W::from_canonical(u64::from_le_bytes(word))
    })
}

/// The words of `elements`, to overwrite.
///
/// # Safety
///
/// Each word that is written must be below the modulus.
pub(crate) unsafe fn words_mut<F: Element>(elements: &mut [F]) -> &mut [u8] {
    // SAFETY: an element is one word, and any word below the modulus is an element: see `sealed::Element`.
    unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), size_of_val(elements)) }
}

/// The elements of a row. In [`layout`] that is only a copy.
pub(crate) fn row_elements<F: Element>(row: Row) -> Vec<F> {
    assert_eq!(row.field, F::FIELD);
    if row.encoding != F::UNIQUE {
        // Quotients and running sums are in Montgomery form in every field, but Plonky3's Goldilocks is not.
        return elements::<F, F>(&row.numbers());
    }
    let mut elements = F::zero_vec(row.words.len() / size_of::<F>());
    // SAFETY: a matrix has only words below the modulus.
    unsafe { words_mut(&mut elements) }.copy_from_slice(row.words);
    elements
}

/// The canonical coefficients of `elements`, back to back.
pub(crate) fn numbers<F: PrimeField64, EF: BasedVectorSpace<F>>(elements: &[EF]) -> Vec<u64> {
    elements.iter().flat_map(EF::as_basis_coefficients_slice).map(F::as_canonical_u64).collect()
}

/// The same, as a list of elements of `extension`.
pub(crate) fn scalars<F: PrimeField64, EF: BasedVectorSpace<F>>(extension: Extension, elements: &[EF]) -> Scalars {
    Scalars::new(extension, numbers(elements))
}

/// The inverse of [`numbers`].
pub(crate) fn elements<F: Element, EF: BasedVectorSpace<F>>(numbers: &[u64]) -> Vec<EF> {
    let element = |numbers: &[u64]| EF::from_basis_coefficients_fn(|i| <F as sealed::Word>::from_canonical(numbers[i]));
    numbers.chunks_exact(EF::DIMENSION).map(element).collect()
}

/// The layout in which a device's words are Plonky3's own, so that no side converts them.
pub(crate) fn layout<F: Element>() -> Layout {
    Layout::default().encoding(F::UNIQUE)
}

/// The matrix that Plonky3 draws from a generator in this state.
pub(crate) fn random_matrix<F: Element>(rng: &mut dyn Rng, height: usize, width: usize) -> RowMajorMatrix<F> {
    RowMajorMatrix::new((0..height * width).map(|_| F::drawn_from(rng)).collect(), width)
}

/// The words of `elements`, in their [`host_encoding`].
pub(crate) fn words<F: Element>(elements: &[F]) -> &[u8] {
    // SAFETY: an element is one initialised word: see `sealed::Element`.
    unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

/// A dense matrix, where it lies.
pub(crate) fn dense_rows<F: Element>(matrix: &RowMajorMatrix<F>) -> Rows<'_> {
    rows_of(&matrix.values, matrix.height(), matrix.width)
}

/// The same for its elements, row after row.
pub(crate) fn rows_of<F: Element>(elements: &[F], height: usize, width: usize) -> Rows<'_> {
    Rows::row_major(F::FIELD, words(elements), height, width).encoding(host_encoding::<F>())
}

/// The encoding of elements in the host's memory. Plonky3 does not keep its Goldilocks words below the modulus.
pub(crate) fn host_encoding<F: Element>() -> Encoding {
    if F::UNIQUE == Encoding::Canonical { Encoding::Unreduced } else { F::UNIQUE }
}

/// Copies a dense matrix to the device.
pub(crate) fn upload<F: Element>(pipeline: &mut Pipeline, matrix: &RowMajorMatrix<F>) -> Result<hashgrove::Matrix> {
    upload_in(pipeline, matrix, RowOrder::Natural)
}

/// The same, for one whose rows are stored in `order`.
pub(crate) fn upload_in<F: Element>(
    pipeline: &mut Pipeline,
    matrix: &RowMajorMatrix<F>,
    order: RowOrder,
) -> Result<hashgrove::Matrix> {
    tracing::info_span!("upload").in_scope(|| pipeline.upload(dense_rows(matrix), layout::<F>().order(order)))
}

/// Copies a matrix to the host, with its rows in their stored order.
pub(crate) fn download<F: Element>(pipeline: &mut Pipeline, matrix: hashgrove::Matrix) -> Result<RowMajorMatrix<F>> {
    assert_eq!(matrix.field(), F::FIELD);
    let stored = layout::<F>().order(matrix.layout().order);
    let matrix = pipeline.rearrange(matrix, stored)?;
    let mut values = Vec::new();
    // All threads touch the new pages, because one would take longer than the copy does.
    values.par_extend(rayon::iter::repeat_n(F::ZERO, matrix.height() * matrix.width()).with_min_len(1 << 16));
    // SAFETY: a matrix has only words below the modulus.
    pipeline.download(&matrix, unsafe { words_mut(&mut values) })?;
    Ok(RowMajorMatrix::new(values, matrix.width()))
}

/// The rows of `matrix` as Plonky3 gives them to `hash`.
pub(crate) fn rows<'a, F: Element>(matrix: &'a impl Matrix<F>, hash: &Hash) -> Rows<'a> {
    let rows = Rows::from_fn(F::FIELD, matrix.height(), matrix.width(), |rows, out| {
        // With a constant width, a short row of a quotient or a FRI layer is copied in one move, eight times as fast.
        match matrix.width() {
            4 => write_rows(matrix, rows, 4, out),
            8 => write_rows(matrix, rows, 8, out),
            width => write_rows(matrix, rows, width, out),
        }
        Ok(())
    });
    // Plonky3's byte hashes take Montgomery words unconverted. Declaring them canonical makes hashgrove do the same.
    rows.encoding(if hash.field().is_some() { F::UNIQUE } else { Encoding::Canonical })
}

/// Copies element by element, because `Matrix` has no view of its whole buffer. For a FRI layer this is much faster
/// than a row's iterator, or than `row_slice`, which allocates.
#[inline(always)]
fn write_rows<F: Element>(matrix: &impl Matrix<F>, rows: Range<usize>, width: usize, out: &mut [u8]) {
    assert!(rows.end <= matrix.height() && width == matrix.width(), "the matrix lacks rows {rows:?} of {width}");
    for (row, out) in rows.zip(out.chunks_exact_mut(width * size_of::<F>())) {
        for (column, out) in (0..width).zip(out.chunks_exact_mut(size_of::<F>())) {
            // SAFETY: the row is below the height, and the column below the width.
            let element = unsafe { matrix.get_unchecked(row, column) };
            out.copy_from_slice(&element.to_unique_u64().to_le_bytes()[..size_of::<F>()]);
        }
    }
}
