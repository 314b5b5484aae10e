//! Opening the commitments: at the point outside the domain, and at the queries.

use hashgrove::Result;
use hashgrove::stark::{self, Answer, Attempt, Claim, Commitment, Opened, Weights};
use p3_field::{PrimeCharacteristicRing, TwoAdicField};

use super::super::air::MultiAir;
use super::super::convert::{extension_elements, scalars};
use super::super::instance::falling_powers;
use super::super::transcript::Transcript;
use super::{Felt, Job, QuadFelt};

impl<MA: MultiAir<Felt, QuadFelt>> Job<'_, MA> {
    /// Opens every column at `point`, and at the point of the next row.
    pub(super) fn evaluate<'c>(
        &self,
        attempt: &mut Attempt,
        commitments: &[&'c Commitment],
        point: QuadFelt,
    ) -> Result<Opened<'c>> {
        let points = scalars(&[point, point * Felt::two_adic_generator(self.instance.log_tallest() as usize)]);
        let claim = |&commitment: &&'c Commitment| Claim {
            commitment,
            points: vec![points.clone(); commitment.polynomials().len()],
        };
        attempt.evaluate(commitments.iter().map(claim).collect())
    }

    /// The values at one of the two points, with each matrix aligned.
    pub(super) fn aligned_values(&self, opened: &Opened, which: usize) -> Vec<QuadFelt> {
        let mut values = Vec::new();
        for at_points in opened.values() {
            let end = values.len() + self.instance.config.aligned(at_points[which].len());
            values.extend(extension_elements(at_points[which].numbers()));
            values.resize(end, QuadFelt::ZERO);
        }
        values
    }

    /// Horner's rule weighs the columns, among which the padding counts. A second challenge weighs the second point.
    pub(super) fn deep_weights(&self, transcript: &mut Transcript, commitments: &[&Commitment]) -> Vec<Weights> {
        let config = self.instance.config;
        let widths = || commitments.iter().flat_map(|it| it.polynomials()).map(stark::Polynomials::width);
        let powers = falling_powers(transcript.sample(), widths().map(|width| config.aligned(width)).sum());
        let points = scalars(&[QuadFelt::ONE, transcript.sample()]);
        let mut start = 0;
        let weights = widths().map(|width| {
            let columns = scalars(&powers[start..][..width]);
            start += config.aligned(width);
            Weights { columns, points: points.clone() }
        });
        weights.collect()
    }
}

/// Adds one tree's answer to the proof: the rows of each distinct leaf in ascending order, and then the siblings.
pub(super) fn hint(transcript: &mut Transcript, answer: &Answer, aligned: impl Fn(usize) -> usize) {
    let mut queries = Vec::from_iter(0..answer.leaves().len());
    queries.sort_by_key(|&query| answer.leaves()[query]);
    queries.dedup_by_key(|query| answer.leaves()[*query]);
    for row in queries.into_iter().flat_map(|query| answer.rows(query)) {
        let numbers = row.numbers();
        transcript.hint_row(&numbers, aligned(numbers.len()));
    }
    answer.siblings().for_each(|sibling| transcript.hint_digest(sibling));
}
