//! Opening commitments, by the plain formulas. The self-test holds the kernels to these.

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use hashgrove_kernels::abi::Scalar;
use hashgrove_kernels::field::{Extension, Field, Ring};
use hashgrove_kernels::with_extension;

use super::parallel::each_piece;
use super::{Cpu, bytes_mut};
use crate::Result;
use crate::backend::{Columns, Copies, Evaluation, Folding, Memory, Openings, Pieces, Reduction, Roots};

/// The rows in a task. Each needs a power and an inverse, which take about a microsecond.
const TASK_ROWS: usize = 64;
/// An evaluation has at most this many tasks, since each has sums of its own.
const MAX_EVALUATION_TASKS: usize = 256;

impl Openings for Cpu {
    fn evaluate_at(&mut self, job: &Evaluation) -> Result<Memory> {
        with_extension!(job.extension.id(), |E| evaluate_at::<E>(job))
    }

    fn reduce_openings(&mut self, job: &Reduction) -> Result<Memory> {
        with_extension!(job.extension.id(), |E| reduce_openings::<E>(job))
    }

    fn fold(&mut self, job: &Folding) -> Result<Memory> {
        with_extension!(job.extension.id(), |E| fold::<E>(job))
    }

    fn concatenate(&mut self, runs: &[Pieces]) -> Result<Memory> {
        let mut memory = self.allocate(runs.iter().map(Pieces::total_len).sum())?;
        let mut rest = bytes_mut(&mut memory)?;
        for run in runs {
            for piece in run.on_host()? {
                rest.split_off_mut(..piece.len()).expect("there is room for all").copy_from_slice(piece);
            }
        }
        Ok(memory)
    }
}

/// New memory for `count` items of `len` bytes. Tasks of `task_items` fill it in parallel.
fn fill(count: usize, len: usize, task_items: usize, item: &(dyn Fn(usize, &mut [u8]) + Sync)) -> Result<Memory> {
    let mut memory = Cpu.allocate(count.saturating_mul(len))?;
    each_piece(bytes_mut(&mut memory)?, len, task_items, item);
    Ok(memory)
}

/// New memory with one element for each of `height` rows.
fn column<E: Pod>(height: usize, element: impl Fn(usize) -> E + Sync) -> Result<Memory> {
    fill(height, size_of::<E>(), TASK_ROWS, &|row, bytes| bytes.copy_from_slice(bytes_of(&element(row))))
}

/// Element `index` of an array that need not be aligned.
fn read<R: Pod>(bytes: &[u8], index: usize) -> R {
    pod_read_unaligned(&bytes[index * size_of::<R>()..][..size_of::<R>()])
}

/// The bytes and the width of each matrix.
fn on_host<'a>(matrices: impl Iterator<Item = Columns<'a>>) -> Result<Vec<(&'a [u8], usize)>> {
    matrices.map(|matrix| Ok((matrix.rows.on_host()?, matrix.width))).collect()
}

fn row_of<F: Pod>((bytes, width): (&[u8], usize), row: usize) -> impl Iterator<Item = F> {
    (0..width).map(move |column| read(bytes, row * width + column))
}

/// The barycentric formula over `n` roots: `p(z) = (z^n - 1) / n * sum of p(x) x / (z - x)`.
fn evaluate_at<E: Extension>(job: &Evaluation) -> Result<Memory> {
    let matrices = on_host(job.matrices.iter().copied())?;
    let width = job.width();
    let height = job.roots.size();
    let tasks = height.div_ceil(TASK_ROWS).min(MAX_EVALUATION_TASKS);
    let count = job.points.len() * width;
    let parts = fill(tasks, count * size_of::<E>(), 1, &|task, bytes| {
        let mut sums = vec![E::ZERO; count];
        for row in height / tasks * task..height / tasks * (task + 1) {
            let x: E::Base = job.roots.at(row);
            for (point, sums) in job.points.iter().zip(sums.chunks_mut(width)) {
                let weight = (point.get::<E>() - x).inverse() * x;
                let values = matrices.iter().flat_map(|&matrix| row_of::<E::Base>(matrix, row));
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        bytes.copy_from_slice(bytemuck::cast_slice(&sums));
    })?;

    let parts = parts.view().on_host()?;
    let over_height = E::Base::new(height as u64).inverse();
    let scales: Vec<_> = job.points.iter().map(|z| (z.get::<E>().pow(height as u64) - E::ONE) * over_height).collect();
    column(count, |i| {
        (0..tasks).fold(E::ZERO, |sum, task| sum + read::<E>(parts, task * count + i)) * scales[i / width]
    })
}

fn reduce_openings<E: Extension>(job: &Reduction) -> Result<Memory> {
    let matrices = on_host(job.matrices.iter().map(|(matrix, _)| *matrix))?;
    column(job.roots.size(), |row| {
        let weighted_sum = |(&matrix, (_, weights)): (_, &(_, Vec<_>))| {
            let terms = row_of(matrix, row).zip(weights);
            E::dot_value(terms.fold(E::EMPTY_DOT, |sum, (value, weight)| E::dot_add(sum, Scalar::get(*weight), value)))
        };
        let sums: Vec<E> = matrices.iter().zip(&job.matrices).map(weighted_sum).collect();
        let x = E::from(job.roots.at(row));
        job.fractions.iter().fold(E::ZERO, |total, fraction| {
            let terms = sums.iter().zip(&fraction.factors).map(|(&sum, factor)| sum * factor.get::<E>());
            let numerator = terms.fold(-fraction.offset.get::<E>(), |numerator, term| numerator + term);
            total + numerator * (x - fraction.point.get::<E>()).inverse()
        })
    })
}

/// Folding by `2^k` is folding by 2, `k` times, and squaring the challenge in between.
fn fold<E: Extension>(job: &Folding) -> Result<Memory> {
    let mut roots = job.roots;
    let mut beta = job.beta.get::<E>();
    let mut folded = fold_by_two(job.values.on_host()?, roots, beta)?;
    for _ in 1..job.log_arity {
        roots = roots.folded::<E::Base>(1);
        beta = beta.square();
        folded = fold_by_two(folded.view().on_host()?, roots, beta)?;
    }
    let Some((addend, factor)) = job.plus else { return Ok(folded) };
    let folded = folded.view().on_host()?;
    let addend = addend.on_host()?;
    column(roots.size() / 2, |row| read::<E>(folded, row) + read::<E>(addend, row) * factor.get::<E>())
}

/// The value at `x^2` is `(f(x) + f(-x)) / 2 + beta (f(x) - f(-x)) / 2x`.
fn fold_by_two<E: Extension>(values: &[u8], roots: Roots, beta: E) -> Result<Memory> {
    let squares = roots.folded::<E::Base>(1);
    let inverses = roots.inverses::<E::Base>();
    column(squares.size(), |square| {
        let rows = [0, squares.size()].map(|half_turn| roots.exponent(squares.exponent(square) + half_turn));
        let [at_x, at_minus_x] = rows.map(|row| read::<E>(values, row));
        (at_x + at_minus_x + beta * (at_x - at_minus_x) * inverses.at::<E::Base>(rows[0])).halve()
    })
}
