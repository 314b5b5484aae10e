//! Evaluating columns at two points by the barycentric formula: a weight for each row, and then sums down the columns.

use super::{count, find, load, root, store, strided};
use crate::abi::{AddSlicesArgs, ListedMatrix, ReciprocalsArgs, SumColumnsArgs};
use crate::block::Block;
use crate::field::{Extension, FieldId, Ring};
use crate::with_field;

/// See [`ReciprocalsArgs`]. The two reciprocals share one inversion.
#[inline(always)]
pub fn reciprocals<E: Extension>(block: &Block, job: ReciprocalsArgs) {
    block.for_each(job.roots.height, |row| {
        let y: E::Base = root(block, job.roots, row);
        let denominator = |j: usize| job.slopes[j].get::<E>() * y - job.offsets[j].get::<E>();
        let first = denominator(0);
        let second = denominator(1);
        let inverse = (first * second).inverse();
        store(block, job.out, 2 * row, second * inverse);
        store(block, job.out, 2 * row + 1, first * inverse);
    });
}

/// See [`SumColumnsArgs`].
///
/// Threads run along a row and on into the next, so loads are coalesced and no lane idles at any width. A lane's two
/// columns, which share the loads of the weights, are half a row apart.
#[inline(always)]
pub fn sum_columns<E: Extension>(block: &Block, job: SumColumnsArgs) {
    let lanes = job.lanes.max(1);
    block.for_each(job.groups * lanes, |thread| {
        let group = thread / lanes;
        let lane = thread % lanes;
        let ListedMatrix { first_lane, first_column, width, rows } = find(block, job.matrices, lane);
        let columns = [lane - first_lane, lane - first_lane + width.div_ceil(2)];

        let mut sums = [[E::EMPTY_DOT; 2]; 2];
        strided::<4>(group, job.height, job.groups, |row| {
            let weights: [E; 2] = [load(block, job.weights, 2 * row), load(block, job.weights, 2 * row + 1)];
            for c in 0..2 {
                let value = load(block, rows, row * width + columns[c].min(width - 1));
                for j in 0..2 {
                    sums[c][j] = E::dot_add(sums[c][j], weights[j], value);
                }
            }
        });

        for c in 0..2 {
            for j in 0..2 {
                if columns[c] < width {
                    let index = (2 * group + j as u64) * job.width + first_column + columns[c];
                    store(block, job.out, index, E::dot_value(sums[c][j]));
                }
            }
        }
    });
}

/// See [`AddSlicesArgs`].
#[inline(always)]
pub fn add_slices(block: &Block, job: AddSlicesArgs) {
    let Some(field) = FieldId::from_code(job.field) else { return };
    with_field!(field, |F| block.for_each(count::<F>(job.out), |first| {
        let mut sum = F::ZERO;
        strided::<8>(first, count::<F>(job.terms), count::<F>(job.out), |i| sum += load(block, job.terms, i));
        store(block, job.out, first, sum);
    }));
}
