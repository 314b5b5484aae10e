//! Checking two queries of a proof on the host, as a verifier would, so that a faulty card gives an error and not a proof.

use hashgrove_kernels::field::{self, Field as _, Ring as _};
use hashgrove_kernels::with_extension;

use super::answer::Queries;
use super::attempt::Check;
use super::spec::index_in;
use super::{Answer, Fri, Row, Spec, TreeRules, reverse_bits};
use crate::types::extension::{dot, weighted_sum};
use crate::{Digest, Domain, Error, Result};

/// A tree that has been opened.
#[derive(Clone)]
struct OpenedTree<'a> {
    rules: &'a TreeRules,
    cap: &'a [Digest],
    /// For each matrix, the level at which it joins the tree.
    levels: Vec<u32>,
    answer: &'a Answer<'a>,
}

/// The checks of the two checked queries: their paths in every tree, and their values from the opened rows to the final
/// polynomial.
pub(super) fn of_queries<'a>(
    spec: Spec,
    fri: &'a Fri,
    queries: &'a Queries,
    inputs: &'a [Answer],
    layers: &'a [Answer],
) -> Vec<Check<'a>> {
    let mut trees = Vec::new();
    for (commitment, answer) in fri.commitments.iter().zip(inputs) {
        let log_lens = commitment.polynomials.iter().map(|polynomials| polynomials.log_len());
        let tallest = log_lens.clone().max().unwrap_or(0);
        let levels = log_lens.map(|log_len| if commitment.rules.is_lifted { 0 } else { tallest - log_len }).collect();
        trees.push(OpenedTree { rules: &commitment.rules, cap: commitment.cap(), levels, answer });
    }
    for (cap, answer) in fri.caps().zip(layers) {
        trees.push(OpenedTree { rules: &fri.rules.trees, cap, levels: vec![0], answer });
    }

    let mut checks: Vec<Check> = Vec::new();
    for query in queries.checked {
        let follower = Follower { spec, fri, queries, query, inputs, layers };
        checks.push(Box::new(move || with_extension!(spec.extension.id(), |E| follower.check_values::<E>())));
    }
    for tree in trees {
        for (checked, query) in queries.checked.into_iter().enumerate() {
            let tree = tree.clone();
            checks.push(Box::new(move || tree.check_path(query, checked)));
        }
    }
    checks
}

fn require_that(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Mismatch(fault.into())) }
}

impl OpenedTree<'_> {
    fn check_path(&self, query: usize, checked: usize) -> Result<()> {
        // Only a faulty card gives a word that is not canonical.
        let top = self.follow_path(query, checked).ok();
        let expected = self.cap[self.answer.leaves()[query] >> self.answer.levels()];
        require_that(top == Some(expected), "an opened row and its path do not lead to their commitment")
    }

    /// The node of the cap that a query's rows and path lead to.
    fn follow_path(&self, query: usize, checked: usize) -> Result<Digest> {
        let hash = &self.rules.hash;
        let hash_rows_at = |level| {
            let joins_here = |index: usize| self.levels[index / self.answer.rows_per_matrix()] == level;
            let rows = self.answer.hashed_rows(query).zip(0..).filter(|&(_, index)| joins_here(index));
            self.rules.hash_rows(rows.map(|(row, _)| row))
        };
        let leaf = self.answer.leaves()[query];
        let mut node = hash_rows_at(0)?;
        for (level, sibling) in (0..).zip(self.answer.path(checked)) {
            node = if (leaf >> level).is_multiple_of(2) {
                hash.merge(&node, &sibling)
            } else {
                hash.merge(&sibling, &node)
            }?;
            if self.levels.contains(&(level + 1)) {
                node = hash.merge(&node, &hash_rows_at(level + 1)?)?;
            }
        }
        Ok(node)
    }
}

/// Follows the value of one query through the DEEP composition and every round of FRI.
struct Follower<'a> {
    spec: Spec,
    fri: &'a Fri<'a>,
    queries: &'a Queries,
    query: usize,
    inputs: &'a [Answer<'a>],
    layers: &'a [Answer<'a>],
}

impl Follower<'_> {
    fn check_values<E: field::Extension>(&self) -> Result<()> {
        let rules = &self.fri.rules;
        let mut log_size = self.fri.log_size;
        let mut value = self.deep::<E>(log_size)?;
        for ((layer, answer), &log_arity) in self.fri.layers.iter().zip(self.layers).zip(&rules.log_arities) {
            let row = answer.rows(self.query).flat_map(|row| elements::<E>(row, rules.degree)).collect::<Vec<_>>();
            // From here on the values are in natural order.
            let stored = |index| index_in(rules.trees.stored_order(), reverse_bits(index, log_arity), log_arity);
            let values: Vec<_> = (0..row.len()).map(|index| row[stored(index)]).collect();
            let place = self.queries.place_in(self.query, log_size);
            let own = values[reverse_bits(place, log_arity)];
            require_that(own == value, "a layer of FRI does not have the value that the opened rows give")?;

            let domain = rules.domain(&self.spec, log_size)?;
            let first = point::<E::Base>(domain, place >> log_arity << log_arity);
            let root = E::Base::new(self.spec.subgroup(log_arity)?.generator());
            let beta = layer.beta.elements::<E>().next().unwrap_or(E::ZERO);
            log_size -= log_arity;
            value = fold(values, first, root, beta) + beta.pow(1 << log_arity) * self.deep::<E>(log_size)?;
        }
        let x = point::<E::Base>(rules.domain(&self.spec, log_size)?, self.queries.place_in(self.query, log_size));
        let expected = self.fri.final_polynomial().elements::<E>().rev().fold(E::ZERO, |sum, term| sum * x + term);
        require_that(value == expected, "the last fold of FRI does not lie on its final polynomial")
    }

    /// The DEEP composition of the matrices whose LDEs have `2^log_size` rows once they are lifted, from their opened rows.
    fn deep<E: field::Extension>(&self, log_size: u32) -> Result<E> {
        let log_len = log_size - self.spec.log_blowup;
        let x = point::<E::Base>(self.spec.lde_domain(log_len)?, self.queries.place_in(self.query, log_size));
        let rows = self.inputs.iter().flat_map(|answer| answer.rows(self.query));
        let mut total = E::ZERO;
        let terms = self.fri.terms.iter().zip(rows);
        for ((matrix, weights), row) in terms.filter(|((matrix, _), _)| matrix.log_lifted_len == log_len) {
            let columns: Vec<E> = weights.columns.elements().collect();
            let at_x = dot(&columns, row.numbers().into_iter().map(E::Base::new));
            let points = matrix.points.elements::<E>().zip(weights.points.elements::<E>());
            for ((point, factor), values) in points.zip(&matrix.values) {
                total += factor * (weighted_sum(&columns, values.numbers()) - at_x) * (point - x).inverse();
            }
        }
        Ok(total)
    }
}

/// The point at this place of `domain`, in bit-reversed order.
fn point<F: field::Field>(domain: Domain, place: usize) -> F {
    F::new(domain.shift()) * F::new(domain.generator()).pow(reverse_bits(place, domain.log_size()) as u64)
}

/// The values in a row of a layer, which has the first `degree` coefficients of each.
fn elements<E: field::Extension>(row: Row, degree: usize) -> Vec<E> {
    let element = |numbers: &[u64]| E::from_fn(|index| E::Base::new(numbers.get(index).copied().unwrap_or(0)));
    row.numbers().chunks(degree).map(element).collect()
}

/// The value at `beta` of the polynomial that has `values` at the points `first * root^i`.
fn fold<E: field::Extension>(mut values: Vec<E>, first: E::Base, root: E::Base, mut beta: E) -> E {
    let mut over_first = first.inverse();
    let mut over_root = root.inverse();
    while values.len() > 1 {
        // These are the values at the negatives of the first half of the points.
        let opposite = values.split_off(values.len() / 2);
        let mut over_x = over_first;
        for (value, opposite) in values.iter_mut().zip(opposite) {
            *value = (*value + opposite + beta * (*value - opposite) * over_x).halve();
            over_x *= over_root;
        }
        over_first = over_first.square();
        over_root = over_root.square();
        beta = beta.square();
    }
    values[0]
}
