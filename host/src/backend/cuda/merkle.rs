//! Building the levels of a tree, and reading its nodes.

use hashgrove_kernels::abi::{
    self, GatherArgs, INNER, ReduceArgs, ReduceByArgs, ReducePow2Args, ReduceSlicedArgs, SortPairsArgs, Span,
};
use hashgrove_kernels::registry::modules;

use super::plan::{Kind, Planner};
use super::runtime::launch::LaunchConfig;
use super::runtime::stream::{part, rest};
use super::{Gpu, Job};
use crate::backend::{Children, Copies, Levels, Memory, Odd, Trees, View, level_width, zeros};
use crate::types::hash::Instance;
use crate::{Hash, Result};

impl Trees for Job<'_> {
    fn sort_pairs(&mut self, nodes: View, size: usize) -> Result<Memory> {
        let sorted = self.allocate(nodes.len())?;
        let width = (nodes.len() / size) as u64;
        let nodes = self.span(nodes)?;
        let out = self.span(sorted.view())?;
        let sort = SortPairsArgs { nodes, width, digest_bytes: size as u64, out };
        // SAFETY: both spans hold `width` nodes.
        unsafe { self.launch(&modules::COMMON, &sort, LaunchConfig::of(width.div_ceil(2))) }?;
        Ok(sorted)
    }

    fn reduce(&mut self, levels: &Levels, children: Children, nodes: &mut Memory) -> Result<()> {
        let nodes = self.span(nodes.view())?;
        let (children, fault) = match children {
            Children::Apart(view) => (self.span(view)?, self.fault(levels.instance.hash.field())),
            Children::Inner(at) => (rest(nodes, at * levels.instance.digest_len), Span::default()),
        };
        let params = self.params(levels.instance)?;
        self.reduce_spans(*levels, params, children, nodes, fault)
    }

    fn gather(&mut self, leaves: View, nodes: View, size: usize, indices: &[u64]) -> Result<Vec<u8>> {
        let leaves = self.span(leaves)?;
        let nodes = self.span(nodes)?;
        self.gather_spans(leaves, nodes, size, indices)
    }
}

impl Job<'_> {
    pub(super) fn gather_spans(&mut self, leaves: Span, nodes: Span, size: usize, indices: &[u64]) -> Result<Vec<u8>> {
        let is_inside =
            |&index: &u64| (index & !INNER) < (if index & INNER == 0 { leaves } else { nodes }).len_bytes / size as u64;
        assert!(indices.iter().all(is_inside), "a node is outside its tree");
        let mut bytes = zeros(indices.len() * size)?;
        let out = self.scratch(bytes.len())?;
        let indices = self.upload_small(bytemuck::cast_slice(indices))?;
        let gather = GatherArgs { leaves, nodes, indices, digest_bytes: size as u64, out };
        // SAFETY: every index is inside its span, and there is room for every node.
        unsafe { self.launch(&modules::COMMON, &gather, LaunchConfig::of(out.len_bytes / 4)) }?;
        self.download(out, &mut bytes)?;
        Ok(bytes)
    }

    /// Only the first launch is given `fault`: a promoted child would be reported again under another index.
    pub(super) fn reduce_spans(
        &mut self,
        mut levels: Levels,
        params: Span,
        mut children: Span,
        nodes: Span,
        mut fault: Span,
    ) -> Result<()> {
        let Instance { hash, digest_len: size, .. } = levels.instance;
        let planner = self.gpu.planner(hash);
        let (odd, mut pads) = match levels.odd {
            Odd::Promote => (abi::PROMOTE, Span::default()),
            Odd::Duplicate => (abi::DUPLICATE, Span::default()),
            // Where every level is even, no pad is read.
            Odd::Pad(_) if levels.width.trailing_zeros() >= levels.depth => (abi::PAD, Span::default()),
            Odd::Pad(pads) => (abi::PAD, self.upload_small(&pads[..levels.depth as usize * size])?),
        };
        while levels.depth > 0 {
            let kind = planner.kind(levels.width as u64);
            let max_threads = self.gpu.hash_kernel(hash, kind.kernel())?.max_threads;
            let step = planner.step(levels.width as u64, levels.depth, max_threads);
            let reduce = ReduceArgs {
                hash: params,
                children: part(children, 0, levels.width * size),
                width: levels.width as u64,
                nodes: part(nodes, 0, (levels.parents_at + level_width(levels.width, 1)) * size),
                parents_at: levels.parents_at as u64,
                tile: step.tile,
                tile_depth: step.tile_depth.into(),
                depth: step.depth.into(),
                arrivals: self.arrivals(),
                odd,
                pads,
                fault: std::mem::take(&mut fault),
            };
            // SAFETY: the spans hold the children and their parents, higher levels lie before those (as a heap
            // above any power of two), and the planner gives a launch for its own tile and depth.
            unsafe {
                match kind {
                    Kind::Reduce => self.launch_hash(hash, &reduce, step.config),
                    Kind::ReducePow2 => self.launch_hash(hash, &ReducePow2Args { levels: reduce }, step.config),
                    Kind::ReduceSliced => self.launch_hash(hash, &ReduceSlicedArgs { levels: reduce }, step.config),
                    Kind::ReduceByTeams => self.launch_hash(hash, &ReduceByArgs { levels: reduce }, step.config),
                }
            }?;
            let (remaining, Children::Inner(at)) = levels.after(step.depth) else { break };
            levels = remaining;
            children = rest(nodes, at * size);
            pads = rest(pads, (step.depth as usize * size).min(pads.len_bytes as usize));
        }
        Ok(())
    }
}

impl Gpu {
    /// Loads the kernels that commit with `hash` and open the tree, ahead of their first launch.
    #[cfg(feature = "formats")]
    pub fn load_tree_kernels(&self, hash: &Hash) -> Result<()> {
        use abi::{Arguments, RowsArgs};

        for kernel in [RowsArgs::KERNEL, ReduceArgs::KERNEL, ReduceByArgs::KERNEL] {
            if hash.module().kernels.contains(&kernel) {
                self.hash_kernel(hash, kernel)?;
            }
        }
        self.kernel(&modules::COMMON, GatherArgs::KERNEL).map(drop)
    }

    /// The leaf counts above which the launches for a tree change their kind.
    pub fn plan_boundaries(&self, hash: &Hash) -> Vec<usize> {
        self.planner(hash).boundaries()
    }

    fn planner(&self, hash: &Hash) -> Planner {
        Planner::new(hash, self.multiprocessors(), self.choices().uses_teams)
    }
}
