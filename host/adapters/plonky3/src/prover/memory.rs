//! The device memory that a proof needs: a dry run of its steps, which counts the bytes that are in use at once.

use std::collections::BTreeSet;

use hashgrove::Field;
use p3_fri::FriShape;

use super::table::Shape;
use crate::pcs::{MemoryPlan, Scheme};

/// Several matrices of one height are joined before they are hashed, in bands of about this many rows and bytes.
const BAND_ROWS: u64 = 1 << 15;
const BAND_BYTES: [u64; 2] = [12 << 20, 1 << 30];
/// The share that is added for rounded blocks, short tables and lists of arguments.
const MARGIN: u64 = 32;

/// The most that a proof of these tables has in use at once, beside the preprocessed columns that its prover holds.
pub fn needed<F>(scheme: &Scheme, plan: MemoryPlan, shapes: &[Shape<F>]) -> u64 {
    let (degree, size) = (scheme.extension.degree() as u64, scheme.extension.field().element_len() as u64);
    let mut run = DryRun { scheme, plan, blowup: 1 << scheme.log_blowup(), held: 0, peak: 0 };
    let block = |shape: &Shape<F>, width: u64| Block { rows: 1 << shape.log_height, row_bytes: width * size };
    let main = |shape: &Shape<F>| block(shape, shape.table.layout.main_width as u64);
    let fixed = |shape: &Shape<F>| block(shape, shape.table.layout.preprocessed_width as u64);
    let sums = |shape: &Shape<F>| block(shape, shape.table.lookups.as_ref().map_or(0, |it| it.width() as u64 * degree));
    let with_lookups = || shapes.iter().filter_map(|shape| Some((shape, shape.table.lookups.as_ref()?)));
    let heights: BTreeSet<u64> = shapes.iter().map(|shape| 1 << shape.log_height).collect();

    // The twiddles of each height, for the inverse transform and for the forward one.
    run.hold(heights.iter().map(|rows| run.twiddle_bytes() * rows * (1 + run.kept_blocks())).sum());
    for shape in shapes {
        // The fastest plan keeps a trace for its lookups, so the extension works on a copy.
        run.hold(if shape.table.lookups.is_some() && run.is_fastest() { main(shape).bytes() } else { 0 });
        run.add(main(shape), false);
    }
    run.commit(shapes.iter().map(main).collect());

    for (shape, lookups) in with_lookups() {
        let (kept, recomputed) = if run.is_fastest() { (main(shape).bytes(), 0) } else { (0, main(shape).bytes()) };
        run.touch(
            recomputed
                + fixed(shape).bytes()
                + sums(shape).bytes()
                + lookups.fractions.scratch_bytes(1 << shape.log_height),
        );
        run.held -= kept;
        run.add(sums(shape), false);
    }
    run.commit(with_lookups().map(|(shape, _)| sums(shape)).collect());

    let (mut selectors, mut chunks) = (BTreeSet::new(), Vec::new());
    for (shape, index) in shapes.iter().flat_map(|shape| (0..1 << shape.log_chunks).map(move |index| (shape, index))) {
        let (chunk, inputs) = (block(shape, degree), main(shape).bytes() + fixed(shape).bytes() + sums(shape).bytes());
        run.hold(if selectors.insert((shape.log_height, index)) { block(shape, 4).bytes() } else { 0 });
        // A block beyond the extension is made from a reordered copy of the first.
        let is_beyond = run.is_fastest() && index >= run.blowup;
        let inputs = if is_beyond || !run.is_fastest() { inputs } else { 0 };
        let scratch = shape.table.program.scratch_bytes(1 << shape.log_height) + chunk.bytes();
        run.touch(inputs + scratch.max(if is_beyond { main(shape).bytes() } else { 0 }));
        run.add(chunk, true);
        chunks.push(chunk);
    }
    run.commit(chunks.clone());

    let all = shapes.iter().flat_map(|shape| [main(shape), fixed(shape), sums(shape)]).chain(chunks);
    let blocks = if run.is_fastest() { 0 } else { all.map(Block::bytes).sum() };
    run.open(&heights, degree * size, blocks, 2 + u64::from(with_lookups().next().is_some()));
    run.peak + run.peak / MARGIN
}

/// The size of one block of a matrix.
#[derive(Clone, Copy)]
struct Block {
    rows: u64,
    row_bytes: u64,
}

impl Block {
    fn bytes(self) -> u64 {
        self.rows * self.row_bytes
    }
}

struct DryRun<'a> {
    scheme: &'a Scheme,
    plan: MemoryPlan,
    blowup: u64,
    held: u64,
    peak: u64,
}

impl DryRun<'_> {
    fn is_fastest(&self) -> bool {
        self.plan == MemoryPlan::Fastest
    }

    /// The size of a matrix that is kept, in blocks.
    fn kept_blocks(&self) -> u64 {
        if self.is_fastest() { self.blowup } else { 1 }
    }

    /// The tables of a transform, for each point.
    fn twiddle_bytes(&self) -> u64 {
        if self.scheme.extension.field() == Field::Goldilocks { 9 } else { 4 }
    }

    fn hold(&mut self, bytes: u64) {
        self.held += bytes;
        self.touch(0);
    }

    /// Counts memory that is freed again at once.
    fn touch(&mut self, bytes: u64) {
        self.peak = self.peak.max(self.held + bytes);
    }

    fn tree_bytes(&self, leaves: u64) -> u64 {
        2 * leaves * self.scheme.input_trees.hash.digest_len() as u64
    }

    /// See `Columns::new`. Interpolating on a coset needs a table of the shift's powers.
    fn add(&mut self, block: Block, is_on_coset: bool) {
        self.hold(
            block.bytes() * self.kept_blocks() + if is_on_coset && !self.is_fastest() { 8 * block.rows } else { 0 },
        );
        self.touch(block.bytes());
    }

    /// See `Committed::new`.
    fn commit(&mut self, mut blocks: Vec<Block>) {
        blocks.sort_by_key(|block| block.rows);
        let Some(tallest) = blocks.last().map(|block| block.rows) else { return };
        let joining = |group: &[Block]| {
            let (rows, row_bytes) =
                (group[0].rows * self.kept_blocks(), group.iter().map(|block| block.row_bytes).sum::<u64>());
            let band = (BAND_ROWS * row_bytes).clamp(BAND_BYTES[0], BAND_BYTES[1]).min(rows * row_bytes);
            (if group.len() > 1 { band } else { 0 }) + if group[0].rows < tallest { self.tree_bytes(rows) } else { 0 }
        };
        let scratch = blocks.chunk_by(|a, b| a.rows == b.rows).map(joining).max().unwrap_or(0);
        let recomputed = if self.is_fastest() { 0 } else { blocks.iter().map(|block| block.bytes()).sum() };
        if self.plan == MemoryPlan::Least {
            self.touch(recomputed + scratch + self.tree_bytes(tallest));
        } else {
            self.hold(self.tree_bytes(tallest * self.blowup));
            self.touch(recomputed + scratch);
        }
    }

    /// See `open`. `blocks` is what it recomputes at once, and `trees` the number of commitments.
    fn open(&mut self, heights: &BTreeSet<u64>, element_bytes: u64, blocks: u64, trees: u64) {
        let tallest = heights.last().copied().unwrap_or(1);
        // Each row has two weights, and later its sums.
        self.touch(blocks + 3 * tallest * element_bytes);
        // The reduced columns are extended in every plan, which needs the twiddles for that.
        let twiddles = if self.is_fastest() { 0 } else { self.twiddle_bytes() };
        self.hold(heights.iter().map(|rows| rows * self.blowup * (element_bytes + twiddles)).sum());
        self.touch(tallest * element_bytes);

        let log_heights: Vec<_> = heights.iter().rev().map(|rows| (rows * self.blowup).ilog2() as usize).collect();
        let mut rows = tallest * self.blowup;
        for log_arity in FriShape::new(&self.scheme.fri, &log_heights, rows.ilog2() as usize).log_arities {
            rows >>= log_arity;
            self.hold(self.tree_bytes(rows) + rows * element_bytes);
        }
        // Shorter columns are freed as they join.
        self.held -= heights.iter().rev().skip(1).map(|rows| rows * self.blowup * element_bytes).sum::<u64>();
        self.touch(blocks + if self.plan == MemoryPlan::Least { trees * self.tree_bytes(tallest) } else { 0 });
    }
}
