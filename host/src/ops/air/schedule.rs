//! Puts the values in order, and cuts that order into chunks that share nothing.
//!
//! The constraints go depth first, in the order that they were asserted. Slots are scarce, so a cheap value is
//! computed again rather than kept for long.

use std::cmp::Reverse;

use super::value::{Value, ValueId};

/// A value is cheap if it takes at most this many instructions from cells.
const CHEAP: u32 = 2;
/// A cheap value is forgotten when it has not been used for this many steps.
const MEMORY_STEPS: usize = 48;
/// The least length of a chunk. A chunk starts by waiting for its cells, and ends by storing its sums.
const CHUNK_STEPS: usize = 64;
/// A chunk must be this much longer for each level of each value that the next would have to compute again.
const STEPS_PER_LIVE_LEVEL: usize = 8;

/// Computes a value from the latest results of its operands.
#[derive(Clone, Copy)]
pub struct Step {
    pub value: ValueId,
    pub is_folded: bool,
}

/// The chunks, of which there is at least one. Each of `roots` is folded in exactly one step.
pub fn schedule(values: &[Value], roots: &[ValueId]) -> Vec<Vec<Step>> {
    let plan = Plan::new(values, roots);
    let whole = plan.walk(&[], usize::MAX).expect("there is no limit");
    let live = plan.live_levels(&whole.steps);
    let budget = whole.steps.len() + whole.steps.len() / 8;
    // Cuts may add an eighth to the work. Where they would add more, there are fewer of them, and in the end none.
    let walk = (0..).find_map(|attempt| {
        let mut cuts = Vec::new();
        let mut start = 0;
        for (root, &at) in whole.root_starts.iter().enumerate() {
            let length = (CHUNK_STEPS + STEPS_PER_LIVE_LEVEL * live[at]) << (2 * attempt);
            if at - start >= length && at < whole.steps.len() {
                cuts.push(root);
                start = at;
            }
        }
        plan.walk(&cuts, budget)
    });
    let Walk { steps, chunk_starts, .. } = walk.expect("the search is endless");
    let ends = chunk_starts.iter().skip(1).copied().chain([steps.len()]);
    chunk_starts.iter().zip(ends).map(|(&start, end)| steps[start..end].to_vec()).collect()
}

/// What is known before any order is tried.
struct Plan<'a> {
    values: &'a [Value],
    roots: Vec<ValueId>,
    /// For each value, the number of instructions on its longest path from a cell.
    depths: Vec<u32>,
    is_cheap: Vec<bool>,
    /// For each cell, a root that reads nothing else, such as the check that it is a bit. That runs when another
    /// constraint has loaded the cell, which saves an eighth of Keccak's loads.
    riders: Vec<Option<ValueId>>,
}

/// One order.
struct Walk {
    steps: Vec<Step>,
    /// The step at which the work on each root starts.
    root_starts: Vec<usize>,
    chunk_starts: Vec<usize>,
    /// For each value, the last step that computed or used it.
    last_steps: Vec<Option<usize>>,
    /// The roots that no step has folded yet.
    is_due: Vec<bool>,
}

impl<'a> Plan<'a> {
    fn new(values: &'a [Value], roots: &[ValueId]) -> Self {
        let mut depths = vec![0; values.len()];
        let mut costs = vec![0u32; values.len()];
        for (id, value) in values.iter().enumerate().filter(|(_, value)| !value.is_cell()) {
            depths[id] = 1 + value.operands().iter().map(|&operand| depths[operand]).max().unwrap_or(0);
            costs[id] = value.operands().iter().fold(1, |cost, &operand| costs[operand].saturating_add(cost));
        }
        let only_cell = |root: ValueId| {
            let (&first, others) = values[root].operands().split_first()?;
            (values[first].is_cell() && others.iter().all(|&other| other == first)).then_some(first)
        };
        let mut riders = vec![None; values.len()];
        let mut roots = roots.to_vec();
        roots
            .iter()
            .filter_map(|&root| Some((only_cell(root)?, root)))
            .for_each(|(cell, root)| riders[cell] = Some(root));
        roots.sort_by_key(|&root| only_cell(root).is_some());
        Self { values, roots, depths, is_cheap: costs.iter().map(|&cost| cost <= CHEAP).collect(), riders }
    }

    /// The order with a new chunk before each of the roots numbered in `cuts`, unless it exceeds `budget` steps.
    fn walk(&self, cuts: &[usize], budget: usize) -> Option<Walk> {
        let last_steps = vec![None; self.values.len()];
        let is_due = vec![false; self.values.len()];
        let mut walk = Walk { steps: Vec::new(), root_starts: Vec::new(), chunk_starts: vec![0], last_steps, is_due };
        self.roots.iter().for_each(|&root| walk.is_due[root] = true);
        for (index, &root) in self.roots.iter().enumerate() {
            walk.root_starts.push(walk.steps.len());
            if cuts.binary_search(&index).is_ok() {
                walk.chunk_starts.push(walk.steps.len());
            }
            if walk.is_due[root] {
                self.visit(&mut walk, root);
            }
            if walk.steps.len() > budget {
                return None;
            }
        }
        Some(walk)
    }

    /// Computes `root`, after the operands that are not at hand.
    fn visit(&self, walk: &mut Walk, root: ValueId) {
        let mut stack = vec![(root, false)];
        while let Some((id, has_operands)) = stack.pop() {
            if has_operands {
                self.emit(walk, id);
                for rider in self.values[id].operands().iter().filter_map(|&operand| self.riders[operand]) {
                    if walk.is_due[rider] {
                        self.emit(walk, rider);
                    }
                }
            } else if !self.is_at_hand(walk, id) {
                stack.push((id, true));
                // The deepest operand goes first, so that the others need not wait in slots for it.
                let mut operands = self.values[id].operands().to_vec();
                operands.sort_by_key(|&operand| Reverse(self.depths[operand]));
                stack.extend(operands.iter().rev().map(|&operand| (operand, false)));
            }
        }
    }

    fn is_at_hand(&self, walk: &Walk, id: ValueId) -> bool {
        let in_chunk = walk.last_steps[id].filter(|step| walk.chunk_starts.last().is_some_and(|start| step >= start));
        self.values[id].is_cell()
            || in_chunk.is_some_and(|step| !self.is_cheap[id] || walk.steps.len() - step <= MEMORY_STEPS)
    }

    fn emit(&self, walk: &mut Walk, value: ValueId) {
        for &id in self.values[value].operands().iter().chain([&value]) {
            walk.last_steps[id] = Some(walk.steps.len());
        }
        walk.steps.push(Step { value, is_folded: std::mem::take(&mut walk.is_due[value]) });
    }

    /// Before each step, and after the last, the total depth of the values that are computed, still needed and not cheap.
    fn live_levels(&self, steps: &[Step]) -> Vec<usize> {
        let mut counts = vec![0; steps.len() + 1];
        let mut is_live = vec![false; self.values.len()];
        let depth_if = |is_counted: bool, id: ValueId| if is_counted { self.depths[id] as usize } else { 0 };
        for (at, step) in steps.iter().enumerate().rev() {
            counts[at] = counts[at + 1] - depth_if(std::mem::take(&mut is_live[step.value]), step.value);
            for &operand in self.values[step.value].operands().iter().filter(|&&operand| !self.is_cheap[operand]) {
                counts[at] += depth_if(!std::mem::replace(&mut is_live[operand], true), operand);
            }
        }
        counts
    }
}
