//! Transforms at full size: every height up to 2^24, and matrices past 2^32 elements.

use hashgrove::{Domain, Encoding, Field, Layout, Major, Matrix, Result, RowOrder, Rows};
use rayon::prelude::*;

use crate::gpu;
use common::matrices::{FIELDS, multiply, position, power};
use common::transforms::{Case, Oracle};

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_transforms_equal_the_provers_at_every_height() {
    let (gpu, _turn) = gpu();
    let natural = RowOrder::Natural;
    let reversed = RowOrder::BitReversed;
    let layouts =
        [(Layout::default(), reversed), (Layout::default().order(reversed).encoding(Encoding::Montgomery), natural)];
    let mut cases = Vec::new();
    for (oracle, field) in
        FIELDS.map(|field| (Oracle::Plonky3, field)).into_iter().chain([(Oracle::Winterfell, Field::Goldilocks)])
    {
        for log_height in u32::from(oracle == Oracle::Winterfell)..=24 {
            let case = Case { oracle, field, log_height, width: 1, log_blowup: 0, shifts: [1, 1] };
            let (width, log_blowup) = if log_height <= 20 { (3, 1) } else { (1, u32::from(log_height < 23)) };
            cases.extend([case, Case { width, log_blowup, shifts: [5, 7], ..case }]);
        }
    }
    cases.sort_by_key(|case| std::cmp::Reverse(case.log_height));
    cases.iter().par_bridge().for_each(|case| case.check(std::slice::from_ref(&gpu), &layouts));
}

const FIELD: Field = Field::BabyBear;
const WIDTH: usize = 1025;

/// Checks rows at both ends and on both sides of 2^31 and 2^32 elements. Column `c` should be `(c + 1) x` on `on`.
fn assert_has_lines(matrix: &Matrix, on: Domain) -> Result<()> {
    let edges = [1 << 30, 1 << 31, 1 << 32].map(|element: usize| element / WIDTH);
    for at in edges.into_iter().flat_map(|row| [row - 1, row, row + 1]).chain([0, 1, on.size() - 1]) {
        let row = position(at, on.size(), matrix.layout().order);
        let x = multiply(FIELD, on.shift(), power(FIELD, on.generator(), row as u64));
        let expected: Vec<_> = (1..=WIDTH as u64).map(|slope| multiply(FIELD, slope, x) as u32).collect();
        let found = matrix.slice(at..at + 1)?.to_vec(Layout::default())?;
        assert!(found == bytemuck::cast_slice::<_, u8>(&expected), "row {row} of {matrix:?}");
    }
    Ok(())
}

/// The coefficients of those lines.
fn lines(height: usize) -> Rows<'static> {
    Rows::from_fn(FIELD, height, WIDTH, |rows, out| {
        if let Some(row) = rows.clone().position(|row| row == 1) {
            let slopes: Vec<_> = (1..=WIDTH as u32).collect();
            out[4 * WIDTH * row..][..4 * WIDTH].copy_from_slice(bytemuck::cast_slice(&slopes));
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn real_gpu_transforms_past_2_to_the_32_elements() -> Result<()> {
    let (gpu, _turn) = gpu();
    let reversed = RowOrder::BitReversed;
    let small = Domain::plonky3(FIELD, 18)?;
    let large = Domain::plonky3(FIELD, 22)?;
    let values = gpu.pipeline(|pipeline| {
        let coefficients = pipeline.upload(lines(large.size()), Layout::default())?;
        pipeline.evaluate(coefficients, large, reversed)
    })?;
    assert_has_lines(&values, large)?;

    let coset = large.shifted(31)?;
    let values = gpu.pipeline(|pipeline| {
        let columns = pipeline.rearrange(values, Layout::default().major(Major::Column))?;
        pipeline.lde(columns, large, coset, RowOrder::Natural)
    })?;
    assert_has_lines(&values, coset)?;
    drop(values);

    // This one passes 2^32 only after the blowup.
    let values = gpu.pipeline(|pipeline| {
        let coefficients = pipeline.upload(lines(2), Layout::default())?;
        let values = pipeline.evaluate(coefficients, small, RowOrder::Natural)?;
        pipeline.lde(values, small, large.shifted(31)?, reversed)
    })?;
    assert_has_lines(&values, large.shifted(31)?)
}
