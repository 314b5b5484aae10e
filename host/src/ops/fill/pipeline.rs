//! Making a filler's trace, and adding its counts to a lookup table.

use super::shape::first_count;
use super::{Filling, Multiplicities};
use crate::backend::{MatrixShape, Memory, Operand, Rearrangement};
use crate::{Encoding, Field, Layout, Major, Matrix, Pipeline, Result};

/// What a filler made. Every matrix is row-major, in natural order and in Montgomery form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filled {
    /// The trace.
    pub trace: Matrix,
    /// One column for each that the filler counts into, in the order of their first use. The provers add these to their tables.
    pub counts: Vec<(Multiplicities, Matrix)>,
}

impl Pipeline<'_> {
    /// Makes a trace from its inputs. The [module's page](crate::fill) has an example.
    ///
    /// A GPU runs the filler's own kernel, once that is [compiled](crate::Compiling). Until then the CPU fills the trace, with
    /// the same result.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid), naming the first such input, for an index that is out of range. The same if the
    /// inputs do not fit the height, or that is over 2^31. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn fill(&mut self, filling: &Filling) -> Result<Filled> {
        let _span = tracing::info_span!("fill").entered();
        let job = filling.job()?;
        let [cells, words] = self.step(|backend| backend.fill(&job))?;
        let trace = self.matrix(cells, job.output()).reshape(filling.width())?;
        let columns = filling.counted();
        if columns.is_empty() {
            return Ok(Filled { trace, counts: Vec::new() });
        }
        let all = self.elements_of(words, filling.field())?;
        let counts_of = |&column: &Multiplicities| {
            let first = first_count(columns, column);
            Ok((column, all.slice(first..first + column.height)?))
        };
        Ok(Filled { trace, counts: columns.iter().map(counts_of).collect::<Result<_>>()? })
    }

    /// `matrix` with `counts` added to one of its columns.
    pub(crate) fn add_to_column(&mut self, matrix: Matrix, column: usize, counts: &Matrix) -> Result<Matrix> {
        let matrix = self.rearrange(matrix, counts.layout())?;
        let before = self.join(&[(&matrix, column..column + 1)])?;
        let after = self.mix(&[&[(&before, 1), (counts, 1)]])?;
        let mut parts = vec![(&matrix, 0..column), (&after, 0..1), (&matrix, column + 1..matrix.width())];
        parts.retain(|(_, columns)| !columns.is_empty());
        self.join(&parts)
    }

    /// The column of the elements that these `u64` are congruent to. In a 31-bit field, each is two words.
    fn elements_of(&mut self, words: Memory, field: Field) -> Result<Matrix> {
        let height = words.view().len() / 8;
        let width = 8 / field.element_len();
        let montgomery = Layout::default().encoding(Encoding::Montgomery);
        let shape = MatrixShape { field, height, width, layout: montgomery.encoding(Encoding::Unreduced) };
        let transposing = Rearrangement::new(shape, montgomery.major(Major::Column));
        let halves = self.step(|backend| backend.rearrange(&transposing, Operand::Owned(words)))?;
        let halves = self.matrix(halves, MatrixShape { field, height: height * width, width: 1, layout: montgomery });
        if width == 1 {
            return Ok(halves);
        }
        let low = halves.slice(0..height)?;
        let high = halves.slice(height..2 * height)?;
        self.mix(&[&[(&low, 1), (&high, (1 << 32) % field.modulus())]])
    }
}
