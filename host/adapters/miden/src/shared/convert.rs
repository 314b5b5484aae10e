//! Miden's elements and matrices, as hashgrove's.

use hashgrove::stark::Scalars;
use hashgrove::{Digest, Encoding, Extension, Field, Rows};
use p3_field::BasedVectorSpace;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;

use super::{Felt, QuadFelt};

pub const EXTENSION: Extension = Extension::Goldilocks2;

/// The rows of `matrix`, where they lie. Miden does not reduce its words.
pub fn rows(matrix: &RowMajorMatrix<Felt>) -> Rows<'_> {
    const { assert!(size_of::<Felt>() == size_of::<u64>() && align_of::<Felt>() == align_of::<u64>()) };
    // SAFETY: `Felt` is a transparent wrapper of `Goldilocks`, which is one of a `u64`.
    let words: &[u64] = unsafe { std::slice::from_raw_parts(matrix.values.as_ptr().cast(), matrix.values.len()) };
    Rows::row_major(Field::Goldilocks, words, matrix.height(), matrix.width()).encoding(Encoding::Unreduced)
}

pub fn coefficients(elements: &[QuadFelt]) -> impl Iterator<Item = Felt> {
    elements.iter().flat_map(|element| element.as_basis_coefficients_slice()).copied()
}

pub fn numbers(elements: impl IntoIterator<Item = Felt>) -> Vec<u64> {
    elements.into_iter().map(|element| element.as_canonical_u64()).collect()
}

pub fn scalars(elements: &[QuadFelt]) -> Scalars {
    Scalars::new(EXTENSION, numbers(coefficients(elements)))
}

/// The elements of the extension that have these coefficients.
pub fn extension_elements(numbers: &[u64]) -> Vec<QuadFelt> {
    let element = |pair: &[u64]| QuadFelt::from_basis_coefficients_fn(|index| Felt::new_unchecked(pair[index]));
    numbers.chunks_exact(EXTENSION.degree()).map(element).collect()
}

/// The four elements in a digest of a field hash.
pub fn digest_elements(digest: &Digest) -> [Felt; 4] {
    let (words, _) = digest.as_bytes().as_chunks();
    std::array::from_fn(|index| Felt::new_unchecked(u64::from_le_bytes(words[index])))
}
