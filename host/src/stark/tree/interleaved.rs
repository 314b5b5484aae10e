//! The tree whose leaves are in natural order, as Winterfell's and Miden's are.
//!
//! The cosets take turns at the leaves. So with a blowup of `2^k`, node `i` of level `k` covers row `i` of every coset. The
//! leanest plan keeps only the levels from there up, and the host computes the few nodes below them that a query needs.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Nodes, log_height, log_parts};
use crate::backend::{Children, Levels, Memory, Output};
use crate::ops::hash::route::hash_into;
use crate::stark::answer::{Request, RowPlace};
use crate::stark::gather::Gather;
use crate::stark::{Attempt, Commitment, MemoryPlan, Polynomials, TreeRules, reverse_bits};
use crate::{Digest, Error, Layout, Result, Tree};

/// A kept LDE is put in natural order and hashed in parts of at least this many rows, which fill the card. A lifted tree
/// needs no such copy.
const LOG_PART_ROWS: u32 = 20;

#[derive(Clone, Debug)]
pub struct Interleaved {
    /// The tree above the dropped levels.
    tree: Tree,
    dropped_levels: u32,
    /// The queries compute each LDE in `2^log_parts` parts.
    log_parts: u32,
}

/// Hashes the rows of LDEs a part at a time. Part `j` of `2^log_parts` is every `2^log_parts`th row from row `j` on.
struct Hasher<'a> {
    rules: &'a TreeRules,
    polynomials: &'a [Polynomials],
    log_parts: u32,
    /// The bytes of a digest for each row of one part.
    part_len: usize,
}

impl Interleaved {
    /// The tree and its cap.
    pub fn build(
        attempt: &mut Attempt,
        rules: &TreeRules,
        polynomials: &[Polynomials],
    ) -> Result<(Nodes, Vec<Digest>)> {
        if !rules.is_lifted && polynomials.iter().any(|other| other.log_len() != polynomials[0].log_len()) {
            return Err(Error::Unsupported("a tree with leaves in natural order takes matrices of one height".into()));
        }
        let _span = tracing::info_span!("commit", hash = %rules.hash).entered();
        let log_height = log_height(attempt, polynomials);
        let log_blowup = attempt.spec.log_blowup;
        let log_copied_parts = if rules.is_lifted { 0 } else { log_height.saturating_sub(LOG_PART_ROWS) };
        let log_hashed_parts = log_copied_parts.clamp(log_parts(attempt), log_blowup);
        let part_len = rules.hash.digest_len() << (log_height - log_hashed_parts);
        let hasher = Hasher { rules, polynomials, log_parts: log_hashed_parts, part_len };

        let drops_levels = attempt.plan == MemoryPlan::Least && rules.cap_height + log_blowup <= log_height;
        let dropped_levels = if drops_levels { log_blowup } else { 0 };
        let lowest = if drops_levels { hasher.merged(attempt, 0, log_blowup)? } else { hasher.leaves(attempt)? };
        let pending = attempt.pipeline.tree_over(&rules.hash, lowest)?;
        let tree = attempt.pipeline.wait(pending)?;
        let cap = rules.cap_of(&tree)?;
        let nodes = Self { tree, dropped_levels, log_parts: log_parts(attempt) };
        Ok((Nodes::Interleaved(Box::new(nodes)), cap))
    }

    /// Asks for the rows and nodes of `request`, and tells it where they will be.
    pub fn ask(
        &self,
        attempt: &mut Attempt,
        commitment: &Commitment,
        request: &mut Request,
        gather: &mut Gather,
    ) -> Result<()> {
        let mut rows_by_part = Vec::new();
        for part in 0..1 << self.log_parts {
            let matrices = attempt.part_of_each(&commitment.polynomials, part, self.log_parts)?;
            rows_by_part.push(request.ask_rows(gather, matrices, part, self.log_parts));
            if self.log_parts > 0 {
                gather.fetch(attempt.pipeline)?;
            }
        }
        if self.dropped_levels > 0 && !attempt.is_dry_run() {
            let trees = self.dropped_trees(&commitment.rules, request.leaves(), &rows_by_part, gather.bytes())?;
            request.add_nodes(gather, |(level, index)| {
                let width = 1 << self.dropped_levels.checked_sub(level).filter(|&above| above > 0)?;
                Some(trees[&(index / width)][level as usize][index as usize % width as usize])
            });
        }
        let above_the_dropped = |(level, index): (u32, u64)| Some((level.checked_sub(self.dropped_levels)?, index));
        request.ask_nodes(gather, self.tree.clone(), above_the_dropped);
        Ok(())
    }

    /// The levels of the small tree under each kept node that a query passes through.
    fn dropped_trees(
        &self,
        rules: &TreeRules,
        leaves: &[usize],
        rows_by_part: &[Vec<Vec<RowPlace>>],
        bytes: &[u8],
    ) -> Result<HashMap<u64, Vec<Vec<Digest>>>> {
        let tree_of = |(query, leaf): (usize, &usize)| {
            let leaf_of = |coset| {
                let rows = &rows_by_part[reverse_bits(coset, self.dropped_levels)][query];
                rules.hash_rows(rows.iter().map(|place| place.read(bytes)))
            };
            let digests = (0..rows_by_part.len()).map(leaf_of).collect::<Result<_>>()?;
            Ok(((leaf >> self.dropped_levels) as u64, rules.levels_from(digests)?))
        };
        leaves.par_iter().enumerate().map(tree_of).collect()
    }
}

impl Hasher<'_> {
    /// All the leaves.
    fn leaves(&self, attempt: &mut Attempt) -> Result<Memory> {
        let size = self.rules.hash.digest_len();
        let mut leaves = allocate(attempt, self.part_len << self.log_parts)?;
        for part in 0..1 << self.log_parts {
            self.hash(
                attempt,
                part,
                Output { memory: &mut leaves, start: part * size, stride: size << self.log_parts },
            )?;
        }
        Ok(leaves)
    }

    /// For each row of a part, the node at `level` that covers this row of the `2^level` parts from `first` on.
    fn merged(&self, attempt: &mut Attempt, first: usize, level: u32) -> Result<Memory> {
        let hash = &self.rules.hash;
        let size = hash.digest_len();
        let Some(below) = level.checked_sub(1) else {
            let mut leaves = allocate(attempt, self.part_len)?;
            self.hash(attempt, first, Output::packed(&mut leaves, size))?;
            return Ok(leaves);
        };
        let children = [self.merged(attempt, first, below)?, self.merged(attempt, first + (1 << below), below)?];
        let mut pairs = allocate(attempt, 2 * self.part_len)?;
        for (side, nodes) in children.into_iter().enumerate() {
            let to = Output { memory: &mut pairs, start: side * size, stride: 2 * size };
            attempt.pipeline.step(|backend| backend.scatter(nodes.view(), size, size, to))?;
        }
        let mut parents = allocate(attempt, self.part_len)?;
        let merges = Levels::of_pairs(hash.instance(), self.part_len / size, 0);
        attempt.pipeline.step(|backend| backend.reduce(&merges, Children::Apart(pairs.view()), &mut parents))?;
        Ok(parents)
    }

    /// Hashes the rows of one part, in natural order.
    fn hash(&self, attempt: &mut Attempt, part: usize, to: Output) -> Result<()> {
        let stored = attempt.part_of_each(self.polynomials, reverse_bits(part, self.log_parts), self.log_parts)?;
        if self.rules.is_lifted {
            return attempt.pipeline.hash_lifted(&self.rules.hash, &Vec::from_iter(&stored), to);
        }
        // This pass also converts the words for a byte hash, at no cost.
        let natural = Layout::default().encoding(self.rules.words);
        let matrices = stored.into_iter().map(|matrix| attempt.pipeline.rearrange(matrix, natural));
        let matrices = matrices.collect::<Result<Vec<_>>>()?;
        let rows: Vec<_> =
            matrices.iter().map(|matrix| attempt.pipeline.admit(&self.rules.rows_of(matrix).0)).collect();
        rows.iter().try_for_each(|rows| rows.check(&self.rules.hash))?;
        attempt.pipeline.step(|backend| hash_into(backend, self.rules.hash.instance(), &rows, to))
    }
}

fn allocate(attempt: &mut Attempt, len: usize) -> Result<Memory> {
    attempt.pipeline.step(|backend| backend.allocate(len))
}
