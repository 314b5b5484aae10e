//! A commitment to the LDEs of several matrices.

use super::tree::{Interleaved, Nodes, Subtrees};
use super::{Attempt, Polynomials, Source, TreeRules};
use crate::types::error::require;
use crate::{Digest, Matrix, Result, RowOrder};

/// Polynomials, and as much of the tree over their LDEs as the plan keeps. Clones share the device's memory.
#[derive(Clone, Debug)]
pub struct Commitment {
    pub(super) polynomials: Vec<Polynomials>,
    pub(super) rules: TreeRules,
    pub(super) nodes: Nodes,
    cap: Vec<Digest>,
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
        require!(!sources.is_empty(), "there is no matrix to commit to");
        require!(
            !rules.takes_montgomery_words() || self.spec.encoding == rules.words,
            "a hash of Montgomery words needs traces in that encoding"
        );
        let has_plain_leaves = rules.leaves == RowOrder::BitReversed && rules.partition.is_none();
        let leaf_hash =
            (sources.len() == 1 && has_plain_leaves && !rules.takes_montgomery_words()).then_some(&rules.hash);
        let mut polynomials = Vec::new();
        let mut leaves = None;
        for source in sources {
            let (own, own_leaves) = self.polynomials(source, leaf_hash)?;
            polynomials.push(own);
            leaves = own_leaves;
        }
        let (nodes, cap) = match rules.leaves {
            RowOrder::BitReversed => Subtrees::build(self, rules, &polynomials, leaves)?,
            RowOrder::Natural => Interleaved::build(self, rules, &polynomials)?,
        };
        Ok(Commitment { polynomials, rules: rules.clone(), nodes, cap })
    }

    /// Part `part` of each LDE, when those are cut into `2^log_parts`. Without its LDE, a matrix is cut into cosets.
    pub(super) fn part_of_each(&mut self, all: &[Polynomials], part: usize, log_parts: u32) -> Result<Vec<Matrix>> {
        let rows_of = |polynomials: &Polynomials| match polynomials.lde() {
            Some(lde) => {
                let rows = lde.height() >> log_parts;
                lde.slice(part * rows..(part + 1) * rows)
            }
            None => self.coset(polynomials, part),
        };
        all.iter().map(rows_of).collect()
    }
}
