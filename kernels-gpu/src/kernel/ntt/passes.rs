//! The kernels that run several stages in one trip through memory. `REGISTERS` is the most that a thread may have.

use core::array::from_fn;

use super::radix::{Half, Radix};
use super::tile::Tile;
use crate::abi::{MiddleArgs, PassArgs};
use crate::block::{Block, allow_registers};
use crate::word::bits::reverse_bits;
use crate::word::rolled;

/// See [`PassArgs`]. There is one barrier.
#[inline(always)]
pub fn pass<F: Radix, const V: usize, const L: u32, const REGISTERS: u32>(block: &Block, job: PassArgs) {
    allow_registers!(REGISTERS);
    let tile = Tile::<F, V, L>::new(block, job.lanes);
    // A thread's place, its group's node, the first element of its group, and its lane's offset from there.
    let locate = |thread| {
        let place = tile.place(thread);
        let group = place.lane / job.stride.max(1);
        (
            place,
            (job.factors.first_node + group) as u32,
            group * job.stride * (V * V) as u64,
            place.lane - group * job.stride,
        )
    };
    let mut values = tile.exchange(job.factors, false, |thread| {
        let (place, node, start, offset) = locate(thread);
        let mut values =
            tile.load(job.from, if job.repeats_input == 0 { start } else { 0 } + offset, job.stride, place);
        if job.scales.len_bytes > 0 {
            tile.scale(&mut values, job.scales, offset / job.width.max(1));
        }
        F::run(block, job.factors, Half::First { node, skips_stage: job.skips_stage != 0 }, &mut values);
        values
    });
    block.each_thread(|thread| {
        let (place, node, start, offset) = locate(thread);
        let values = &mut values[thread];
        F::run(block, job.factors, Half::Second { node, child: place.rank }, values);
        if job.settles != 0 {
            tile.settle(values);
        }
        tile.store(job.to, start + offset, job.stride, place, values);
    });
}

/// See [`MiddleArgs`]. There is one barrier for the inverse, and two for each coset.
///
/// The inverse leaves coefficients in bit-reversed order, so its last group `reverse(k)` has the coefficients whose
/// index is `k` modulo the number of groups. The forward transform starts with just these rows in lane `k`. So the
/// coefficients stay in registers, and are never stored or permuted.
#[inline(always)]
pub fn middle<F: Radix, const V: usize, const L: u32, const REGISTERS: u32>(block: &Block, job: MiddleArgs) {
    allow_registers!(REGISTERS);
    let log_groups = job.log_groups as u32;
    let rank_bits = V.ilog2();
    let stride = job.width << log_groups;
    let tile = Tile::<F, V, L>::new(block, stride);
    let reversed = |values: &[F::Words; V]| from_fn(|i| values[reverse_bits(i as u32, rank_bits) as usize]);
    // A thread's place, its coefficients' index modulo the number of groups, and the group that has them.
    let locate = |thread| {
        let place = tile.place(thread);
        let index = place.lane / job.width.max(1);
        (place, index, reverse_bits(index as u32, log_groups))
    };

    // Reversing the values before the exchange reverses the threads after it.
    let mut coefficients = tile.exchange(job.inverse, true, |thread| {
        let (place, index, group) = locate(thread);
        let first = u64::from(group) * job.width * (V * V) as u64 + (place.lane - index * job.width);
        let mut values = tile.load(job.from, first, job.width, place);
        F::run(block, job.inverse, Half::First { node: group, skips_stage: job.skips_stage != 0 }, &mut values);
        reversed(&values)
    });
    block.each_thread(|thread| {
        let (place, index, group) = locate(thread);
        let values = &mut coefficients[thread];
        F::run(block, job.inverse, Half::Second { node: group, child: reverse_bits(place.rank, rank_bits) }, values);
        tile.scale(values, job.scales, index);
        *values = reversed(values);
    });

    for coset in rolled(0..job.cosets as usize) {
        let node = job.forward.first_node as u32 + coset as u32;
        // This adds 0, but the compiler cannot tell. Otherwise it works out every address before the loop, and spills.
        let stride = stride + u64::from(node >> 31);
        block.phase(|_| {});
        let mut values = tile.exchange(job.forward, false, |thread| {
            let mut values = coefficients[thread];
            F::run(block, job.forward, Half::First { node, skips_stage: false }, &mut values);
            values
        });
        block.each_thread(|thread| {
            let place = tile.place(thread);
            let values = &mut values[thread];
            F::run(block, job.forward, Half::Second { node, child: place.rank }, values);
            if job.settles != 0 {
                tile.settle(values);
            }
            tile.store(job.to, coset as u64 * stride * (V * V) as u64 + place.lane, stride, place, values);
        });
    }
}
