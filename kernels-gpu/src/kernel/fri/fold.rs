//! FRI folding. A thread holds the values at all the points that have one `k`th power, and folds pairs of values
//! until one is left.

use core::array::from_fn;

use super::{load, root, store};
use crate::abi::{FoldArgs, MAX_LOG_ARITY};
use crate::block::Block;
use crate::field::{Extension, Field};

const MAX_ARITY: usize = 1 << MAX_LOG_ARITY;

/// See [`FoldArgs`]. Every loop is unrolled for the largest arity, and a smaller one skips steps.
#[inline(always)]
pub fn fold<E: Extension>(block: &Block, job: FoldArgs) {
    let log_arity = job.log_arity as u32;
    let height = job.roots.height;
    block.for_each(height >> log_arity, |index| {
        // The thread's values are in bit-reversed order, so each pair is at some point `t` and at `-t`.
        let row = |j: usize| match job.is_bit_reversed {
            0 => index + ((((j as u64).reverse_bits() >> (64 - MAX_LOG_ARITY)) * height) >> MAX_LOG_ARITY),
            _ => (index << log_arity) + j as u64,
        };
        let mut values: [E; MAX_ARITY] =
            from_fn(|j| if j >> log_arity == 0 { load(block, job.values, row(j)) } else { E::ZERO });

        // This is `beta / t` for the first pair. A twiddle turns it into that of another pair.
        let mut ratio = job.beta.get::<E>() * root::<E::Base>(block, job.roots, row(0));
        for level in 1..MAX_LOG_ARITY + 1 {
            for j in 0..MAX_ARITY >> level {
                if j << level >> log_arity == 0 && level <= log_arity {
                    let sum = values[2 * j] + values[2 * j + 1];
                    let difference = values[2 * j] - values[2 * j + 1];
                    let odd = if j == 0 { difference } else { difference * E::Base::from_raw(job.twiddles[j - 1]) };
                    values[j] = sum + odd * ratio;
                }
            }
            if level < log_arity {
                ratio = ratio.square();
            }
        }

        let mut result = values[0] * E::Base::from_raw(job.scale);
        if job.addend.len_bytes > 0 {
            result += load::<E>(block, job.addend, index) * job.factor.get::<E>();
        }
        store(block, job.out, index, result);
    });
}
