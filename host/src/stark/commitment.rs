//! A commitment to the LDEs of several matrices.

use super::tree::{Interleaved, Nodes, Subtrees};
use super::{Attempt, Mask, Polynomials, Source, TreeRules};
use crate::types::error::require;
use crate::{Digest, Encoding, Error, Layout, Matrix, Result, RowOrder, Rows};

/// Polynomials, and as much of the tree over their LDEs as the plan keeps. Clones share the device's memory.
#[derive(Clone, Debug)]
pub struct Commitment {
    pub(super) polynomials: Vec<Polynomials>,
    pub(super) rules: TreeRules,
    pub(super) nodes: Nodes,
    cap: Vec<Digest>,
    random_columns: usize,
}

impl Commitment {
    /// The nodes that the prover sends: the root alone, unless the rules have a cap.
    pub fn cap(&self) -> &[Digest] {
        &self.cap
    }

    /// The polynomials of each source, in order.
    pub fn polynomials(&self) -> &[Polynomials] {
        &self.polynomials
    }

    /// How many of the last columns of each matrix are [random](Attempt::hide).
    pub fn random_columns(&self) -> usize {
        self.random_columns
    }

    /// Frees what [`Source::KeptTrace`] kept.
    pub fn drop_traces(&mut self) {
        for polynomials in &mut self.polynomials {
            polynomials.trace = None;
        }
    }
}

impl Attempt<'_, '_> {
    /// Extends each source, builds one tree over all of them, and waits for its cap.
    ///
    /// A large trace on the host is extended, and where possible hashed, while the rest of it crosses the bus.
    pub fn commit(&mut self, rules: &TreeRules, sources: Vec<Source>) -> Result<Commitment> {
        self.commit_with(rules, sources, |attempt, part, shape, encoding| {
            attempt.draw(Mask::Salts, part, shape, encoding)
        })
    }

    /// The same for salted trees whose salts are known: for each source, a row for each row of its LDE.
    pub fn commit_with_salts(&mut self, rules: &TreeRules, sources: Vec<Source>, salts: &[Rows]) -> Result<Commitment> {
        self.commit_with(rules, sources, |attempt, part, shape, encoding| {
            let own =
                salts.get(part).map(|rows| attempt.pipeline.upload(rows.clone(), Layout::default().encoding(encoding)));
            let own = own.transpose()?.filter(|salts| [salts.height(), salts.width()] == shape);
            own.ok_or_else(|| Error::Invalid(format!("matrix {part} needs salts of the shape {shape:?}")))
        })
    }

    /// `salts` is given the number of a matrix, and the shape and the encoding that its salts must have.
    fn commit_with(
        &mut self,
        rules: &TreeRules,
        sources: Vec<Source>,
        salts: impl Fn(&mut Self, usize, [usize; 2], Encoding) -> Result<Matrix>,
    ) -> Result<Commitment> {
        let is_salted = rules.salt_len > 0;
        let has_plain_order = rules.leaves == RowOrder::BitReversed && rules.partition.is_none();
        require!(!sources.is_empty(), "there is no matrix to commit to");
        require!(has_plain_order || !is_salted, "only whole rows in bit-reversed order can be salted");
        require!(
            !rules.takes_montgomery_words() || self.spec.encoding == rules.words,
            "a hash of Montgomery words needs traces in that encoding"
        );
        let has_plain_leaves = sources.len() == 1 && has_plain_order && !is_salted && !rules.takes_montgomery_words();
        let mut polynomials = Vec::new();
        let mut leaves = None;
        for (part, source) in sources.into_iter().enumerate() {
            let (mut own, own_leaves) = self.polynomials(source, part, has_plain_leaves.then_some(&rules.hash))?;
            if is_salted {
                let shape = [1 << (own.log_len() + self.spec.log_blowup), rules.salt_len];
                own.salts = Some(salts(self, part, shape, own.encoding())?);
            }
            polynomials.push(own);
            leaves = own_leaves;
        }
        let (nodes, cap) = match rules.leaves {
            RowOrder::BitReversed => Subtrees::build(self, rules, &polynomials, leaves)?,
            RowOrder::Natural => Interleaved::build(self, rules, &polynomials)?,
        };
        Ok(Commitment { polynomials, rules: rules.clone(), nodes, cap, random_columns: self.random_columns() })
    }

    /// Part `part` of each LDE, when those are cut into `2^log_parts`. Without its LDE, a matrix is cut into cosets. Any salts
    /// follow their matrix.
    pub(super) fn part_of_each(&mut self, all: &[Polynomials], part: usize, log_parts: u32) -> Result<Vec<Matrix>> {
        let part_of = |matrix: &Matrix| {
            let rows = matrix.height() >> log_parts;
            matrix.slice(part * rows..(part + 1) * rows)
        };
        let mut matrices = Vec::new();
        for polynomials in all {
            matrices.push(polynomials.lde().map_or_else(|| self.coset(polynomials, part), part_of)?);
            matrices.extend(polynomials.salts.as_ref().map(part_of).transpose()?);
        }
        Ok(matrices)
    }
}
