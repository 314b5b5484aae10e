//! Timing a job by repeating it.

use std::time::{Duration, Instant};

use anyhow::Result;
use hashgrove::Device;

use crate::signals;

/// Long enough for a GPU's clocks to rise, and for the first allocations and threads to be made.
const WARM_UP: Duration = Duration::from_millis(30);
const LEAST_RUNS: usize = 3;
/// A CPU run that takes this long is not repeated, since warming up would make no difference.
const LONG_RUN: Duration = Duration::from_millis(300);

/// What is timed.
#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    /// The kernels, by CUDA events; on the CPU, the whole call.
    Kernels,
    /// The whole call.
    Wall,
}

/// For how long the timed runs continue, once there are `LEAST_RUNS` of them.
#[derive(Clone, Copy)]
pub struct Pace {
    pub budget: Duration,
    pub most_runs: usize,
}

impl Pace {
    /// Enough for a steady median.
    pub const BRIEF: Self = Self { budget: Duration::from_millis(150), most_runs: 101 };
}

/// The times of the runs in milliseconds, ascending. There is at least one.
pub struct Timing(Vec<f64>);

impl Timing {
    fn new(runs: &[Duration]) -> Self {
        Self::of_ms(runs.iter().map(|run| run.as_nanos() as f64 / 1e6))
    }

    /// There must be at least one time.
    pub fn of_ms(times: impl IntoIterator<Item = f64>) -> Self {
        let mut ms = Vec::from_iter(times);
        ms.sort_by(f64::total_cmp);
        Self(ms)
    }

    pub fn runs(&self) -> usize {
        self.0.len()
    }

    /// The time at quantile `share`, interpolated between runs.
    pub fn quantile(&self, share: f64) -> f64 {
        let at = share * (self.0.len() - 1) as f64;
        let below = self.0[at.floor() as usize];
        let above = self.0[at.ceil() as usize];
        below + (above - below) * at.fract()
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The interquartile range, as a share of the median.
    pub fn spread(&self) -> f64 {
        (self.quantile(0.75) - self.quantile(0.25)) / self.median().max(f64::MIN_POSITIVE)
    }
}

/// The time to record for a run on `device` that has just ended, and whether it ran on the CPU.
pub fn read_clock(device: &Device, clock: Clock, wall: Duration) -> (Duration, bool) {
    let stats = device.take_stats();
    (if clock == Clock::Kernels && stats.gpu_jobs > 0 { stats.kernels } else { wall }, stats.cpu_jobs > 0)
}

/// Warms `job` up, and then repeats it. Also returns the result of its last run.
///
/// `judge` takes each run's wall time and result, and returns the time to record and whether the run was on the CPU.
/// Its own time does not count.
pub fn repeat<T>(
    mut job: impl FnMut() -> Result<T>,
    pace: Pace,
    mut judge: impl FnMut(Duration, &T) -> Result<(Duration, bool)>,
) -> Result<(Timing, T)> {
    // The first run loads kernels, and the card idles while it is judged, so it is no part of the warm-up.
    let mut runs = Vec::new();
    let mut busy = None;
    loop {
        let start = Instant::now();
        let output = job()?;
        let wall = start.elapsed();
        let (time, is_on_cpu) = judge(wall, &output)?;
        let is_long = is_on_cpu && time > LONG_RUN;
        if busy >= Some(WARM_UP) || is_long {
            runs.push(time);
        }
        busy = Some(busy.map_or(Duration::ZERO, |busy| busy + wall));
        let is_spent = busy > Some(WARM_UP + pace.budget) || signals::is_waiting();
        if is_long || runs.len() == pace.most_runs || runs.len() >= LEAST_RUNS && is_spent {
            return Ok((Timing::new(&runs), output));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_median_nor_spread() {
        let timing = Timing::new(&[11, 900, 10, 9, 8].map(Duration::from_millis));
        assert_eq!((timing.median(), timing.spread(), timing.quantile(1.0)), (10.0, 0.2, 900.0));
        assert_eq!(Timing::new(&[2, 4].map(Duration::from_millis)).median(), 3.0);
    }
}
