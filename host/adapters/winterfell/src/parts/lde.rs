//! A low-degree extension on the host, and the commitment to its rows.

use std::marker::PhantomData;
use std::ops::Range;

use hashgrove::{Device, Encoding, Field, Rows, Tree};
use rayon::prelude::*;
use winter_air::PartitionOptions;
use winter_air::proof::Queries;
use winter_prover::StarkDomain;
use winter_prover::math::FieldElement;
use winter_prover::matrix::{ColMatrix, Segment, get_evaluation_offsets};

use super::opening::{Committed, Leaves};
use crate::convert::element::partition;
use crate::{GpuHasher, GpuTree};

/// The base columns that are transformed together, as in the stock prover.
const SEGMENT_WIDTH: usize = 8;
/// The highest degree of Winterfell's extension fields.
const MAX_DEGREE: usize = 3;

/// Evaluations of polynomials over the LDE domain.
///
/// They stay in the segments that the FFT produces, and rows are assembled directly in the staging buffers. That saves
/// building a `RowMatrix`, which would be a second copy of the matrix.
pub(crate) struct Lde<E: FieldElement, H> {
    segments: Vec<Segment<E::BaseField, SEGMENT_WIDTH>>,
    columns: usize,
    /// See [`partition`].
    partition: Option<usize>,
    hasher: PhantomData<H>,
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> Lde<E, H> {
    pub fn new(polys: &ColMatrix<E>, domain: &StarkDomain<E::BaseField>, partitions: PartitionOptions) -> Self {
        let columns = polys.num_cols();
        let _span = tracing::info_span!("extend", columns).entered();
        let offsets = get_evaluation_offsets::<E>(polys.num_rows(), domain.trace_to_lde_blowup(), domain.offset());
        let segments = (0..polys.num_base_cols())
            .into_par_iter()
            .step_by(SEGMENT_WIDTH)
            .map(|first| Segment::new(polys, first, &offsets, domain.trace_twiddles()))
            .collect();
        Self { segments, columns, partition: partition::<E>(partitions, columns), hasher: PhantomData }
    }

    /// Copies one row to `out`.
    pub fn read_row(&self, row: usize, out: &mut [E]) {
        for (column, element) in out.iter_mut().enumerate() {
            let mut parts = [E::BaseField::ZERO; MAX_DEGREE];
            let parts = &mut parts[..E::EXTENSION_DEGREE];
            for (at, part) in (column * E::EXTENSION_DEGREE..).zip(parts.iter_mut()) {
                *part = self.segments[at / SEGMENT_WIDTH][row][at % SEGMENT_WIDTH];
            }
            *element = E::slice_from_base_elements(parts)[0];
        }
    }

    /// Writes rows back to back, with each element in its in-memory representation.
    fn write_rows(&self, rows: Range<usize>, out: &mut [u8]) {
        for (row, out) in rows.zip(out.chunks_exact_mut(self.columns * E::ELEMENT_BYTES)) {
            for (segment, out) in self.segments.iter().zip(out.chunks_mut(SEGMENT_WIDTH * E::BaseField::ELEMENT_BYTES))
            {
                out.copy_from_slice(&E::BaseField::elements_as_bytes(&segment[row])[..out.len()]);
            }
        }
    }
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> Leaves for Lde<E, H> {
    type Hasher = H;

    /// An `f64` element is a Goldilocks word in Montgomery form. An `f128` element is canonical, and is declared as two
    /// canonical Goldilocks words: a byte hash takes those unchanged, without checking their range.
    fn commit(&self, device: &Device) -> hashgrove::Result<Tree> {
        let words = E::ELEMENT_BYTES / Field::Goldilocks.element_len();
        let encoding = if E::BaseField::IS_CANONICAL { Encoding::Canonical } else { Encoding::Montgomery };
        let rows = Rows::from_fn(Field::Goldilocks, self.segments[0].num_rows(), self.columns * words, |rows, out| {
            self.write_rows(rows, out);
            Ok(())
        });
        let rows = match self.partition {
            Some(columns) => rows.partitioned(columns * words),
            None => rows,
        };
        device.commit(H::HASH, rows.encoding(encoding))
    }
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> Committed<Lde<E, H>> {
    /// The rows at `positions`, with their proof.
    pub fn query(&self, positions: &[usize]) -> Queries {
        let (_, proof) = self.open_many(positions).unwrap_or_else(|error| panic!("cannot open the queries: {error}"));
        let row = |&position: &usize| {
            let mut row = vec![E::ZERO; self.leaves.columns];
            self.leaves.read_row(position, &mut row);
            row
        };
        Queries::new::<H, E, GpuTree<H>>(proof, positions.iter().map(row).collect())
    }
}
