//! Searches on the CPU.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Autolykos, Candidates, Keep, Problem, Scanner, Searches};
use crate::backend::cpu::{bytes_mut, merges_per_task};
use crate::backend::{Cpu, Memory};
use crate::nonce::autolykos::{ENTRY_BYTES, Puzzle};
use crate::nonce::target::Rule;
use crate::{Result, Template};

fn nonces_per_task(problem: &Problem) -> usize {
    (merges_per_task(problem.hash()) as f64 / problem.merges_per_nonce()).ceil() as usize
}

impl Searches for Cpu {
    fn hash_nonces(&mut self, template: &Template, first: u64, digests: &mut Memory) -> Result<()> {
        let (size, per_task) = (template.prefix.digest_len(), nonces_per_task(&Problem::Template(template)));
        bytes_mut(digests)?.par_chunks_mut(size).enumerate().with_min_len(per_task).for_each_init(
            || template.digests(),
            |digest, (i, slot)| slot.copy_from_slice(digest(first + i as u64).as_bytes()),
        );
        Ok(())
    }

    fn scanner<'a>(
        &'a mut self,
        problem: &'a Problem,
        rule: &'a Rule,
        keep: Keep,
        _: u128,
    ) -> Result<Box<dyn Scanner + 'a>> {
        if let Problem::Autolykos(Autolykos { table: Some((table, _)), .. }) = problem {
            table.on_host()?;
        }
        Ok(Box::new(Tasks { problem, rule, keep, size: nonces_per_task(problem) as u64, threads: self.parallelism() }))
    }

    fn fill_table(&mut self, puzzle: Puzzle, elements: Range<usize>, table: &mut Memory) -> Result<()> {
        let entries = &mut bytes_mut(table)?.as_chunks_mut::<ENTRY_BYTES>().0[elements.clone()];
        let entries = entries.par_iter_mut().zip(elements);
        entries.for_each_init(|| puzzle.entries(), |compute, (entry, index)| *entry = compute(index as u32));
        Ok(())
    }

    fn needs_table(&self) -> bool {
        false
    }

    fn parallelism(&self) -> u64 {
        rayon::current_num_threads() as u64
    }
}

/// Threads take tasks of `size` nonces in ascending order, so all work near the lowest hit.
struct Tasks<'a> {
    problem: &'a Problem<'a>,
    rule: &'a Rule,
    keep: Keep,
    size: u64,
    threads: u64,
}

impl Scanner for Tasks<'_> {
    fn smallest_slice(&self) -> u64 {
        self.size * self.threads
    }

    fn scan(&mut self, first: u64, count: u64) -> Result<Candidates> {
        let (next, end) = (AtomicU64::new(0), AtomicU64::new(count));
        let work = |_| {
            let (mut digest, mut hits) = (self.problem.digests(), Vec::new());
            loop {
                let start = next.fetch_add(self.size, Relaxed);
                let task = start..end.load(Relaxed).min(start + self.size);
                if task.is_empty() {
                    return hits;
                }
                for index in task.filter(|index| self.rule.accepts(digest(first + index).as_bytes())) {
                    hits.push(index);
                    if self.keep == Keep::Lowest {
                        end.fetch_min(index, Relaxed);
                        return hits;
                    }
                }
            }
        };
        let workers = self.threads.min(count.div_ceil(self.size));
        let hits: Vec<u64> = (0..workers).into_par_iter().flat_map_iter(work).collect();
        Ok(match (self.keep, hits.iter().min()) {
            (Keep::Lowest, Some(&lowest)) => Candidates::Lowest(lowest),
            _ => Candidates::All(hits),
        })
    }
}
