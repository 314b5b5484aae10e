//! Building the levels of a tree, and reading its nodes.

use hashgrove_kernels::abi::INNER;
use rayon::prelude::*;

use super::{Cpu, bytes_mut, check_records, merges_per_task};
use crate::Result;
use crate::backend::{Children, Copies, Levels, Memory, Odd, Trees, View};
use crate::types::hash::Instance;

/// Tasks for each thread in a large job, so that all finish at about the same time.
const TASKS_PER_THREAD: usize = 16;

impl Trees for Cpu {
    fn sort_pairs(&mut self, nodes: View, size: usize) -> Result<Memory> {
        let mut sorted = self.copy_of(nodes)?;
        bytes_mut(&mut sorted)?.par_chunks_exact_mut(2 * size).with_min_len(1 << 12).for_each(|pair| {
            let (left, right) = pair.split_at_mut(size);
            if left > right {
                left.swap_with_slice(right);
            }
        });
        Ok(sorted)
    }

    fn reduce(&mut self, levels: &Levels, children: Children, nodes: &mut Memory) -> Result<()> {
        build_levels(*levels, children, bytes_mut(nodes)?)
    }

    fn gather(&mut self, leaves: View, nodes: View, size: usize, indices: &[u64]) -> Result<Vec<u8>> {
        let leaves = leaves.on_host()?;
        let nodes = nodes.on_host()?;
        let node = |&index: &u64| {
            &(if index & INNER == 0 { leaves } else { nodes })[(index & !INNER) as usize * size..][..size]
        };
        Ok(indices.iter().flat_map(node).copied().collect())
    }
}

/// Builds all of `levels`. Children from outside the tree are checked first.
fn build_levels(mut levels: Levels, mut children: Children, nodes: &mut [u8]) -> Result<()> {
    let size = levels.instance.digest_len;
    if let (Children::Apart(view), Some(field)) = (children, levels.instance.hash.field()) {
        check_records(field, view.on_host()?, size, 0)?;
    }
    while levels.depth > 0 {
        let (nodes, below) = match children {
            Children::Apart(view) => (&mut *nodes, view.on_host()?),
            Children::Inner(at) => {
                let (above, below) = nodes.split_at_mut(at * size);
                (above, &*below)
            }
        };
        let built = build_tiles(&levels, &below[..levels.width * size], nodes);
        (levels, children) = levels.after(built);
    }
    Ok(())
}

/// Builds some of `levels` in one parallel pass, a subtree a task, and says how many.
fn build_tiles(levels: &Levels, children: &[u8], mut nodes: &mut [u8]) -> u32 {
    let size = levels.instance.digest_len;
    let for_each_thread = levels.width / (TASKS_PER_THREAD * rayon::current_num_threads());
    let tile = for_each_thread.max(merges_per_task(levels.instance.hash)).next_power_of_two().max(2);
    let depth = levels.depth.min(tile.ilog2());
    let mut tiles: Vec<_> = children.chunks(tile * size).map(|children| (children, Vec::new())).collect();
    let each_level: Vec<_> = (0..depth).map(|built| levels.after(built).0).collect();
    for (level, built) in each_level.iter().zip(1..) {
        // Each level lies before the one below it.
        let (above, parents) = std::mem::take(&mut nodes).split_at_mut(level.parents_at * size);
        let parts = parents[..level.width.div_ceil(2) * size].chunks_mut((tile >> built) * size);
        tiles.iter_mut().zip(parts).for_each(|((_, parents), part)| parents.push(part));
        nodes = above;
    }
    tiles.into_par_iter().with_max_len(1).for_each(|(mut children, parts)| {
        for (level, parents) in each_level.iter().zip(parts) {
            build_level(level, children, parents);
            children = parents;
        }
    });
    depth
}

/// Builds the parents of a run of children that starts at an even index of the first of `levels`.
fn build_level(levels: &Levels, children: &[u8], parents: &mut [u8]) {
    let Instance { hash, params, digest_len: size } = levels.instance;
    let merge = hash.routines().merge;
    let (paired, last) = parents.split_at_mut(children.len() / (2 * size) * size);
    let (pairs, odd) = children.split_at(2 * paired.len());
    merge(params, pairs, paired);
    match levels.odd {
        _ if odd.is_empty() => {}
        Odd::Promote => last.copy_from_slice(odd),
        Odd::Duplicate => merge(params, &odd.repeat(2), last),
        Odd::Pad(pads) => merge(params, &[odd, &pads[..size]].concat(), last),
    }
}
