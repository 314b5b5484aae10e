//! The device memory that a proof needs: a dry run of its steps, which counts the bytes that are in use at once.

use hashgrove::MemoryPlan;
use winter_prover::Air;

use super::composition::Composition;
use super::element::{Element, F};
use super::fri;
use super::segment::PART_ROWS;
use crate::lde::partition;

const WORD: u64 = 8;
const DIGEST: u64 = 32;
/// The share that is added for rounded blocks, short tables and lists of arguments.
const MARGIN: u64 = 32;

/// The tables of a transform. They just exceed a power of two, and a small block is rounded up to the next.
fn twiddles(points: u64) -> u64 {
    (9 * points).max((16 * points).min(2 << 20))
}

/// All that the memory of a proof depends on.
pub struct Sizes {
    rows: u64,
    blowup: u64,
    /// The cosets of the trace's domain that the constraints are evaluated on.
    cosets: u64,
    /// The bytes of an element of the proof's extension, and of the device's.
    element: [u64; 2],
    /// The trace's, and then the composition's.
    segments: Vec<RowBytes>,
    /// The coefficients of the public polynomials, and their values on one coset.
    tables: [u64; 2],
    interpreter: u64,
    /// See [`fri::sizes`].
    fri: Vec<u64>,
}

#[derive(Clone, Copy)]
struct RowBytes {
    elements: u64,
    /// The digests of the row's partitions.
    partitions: u64,
}

impl RowBytes {
    fn new<E: Element>(air: &impl Air, columns: usize) -> Self {
        let count = partition::<E>(air.options().partition_options(), columns).map_or(0, |size| columns.div_ceil(size));
        Self { elements: (columns * E::ELEMENT_BYTES) as u64, partitions: count as u64 * DIGEST }
    }
}

#[derive(Default)]
struct Tally {
    held: u64,
    peak: u64,
}

impl Tally {
    /// Counts a step that keeps `kept` more bytes, and that uses `passing` more while it runs.
    fn step(&mut self, kept: u64, passing: u64) {
        self.held += kept;
        self.peak = self.peak.max(self.held + passing);
    }
}

impl Sizes {
    pub fn new<E: Element>(air: &impl Air, composition: &Composition) -> Self {
        let info = air.trace_info();
        let mut segments = vec![RowBytes::new::<F>(air, info.main_trace_width())];
        segments.extend(info.is_multi_segment().then(|| RowBytes::new::<E>(air, info.aux_segment_width())));
        segments.push(RowBytes::new::<E>(air, air.context().num_constraint_composition_columns()));
        let columns =
            || composition.tables.iter().flat_map(|table| table.columns.iter().map(|it| [it.len(), table.period]));
        Self {
            rows: info.length() as u64,
            blowup: air.lde_blowup_factor() as u64,
            cosets: air.ce_blowup_factor() as u64,
            element: [E::EXTENSION_DEGREE, E::ON_DEVICE.degree()].map(|degree| degree as u64 * WORD),
            segments,
            tables: [0, 1].map(|i| columns().map(|lens| lens[i] as u64 * WORD).sum()),
            interpreter: composition.program.scratch_bytes(info.length()),
            fri: fri::sizes(air.options(), air.lde_domain_size()).into_iter().map(|size| size as u64).collect(),
        }
    }

    pub fn memory(&self, plan: MemoryPlan) -> u64 {
        let &Self { rows, blowup, cosets, element: [element, padded], .. } = self;
        let (is_fastest, extended, mut tally) = (plan == MemoryPlan::Fastest, rows * blowup, Tally::default());
        let (quotient, trace) = self.segments.split_last().expect("there is a composition");
        let recomputed =
            |segments: &[RowBytes]| if is_fastest { 0 } else { segments.iter().map(|row| rows * row.elements).sum() };

        // The twiddles of the inverse transform and of the forward one.
        tally.step(twiddles(rows) + twiddles(if is_fastest { extended } else { rows }), 0);
        trace.iter().for_each(|&row| self.commit(&mut tally, plan, row));

        // Each coset has a table of 4 selectors. Interpolating needs twiddles, and the powers of the shift.
        let values = cosets * rows * padded;
        tally.step(
            cosets * rows * 4 * WORD,
            recomputed(trace) + self.tables[0] + self.tables[1] + self.interpreter + values,
        );
        tally.step(twiddles(cosets * rows) + cosets * rows * WORD, self.tables[0] + values + cosets * rows * element);
        self.commit(&mut tally, plan, *quotient);

        // Each row has two weights, and later its sums. The DEEP polynomial is extended in every plan, and reordered.
        tally.step(0, recomputed(&self.segments) + 3 * rows * padded);
        tally.step(rows * WORD + if is_fastest { 0 } else { twiddles(extended) }, 2 * extended * padded);
        for (&size, &folded) in self.fri.iter().zip(&self.fri[1..]) {
            tally.step(size * element + 2 * folded * DIGEST, (size + folded) * padded);
        }
        for &row in &self.segments {
            tally.step(0, if plan == MemoryPlan::Least { self.building(plan, row) } else { recomputed(&[row]) });
        }
        tally.peak + tally.peak / MARGIN
    }

    /// See `Segment::of_values`.
    fn commit(&self, tally: &mut Tally, plan: MemoryPlan, row: RowBytes) {
        let bytes = self.rows * row.elements;
        tally.step(if plan == MemoryPlan::Fastest { bytes * self.blowup } else { bytes }, bytes);
        tally.step(0, self.building(plan, row));
        tally.step(if plan == MemoryPlan::Least { 0 } else { 2 * self.rows * self.blowup * DIGEST }, 0);
    }

    /// See `Segment::build_tree`. Beside the leaves it has one part at a time, and then the inner nodes.
    fn building(&self, plan: MemoryPlan, row: RowBytes) -> u64 {
        let extended = self.rows * self.blowup;
        let part = match plan {
            MemoryPlan::Fastest => (PART_ROWS as u64).clamp(self.rows, extended) * (row.elements + row.partitions),
            _ => self.rows * (row.elements + row.elements.max(row.partitions)),
        };
        extended * DIGEST + part.max(extended * DIGEST)
    }
}
