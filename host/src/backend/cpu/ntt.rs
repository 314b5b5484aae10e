//! Number-theoretic transforms: Cooley and Tukey's radix-2 recursion over whole rows.

use std::marker::PhantomData;

use bytemuck::{bytes_of, pod_read_unaligned};
use hashgrove_kernels::field::butterfly::{Butterfly, Twiddle};
use hashgrove_kernels::with_field;
use rayon::prelude::*;

use super::parallel::{each_pair, each_piece};
use super::{Cpu, PIECE, bytes_mut};
use crate::Result;
use crate::backend::{Copies, Memory, Operand, Transform, Transforms, reverse_bits, zeros};

impl Transforms for Cpu {
    fn evaluate(&mut self, job: &Transform, coefficients: Operand) -> Result<Memory> {
        let mut memory = repeated(job, coefficients)?;
        with_field!(job.input.field.id(), |F| evaluate::<F>(job, bytes_mut(&mut memory)?))?;
        Ok(memory)
    }

    fn interpolate(&mut self, job: &Transform, values: Operand) -> Result<Memory> {
        let mut memory = repeated(job, values)?;
        with_field!(job.input.field.id(), |F| interpolate::<F>(job, bytes_mut(&mut memory)?))?;
        Ok(memory)
    }
}

/// Memory for the result, filled with copies of the input.
fn repeated(job: &Transform, input: Operand) -> Result<Memory> {
    match input {
        Operand::Owned(memory) if job.domain.size() == job.input.height => Ok(memory),
        _ => {
            let input = input.view();
            let mut memory = Cpu.allocate(job.output().len_bytes()?)?;
            bytes_mut(&mut memory)?.par_chunks_mut(input.len()).try_for_each(|copy| Cpu.read(input, copy))?;
            Ok(memory)
        }
    }
}

/// Each copy of the coefficients is a subtree of the whole domain's transform: the stages above it would only
/// add multiples of the zeros that the polynomials could be padded with.
fn evaluate<F: Butterfly>(job: &Transform, matrix: &mut [u8]) -> Result<()> {
    let tree = Butterflies::<F>::new(job, F::new(job.domain.generator()))?;
    let shift = F::new(job.domain.shift());
    let copy_len = job.input.len_bytes()?;
    let shifts = powers(F::new(job.recoding()), shift, job.input.height, &|i| i)?;
    each_piece(matrix, copy_len, 1, &|node, copy| {
        tree.scale(copy, &shifts);
        tree.run(copy, node);
    });
    Ok(())
}

fn interpolate<F: Butterfly>(job: &Transform, matrix: &mut [u8]) -> Result<()> {
    let tree = Butterflies::<F>::new(job, F::new(job.domain.generator()).inverse())?;
    let height = job.input.height;
    let shift = F::new(job.domain.shift());
    let first = F::new(job.recoding()) * F::new(height as u64).inverse();
    let scales = powers(first, shift.inverse(), height, &|i| reverse_bits(i, height.ilog2()))?;
    tree.run(matrix, 0);
    tree.scale(matrix, &scales);
    Ok(())
}

/// `len` factors, a power of two. Entry `i` is `first * ratio^exponent(i)`, where `exponent` permutes the bits of `i`.
fn powers<F: Butterfly>(
    first: F,
    ratio: F,
    len: usize,
    exponent: &(dyn Fn(usize) -> usize + Sync),
) -> Result<Vec<Twiddle>> {
    let power = |i: usize| ratio.pow(exponent(i) as u64);
    let mut table = zeros(len)?;
    let low = (0..1 << (len.ilog2() / 2)).map(power).collect::<Vec<_>>();
    table.par_chunks_mut(low.len()).with_min_len(16).enumerate().for_each(|(i, entries)| {
        let high = first * power(i * low.len());
        entries.iter_mut().zip(&low).for_each(|(entry, &low)| *entry = (high * low).twiddle());
    });
    Ok(table)
}

/// The tree of butterflies that `kernel::ntt` describes, without a shift.
struct Butterflies<F> {
    twiddles: Vec<Twiddle>,
    row_len: usize,
    field: PhantomData<F>,
}

impl<F: Butterfly> Butterflies<F> {
    fn new(job: &Transform, root: F) -> Result<Self> {
        let bits = job.domain.log_size().saturating_sub(1);
        let twiddles = powers(F::ONE, root, 1 << bits, &|i| reverse_bits(i, bits))?;
        Ok(Self { twiddles, row_len: job.input.runs().1, field: PhantomData })
    }

    /// Runs the subtree at `node` over its rows.
    fn run(&self, rows: &mut [u8], node: usize) {
        if rows.len() == self.row_len {
            return;
        }
        let (low, high) = rows.split_at_mut(rows.len() / 2);
        let butterflies = |low: &mut [u8], high: &mut [u8]| {
            let factor = self.twiddles[node];
            for (x, y) in low.chunks_exact_mut(size_of::<F>()).zip(high.chunks_exact_mut(size_of::<F>())) {
                let (sum, difference) = F::butterfly(pod_read_unaligned(x), pod_read_unaligned(y), factor);
                x.copy_from_slice(bytes_of(&F::settle(sum)));
                y.copy_from_slice(bytes_of(&F::settle(difference)));
            }
        };
        // A subtree of this size is about as much work as a piece is for one stage.
        if low.len() < PIECE / 16 {
            butterflies(low, high);
            self.run(low, 2 * node);
            self.run(high, 2 * node + 1);
        } else {
            each_pair(low, high, PIECE, &butterflies);
            each_piece(rows, rows.len() / 2, 1, &|side, half| self.run(half, 2 * node + side));
        }
    }

    /// Multiplies each row by its factor.
    fn scale(&self, rows: &mut [u8], factors: &[Twiddle]) {
        let piece_rows = PIECE.div_ceil(self.row_len);
        each_piece(rows, piece_rows * self.row_len, 1, &|piece, rows| {
            for (row, &factor) in rows.chunks_exact_mut(self.row_len).zip(&factors[piece * piece_rows..]) {
                for x in row.chunks_exact_mut(size_of::<F>()) {
                    x.copy_from_slice(bytes_of(&F::scale(pod_read_unaligned(x), factor)));
                }
            }
        });
    }
}
