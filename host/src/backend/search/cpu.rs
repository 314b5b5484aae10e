//! Searches on the CPU.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Autolykos, Candidates, Keep, Problem, Scanner, Searches};
use crate::backend::cpu::{MAX_GROUP_BYTES, bytes_mut, merges_per_task};
use crate::backend::{Cpu, Memory};
use crate::hash::Instance;
use crate::nonce::autolykos::{ENTRY_BYTES, Puzzle};
use crate::nonce::target::Rule;
use crate::{Encoding, Result, Template};

fn nonces_per_task(problem: &Problem) -> usize {
    let count = (merges_per_task(problem.hash()) as f64 / problem.merges_per_nonce()).ceil() as usize;
    count.next_multiple_of(group_len(problem))
}

/// How many nonces are tried at once.
fn group_len(problem: &Problem) -> usize {
    let group_len = problem.hash().routines().group_len;
    match problem {
        Problem::Template(template) if template.rest.len() > MAX_GROUP_BYTES / group_len => 1,
        Problem::Template(_) | Problem::Permutation(_) => group_len,
        Problem::Autolykos(_) => 1,
    }
}

/// Writes the digests of the nonces from the one that it is given, as many as fit: a group at most.
type Digests<'a> = Box<dyn FnMut(u64, &mut [u8]) + 'a>;

/// [`Problem::digests`] for groups, where the problem has them.
fn digests<'a>(problem: &'a Problem) -> Digests<'a> {
    let (hash, group_len) = (problem.hash(), group_len(problem));
    match (problem, hash.field().zip(hash.routines().permutation.as_ref())) {
        (Problem::Template(template), _) if group_len > 1 => {
            let Instance { value, digest_len, .. } = template.prefix.instance();
            let mut copies = Copies::new(template.rest.clone(), template.offset, group_len);
            let word = |nonce| template.montgomery.map_or(nonce, |field| field.id().montgomery(nonce));
            Box::new(move |first, digests| {
                let messages = copies.with((0..digests.len() / digest_len).map(|i| word(first + i as u64)));
                (hash.routines().hash_many)(value, &messages, Encoding::Canonical.id(), digests);
            })
        }
        (Problem::Permutation(permutation), Some((field, routines))) if group_len > 1 => {
            let (size, mut state) = (field.element_len(), permutation.state.clone());
            state[permutation.nonce_lane] = 0;
            let words = state.iter().flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect();
            let mut copies = Copies::new(words, permutation.nonce_lane * size, group_len);
            Box::new(move |first, outputs| {
                let states = copies.with((0..outputs.len() / size).map(|i| first + i as u64));
                (routines.permute_many)(hash.value(), &states, permutation.output_lane, outputs);
            })
        }
        _ => {
            let mut digest = problem.digests();
            Box::new(move |nonce, slot| slot.copy_from_slice(digest(nonce).as_bytes()))
        }
    }
}

/// Copies of a message that has zeros for a nonce at `offset`.
struct Copies {
    message: Vec<u8>,
    offset: usize,
    copies: Vec<u8>,
}

impl Copies {
    fn new(message: Vec<u8>, offset: usize, count: usize) -> Self {
        Self { copies: message.repeat(count), message, offset }
    }

    /// The message under each of `nonces`. Their bytes past the room for a nonce are zero, and change nothing.
    fn with(&mut self, nonces: impl Iterator<Item = u64>) -> Vec<&[u8]> {
        let copies = self.copies.chunks_exact_mut(self.message.len()).zip(nonces).map(|(copy, nonce)| {
            let bytes = self.message[self.offset..].iter().zip(nonce.to_le_bytes());
            copy[self.offset..].iter_mut().zip(bytes).for_each(|(slot, (old, new))| *slot = old | new);
            &*copy
        });
        copies.collect()
    }
}

impl Searches for Cpu {
    fn hash_nonces(&mut self, template: &Template, first: u64, out: &mut Memory) -> Result<()> {
        let problem = &Problem::Template(template);
        let (group_len, per_task) = (group_len(problem), nonces_per_task(problem));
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
        let (digest_len, size) = (problem.check()?.digest_len, nonces_per_task(problem) as u64);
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
        let (next, end, group_len) = (AtomicU64::new(0), AtomicU64::new(count), group_len(self.problem));
        let work = |_| {
            let (mut write, mut hits) = (digests(self.problem), Vec::new());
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
