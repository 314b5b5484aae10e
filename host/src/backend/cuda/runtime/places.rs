//! Where each allocation lies in a workspace. Pure arithmetic.
//!
//! An allocator that does not know the future leaves gaps, and would need well over the peak. A dry run gives every
//! lifetime, so the places are planned: the largest allocation first, each as low as it fits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// An allocation's time ends at this while it is alive.
const ALIVE: usize = usize::MAX;

/// An allocation. Time counts the allocations that have been made, so its own number is the start.
#[derive(Clone, Debug)]
pub struct Lifetime {
    len: usize,
    time: Range<usize>,
}

/// A place for each allocation of some work.
#[derive(Debug)]
pub struct Plan {
    /// The size of the workspace.
    pub len: usize,
    /// For each size, the starts of its allocations, the last one first. Going by size keeps the rest of the plan in
    /// step when the work makes an allocation more or less. One that outlives the work has no place, since it would keep
    /// the whole workspace alive.
    starts: HashMap<usize, Vec<Option<usize>>>,
}

impl Plan {
    pub fn empty(len: usize) -> Self {
        Self { len, starts: HashMap::new() }
    }

    pub fn new(lifetimes: &[Lifetime]) -> Self {
        let mut waiting: Vec<_> = lifetimes.iter().filter(|lifetime| lifetime.time.end != ALIVE).collect();
        waiting.sort_by_key(|lifetime| Reverse(lifetime.len));
        // The bytes and the times of those that have a place, by ascending start.
        let mut placed: Vec<(Range<usize>, &Range<usize>)> = Vec::new();
        let mut starts = vec![None; lifetimes.len()];
        for Lifetime { len, time } in waiting {
            let in_the_way = placed.iter().filter(|(_, other)| other.start < time.end && time.start < other.end);
            let start = lowest_gap(in_the_way.map(|(bytes, _)| bytes), *len);
            placed.insert(placed.partition_point(|(bytes, _)| bytes.start < start), (start..start + len, time));
            starts[time.start] = Some(start);
        }
        let mut plan = Self::empty(placed.iter().map(|(bytes, _)| bytes.end).max().unwrap_or(0));
        for (lifetime, start) in lifetimes.iter().zip(starts).rev() {
            plan.starts.entry(lifetime.len).or_default().push(start);
        }
        plan
    }
}

/// The lowest start of `len` bytes that meet none of `taken`, whose starts ascend.
fn lowest_gap<'a>(taken: impl Iterator<Item = &'a Range<usize>>, len: usize) -> usize {
    let mut start = 0;
    for bytes in taken {
        if bytes.start.saturating_sub(start) >= len {
            break;
        }
        start = start.max(bytes.end);
    }
    start
}

/// The parts of a workspace that are taken. The plan only advises: no two parts overlap, whatever the work does.
pub struct Places {
    /// What is left of the plan, with the size of this workspace.
    plan: Plan,
    /// The bytes of each part and the number of its allocation, by start.
    taken: BTreeMap<usize, (Range<usize>, usize)>,
    lifetimes: Vec<Lifetime>,
}

impl Places {
    pub fn new(len: usize, plan: &Plan) -> Self {
        Self { plan: Plan { len, starts: plan.starts.clone() }, taken: BTreeMap::new(), lifetimes: Vec::new() }
    }

    /// The start of `len` free bytes, at least one: their planned place, or else the lowest gap.
    pub fn take(&mut self, len: usize) -> Option<usize> {
        let start = match self.plan.starts.get_mut(&len).and_then(Vec::pop) {
            Some(None) => return None,
            Some(Some(start)) if self.is_free(start..start + len) => start,
            _ => lowest_gap(self.taken.values().map(|(bytes, _)| bytes), len),
        };
        let end = start.checked_add(len).filter(|&end| end <= self.plan.len)?;
        let now = self.lifetimes.len();
        self.taken.insert(start, (start..end, now));
        self.lifetimes.push(Lifetime { len, time: now..ALIVE });
        Some(start)
    }

    pub fn give_back(&mut self, start: usize) {
        let (_, number) = self.taken.remove(&start).expect("each part is given back once");
        self.lifetimes[number].time.end = self.lifetimes.len();
    }

    fn is_free(&self, bytes: Range<usize>) -> bool {
        self.taken.range(..bytes.end).next_back().is_none_or(|(_, (below, _))| below.end <= bytes.start)
    }

    /// Every allocation so far, in order.
    pub fn lifetimes(&self) -> &[Lifetime] {
        &self.lifetimes
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Allocates and frees at random, and checks each part against all others. Gives the peak, and the misses.
    fn work(places: &mut Places, seed: u64) -> (usize, usize) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut alive: Vec<Option<Range<usize>>> = Vec::new();
        let mut peak = 0;
        let mut misses = 0;
        for step in 0.. {
            if step < 100 && (alive.is_empty() || rng.random_bool(0.55)) {
                let len = rng.random_range(1..4) << rng.random_range(0..10);
                let part = places.take(len).map(|start| start..start + len);
                if let Some(part) = &part {
                    assert!(part.end <= places.plan.len, "seed {seed}");
                    assert!(alive.iter().flatten().all(|other| other.end <= part.start || part.end <= other.start));
                }
                misses += usize::from(part.is_none());
                alive.push(part);
                peak = peak.max(alive.iter().flatten().map(Range::len).sum());
            } else if alive.is_empty() {
                break;
            } else if let Some(part) = alive.swap_remove(rng.random_range(0..alive.len())) {
                places.give_back(part.start);
            }
        }
        assert!(places.is_free(0..places.plan.len), "the parts have not joined again");
        (peak, misses)
    }

    #[test]
    fn planned_work_fits_in_about_its_peak_and_other_work_never_overlaps() {
        let mut peaks = 0;
        let mut lens = 0;
        for seed in 0..200 {
            let mut recorded = Places::new(usize::MAX, &Plan::empty(0));
            let (peak, _) = work(&mut recorded, seed);
            let plan = Plan::new(recorded.lifetimes());
            assert_eq!(work(&mut Places::new(plan.len, &plan), seed), (peak, 0), "seed {seed}");
            work(&mut Places::new(plan.len, &plan), seed + 1);
            peaks += peak;
            lens += plan.len;
        }
        assert!(lens <= peaks + peaks / 20, "{lens} bytes for peaks of {peaks}");
    }

    #[test]
    fn what_outlives_the_work_has_no_place() {
        let mut recorded = Places::new(usize::MAX, &Plan::empty(0));
        let [first, _kept, last] = [8; 3].map(|len| recorded.take(len).unwrap());
        recorded.give_back(first);
        recorded.give_back(last);
        let plan = Plan::new(recorded.lifetimes());
        let mut places = Places::new(100, &plan);
        assert_eq!((plan.len, [8; 3].map(|len| places.take(len))), (16, [Some(0), None, Some(8)]));
    }
}
