//! The transform kernels in which a thread makes one element. Nothing is shared, and there are no barriers.

use crate::abi::{HornerArgs, PowersArgs, PowersOfTilesArgs, ScaleArgs};
use crate::block::Block;
use crate::field::butterfly::{Butterfly, Twiddle};
use crate::message::Encoding;
use crate::word::bits::reverse_bits;
use crate::word::{Words, rolled};

/// See [`HornerArgs`].
#[inline(always)]
pub fn horner<F: Butterfly>(block: &Block, job: HornerArgs) {
    let size = F::Words::BYTES as u64;
    let width = job.width.max(1);
    block.for_each(job.to.len_bytes / size, |i| {
        let point: Twiddle = block.load_readonly(job.points, 8 * (i / width));
        let mut value = F::ZERO.to_words();
        let mut at = job.from.len_bytes + i % width * size;
        for _ in rolled(0..(job.from.len_bytes / size / width) as usize) {
            at -= width * size;
            value = F::butterfly(block.load_readonly(job.from, at), value, point).0;
        }
        block.store(job.to, i * size, F::settle(value));
    });
}

/// See [`ScaleArgs`].
#[inline(always)]
pub fn scale<F: Butterfly>(block: &Block, job: ScaleArgs) {
    let size = F::Words::BYTES as u64;
    block.for_each(job.matrix.len_bytes / size, |i| {
        let factor = block.load_readonly(job.scales, 8 * (i / job.width.max(1)));
        block.store(job.matrix, i * size, F::scale(block.load_coherent(job.matrix, i * size), factor));
    });
}

/// See [`PowersArgs`].
#[inline(always)]
pub fn powers<F: Butterfly>(block: &Block, job: PowersArgs) {
    let element = |number| F::decode(number, Encoding::Canonical);
    block.for_each(job.out.len_bytes / 8, |i| {
        let exponent = if job.reversed_bits == 0 { i } else { reverse_bits(i as u32, job.reversed_bits as u32).into() };
        block.store(job.out, 8 * i, (element(job.first) * element(job.ratio).pow(exponent)).twiddle());
    });
}

/// See [`PowersOfTilesArgs`].
#[inline(always)]
pub fn powers_of_tiles<F: Butterfly>(block: &Block, job: PowersOfTilesArgs) {
    let element = |number| F::decode(number, Encoding::Canonical);
    let bits = job.log_values as u32;
    let values = 1u64 << bits;
    let log_tiles = job.log_tiles as u32;
    block.for_each(job.out.len_bytes / 8, |i| {
        let tile = (i >> bits) / (values + 1);
        let row = (i >> bits) % (values + 1);
        let index = i % values;
        let (child, exponent, place) = match row {
            0 => (0, (index % (values >> job.skips_stage).max(1)) << bits, index),
            _ => (row - 1, index, index * job.root_power % values),
        };
        let point = reverse_bits((tile << bits | child) as u32, log_tiles + bits);
        let factor = (element(job.first) * element(job.ratio).pow(point.into())).pow(exponent);
        block.store(job.out, 8 * (i - index + place), factor.twiddle());
    });
}
