//! Evaluating columns at points, two points at a time. All the matrices share each launch.

use hashgrove_kernels::abi::{AddSlicesArgs, ReciprocalsArgs, Scalar, Span, SumColumnsArgs};
use hashgrove_kernels::field::{Extension, Field};
use hashgrove_kernels::registry::modules;

use super::{MatrixList, module, pairs};
use crate::Result;
use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::cuda::runtime::stream::part;
use crate::backend::{Copies, Evaluation, Job, Memory};

/// A few waves of threads. More would only leave more partial sums to add up.
const THREADS_PER_SM: u64 = 3072;
/// A thread takes at least this many rows, if there are that many, to pay for storing its sums.
const MIN_THREAD_ROWS: u64 = 16;
/// The most partial sums that one thread adds up.
const MAX_THREAD_TERMS: u64 = 64;

impl Job<'_> {
    pub(super) fn evaluate_in<E: Extension>(&mut self, job: &Evaluation) -> Result<Memory> {
        let mut list = MatrixList::default();
        for matrix in job.matrices {
            list.push(self.span(matrix.rows)?, matrix.width);
        }
        let MatrixList { entries, width, lanes } = list;
        let height = job.roots.size() as u64;
        let most_groups = u64::from(self.gpu.multiprocessors()) * THREADS_PER_SM / lanes;
        let groups = most_groups.min(height / MIN_THREAD_ROWS).max(1);

        let pair_len = 2 * job.width() * size_of::<E>();
        let memory = self.allocate(job.points.len().div_ceil(2) * pair_len)?;
        let results = self.span(memory.view())?;
        let matrices = self.upload_small(bytemuck::cast_slice(&entries))?;
        for (i, points) in pairs(job.points).enumerate() {
            self.scoped(|this| {
                let weights = this.barycentric_weights::<E>(job, points.map(|point| point.get()))?;
                let result = part(results, i * pair_len, pair_len);
                let out = this.room_for_slices(groups, result)?;
                let arguments = SumColumnsArgs { matrices, height, width, lanes, groups, weights, out };
                // SAFETY: the list is of aligned matrices of this height, and there is room for each group's sums.
                unsafe { this.launch(module(job.extension), &arguments, LaunchConfig::of(groups * lanes)) }?;
                this.add_slices::<E::Base>(out, result)
            })?;
        }
        Ok(memory)
    }

    /// For each of the `n` roots `x` and both points `z`, the weight `(z^n - 1) / n * x / (z - x)`. With
    /// `c = n / (z^n - 1)`, that is the reciprocal of `c z / x - c`.
    fn barycentric_weights<E: Extension>(&mut self, job: &Evaluation, points: [E; 2]) -> Result<Span> {
        let roots = job.roots;
        let height = roots.size() as u64;
        let offsets = points.map(|z| (z.pow(height) - E::ONE).inverse() * E::Base::new(height));
        let arguments = ReciprocalsArgs {
            roots: self.root_table::<E::Base>(roots.inverses::<E::Base>())?,
            slopes: [0, 1].map(|j| Scalar::of(offsets[j] * points[j])),
            offsets: offsets.map(Scalar::of),
            out: self.scratch(2 * roots.size() * size_of::<E>())?,
        };
        // SAFETY: the table is of these roots, and there is room for two weights for each.
        unsafe { self.launch(module(job.extension), &arguments, LaunchConfig::of(height)) }?;
        Ok(arguments.out)
    }

    /// Memory for `count` slices that will add up to `result`. A single slice is the result itself.
    fn room_for_slices(&mut self, count: u64, result: Span) -> Result<Span> {
        if count == 1 { Ok(result) } else { self.scratch((count * result.len_bytes) as usize) }
    }

    /// Adds up slices that came from [`Self::room_for_slices`].
    fn add_slices<F: Field>(&mut self, mut terms: Span, result: Span) -> Result<()> {
        while terms.len_bytes > result.len_bytes {
            let out = self.room_for_slices((terms.len_bytes / result.len_bytes).div_ceil(MAX_THREAD_TERMS), result)?;
            let config = LaunchConfig::of(out.len_bytes / size_of::<F>() as u64);
            // SAFETY: both spans are whole, aligned elements, and they are apart.
            unsafe { self.launch(&modules::FRI_COMMON, &AddSlicesArgs { field: F::ID.code(), terms, out }, config) }?;
            terms = out;
        }
        Ok(())
    }
}
