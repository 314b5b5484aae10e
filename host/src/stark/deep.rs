//! Opening commitments: their values at points, and the DEEP composition, whose low degree proves those values.
//!
//! Both steps read only the first coset of each matrix, since that determines its polynomials.

use std::collections::BTreeSet;

use hashgrove_kernels::field::{Extension as _, Field as _, Goldilocks2, Ring as _};
use tracing::info_span;

use super::{Attempt, Commitment, Polynomials, Scalars};
use crate::types::error::require;
use crate::types::extension::weighted_sum;
use crate::{Layout, Matrix, Opening, Result, RowOrder};

/// A commitment, and where to open it.
#[derive(Debug)]
pub struct Claim<'a> {
    /// The commitment.
    pub commitment: &'a Commitment,
    /// The points for each of its matrices.
    pub points: Vec<Scalars>,
}

/// The weights of one opened matrix in the DEEP composition. A value's weight is its column's times its point's.
#[derive(Debug)]
pub struct Weights {
    /// One for each column.
    pub columns: Scalars,
    /// One for each point.
    pub points: Scalars,
}

/// One matrix, and its values at its points.
#[derive(Debug)]
pub(super) struct OpenedMatrix {
    pub log_len: u32,
    /// In a lifted proof, that of the tallest matrix. Otherwise the same.
    pub log_lifted_len: u32,
    pub points: Scalars,
    /// For each point, the value of each column.
    pub values: Vec<Scalars>,
}

/// The result of [`Attempt::evaluate`].
#[derive(Debug)]
pub struct Opened<'a> {
    commitments: Vec<&'a Commitment>,
    /// The matrices of all the commitments, in order.
    matrices: Vec<OpenedMatrix>,
    first_cosets: Vec<Matrix>,
}

impl Opened<'_> {
    /// For each matrix of each claim in turn, a list for each of its points with the value of each column.
    pub fn values(&self) -> impl Iterator<Item = &[Scalars]> {
        self.matrices.iter().map(|matrix| &matrix.values[..])
    }

    /// The base-2 logarithm of each of those matrices' number of coefficients.
    pub fn log_lens(&self) -> impl Iterator<Item = u32> {
        self.matrices.iter().map(|matrix| matrix.log_len)
    }
}

/// The result of [`Attempt::deep`].
#[derive(Debug)]
pub struct Deep<'a> {
    pub(super) commitments: Vec<&'a Commitment>,
    pub(super) terms: Vec<(OpenedMatrix, Weights)>,
    /// For each height from the tallest down, the composition on the first coset.
    pub(super) columns: Vec<Matrix>,
}

impl Attempt<'_, '_> {
    /// Evaluates every column of the claims at its points, and waits once for all the values.
    pub fn evaluate<'c>(&mut self, claims: Vec<Claim<'c>>) -> Result<Opened<'c>> {
        let _span = info_span!("evaluate at the points").entered();
        require!(!claims.is_empty(), "there is no commitment to open");
        let mut opened = Opened { commitments: Vec::new(), matrices: Vec::new(), first_cosets: Vec::new() };
        let all = claims.iter().flat_map(|claim| &claim.commitment.polynomials);
        let log_tallest = all.map(Polynomials::log_len).max().filter(|_| self.spec.is_lifted);
        for Claim { commitment, points } in claims {
            let count = commitment.polynomials.len();
            require!(points.len() == count, "there are {} lists of points for {count} matrices", points.len());
            for (polynomials, points) in commitment.polynomials.iter().zip(points) {
                opened.first_cosets.push(self.coset(polynomials, 0)?);
                let log_len = polynomials.log_len();
                let log_lifted_len = log_tallest.unwrap_or(log_len);
                opened.matrices.push(OpenedMatrix { log_len, log_lifted_len, points, values: Vec::new() });
            }
            opened.commitments.push(commitment);
        }

        let extension = self.spec.extension;
        let groups = groups(&opened.matrices);
        let mut pending = Vec::new();
        for group in &groups {
            let OpenedMatrix { log_len, log_lifted_len, points, .. } = &opened.matrices[group[0]];
            let points = points.squared(log_lifted_len - log_len);
            let cosets: Vec<_> = group.iter().map(|&index| &opened.first_cosets[index]).collect();
            pending.push(self.pipeline.evaluate_at(
                &cosets,
                self.spec.coset(*log_len, 0)?,
                extension,
                points.numbers(),
            )?);
        }
        let found = self.pipeline.wait_all(pending)?;
        for (&index, numbers) in groups.iter().flatten().zip(found.into_iter().flatten()) {
            let matrix = &mut opened.matrices[index];
            let at_points = numbers.chunks(opened.first_cosets[index].width() * extension.degree());
            matrix.values =
                at_points.take(matrix.points.len()).map(|values| Scalars::new(extension, values.into())).collect();
        }
        Ok(opened)
    }

    /// For each height, the sum of `weight * (column(x) - value) / (x - point)` over all opened values of that height.
    /// `weights` has an entry for each matrix, in the order of [`Opened::values`]. A lifted proof has only one height.
    pub fn deep<'c>(&mut self, opened: Opened<'c>, weights: Vec<Weights>) -> Result<Deep<'c>> {
        let _span = info_span!("reduce the openings").entered();
        let Opened { commitments, matrices, first_cosets } = opened;
        let fits = |(matrix, weights): (&OpenedMatrix, &Weights)| matrix.points.len() == weights.points.len();
        require!(
            weights.len() == matrices.len() && matrices.iter().zip(&weights).all(fits),
            "the weights do not match the opened matrices and their points"
        );
        let terms: Vec<_> = matrices.into_iter().zip(weights).collect();
        if self.spec.is_lifted {
            let columns = vec![self.lifted_deep(&terms, &first_cosets)?];
            return Ok(Deep { commitments, terms, columns });
        }
        let log_lens: BTreeSet<_> = terms.iter().map(|(matrix, _)| matrix.log_len).collect();

        let of_height = |log_len| {
            let own = terms.iter().zip(&first_cosets).filter(|((matrix, _), _)| matrix.log_len == log_len);
            let openings: Vec<_> =
                own.filter_map(|((matrix, weights), coset)| opening(matrix, weights, coset)).collect();
            let on = self.spec.coset(log_len, 0)?;
            if openings.is_empty() {
                let layout = Layout::default().order(RowOrder::BitReversed).encoding(self.spec.encoding);
                return self.pipeline.zeros(on.field(), on.size(), self.spec.extension.degree(), layout);
            }
            self.pipeline.reduce_openings(&openings, on, self.spec.extension)
        };
        let columns = log_lens.into_iter().rev().map(of_height).collect::<Result<_>>()?;
        Ok(Deep { commitments, terms, columns })
    }

    /// The one column of a lifted proof. All matrices have the same points, so their columns are summed before any division.
    fn lifted_deep(&mut self, terms: &[(OpenedMatrix, Weights)], first_cosets: &[Matrix]) -> Result<Matrix> {
        let (first, Weights { points: factors, .. }) = &terms[0];
        require!(
            terms.iter().all(|(matrix, weights)| matrix.points == first.points && weights.points == *factors),
            "the matrices of a lifted proof have the same points, with the same weights"
        );
        let weights = terms.iter().map(|(_, weights)| weights.columns.numbers());
        let sum = self.pipeline.sum_lifted(&Vec::from_iter(first_cosets.iter().zip(weights)))?;

        // The sum is opened as a matrix of its two coefficients, with the weights 1 and X.
        let value_at = |point: usize| {
            let share = |(matrix, weights): &(OpenedMatrix, Weights)| {
                let weights: Vec<Goldilocks2> = weights.columns.elements().collect();
                weighted_sum(&weights, matrix.values[point].numbers())
            };
            let value = terms.iter().map(share).fold(Goldilocks2::ZERO, |sum, share| sum + share);
            [value.coefficient(0).canonical(), value.coefficient(1).canonical(), 0, 0]
        };
        let values: Vec<_> = (0..first.points.len()).map(value_at).collect();
        let mut opening = Opening::new(&sum, &[1, 0, 0, 1]);
        for ((point, values), factor) in first.points.each().zip(&values).zip(factors.each()) {
            opening = opening.at(point, values, factor);
        }
        self.pipeline.reduce_openings(&[opening], self.spec.coset(first.log_lifted_len, 0)?, self.spec.extension)
    }
}

/// The matrices that are evaluated together, at the points of the first. The kernels take two points at the price of one,
/// so a matrix joins any of its height whose points begin with its own.
fn groups(matrices: &[OpenedMatrix]) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..matrices.len()).filter(|&index| !matrices[index].points.is_empty()).collect();
    order.sort_by_key(|&index| matrices[index].points.len() != 2);
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let own = &matrices[index];
        let takes = |first: &OpenedMatrix| {
            first.log_len == own.log_len && first.points.numbers().starts_with(own.points.numbers())
        };
        match groups.iter_mut().find(|group| takes(&matrices[group[0]])) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// The share of one matrix in the composition, unless it has no point.
fn opening<'a>(matrix: &'a OpenedMatrix, weights: &'a Weights, coset: &'a Matrix) -> Option<Opening<'a>> {
    let mut opening = Opening::new(coset, weights.columns.numbers());
    for ((point, values), factor) in matrix.points.each().zip(&matrix.values).zip(weights.points.each()) {
        opening = opening.at(point, values.numbers(), factor);
    }
    (!matrix.points.is_empty()).then_some(opening)
}
