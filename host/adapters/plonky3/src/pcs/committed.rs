//! A commitment to the extensions of several matrices.
//!
//! Block `j` of every matrix, whatever its height, lies under node `j` of one level of the tree. So without the whole
//! extensions the tree is built in *parts*, a block at a time, and the host merges their roots.

use hashgrove::{Digest, Encoding, Field, Hash, Matrix, Pipeline, Result, Tree};
use p3_matrix::Matrix as _;
use p3_matrix::dense::RowMajorMatrix;

use super::{Columns, MemoryPlan, Scheme, TreeRules};
use crate::Element;
use crate::element::{dense_rows, layout, upload};

#[derive(Clone, Debug)]
pub struct Committed {
    pub columns: Vec<Columns>,
    hash: Hash,
    /// The tree has `2^log_height` leaves.
    pub log_height: u32,
    /// The subtree of each part, unless it has been dropped. There is one part, or one for each block.
    subtrees: Vec<Option<Tree>>,
    /// The levels from the roots of the parts up.
    top: Vec<Vec<Digest>>,
    pub cap: Vec<Digest>,
}

/// Plonky3's byte hashes take the Montgomery words of a 31-bit field unconverted.
fn takes_words(hash: &Hash, field: Field) -> bool {
    hash.field().is_none() && field.element_len() == 4
}

impl Committed {
    /// Builds the tree, and waits for its cap. The columns were made with `plan`, and there are some.
    pub fn new(
        pipeline: &mut Pipeline,
        scheme: &Scheme,
        rules: &TreeRules,
        plan: MemoryPlan,
        columns: Vec<Columns>,
    ) -> Result<Self> {
        Self::with_tree(pipeline, scheme, rules, plan, columns, None)
    }

    /// The commitment to one trace on the host. Where it can, the device works on the trace as it arrives.
    pub fn of_trace<F: Element>(
        pipeline: &mut Pipeline,
        scheme: &Scheme,
        plan: MemoryPlan,
        trace: &RowMajorMatrix<F>,
    ) -> Result<Self> {
        let (rules, on) = (&scheme.input_trees, scheme.subgroup(trace.height().ilog2())?);
        if plan != MemoryPlan::Fastest || takes_words(&rules.hash, F::FIELD) {
            let columns =
                upload(pipeline, trace).and_then(|values| Columns::new(pipeline, scheme, plan, values, on))?;
            return Self::new(pipeline, scheme, rules, plan, vec![columns]);
        }
        let to = scheme.coset(on.log_size() + scheme.log_blowup())?;
        let (extension, tree) = pipeline.commit_lde(&rules.hash, dense_rows(trace), layout::<F>(), on, to)?;
        let (columns, tree) = (Columns::from_extension(scheme, extension), pipeline.wait(tree)?);
        Self::with_tree(pipeline, scheme, rules, plan, vec![columns], Some(tree))
    }

    /// As [`Self::new`]. `first` is the subtree of the first part, if that has been built.
    fn with_tree(
        pipeline: &mut Pipeline,
        scheme: &Scheme,
        rules: &TreeRules,
        plan: MemoryPlan,
        columns: Vec<Columns>,
        first: Option<Tree>,
    ) -> Result<Self> {
        let log_height = columns.iter().map(|columns| columns.log_len).max().unwrap_or(0) + scheme.log_blowup();
        let log_parts = if plan == MemoryPlan::Fastest { 0 } else { scheme.log_blowup() };
        let (hash, mut subtrees) = (rules.hash.clone(), vec![None; 1 << log_parts]);
        subtrees[0] = first;
        let mut this = Self { columns, hash, log_height, subtrees, top: Vec::new(), cap: Vec::new() };

        let mut level = Vec::new();
        for part in 0..1 << log_parts {
            let matrices = this.matrices(pipeline, scheme, part)?;
            let tree = this.subtree(pipeline, part, &matrices)?;
            if rules.cap_height > log_parts {
                this.cap.extend(tree.cap(rules.cap_height - log_parts)?);
            }
            level.push(tree.root());
            this.subtrees[part] = Some(tree).filter(|_| plan != MemoryPlan::Least);
        }
        while !level.is_empty() {
            let parents =
                level.chunks_exact(2).map(|pair| this.hash.merge(&pair[0], &pair[1])).collect::<Result<_>>()?;
            this.top.push(std::mem::replace(&mut level, parents));
        }
        if let Some(level) = log_parts.checked_sub(rules.cap_height) {
            this.cap = this.top[level as usize].clone();
        }
        Ok(this)
    }

    pub fn digest_len(&self) -> usize {
        self.hash.digest_len()
    }

    pub fn part_count(&self) -> usize {
        self.subtrees.len()
    }

    /// The levels of a subtree above its leaves.
    pub fn part_depth(&self) -> u32 {
        self.log_height - self.part_count().ilog2()
    }

    /// The rows of each matrix that lie under one part.
    pub fn matrices(&self, pipeline: &mut Pipeline, scheme: &Scheme, part: usize) -> Result<Vec<Matrix>> {
        let rows = |columns: &Columns| {
            columns.extension().map_or_else(|| columns.block(pipeline, scheme, part), |all| Ok(all.clone()))
        };
        self.columns.iter().map(rows).collect()
    }

    /// The subtree of a part, which is built from that part's matrices unless it was kept.
    pub fn subtree(&self, pipeline: &mut Pipeline, part: usize, matrices: &[Matrix]) -> Result<Tree> {
        if let Some(tree) = &self.subtrees[part] {
            return Ok(tree.clone());
        }
        let takes_words = takes_words(&self.hash, matrices[0].field());
        let rows = matrices
            .iter()
            .map(Matrix::rows)
            .map(|rows| if takes_words { rows.encoding(Encoding::Canonical) } else { rows });
        let tree = pipeline.commit(&self.hash, &Vec::from_iter(rows))?;
        pipeline.wait(tree)
    }

    /// A node, if it is the root of a part or above those.
    pub fn top_node(&self, (level, index): (u32, u64)) -> Option<Digest> {
        Some(self.top[level.checked_sub(self.part_depth())? as usize][index as usize])
    }
}
