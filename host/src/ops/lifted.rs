//! Matrices of several heights, each *lifted* to the tallest: in natural order, its rows repeat until it is as tall.
//!
//! That turns a column `f(x)` into `f(x^r)`, where `r` is the ratio of the heights. In bit-reversed order the repeats of a
//! row are neighbours. So both operations go from the shortest matrices to the tallest, and read each row once.

use hashgrove_kernels::field::{Goldilocks, Goldilocks2};

use crate::backend::{Absorption, Carried, Columns, MatrixShape, Memory, Output, Tier};
use crate::ops::fri::recode;
use crate::types::error::{require, require_support};
use crate::types::extension::element;
use crate::{Encoding, Extension, Field, Hash, Layout, Major, Matrix, Pending, Pipeline, Result, RowOrder, Tree};

/// The results of one tier, and the base-2 logarithm of its height.
type Results = (Memory, u32);

impl<'p> Pipeline<'p> {
    /// Queues the tree over lifted matrices that Miden's STARK commits to. Leaf `i` takes row `i % height` of each matrix,
    /// counted in natural order, into one state. The manual's page on trees has the rules of each hash.
    ///
    /// The matrices are over Goldilocks, and go from the shortest to the tallest. They may have any layout, but one that is
    /// not row-major and in bit-reversed order is copied.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Hash, Layout, Rows};
    ///
    /// let tree = Device::auto().pipeline(|pipeline| {
    ///     let short = pipeline.upload(Rows::row_major(Field::Goldilocks, &[5u64], 1, 1), Layout::default())?;
    ///     let tall = pipeline.upload(Rows::row_major(Field::Goldilocks, &[6u64, 7], 2, 1), Layout::default())?;
    ///     let tree = pipeline.commit_lifted(Hash::BLAKE3, &[&short, &tall])?;
    ///     pipeline.wait(tree)
    /// })?;
    /// let after = |state: &[u8], cell: u64| Hash::BLAKE3.hash(&[state, &cell.to_le_bytes()].concat());
    /// let shared = after(&[0; 32], 5)?;
    /// assert_eq!(tree.root(), Hash::BLAKE3.merge(&after(shared.as_bytes(), 6)?, &after(shared.as_bytes(), 7)?)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::Error::Unsupported) for another field, or a hash with no
    /// [`lifted_alignment`](Hash::lifted_alignment). [`Invalid`](crate::Error::Invalid) if there is no matrix, a height is
    /// not a power of two, or the heights do not ascend. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn commit_lifted(&mut self, hash: impl Into<Hash>, matrices: &[&Matrix]) -> Result<Pending<'p, Tree>> {
        let hash = hash.into();
        let height = matrices.iter().map(|matrix| matrix.height()).max().unwrap_or(0);
        let _span = tracing::info_span!("commit", %hash, height).entered();
        let mut leaves = self.step(|backend| backend.allocate(height * hash.digest_len()))?;
        self.hash_lifted(&hash, matrices, Output::packed(&mut leaves, hash.digest_len()))?;
        self.tree_over(&hash, leaves)
    }

    /// Writes the leaves of [`Self::commit_lifted`].
    pub(crate) fn hash_lifted(&mut self, hash: &Hash, matrices: &[&Matrix], to: Output) -> Result<()> {
        let aligned_width = hash.aligned_width(matrices.iter().map(|matrix| matrix.width()))?;
        require!(
            matrices.is_sorted_by_key(|matrix| matrix.height()),
            "the matrices of a lifted tree go from the shortest to the tallest"
        );
        let matrices = self.bit_reversed(matrices)?;
        let mut tiers = matrices.chunk_by(|a, b| a.height() == b.height());
        let tallest = tiers.next_back().expect("there is a matrix");
        let instance = hash.instance();
        let mut states = None;
        for matrices in tiers {
            let job = Absorption { instance, tier: self.tier(matrices, &states)?, aligned_width };
            states = Some((self.step(|backend| backend.absorb_tier(&job))?, job.tier.log_height));
        }
        let job = Absorption { instance, tier: self.tier(tallest, &states)?, aligned_width };
        self.step(|backend| backend.finish_leaves(&job, to))
    }

    /// The weighted sum of all columns of lifted matrices. Each matrix is over Goldilocks, and comes with an element of
    /// [`Extension::Goldilocks2`] for each of its columns. The matrices may come in any order.
    ///
    /// The result is one column of that extension, as tall as the tallest matrix. It is row-major, in bit-reversed order
    /// and in Montgomery form.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Layout, Rows};
    ///
    /// let sum = Device::auto().pipeline(|pipeline| {
    ///     let short = pipeline.upload(Rows::row_major(Field::Goldilocks, &[1u64, 2], 2, 1), Layout::default())?;
    ///     let tall = pipeline.upload(Rows::row_major(Field::Goldilocks, &[3u64, 4, 5, 6], 4, 1), Layout::default())?;
    ///     pipeline.sum_lifted(&[(&short, &[100, 0]), (&tall, &[1, 0])])
    /// })?;
    /// assert_eq!(sum.to_vec(Layout::default())?, [103u64, 0, 204, 0, 105, 0, 206, 0].map(u64::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::Error::Unsupported) for another field. [`Invalid`](crate::Error::Invalid) if there is no
    /// matrix, a height is not a power of two, or a list of weights has the wrong length or is not canonical. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn sum_lifted(&mut self, terms: &[(&Matrix, &[u64])]) -> Result<Matrix> {
        let extension = Extension::Goldilocks2;
        for (index, (matrix, weights)) in terms.iter().enumerate() {
            extension.check_elements(&format!("the weights of matrix {index}"), weights, matrix.width())?;
        }
        let mut terms = terms.to_vec();
        terms.sort_by_key(|(matrix, _)| matrix.height());
        let (matrices, weights): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
        let matrices = self.bit_reversed(&matrices)?;

        let mut weights = weights.into_iter();
        let mut sums = None;
        for matrices in matrices.chunk_by(|a, b| a.height() == b.height()) {
            let mut recoded = Vec::new();
            for (matrix, weights) in matrices.iter().zip(&mut weights) {
                let factor = recode::<Goldilocks>(matrix.layout().encoding, Encoding::Montgomery);
                recoded.extend(weights.chunks(extension.degree()).map(|it| element::<Goldilocks2>(it) * factor));
            }
            let tier = self.tier(matrices, &sums)?;
            sums = Some((self.step(|backend| backend.sum_tier(&tier, &recoded))?, tier.log_height));
        }
        let (memory, log_height) = sums.ok_or(crate::Error::NoLeaves)?;
        let layout = Layout::default().order(RowOrder::BitReversed).encoding(Encoding::Montgomery);
        let shape =
            MatrixShape { field: Field::Goldilocks, height: 1 << log_height, width: extension.degree(), layout };
        Ok(self.matrix(memory, shape))
    }

    /// The matrices, row-major and in bit-reversed order, if they can be lifted.
    fn bit_reversed(&mut self, matrices: &[&Matrix]) -> Result<Vec<Matrix>> {
        require!(!matrices.is_empty(), "there is no matrix to lift");
        let rearranged = |matrix: &&Matrix| {
            let field = matrix.field();
            let height = matrix.height();
            require_support!(
                field == Field::Goldilocks,
                "only a matrix over goldilocks can be lifted, not over {field}"
            );
            require!(height.is_power_of_two(), "a lifted matrix has a power of two of rows, not {height}");
            require!(u32::try_from(height - 1).is_ok(), "a lifted matrix has at most 2^32 rows, not {height}");
            self.rearrange((*matrix).clone(), matrix.layout().major(Major::Row).order(RowOrder::BitReversed))
        };
        matrices.iter().map(rearranged).collect()
    }

    fn tier<'a>(&self, matrices: &'a [Matrix], before: &'a Option<Results>) -> Result<Tier<'a>> {
        let log_height = matrices[0].height().ilog2();
        let mut views = Vec::new();
        for matrix in matrices {
            views.push((Columns { rows: self.view(matrix)?, width: matrix.width() }, matrix.layout().encoding));
        }
        let carried = before
            .as_ref()
            .map(|(memory, log_before)| Carried { results: memory.view(), log_repeats: log_height - log_before });
        Ok(Tier { log_height, matrices: views, carried })
    }
}
