//! The tree whose leaves are in bit-reversed order, as Plonky3's are.
//!
//! Coset `j` of every matrix, whatever its height, lies under node `j` of one level. So without the whole LDEs the tree
//! is built as a subtree for each coset, and the host merges their roots.

use super::{Nodes, log_height, log_parts};
use crate::backend::Memory;
use crate::stark::answer::Request;
use crate::stark::gather::Gather;
use crate::stark::{Attempt, Commitment, MemoryPlan, Polynomials, TreeRules};
use crate::{Digest, Matrix, Result, Tree};

#[derive(Clone, Debug)]
pub struct Subtrees {
    /// One for the whole LDEs, or one for each coset. The leanest plan drops them.
    subtrees: Vec<Option<Tree>>,
    /// The levels from the subtrees' roots up.
    top: Vec<Vec<Digest>>,
}

impl Subtrees {
    /// The tree and its cap. `leaves` is the digests of all rows, if those are known already.
    pub fn build(
        attempt: &mut Attempt,
        rules: &TreeRules,
        polynomials: &[Polynomials],
        mut leaves: Option<Memory>,
    ) -> Result<(Nodes, Vec<Digest>)> {
        let log_parts = log_parts(attempt);
        let mut subtrees = Vec::new();
        let mut roots = Vec::new();
        let mut cap = Vec::new();
        for part in 0..1 << log_parts {
            let subtree = match leaves.take() {
                Some(leaves) => {
                    let pending = attempt.pipeline.tree_over(&rules.hash, leaves)?;
                    attempt.pipeline.wait(pending)?
                }
                None => {
                    let matrices = attempt.part_of_each(polynomials, part, log_parts)?;
                    subtree_of(attempt, rules, &matrices)?
                }
            };
            if rules.cap_height > log_parts {
                cap.extend(subtree.cap(rules.cap_height - log_parts)?);
            }
            roots.push(subtree.root());
            subtrees.push((attempt.plan != MemoryPlan::Least).then_some(subtree));
        }

        let top = rules.levels_from(roots)?;
        if let Some(level) = log_parts.checked_sub(rules.cap_height) {
            cap.clone_from(&top[level as usize]);
        }
        Ok((Nodes::Subtrees(Self { subtrees, top }), cap))
    }

    /// Asks for the rows and nodes of `request`, and tells it where they will be.
    pub fn ask(
        &self,
        attempt: &mut Attempt,
        commitment: &Commitment,
        request: &mut Request,
        gather: &mut Gather,
    ) -> Result<()> {
        let log_parts = self.subtrees.len().ilog2();
        let depth = log_height(attempt, &commitment.polynomials) - log_parts;
        for (part, kept) in self.subtrees.iter().enumerate() {
            let matrices = attempt.part_of_each(&commitment.polynomials, part, log_parts)?;
            let subtree = kept.clone().map_or_else(|| subtree_of(attempt, &commitment.rules, &matrices), Ok)?;
            request.ask_rows(gather, matrices, part, log_parts);
            request.ask_nodes(gather, subtree, |(level, index)| {
                let width = 1 << depth.checked_sub(level).filter(|&above| above > 0)?;
                (index / width == part as u64).then_some((level, index % width))
            });
            if log_parts > 0 {
                gather.fetch(attempt.pipeline)?;
            }
        }
        request.add_nodes(gather, |(level, index)| Some(self.top[level.checked_sub(depth)? as usize][index as usize]));
        Ok(())
    }
}

fn subtree_of(attempt: &mut Attempt, rules: &TreeRules, matrices: &[Matrix]) -> Result<Tree> {
    let rows: Vec<_> = matrices.iter().map(|matrix| rules.rows_of(matrix)).collect();
    let pending = attempt.pipeline.commit(&rules.hash, &rows)?;
    attempt.pipeline.wait(pending)
}
