//! Converting Winterfell's `f64` elements to and from hashgrove's numbers and matrices.
//!
//! A proof without an extension field runs in the quadratic one on the device, with every second coefficient zero.

use hashgrove::stark::{Columns, Scalars};
use hashgrove::{Device, Encoding, Error, Extension, Field, Layout, Major, Result, Rows};
use winter_air::PartitionOptions;
use winter_prover::math::{FieldElement, StarkField};
use winter_prover::matrix::ColMatrix;

pub type F = winter_prover::math::fields::f64::BaseElement;

/// The field `f64`, or an extension of it.
pub trait Element: FieldElement<BaseField = F> {
    /// The extension that holds it on the device.
    const ON_DEVICE: Extension =
        if Self::EXTENSION_DEGREE == 3 { Extension::WinterfellCubic } else { Extension::WinterfellQuadratic };
}

impl<E: FieldElement<BaseField = F>> Element for E {}

/// The coefficients of `elements` in the device's extension, back to back.
pub fn numbers<E: Element>(elements: &[E]) -> Vec<u64> {
    let number = |element: &E, i| if i < E::EXTENSION_DEGREE { element.base_element(i).as_int() } else { 0 };
    elements.iter().flat_map(|element| (0..E::ON_DEVICE.degree()).map(move |i| number(element, i))).collect()
}

/// The same, as a list for hashgrove's steps.
pub fn scalars<E: Element>(elements: &[E]) -> Scalars {
    Scalars::new(E::ON_DEVICE, numbers(elements))
}

/// The inverse of [`numbers`].
pub fn elements<E: Element>(numbers: &[u64]) -> Vec<E> {
    let own = numbers.chunks_exact(E::ON_DEVICE.degree()).flat_map(|element| &element[..E::EXTENSION_DEGREE]);
    E::slice_from_base_elements(&Vec::from_iter(own.copied().map(F::new))).to_vec()
}

/// The number of columns in a partition, if rows of so many are hashed in partitions. Winterfell skips the second hash
/// only if a partition is exactly as wide as the row, not if it is wider.
pub fn partition<E: FieldElement>(options: PartitionOptions, columns: usize) -> Option<usize> {
    Some(options.partition_size::<E>(columns)).filter(|&size| size != columns)
}

pub fn columns_of<'a, E: Element + 'a>(columns: impl Iterator<Item = &'a [E]>) -> Result<Columns<'a>> {
    let slices = columns.map(E::elements_as_bytes).collect();
    Columns::new(Field::Goldilocks, Encoding::Montgomery, E::EXTENSION_DEGREE, slices)
}

/// Copies rows of `f64`, which may be on `device`, to columns on the host.
pub fn download<B: StarkField>(device: &Device, rows: &Rows) -> Result<ColMatrix<B>> {
    let layout = Layout::default().major(Major::Column);
    let matrix = device.pipeline(|pipeline| pipeline.upload(rows.clone(), layout))?;
    let element = |word: &[u8]| B::try_from(word).map_err(|_| Error::Invalid("the trace is not over f64".into()));
    let column = |bytes: &[u8]| bytes.chunks_exact(size_of::<F>()).map(element).collect();
    let columns =
        matrix.to_vec(layout)?.chunks_exact(matrix.height() * size_of::<F>()).map(column).collect::<Result<_>>()?;
    Ok(ColMatrix::new(columns))
}
