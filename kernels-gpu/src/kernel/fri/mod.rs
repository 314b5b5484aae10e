//! Opening commitments: evaluation at a point, reduced openings, FRI folding and the answers to queries.
//!
//! No kernel here has shared memory or a barrier. This file has the loads and loops that they share.

use super::list::{entry, find};
use crate::abi::{RootTable, Span};
use crate::block::Block;
use crate::field::{Field, Ring};
use crate::word::forbid_unrolling;

mod at_point;
mod fold;
mod gather;
mod reduce;

pub use at_point::{add_slices, reciprocals, sum_columns};
pub use fold::fold;
pub use gather::concatenate;
pub use reduce::{sum_fractions, sum_rows};

/// Element `index` of an array that no thread writes in this launch.
#[inline(always)]
fn load<R: Ring>(block: &Block, array: Span, index: u64) -> R {
    R::from_words(block.load_readonly(array, index * size_of::<R>() as u64))
}

#[inline(always)]
fn store<R: Ring>(block: &Block, array: Span, index: u64, element: R) {
    block.store(array, index * size_of::<R>() as u64, element.to_words());
}

/// The number of items in `array`.
#[inline(always)]
fn count<T>(array: Span) -> u64 {
    array.len_bytes / size_of::<T>() as u64
}

/// The root of unity that belongs to `row`.
#[inline(always)]
fn root<F: Field>(block: &Block, table: RootTable, row: u64) -> F {
    let low_count = 1 << table.low_bits;
    let low: F = load(block, table.factors, row & (low_count - 1));
    low * load(block, table.factors, low_count + (row >> table.low_bits))
}

/// Visits `first`, `first + step` and so on below `end`. It unrolls `N` visits, so that their loads overlap.
#[inline(always)]
fn strided<const N: usize>(first: u64, end: u64, step: u64, mut visit: impl FnMut(u64)) {
    let mut index = first;
    let last_start = end.saturating_sub((N as u64 - 1) * step);
    while index < last_start {
        forbid_unrolling();
        for _ in 0..N {
            visit(index);
            index += step;
        }
    }
    while index < end {
        forbid_unrolling();
        visit(index);
        index += step;
    }
}
