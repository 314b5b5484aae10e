//! Cutting a quotient into polynomials that are as short as the trace's, and joining those into one matrix.
//!
//! [`Attempt::chunks`] gives each polynomial a matrix of its own instead.

use super::{Attempt, Source, reverse_bits};
use crate::types::error::require;
use crate::{Domain, Matrix, Result, RowOrder};

impl Attempt<'_, '_> {
    /// The first `count` runs of the coefficients of a [quotient](Self::quotient), each as long as a coset. Only the first
    /// `degree` columns of the quotient are kept, since the others are zero in a proof without an extension field.
    pub fn chunks_by_degree(
        &mut self,
        cosets: Vec<(Matrix, Domain)>,
        count: usize,
        degree: usize,
    ) -> Result<Source<'static>> {
        require!((1..=cosets.len()).contains(&count), "{} cosets do not make {count} chunks", cosets.len());
        let height = cosets[0].0.height();
        let domain = self.spec.coset((height * cosets.len()).ilog2(), 0)?;
        // Side by side and in natural order, the cosets' points follow each other as they do in the whole domain.
        let values = self.side_by_side(cosets.into_iter().map(|(values, _)| values).collect(), degree)?;
        let natural = values.layout().order(RowOrder::Natural);
        let values = self.pipeline.rearrange(values, natural)?.reshape(degree)?;
        let coefficients = self.pipeline.interpolate(values, domain, RowOrder::Natural)?;
        let chunks = (0..count).map(|chunk| coefficients.slice(chunk * height..(chunk + 1) * height));
        self.side_by_side(chunks.collect::<Result<_>>()?, degree).map(Source::Coefficients)
    }

    /// For each of the `2^log_cosets` cosets of a [whole quotient](Self::whole_quotient), the polynomial that equals the
    /// quotient there.
    pub fn chunks_by_coset(&mut self, quotient: &Matrix, log_cosets: u32) -> Result<Source<'static>> {
        let rows = quotient.height();
        require!(log_cosets <= rows.ilog2(), "{rows} rows do not make 2^{log_cosets} cosets");
        let log_height = rows.ilog2() - log_cosets;
        let mut chunks = Vec::new();
        for chunk in 0..1 << log_cosets {
            let place = reverse_bits(chunk, log_cosets);
            let values = quotient.slice(place << log_height..(place + 1) << log_height)?;
            chunks.push(self.pipeline.interpolate(values, self.spec.coset(log_height, place)?, RowOrder::Natural)?);
        }
        self.side_by_side(chunks, quotient.width()).map(Source::Coefficients)
    }

    /// Joins the first `width` columns of each matrix, and lets go of the matrices.
    fn side_by_side(&mut self, matrices: Vec<Matrix>, width: usize) -> Result<Matrix> {
        self.pipeline.join(&Vec::from_iter(matrices.iter().map(|matrix| (matrix, 0..width))))
    }
}
