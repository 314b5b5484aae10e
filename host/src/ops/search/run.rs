//! Running a search: a back end reports candidates for each slice of nonces, and the CPU checks them.

use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;

use super::slices::Slices;
use super::{Hit, Search};
use crate::backend::{Autolykos, Backend, Candidates, Keep, Limits, MAX_CANDIDATES, Problem, Scanner};
use crate::device::cost::Cost;
use crate::types::nonce::target::Rule;
use crate::types::progress::Observer;
use crate::{Device, Error, Progress, Result};

type Sink<'a> = dyn FnMut(Hit) -> Result<()> + 'a;

impl Search<'_> {
    /// Calls `found` with the hits that `keep` asks for, ascending. The whole search is one job.
    pub(super) fn run(self, device: &Device, keep: Keep, found: &mut Sink) -> Result<()> {
        let Self { problem, target, nonces, mut observer } = self;
        let Limits { last_nonce, digest_len } = problem.check()?;
        let rule = target.rule(digest_len)?;
        let nonces = nonces.up_to(last_nonce)?;
        let count = nonces.end - nonces.start;
        let _span = tracing::info_span!("search", hash = %problem.hash(), count, ?keep).entered();
        if count == 0 {
            return Ok(());
        }
        let tries = if keep == Keep::Lowest { rule.expected_tries().min(count as f64) } else { count as f64 };
        let has_found = Cell::new(false);
        let mut found = |hit| {
            has_found.set(true);
            found(hit)
        };
        let job = |backend: &mut dyn Backend| {
            let (built, with_table);
            let problem = match problem {
                Problem::Autolykos(search @ Autolykos { puzzle, table: None, .. }) => {
                    built = puzzle.table_for(tries, backend, &mut observer)?;
                    let table = built.as_ref().map(|table| (table.view(), puzzle));
                    with_table = Problem::Autolykos(Autolykos { table, ..search });
                    &with_table
                }
                _ => &problem,
            };
            let mut scanner = backend.scanner(problem, &rule, keep, count)?;
            Judge { problem, rule, keep }.scan(&mut *scanner, nonces.clone(), &mut observer, &mut found)
        };
        // Do not retry on the CPU after a hit, which would be reported twice. Nor when an Autolykos table does not fit
        // on the GPU: a miner needs that error, not a search that is silently far slower.
        let lacks_table =
            |error: &Error| matches!((&problem, error), (Problem::Autolykos(_), Error::OutOfMemory { .. }));
        device.run_with_redo(cost(&problem, tries), job, |error| !has_found.get() && !lacks_table(error))
    }
}

fn cost(problem: &Problem, tries: f64) -> Cost {
    match problem {
        Problem::Autolykos(Autolykos { table: Some((table, _)), .. }) => Cost::default().over(0, table.is_on_gpu()),
        Problem::Autolykos(Autolykos { puzzle, .. }) => puzzle.search_cost(tries),
        _ => Cost::merges(problem.hash(), tries * problem.merges_per_nonce(), problem.merges_per_nonce()),
    }
}

/// Turns a scanner's candidates into hits.
struct Judge<'a> {
    problem: &'a Problem<'a>,
    rule: Rule,
    keep: Keep,
}

impl Judge<'_> {
    fn scan(
        &self,
        scanner: &mut dyn Scanner,
        all: Range<u128>,
        observer: &mut Observer,
        found: &mut Sink,
    ) -> Result<()> {
        let mut slices = Slices::new(scanner.smallest_slice());
        let mut next = all.start;
        let counted = |end: u128| u64::try_from(end - all.start).unwrap_or(u64::MAX);
        loop {
            Progress { stage: "nonces", done: counted(next), total: counted(all.end) }.report(observer)?;
            if next == all.end {
                return Ok(());
            }
            let first = next as u64;
            let count = slices.start(all.end - next);
            // Size the next slice so that, at this rate of candidates, it fills at most half of a report.
            let room = |candidates: u64| (count * (MAX_CANDIDATES / 2)).checked_div(candidates).unwrap_or(u64::MAX);
            let (indices, tried, most) = match scanner.scan(first, count)? {
                Candidates::Lowest(index) => (vec![index], u128::from(index) + 1, count),
                Candidates::All(indices) => {
                    let most = room(indices.len() as u64);
                    (indices, count.into(), most)
                }
                Candidates::TooMany(total) if total <= count => (Vec::new(), 0, room(total)),
                Candidates::TooMany(total) => return Err(Error::Mismatch(format!("{total} hits in {count} nonces"))),
            };
            for hit in self.check(first, count, indices)? {
                found(hit)?;
                if self.keep == Keep::Lowest {
                    return Ok(());
                }
            }
            next += tried;
            slices.finish(most);
        }
    }

    /// The true hits among the candidates of a slice. A candidate that fails the kernel's own filter means that the
    /// device computed something wrong.
    fn check(&self, first: u64, count: u64, mut indices: Vec<u64>) -> Result<Vec<Hit>> {
        indices.sort_unstable();
        if !indices.is_sorted_by(|a, b| a < b) || indices.last().is_some_and(|&last| last >= count) {
            return Err(Error::Mismatch(format!("it reported a nonce twice, or one outside the {count} from {first}")));
        }
        let filter = self.problem.filter(&self.rule);
        let judge = |Hit { nonce, digest }| match filter.admits(digest.as_bytes()) {
            true => self.rule.accepts(digest.as_bytes()).then_some(Ok(Hit { nonce, digest })),
            false => Some(Err(Error::Mismatch(format!("it reported nonce {nonce}, whose digest is {digest}")))),
        };
        let nonces = indices.par_iter().map(|index| first + index);
        let hits = nonces.map_init(|| self.problem.digests(), |digest, nonce| Hit { nonce, digest: digest(nonce) });
        hits.filter_map(judge).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::{Hash, Target, Template};

    const NONCES: u64 = MAX_CANDIDATES + 1;

    /// A scanner whose reports come from a closure.
    struct Scripted<F>(F);

    impl<F: FnMut(u64, u64) -> Candidates> Scanner for Scripted<F> {
        fn smallest_slice(&self) -> u64 {
            NONCES
        }

        fn scan(&mut self, first: u64, count: u64) -> Result<Candidates> {
            Ok(self.0(first, count))
        }
    }

    fn template() -> Template {
        Template::new(Hash::SHA256, &[0; 8], 0, 8).unwrap()
    }

    fn run(target: Target, keep: Keep, report: impl FnMut(u64, u64) -> Candidates) -> Result<Vec<u64>> {
        let template = template();
        let mut nonces = Vec::new();
        let judge = Judge { problem: &Problem::Template(&template), rule: target.rule(32)?, keep };
        judge.scan(&mut Scripted(report), 0..NONCES.into(), &mut |_| ControlFlow::Continue(()), &mut |hit| {
            nonces.push(hit.nonce);
            Ok(())
        })?;
        Ok(nonces)
    }

    #[test]
    fn a_search_resumes_just_after_a_false_candidate() {
        let mut firsts = Vec::new();
        let nonces = run(Target::below(template().digest(7).unwrap().as_bytes()), Keep::Lowest, |first, _| {
            firsts.push(first);
            if first == 0 { Candidates::Lowest(7) } else { Candidates::All(Vec::new()) }
        });
        assert_eq!((nonces.unwrap(), firsts), (vec![], vec![0, 8]));
    }

    #[test]
    fn a_candidate_that_fails_the_filter_is_a_fault() {
        for keep in [Keep::Lowest, Keep::All] {
            let nonces = run(Target::leading_zeros(32), keep, |_, _| Candidates::All(vec![7]));
            assert!(matches!(nonces, Err(Error::Mismatch(_))));
        }
    }

    #[test]
    fn an_impossible_report_is_a_fault() {
        let reports: [fn(u64, u64) -> Candidates; 4] = [
            |_, count| Candidates::Lowest(count),
            |_, count| Candidates::All(vec![count]),
            |_, _| Candidates::All(vec![3, 3]),
            |_, _| Candidates::TooMany(u64::MAX),
        ];
        for report in reports {
            assert!(matches!(run(Target::leading_zeros(0), Keep::All, report), Err(Error::Mismatch(_))));
        }
    }

    #[test]
    fn a_slice_that_overflows_is_tried_again_in_smaller_ones() {
        let mut overflows = 0;
        let nonces = run(Target::leading_zeros(0), Keep::All, |_, count| {
            overflows += u32::from(count > MAX_CANDIDATES);
            if count > MAX_CANDIDATES {
                Candidates::TooMany(count)
            } else {
                Candidates::All((0..count).rev().collect())
            }
        });
        assert_eq!((nonces.unwrap(), overflows), ((0..NONCES).collect(), 1));
    }
}
