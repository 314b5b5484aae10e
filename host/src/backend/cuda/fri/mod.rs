//! Opening commitments. This file has what the operations share: modules, tables of roots and lists of matrices.

mod at_point;
mod fold;
mod gather;
mod reduce;

use hashgrove_kernels::abi::{ListedMatrix, RootTable, Span};
use hashgrove_kernels::field::Field;
use hashgrove_kernels::registry::Module;
use hashgrove_kernels::with_extension;

use super::{Job, module_for_extension};
use crate::backend::{Evaluation, Folding, Memory, Openings, Pieces, Reduction, Roots};
use crate::{Extension, Result};

impl Openings for Job<'_> {
    fn evaluate_at(&mut self, job: &Evaluation) -> Result<Memory> {
        with_extension!(job.extension.id(), |E| self.evaluate_in::<E>(job))
    }

    fn reduce_openings(&mut self, job: &Reduction) -> Result<Memory> {
        with_extension!(job.extension.id(), |E| self.reduce_in::<E>(job))
    }

    fn fold(&mut self, job: &Folding) -> Result<Memory> {
        with_extension!(job.extension.id(), |E| self.fold_in::<E>(job))
    }

    fn concatenate(&mut self, runs: &[Pieces]) -> Result<Memory> {
        self.concatenate_pieces(runs)
    }
}

fn module(extension: Extension) -> &'static Module {
    module_for_extension("fri", extension)
}

/// Items by twos, as the kernels take points. A last item that is alone is paired with itself.
fn pairs<T>(items: &[T]) -> impl Iterator<Item = [&T; 2]> {
    items.chunks(2).map(|pair| [&pair[0], &pair[pair.len() - 1]])
}

/// Matrices that stand side by side.
#[derive(Default)]
struct MatrixList {
    entries: Vec<ListedMatrix>,
    width: u64,
    lanes: u64,
}

impl MatrixList {
    fn push(&mut self, rows: Span, width: usize) {
        let width = width as u64;
        self.entries.push(ListedMatrix { first_lane: self.lanes, first_column: self.width, width, rows });
        self.width += width;
        self.lanes += width.div_ceil(2);
    }
}

impl Job<'_> {
    /// Two cached tables of about √n roots. A row's root is the product of one entry from each.
    fn root_table<F: Field>(&mut self, roots: Roots) -> Result<RootTable> {
        let low_bits = roots.log_size / 2;
        let key = ("roots by row", [F::ID.code(), roots.generator, roots.log_size.into(), roots.order as u64]);
        let len = ((1 << low_bits) + (roots.size() >> low_bits)) * size_of::<F>();
        let factors = self.table(key, len, |job, table| {
            let halves = [0..low_bits, low_bits..roots.log_size].map(|bits| roots_of_bits::<F>(roots, bits));
            job.put(bytemuck::cast_slice(&halves.concat()), table)
        })?;
        Ok(RootTable { factors, low_bits: low_bits.into(), height: roots.size() as u64 })
    }
}

/// The roots of the rows that have no other bits set than these. In either order, each bit adds a factor of its own.
fn roots_of_bits<F: Field>(roots: Roots, bits: std::ops::Range<u32>) -> Vec<F> {
    bits.fold(vec![F::ONE], |without, bit| {
        let factor: F = roots.at(1 << bit);
        without.iter().copied().chain(without.iter().map(|&root| root * factor)).collect()
    })
}
