//! Reduced openings: a launch for each wide matrix, and then one for every two points.

use hashgrove_kernels::abi::{ROWS_PER_GROUP, Scalar, Span, SumFractionsArgs, SumRowsArgs};
use hashgrove_kernels::field::Extension;

use super::{MatrixList, module, pairs};
use crate::Result;
use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::{Columns, Copies, Job, Memory, Reduction};
use crate::types::extension::monomial;

/// Up to this size, the L1 cache makes up for each thread reading a row of its own.
const NARROW_ROW_BYTES: usize = 64;
/// A lane takes about this many columns of a wide matrix or more, to pay for the shuffles.
const LANE_COLUMNS: usize = 8;
/// The lanes that share a row: from enough to read a whole sector of 32 bytes, to a warp.
const LANES: (usize, usize) = (8, 32);

/// A narrow matrix whose rows have the same weighted sums as those of an opened one.
struct Narrow<E> {
    rows: Span,
    weights: Vec<E>,
}

impl Job<'_> {
    pub(super) fn reduce_in<E: Extension>(&mut self, job: &Reduction) -> Result<Memory> {
        let roots = self.root_table::<E::Base>(job.roots)?;
        let height = job.roots.size();
        let narrow = job.matrices.iter().map(|(matrix, weights)| self.narrow::<E>(job, *matrix, weights));
        let narrow = narrow.collect::<Result<Vec<_>>>()?;
        let memory = self.allocate(height * size_of::<E>())?;
        let out = self.span(memory.view())?;

        for (i, fractions) in pairs(&job.fractions).enumerate() {
            // A fraction that is paired with itself counts once.
            let counts = [E::ONE, if 2 * i + 1 < job.fractions.len() { E::ONE } else { E::ZERO }];
            let mut list = MatrixList::default();
            let mut weights = Vec::new();
            for (m, matrix) in narrow.iter().enumerate() {
                let factors = [0, 1].map(|j| fractions[j].factors[m].get::<E>() * counts[j]);
                if factors != [E::ZERO; 2] {
                    list.push(matrix.rows, matrix.weights.len());
                    weights.extend(matrix.weights.iter().flat_map(|&weight| factors.map(|factor| weight * factor)));
                }
            }
            let arguments = SumFractionsArgs {
                roots,
                matrices: self.upload_small(bytemuck::cast_slice(&list.entries))?,
                weights: self.upload_small(bytemuck::cast_slice(&weights))?,
                offsets: [0, 1].map(|j| Scalar::of(fractions[j].offset.get::<E>() * counts[j])),
                points: fractions.map(|fraction| fraction.point),
                accumulates: i as u64,
                out,
            };
            // SAFETY: the matrices are aligned, and like `out` have a row for each root. Each column has its weights.
            unsafe { self.launch(module(job.extension), &arguments, LaunchConfig::of(height as u64)) }?;
        }
        Ok(memory)
    }

    /// A wide matrix is replaced by the coefficients of its weighted sums, whose weights are the powers of `X`.
    fn narrow<E: Extension>(&mut self, job: &Reduction, matrix: Columns, weights: &[Scalar]) -> Result<Narrow<E>> {
        let height = job.roots.size();
        let rows = self.span(matrix.rows)?;
        let weights = weights.iter().map(|weight| weight.get()).collect::<Vec<E>>();
        if matrix.width * size_of::<E::Base>() <= NARROW_ROW_BYTES {
            return Ok(Narrow { rows, weights });
        }
        let lanes = (matrix.width / LANE_COLUMNS).next_power_of_two().clamp(LANES.0, LANES.1);
        let arguments = SumRowsArgs {
            rows,
            height: height as u64,
            width: matrix.width as u64,
            log_lanes: lanes.ilog2().into(),
            weights: self.upload_small(bytemuck::cast_slice(&weights))?,
            out: self.scratch(height * size_of::<E>())?,
        };
        let config = LaunchConfig::of((height.div_ceil(ROWS_PER_GROUP) * lanes) as u64);
        // SAFETY: the matrix is aligned and of this shape, each column has a weight, and each row has room for a sum.
        // Blocks are whole warps.
        unsafe { self.launch(module(job.extension), &arguments, config) }?;
        Ok(Narrow { rows: arguments.out, weights: (0..E::DEGREE).map(monomial).collect() })
    }
}
