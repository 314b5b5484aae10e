//! Timing a job while checking every one of its runs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use hashgrove::{Data, Device, Digest, Hash, Hasher};

use super::sensors::{Reading, Sensor};
use super::timing::{Clock, Pace, Timing, read_clock, repeat};

/// Times jobs on one device, and keeps what it saw of that device.
pub struct Timer {
    pub device: Device,
    pub pace: Pace,
    pub seen: Seen,
    sensor: Option<Sensor>,
}

/// A device's runs, including the warm-up and those of a job that then failed.
#[derive(Default)]
pub struct Seen {
    pub runs: u64,
    pub wrong_runs: u64,
    /// Taken as the latest job's last run ended.
    pub reading: Option<Reading>,
}

pub struct Timed<T> {
    pub timing: Timing,
    /// The result of the last run.
    pub output: T,
    /// The checksum of that result, and of all the others if `is_right`.
    pub checksum: Digest,
    pub is_right: bool,
    /// What the card drew for a run and its check, if it has a meter.
    pub joules: Option<f64>,
}

impl<T> Timed<T> {
    pub fn without_output(self) -> Timed<()> {
        let Self { timing, checksum, is_right, joules, .. } = self;
        Timed { timing, output: (), checksum, is_right, joules }
    }
}

impl Timer {
    pub fn new(device: Device, sensor: Option<Sensor>) -> Self {
        Self { device, pace: Pace::BRIEF, seen: Seen::default(), sensor }
    }

    /// Times `job`. After each run, `checksum` must give a value that depends on all of its result.
    /// `holds` is the CPU's slower check of a result and its checksum, which is made once for each checksum.
    pub fn time<T>(
        &mut self,
        clock: Clock,
        job: impl FnMut() -> Result<T>,
        checksum: impl Fn(&T) -> Result<Digest>,
        holds: impl Fn(&T, Digest) -> Result<bool>,
    ) -> Result<Timed<T>> {
        let mut tally = Tally::default();
        let mut latest = None;
        let mut first_joules = None;
        let joules = || self.sensor.as_ref()?.joules();
        self.device.take_stats();
        let outcome = repeat(job, self.pace, |wall, output| {
            let time = read_clock(&self.device, clock, wall);
            let checksum = *latest.insert(checksum(output)?);
            tally.add(checksum, || holds(output, checksum))?;
            if tally.runs() == 1 {
                first_joules = joules();
            }
            self.device.take_stats();
            Ok(time)
        });
        let runs = tally.runs();
        let wrong_runs = tally.wrong_runs();
        let joules = joules().zip(first_joules).map(|(last, first)| (last - first) / (runs - 1).max(1) as f64);
        self.seen.runs += runs;
        self.seen.wrong_runs += wrong_runs;
        self.seen.reading = self.sensor.as_ref().map(Sensor::read);
        let (timing, output) = outcome?;
        let checksum = latest.expect("`repeat` judges the run that it returns");
        Ok(Timed { timing, output, checksum, is_right: wrong_runs == 0, joules })
    }

    /// As [`Self::time`], for a job that gives bytes on the host which must equal `expected`.
    pub fn time_bytes(&mut self, job: impl FnMut() -> Result<Vec<u8>>, expected: &[u8]) -> Result<Timed<Vec<u8>>> {
        self.time(Clock::Wall, job, |bytes| checksum_of(&Device::cpu(), bytes), |bytes, _| Ok(bytes == expected))
    }
}

/// The BLAKE3 digest of `data`, which `device` computes.
pub fn checksum_of<'a>(device: &Device, data: impl Into<Data<'a>>) -> Result<Digest> {
    let mut hasher = Hasher::new(Hash::BLAKE3)?;
    device.absorb(&mut hasher, data)?;
    Ok(hasher.finalize())
}

/// How many runs gave each checksum, and whether the CPU confirmed the first of them.
#[derive(Default)]
struct Tally(BTreeMap<Digest, (u64, bool)>);

impl Tally {
    fn add(&mut self, checksum: Digest, holds: impl FnOnce() -> Result<bool>) -> Result<()> {
        match self.0.entry(checksum) {
            Entry::Occupied(mut known) => known.get_mut().0 += 1,
            Entry::Vacant(place) => _ = place.insert((1, holds()?)),
        }
        Ok(())
    }

    fn runs(&self) -> u64 {
        self.0.values().map(|(runs, _)| runs).sum()
    }

    /// The CPU's samples can miss a fault, so only the commonest of the confirmed results counts as right.
    fn wrong_runs(&self) -> u64 {
        let confirmed = self.0.values().filter(|(_, holds)| *holds);
        self.runs() - confirmed.map(|&(runs, _)| runs).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The wrong runs among these results, of which the CPU confirms the lower-case ones.
    fn wrong_runs(results: &str) -> u64 {
        let mut tally = Tally::default();
        for result in results.bytes() {
            tally.add(Hash::BLAKE3.hash(&[result]).unwrap(), || Ok(result.is_ascii_lowercase())).unwrap();
        }
        tally.wrong_runs()
    }

    #[test]
    fn a_run_is_wrong_unless_it_gives_the_commonest_confirmed_result() {
        assert_eq!(["aaaa", "baaa", "aaBc", "AAAA", "AAAb", ""].map(wrong_runs), [0, 1, 2, 4, 3, 0]);
    }
}
