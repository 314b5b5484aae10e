//! Reduced openings. A thread of `sum_fractions` reads whole rows, which suits only narrow matrices. So `sum_rows`
//! first turns each wide matrix into one column of the extension.

use core::array::from_fn;

use super::{count, entry, load, root, store, strided};
use crate::abi::{ListedMatrix, ROWS_PER_GROUP, SumFractionsArgs, SumRowsArgs};
use crate::block::Block;
use crate::field::Extension;
use crate::word::forbid_unrolling;

/// See [`SumRowsArgs`].
///
/// The lanes of a group take neighbouring columns, and add up their sums by shuffles. A weight is several times as
/// large as an element, so each one that is loaded serves several rows.
#[inline(always)]
pub fn sum_rows<E: Extension>(block: &Block, job: SumRowsArgs) {
    let lanes = 1 << job.log_lanes;
    let place = |thread: u32| {
        let index = block.index() * u64::from(block.threads()) + u64::from(thread);
        ((index >> job.log_lanes) * ROWS_PER_GROUP as u64, index & (lanes - 1))
    };

    let mut sums = block.per_thread(|thread| -> [E; ROWS_PER_GROUP] {
        let (first_row, lane) = place(thread);
        // Threads past the last row repeat it, because all of a warp must take part in the shuffles.
        let starts: [u64; ROWS_PER_GROUP] = from_fn(|r| (first_row + r as u64).min(job.height - 1) * job.width);
        let mut sums = [E::EMPTY_DOT; ROWS_PER_GROUP];
        strided::<4>(lane, job.width, lanes, |column| {
            let weight = load(block, job.weights, column);
            for r in 0..ROWS_PER_GROUP {
                sums[r] = E::dot_add(sums[r], weight, load(block, job.rows, starts[r] + column));
            }
        });
        from_fn(|r| E::dot_value(sums[r]))
    });

    for bit in 0..job.log_lanes as u32 {
        forbid_unrolling();
        let others = block.shuffle_xor(&sums, 1 << bit);
        block.each_thread(|thread| sums[thread] = from_fn(|r| sums[thread][r] + others[thread][r]));
    }

    block.each_thread(|thread| {
        let (first_row, lane) = place(thread);
        for r in 0..ROWS_PER_GROUP {
            if lane == 0 && first_row + (r as u64) < job.height {
                store(block, job.out, first_row + r as u64, sums[thread][r]);
            }
        }
    });
}

/// See [`SumFractionsArgs`]. The two fractions are put over one denominator, which saves an inversion.
#[inline(always)]
pub fn sum_fractions<E: Extension>(block: &Block, job: SumFractionsArgs) {
    block.for_each(job.roots.height, |row| {
        let mut sums = [E::EMPTY_DOT; 2];
        for index in 0..count::<ListedMatrix>(job.matrices) {
            forbid_unrolling();
            let ListedMatrix { first_column, width, rows, .. } = entry(block, job.matrices, index);
            strided::<2>(0, width, 1, |column| {
                let value = load(block, rows, row * width + column);
                for j in 0..2 {
                    let weight = load(block, job.weights, 2 * (first_column + column) + j as u64);
                    sums[j] = E::dot_add(sums[j], weight, value);
                }
            });
        }

        let x: E::Base = root(block, job.roots, row);
        // Both parts of each fraction are negated.
        let numerator = |j: usize| job.offsets[j].get::<E>() - E::dot_value(sums[j]);
        let first = job.points[0].get::<E>() - x;
        let second = job.points[1].get::<E>() - x;
        let mut result = (numerator(0) * second + numerator(1) * first) * (first * second).inverse();
        if job.accumulates != 0 {
            result += E::from_words(block.load_coherent(job.out, row * size_of::<E>() as u64));
        }
        store(block, job.out, row, result);
    });
}
