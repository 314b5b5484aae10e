//! Searches on the CPU.

mod groups;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use self::groups::{digests, group_len};
use super::{Cpu, bytes_mut, merges_per_task};
use crate::backend::{Autolykos, Candidates, Keep, Memory, Problem, Scanner, Searches};
use crate::types::nonce::autolykos::{ENTRY_BYTES, Puzzle};
use crate::types::nonce::target::Rule;
use crate::{Result, Template};

fn nonces_per_task(problem: &Problem) -> usize {
    let count = (merges_per_task(problem.hash()) as f64 / problem.merges_per_nonce()).ceil() as usize;
    count.next_multiple_of(group_len(problem))
}

impl Searches for Cpu {
    fn hash_nonces(&mut self, template: &Template, first: u64, out: &mut Memory) -> Result<()> {
        let problem = &Problem::Template(template);
        let group_len = group_len(problem);
        let per_task = nonces_per_task(problem);
        let groups = bytes_mut(out)?.par_chunks_mut(group_len * template.prefix.digest_len());
        (groups.enumerate().with_min_len(per_task / group_len))
            .for_each_init(|| digests(problem), |write, (i, slots)| write(first + (i * group_len) as u64, slots));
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
        let digest_len = problem.check()?.digest_len;
        let size = nonces_per_task(problem) as u64;
        Ok(Box::new(Tasks { problem, rule, keep, digest_len, size, threads: self.parallelism() }))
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
    digest_len: usize,
    size: u64,
    threads: u64,
}

impl Scanner for Tasks<'_> {
    fn smallest_slice(&self) -> u64 {
        self.size * self.threads
    }

    fn scan(&mut self, first: u64, count: u64) -> Result<Candidates> {
        let next = AtomicU64::new(0);
        let end = AtomicU64::new(count);
        let group_len = group_len(self.problem);
        let work = |_| {
            let mut write = digests(self.problem);
            let mut hits = Vec::new();
            let mut slots = vec![0; group_len * self.digest_len];
            loop {
                let start = next.fetch_add(self.size, Relaxed);
                let task = start..end.load(Relaxed).min(start + self.size);
                if task.is_empty() {
                    return hits;
                }
                for start in task.clone().step_by(group_len) {
                    let slots = &mut slots[..group_len.min((task.end - start) as usize) * self.digest_len];
                    write(first + start, slots);
                    let found = slots.chunks_exact(self.digest_len).zip(start..).filter(|(d, _)| self.rule.accepts(d));
                    hits.extend(found.map(|(_, index)| index));
                    if let (Keep::Lowest, Some(&index)) = (self.keep, hits.first()) {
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
