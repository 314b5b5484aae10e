//! The leaves and the weighted sums of lifted matrices.

use super::checker::{Checker, matrix, numbers};
use super::trees::every_node;
use crate::{Encoding, Field, Hash, Layout, Matrix, Pipeline, Result, RowOrder};

/// The height and the width of each matrix. The widths lie round the blocks of every hash, and BLAKE3's chunk.
type Shapes = &'static [[usize; 2]];

const QUICK: [Shapes; 2] = [&[[1, 8]], &[[2, 17], [16, 3], [16, 9], [64, 125]]];
const FULL: [Shapes; 5] = [
    &[[1, 1]],
    &[[1 << 14, 48]],
    &[[1, 7], [2, 8], [2, 9], [256, 16], [256, 17], [256, 18], [1024, 4]],
    &[[4, 123], [4, 124], [128, 125], [512, 34], [512, 300]],
    &[[1 << 9, 5], [1 << 13, 51], [1 << 15, 2]],
];

pub fn check_leaves(checker: &mut Checker, hash: &Hash) -> Result<()> {
    for &shapes in checker.quick_or_full(&QUICK[..], &FULL) {
        checker.compare(format!("the tree over {shapes:?}"), |device| {
            every_node(&device.pipeline(|pipeline| {
                let matrices = matrices(pipeline, shapes)?;
                let tree = pipeline.commit_lifted(hash, &Vec::from_iter(&matrices))?;
                pipeline.wait(tree)
            })?)
        })?;
    }
    Ok(())
}

pub fn check_sums(checker: &mut Checker) -> Result<()> {
    for &shapes in checker.quick_or_full(&QUICK[..], &FULL) {
        let weights: Vec<_> = shapes.iter().map(|&[_, width]| numbers(Field::Goldilocks, 2 * width)).collect();
        checker.compare(format!("the weighted sum of {shapes:?}"), |device| {
            let sum = device.pipeline(|pipeline| {
                let matrices = matrices(pipeline, shapes)?;
                pipeline.sum_lifted(&Vec::from_iter(matrices.iter().zip(weights.iter().map(Vec::as_slice))))
            })?;
            sum.to_vec(sum.layout())
        })?;
    }
    Ok(())
}

/// The matrices take turns at the encodings.
fn matrices(pipeline: &mut Pipeline, shapes: Shapes) -> Result<Vec<Matrix>> {
    let encodings = [Encoding::Canonical, Encoding::Montgomery].into_iter().cycle();
    let layouts = encodings.map(|encoding| Layout::default().order(RowOrder::BitReversed).encoding(encoding));
    shapes.iter().zip(layouts).map(|(&shape, layout)| matrix(pipeline, Field::Goldilocks, shape, layout)).collect()
}
