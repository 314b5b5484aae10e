//! Running a search: a back end reports candidates, slice by slice, and the CPU judges them.

use std::ops::Range;

use rayon::prelude::*;

use super::problem::{Autolykos, Limits, Problem};
use super::slices::Slices;
use super::target::Rule;
use super::{Hit, Observer, Search, SearchProgress};
use crate::backend::search::{Keep, MAX_CANDIDATES, Scanner};
use crate::cost::Cost;
use crate::{Device, Error, Result};

type Sink<'a> = dyn FnMut(Hit) -> Result<()> + 'a;

impl Search<'_> {
    /// Gives `found` the hits that `keep` asks for, ascending. It is all one job.
    pub(super) fn run(self, device: &Device, keep: Keep, found: &mut Sink) -> Result<()> {
        let Self { problem, target, nonces, mut observer } = self;
        let Limits { last_nonce, digest_len } = problem.check()?;
        let (rule, nonces) = (target.rule(digest_len)?, nonces.up_to(last_nonce)?);
        let count = nonces.end - nonces.start;
        let _span = tracing::info_span!("search", hash = %problem.hash(), count, ?keep).entered();
        if count == 0 {
            return Ok(());
        }
        let tries = if keep == Keep::Lowest { rule.expected_tries().min(count as f64) } else { count as f64 };
        device.run(cost(&problem, tries), |backend| {
            let built;
            let problem = match problem {
                Problem::Autolykos(search @ Autolykos { puzzle, table: None, .. }) => {
                    built = puzzle.table_for(tries, backend, &mut observer)?;
                    Problem::Autolykos(Autolykos {
                        table: built.as_ref().map(|table| (table.view(), puzzle)),
                        ..search
                    })
                }
                ready => ready,
            };
            let mut scanner = backend.scanner(&problem, &rule, keep, count)?;
            Judge { problem: &problem, rule, keep }.scan(&mut *scanner, nonces, &mut observer, found)
        })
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
        let (mut slices, mut next) = (Slices::new(scanner.smallest_slice()), all.start);
        let counted = |end: u128| u64::try_from(end - all.start).unwrap_or(u64::MAX);
        loop {
            SearchProgress { done: counted(next), total: counted(all.end), is_building_table: false }
                .report(observer)?;
            if next == all.end {
                return Ok(());
            }
            let (first, count) = (next as u64, slices.start(all.end - next));
            let candidates = scanner.scan(first, count)?;
            let hits = self.check(first, count, &candidates.indices)?;
            match (self.keep, candidates.indices.as_slice()) {
                (Keep::Lowest, _) if !hits.is_empty() => return found(hits[0]),
                // The scanner may have stopped at this false candidate.
                (Keep::Lowest, [index, ..]) => next += u128::from(*index) + 1,
                // The report overflowed, so the same nonces are tried again in smaller slices.
                (Keep::All, indices) if candidates.count > indices.len() as u64 => {}
                _ => {
                    hits.into_iter().try_for_each(&mut *found)?;
                    next += u128::from(count);
                }
            }
            if candidates.count > count {
                return Err(Error::Mismatch(format!("it reported {} of {count} nonces", candidates.count)));
            }
            // The next slice is to fill half a report at most.
            slices.finish((count * (MAX_CANDIDATES / 2)).checked_div(candidates.count).unwrap_or(u64::MAX));
        }
    }

    /// The true hits among the candidates of a slice. One that fails even the filter is a fault.
    fn check(&self, first: u64, count: u64, indices: &[u64]) -> Result<Vec<Hit>> {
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
    use crate::backend::search::Candidates;
    use crate::{Hash, Target, Template};

    /// A scanner that reports what it is told to.
    struct Scripted<F>(F);

    impl<F: FnMut(u64, u64) -> Candidates> Scanner for Scripted<F> {
        fn smallest_slice(&self) -> u64 {
            100
        }

        fn scan(&mut self, first: u64, count: u64) -> Result<Candidates> {
            Ok(self.0(first, count))
        }
    }

    fn template() -> Template {
        Template::new(&Hash::SHA256, &[0; 8], 0, 8).unwrap()
    }

    fn run(target: Target, keep: Keep, report: impl FnMut(u64, u64) -> Candidates) -> Result<Vec<u64>> {
        let (template, mut nonces) = (template(), Vec::new());
        let judge = Judge { problem: &Problem::Template(&template), rule: target.rule(32)?, keep };
        judge.scan(&mut Scripted(report), 0..100, &mut |_| ControlFlow::Continue(()), &mut |hit| {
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
            Candidates::listing(if first == 0 { vec![7] } else { Vec::new() })
        });
        assert_eq!((nonces.unwrap(), firsts), (vec![], vec![0, 8]));
    }

    #[test]
    fn a_candidate_that_fails_the_filter_is_a_fault() {
        for keep in [Keep::Lowest, Keep::All] {
            let nonces = run(Target::leading_zeros(32), keep, |_, _| Candidates::listing(vec![7]));
            assert!(matches!(nonces, Err(Error::Mismatch(_))));
        }
    }

    #[test]
    fn an_impossible_report_is_a_fault() {
        for (count, indices) in [(1, vec![100]), (2, vec![3, 3]), (u64::MAX, vec![])] {
            let nonces =
                run(Target::leading_zeros(0), Keep::All, |_, _| Candidates { count, indices: indices.clone() });
            assert!(matches!(nonces, Err(Error::Mismatch(_))));
        }
    }
}
