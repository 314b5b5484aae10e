//! The steps of a hiding proof, after Haböck and Al Kindi's "A note on adding zero-knowledge to STARKs".
//!
//! A table of `n` rows gets polynomials with `2n` coefficients, so that each has `n` random degrees of freedom.

use super::{Attempt, Draw, Mask, Masks, Source, Trace};
use crate::{Domain, Encoding, Error, Layout, Matrix, Result, RowOrder};

/// How an attempt hides its traces.
#[derive(Debug)]
pub(super) struct Hiding {
    masks: Box<dyn Masks>,
    random_columns: usize,
}

impl Attempt<'_, '_> {
    /// Masks every later trace and quotient, and puts `random_columns` beside each. With none, only the salts of trees are
    /// drawn. Call it first, with a new source in every attempt.
    ///
    /// The attempt then [clears its memory](crate::Pipeline::keep_secret), so its commitments do not outlive it.
    pub fn hide(&mut self, masks: impl Masks + 'static, random_columns: usize) {
        self.pipeline.keep_secret();
        self.hiding = Some(Hiding { masks: Box::new(masks), random_columns });
    }

    /// The matrices that a commitment has for the chunks of a [quotient](Self::quotient).
    ///
    /// Under hiding, each chunk gains a random multiple of its coset's vanishing polynomial. The last multiple cancels the
    /// others in the quotient that a verifier puts together.
    pub fn chunks(&mut self, chunks: Vec<(Matrix, Domain)>) -> Result<Vec<Source<'static>>> {
        if self.random_columns() == 0 {
            return Ok(chunks
                .into_iter()
                .map(|(values, coset)| Source::Values(Trace::Matrix(values), coset))
                .collect());
        }
        let field = self.spec.field();
        let minus = |number| field.modulus() - number;
        let mut coefficients = Vec::new();
        let mut nodes = Vec::new();
        for (part, (values, coset)) in chunks.into_iter().enumerate() {
            let widened = self.with_random_columns(values, Mask::Quotient, part, self.random_columns())?;
            coefficients.push(self.pipeline.interpolate(widened, coset, RowOrder::Natural)?);
            nodes.push(field.power(coset.shift(), coset.size() as u64));
        }

        let count = coefficients.len();
        let mut multiples = Vec::new();
        for (index, chunk) in coefficients[1..].iter().enumerate() {
            multiples.push(self.draw(
                Mask::Quotient,
                count + index,
                [chunk.height(), chunk.width()],
                chunk.layout().encoding,
            )?);
        }
        // The cosets' values of x^n are a coset of the roots of unity. So in the verifier's sum, each chunk's vanishing
        // polynomial times its weight is one and the same polynomial, and the multiples must only add up to zero.
        let negated: Vec<_> = multiples.iter().map(|multiple| (multiple, minus(1))).collect();
        let last = self.pipeline.mix(&[&negated])?;
        multiples.push(last);

        let mut sources = Vec::new();
        for ((chunk, multiple), node) in coefficients.into_iter().zip(multiples).zip(nodes) {
            // The vanishing polynomial is x^n / node - 1.
            let low = [(&chunk, 1), (&multiple, minus(1))];
            let high = [(&multiple, field.power(node, minus(2)))];
            sources.push(Source::Coefficients(self.pipeline.mix(&[&low, &high])?));
        }
        Ok(sources)
    }

    /// For tables with these heights, the matrices of random polynomials that mask the input of FRI. Each has the columns of
    /// an extension element, and the random ones. An attempt that does not mask has none.
    pub fn random_polynomials(&mut self, log_heights: &[u32]) -> Result<Option<Vec<Source<'static>>>> {
        if self.random_columns() == 0 {
            return Ok(None);
        }
        let width = self.spec.extension.degree() + self.random_columns();
        let mut sources = Vec::new();
        for (part, log_height) in log_heights.iter().enumerate() {
            let subgroup = self.spec.subgroup(log_height + 1)?;
            let values = self.draw(Mask::Polynomials, part, [subgroup.size(), width], self.spec.encoding)?;
            sources.push(Source::Values(Trace::Matrix(values), subgroup));
        }
        Ok(Some(sources))
    }

    pub(super) fn random_columns(&self) -> usize {
        self.hiding.as_ref().map_or(0, |hiding| hiding.random_columns)
    }

    /// The trace with the random columns beside it, and a random row after each row.
    pub(super) fn masked(&mut self, trace: Matrix, part: usize) -> Result<Matrix> {
        let width = trace.width() + self.random_columns();
        self.with_random_columns(trace, Mask::Trace, part, self.random_columns() + width)?.reshape(width)
    }

    pub(super) fn draw(
        &mut self,
        mask: Mask,
        part: usize,
        [height, width]: [usize; 2],
        encoding: Encoding,
    ) -> Result<Matrix> {
        let hiding =
            self.hiding.as_mut().ok_or_else(|| Error::Invalid("salted trees need an attempt that hides".into()))?;
        hiding.masks.draw(self.pipeline, Draw { mask, part, field: self.spec.field(), height, width, encoding })
    }

    fn with_random_columns(&mut self, matrix: Matrix, mask: Mask, part: usize, count: usize) -> Result<Matrix> {
        let encoding = matrix.layout().encoding;
        let matrix = self.pipeline.rearrange(matrix, Layout::default().encoding(encoding))?;
        let random = self.draw(mask, part, [matrix.height(), count], encoding)?;
        self.pipeline.join(&[(&matrix, 0..matrix.width()), (&random, 0..count)])
    }
}
