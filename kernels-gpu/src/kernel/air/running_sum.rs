//! The columns of a lookup argument: sums of fractions in each row, and the running sum of the rows.

use super::COLUMN_BYTES;
use crate::abi::{DivideArgs, SCAN_RUN, ScanArgs};
use crate::block::Block;
use crate::field::{Extension, Field, Ring};
use crate::word::bits::reverse_bits;
use crate::word::forbid_unrolling;

/// See [`DivideArgs`].
#[inline(always)]
pub fn divide<E: Extension>(block: &Block, job: DivideArgs) {
    let count = job.columns.len_bytes / 4;
    let group_bytes = E::DEGREE as u64 * COLUMN_BYTES;
    block.for_each(job.count, |point| {
        let offset = point * size_of::<E::Base>() as u64;
        let first = offset / COLUMN_BYTES * 2 * count * group_bytes + offset % COLUMN_BYTES;
        let group = |group: u64| {
            let at = |i: usize| first + group * group_bytes + i as u64 * COLUMN_BYTES;
            E::from_fn(|i| E::Base::from_words(block.load_readonly(job.sums, at(i))))
        };
        let row = u64::from(reverse_bits((job.first_point + point) as u32, job.log_height as u32));
        let store = |column: u32, sum: E| {
            block.store(job.out, (row * job.width + u64::from(column)) * size_of::<E>() as u64, sum.to_words());
        };

        let mut column = 1;
        let mut sum = E::ZERO;
        let mut total = E::ZERO;
        for fraction in 0..count {
            forbid_unrolling();
            let [own] = block.load_readonly(job.columns, 4 * fraction);
            if own != column {
                store(column, sum);
                column = own;
                total += sum;
                sum = E::ZERO;
            }
            let numerator = group(2 * fraction);
            let denominator = group(2 * fraction + 1);
            if !is_zero(numerator) {
                if is_zero(denominator) {
                    block.atomic_min(job.fault, 0, row << 32 | fraction);
                }
                sum += numerator * denominator.inverse();
            }
        }
        store(column, sum);
        store(0, total + sum);
    });
}

#[inline(always)]
fn is_zero<E: Extension>(element: E) -> bool {
    (0..E::DEGREE).fold(0, |bits, i| bits | element.coefficient(i).raw()) == 0
}

/// See [`ScanArgs`].
#[inline(always)]
pub fn scan<F: Field>(block: &Block, job: ScanArgs) {
    /// The loads that are in flight together.
    const BATCH: usize = 8;
    let size = size_of::<F>() as u64;
    let columns = job.columns.max(1);
    block.for_each(job.height.div_ceil(SCAN_RUN) * columns, |thread| {
        let run = thread / columns;
        let column = thread % columns;
        let at = |row: u64| (row * job.stride + column) * size;
        let mut sum = match job.starts.len_bytes {
            0 => F::ZERO,
            _ => F::from_words(block.load_readonly(job.starts, thread * size)),
        };
        for batch in 0..SCAN_RUN / BATCH as u64 {
            forbid_unrolling();
            let row = |i: usize| run * SCAN_RUN + batch * BATCH as u64 + i as u64;
            let values: [F; BATCH] = core::array::from_fn(|i| match row(i) < job.height {
                true => F::from_words(block.load_coherent(job.values, at(row(i)))),
                false => F::ZERO,
            });
            for i in 0..BATCH {
                if job.writes != 0 && row(i) < job.height {
                    block.store(job.values, at(row(i)), sum.to_words());
                }
                sum += values[i];
            }
        }
        if job.totals.len_bytes > 0 {
            block.store(job.totals, thread * size, sum.to_words());
        }
    });
}
