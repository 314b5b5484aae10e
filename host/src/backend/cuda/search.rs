//! Searches on the GPU.

use std::ops::{Range, RangeInclusive};

use hashgrove_kernels::abi::{self, GrindArgs, HitsArgs, NonceArgs, SearchArgs, Span, TableArgs, field_code};
use hashgrove_kernels::hash::autolykos::{ELEMENT_BYTES, reciprocal};
use hashgrove_kernels::registry::modules;

use super::Job;
use super::runtime::launch::LaunchConfig;
use super::runtime::stream::part;
use crate::backend::{Autolykos, Candidates, Keep, MAX_CANDIDATES, Memory, Problem, Scanner, Searches};
use crate::types::nonce::autolykos::{ENTRY_BYTES, Puzzle};
use crate::types::nonce::permutation::Permutation;
use crate::types::nonce::target::{Filter, Rule};
use crate::{Field, Hash, Result, Template};

/// The shortest range for the [`SearchArgs`] kernel, each of whose threads tries many nonces in turn.
const LONG_RANGE: u128 = 1 << 14;
/// How many that is. A thread's set-up costs about as much as a nonce, so it takes the most that
/// still leave this many blocks for each SM: with fewer, the SMs would finish unevenly.
const NONCES_PER_THREAD: RangeInclusive<u64> = 8..=128;
const BLOCKS_PER_SM: u64 = 32;
/// A report's lowest candidate and count, before there is any.
const EMPTY_REPORT: [u64; 2] = [u64::MAX, 0];

/// A kernel with all its arguments but the nonces, and how they are shared out.
enum Kernel {
    Nonce(NonceArgs),
    Search(SearchArgs),
    Grind(GrindArgs),
    Hits(HitsArgs),
}

impl Job<'_> {
    /// The general kernel's arguments, with `bytes` for the template and the nonce at `offset` in them.
    fn nonce_arguments(&mut self, template: &Template, bytes: &[u8], offset: usize) -> Result<NonceArgs> {
        Ok(NonceArgs {
            hash: self.params(template.prefix.instance())?,
            template: self.upload_small(bytes)?,
            offset: offset as u64,
            montgomery: field_code(template.montgomery.map(Field::id)),
            ..NonceArgs::default()
        })
    }

    fn template_kernel(&mut self, template: &Template, filter: Filter, count: u128) -> Result<Kernel> {
        let Template { prefix, rest, offset, montgomery, .. } = template;
        let filtered = |job| NonceArgs { word: filter.start as u64 / 4, mask: filter.mask, bound: filter.bound, ..job };
        let suits_search = filter.start == 0 && montgomery.is_none() && count >= LONG_RANGE;
        Ok(match (prefix.routines().last_block)(&prefix.midstate, rest).filter(|_| suits_search) {
            Some((block, start)) => {
                let job = filtered(self.nonce_arguments(template, &block, start + offset)?);
                Kernel::Search(SearchArgs { job, len_bytes: rest.len() as u64, per_thread: 0 })
            }
            None => Kernel::Nonce(filtered(self.nonce_arguments(template, rest, *offset)?)),
        })
    }

    fn grind_kernel(&mut self, permutation: &Permutation) -> Result<Kernel> {
        Ok(Kernel::Grind(GrindArgs {
            hash: self.params(permutation.hash.instance())?,
            state: self.upload_small(bytemuck::cast_slice(&permutation.state))?,
            nonce_lane: permutation.nonce_lane as u64,
            output_lane: permutation.output_lane as u64,
            mask: permutation.mask(),
            ..GrindArgs::default()
        }))
    }

    fn hits_kernel(&mut self, Autolykos { puzzle, message, table }: Autolykos, filter: Filter) -> Result<Kernel> {
        let (table, _) = table.expect("a back end that needs a table is given one");
        Ok(Kernel::Hits(HitsArgs {
            table: self.span(table)?,
            reciprocal: reciprocal(puzzle.table_size()),
            first_template: self.upload_small(&[message, &[0; 8]].concat())?,
            seed_template: self.upload_small(&[&[0; ELEMENT_BYTES], message, &[0; 8]].concat())?,
            bound: filter.bound,
            ..HitsArgs::default()
        }))
    }
}

impl Searches for Job<'_> {
    fn hash_nonces(&mut self, template: &Template, first: u64, digests: &mut Memory) -> Result<()> {
        let digests = self.span(digests.view())?;
        let prefix = &template.prefix;
        let nonces = abi::Candidates { first, count: digests.len_bytes / prefix.digest_len() as u64, ..<_>::default() };
        let job = NonceArgs { nonces, digests, ..self.nonce_arguments(template, &template.rest, template.offset)? };
        // SAFETY: `digests` is a whole allocation with room for each nonce, and then no report is touched.
        unsafe { self.launch(prefix.hash().module(), &job, LaunchConfig::of(nonces.count)) }
    }

    fn scanner<'a>(
        &'a mut self,
        problem: &'a Problem,
        rule: &'a Rule,
        keep: Keep,
        count: u128,
    ) -> Result<Box<dyn Scanner + 'a>> {
        let filter = problem.filter(rule);

        let kernel = match problem {
            Problem::Template(template) => self.template_kernel(template, filter, count)?,
            Problem::Permutation(permutation) => self.grind_kernel(permutation)?,
            Problem::Autolykos(search) => self.hits_kernel(*search, filter)?,
        };
        // Where most candidates are false, stopping at each would cost a launch.
        let keep = if rule.expected_tries() > 2.0 * filter.expected_tries() { Keep::All } else { keep };
        // A report with no room for a list tells the kernel that only the lowest is wanted.
        let list_len = if keep == Keep::All { MAX_CANDIDATES as usize } else { 0 };
        let report = self.scratch(size_of_val(&EMPTY_REPORT) + 8 * list_len)?;
        Ok(Box::new(Launches { job: self, hash: problem.hash().clone(), kernel, keep, report }))
    }

    fn fill_table(&mut self, puzzle: Puzzle, elements: Range<usize>, table: &mut Memory) -> Result<()> {
        let table = self.span(table.view().slice(elements.start * ENTRY_BYTES..elements.end * ENTRY_BYTES))?;
        let job = TableArgs { table, first: elements.start as u64, height: puzzle.height().into() };
        // SAFETY: the span is whole entries of an allocation, and so is aligned for them.
        unsafe { self.launch(&modules::AUTOLYKOS, &job, LaunchConfig::of(elements.len() as u64)) }
    }

    fn needs_table(&self) -> bool {
        true
    }

    fn parallelism(&self) -> u64 {
        u64::from(self.gpu.multiprocessors()) * u64::from(LaunchConfig::of(1).threads)
    }
}

/// A search that launches its kernel once for each slice.
struct Launches<'a, 'gpu> {
    job: &'a mut Job<'gpu>,
    hash: Hash,
    kernel: Kernel,
    keep: Keep,
    report: Span,
}

impl Launches<'_, '_> {
    fn launch(&mut self, nonces: abi::Candidates) -> Result<()> {
        let hash = &self.hash;
        let config = LaunchConfig::of(nonces.count);
        // SAFETY: the job holds every span, each from the start of an allocation. The problem passed its
        // check, so lanes and the nonce lie in their spans. Each launch has its kernel's shared memory.
        unsafe {
            match self.kernel {
                Kernel::Nonce(job) => self.job.launch_hash(hash, &NonceArgs { nonces, ..job }, config),
                Kernel::Grind(job) => self.job.launch_hash(hash, &GrindArgs { nonces, ..job }, config),
                Kernel::Hits(job) => self.job.launch(
                    &modules::AUTOLYKOS,
                    &HitsArgs { nonces, ..job },
                    config.sharing(HitsArgs::SHARED_BYTES_PER_THREAD),
                ),
                Kernel::Search(SearchArgs { job, len_bytes, .. }) => {
                    let (least, most) = NONCES_PER_THREAD.into_inner();
                    let per_thread = (nonces.count / (BLOCKS_PER_SM * self.job.parallelism())).clamp(least, most);
                    let shared_bytes = SearchArgs::shared_bytes_per_thread(job.template.len_bytes);
                    let config = LaunchConfig::of(nonces.count.div_ceil(per_thread)).sharing(shared_bytes);
                    self.job.launch_hash(
                        hash,
                        &SearchArgs { job: NonceArgs { nonces, ..job }, len_bytes, per_thread },
                        config,
                    )
                }
            }
        }
    }

    /// Waits for the kernel and copies the report from word `start` on. The job's clock runs on, so
    /// that it covers the gaps between slices.
    fn read_report(&mut self, start: usize, words: &mut [u64]) -> Result<()> {
        let span = part(self.report, 8 * start, size_of_val(words));
        self.job.fetch(span, bytemuck::cast_slice_mut(words))
    }
}

impl Scanner for Launches<'_, '_> {
    fn smallest_slice(&self) -> u64 {
        self.job.parallelism() * if matches!(self.kernel, Kernel::Search(_)) { *NONCES_PER_THREAD.start() } else { 1 }
    }

    fn scan(&mut self, first: u64, count: u64) -> Result<Candidates> {
        let mut head = EMPTY_REPORT;
        self.job.put(bytemuck::cast_slice(&head), self.report)?;
        self.launch(abi::Candidates { first, count, report: self.report })?;
        self.read_report(0, &mut head)?;
        Ok(match (self.keep, head) {
            (_, [_, 0]) => Candidates::All(Vec::new()),
            (Keep::Lowest, [lowest, _]) => Candidates::Lowest(lowest),
            (Keep::All, [_, count]) if count > MAX_CANDIDATES => Candidates::TooMany(count),
            (Keep::All, [_, count]) => {
                let mut indices = vec![0; count as usize];
                self.read_report(head.len(), &mut indices)?;
                Candidates::All(indices)
            }
        })
    }
}
