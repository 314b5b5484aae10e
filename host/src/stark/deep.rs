//! Opening commitments: their values at points, and the DEEP composition, whose low degree proves those values.
//!
//! Both steps read only the first coset of each matrix, since that determines its polynomials.

use std::collections::BTreeSet;

use tracing::info_span;

use super::{Attempt, Commitment, Scalars};
use crate::types::error::require;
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
        for Claim { commitment, points } in claims {
            let count = commitment.polynomials.len();
            require!(points.len() == count, "there are {} lists of points for {count} matrices", points.len());
            for (polynomials, points) in commitment.polynomials.iter().zip(points) {
                opened.first_cosets.push(self.coset(polynomials, 0)?);
                opened.matrices.push(OpenedMatrix { log_len: polynomials.log_len(), points, values: Vec::new() });
            }
            opened.commitments.push(commitment);
        }

        let extension = self.spec.extension;
        let groups = groups(&opened.matrices);
        let mut pending = Vec::new();
        for group in &groups {
            let OpenedMatrix { log_len, points, .. } = &opened.matrices[group[0]];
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
    /// `weights` has an entry for each matrix, in the order of [`Opened::values`].
    pub fn deep<'c>(&mut self, opened: Opened<'c>, weights: Vec<Weights>) -> Result<Deep<'c>> {
        let _span = info_span!("reduce the openings").entered();
        let Opened { commitments, matrices, first_cosets } = opened;
        let fits = |(matrix, weights): (&OpenedMatrix, &Weights)| matrix.points.len() == weights.points.len();
        require!(
            weights.len() == matrices.len() && matrices.iter().zip(&weights).all(fits),
            "the weights do not match the opened matrices and their points"
        );
        let terms: Vec<_> = matrices.into_iter().zip(weights).collect();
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
