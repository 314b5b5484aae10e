//! Timing work by the wall clock.

use std::time::{Duration, Instant};

use crate::Result;

/// Work is not run again once its total time has reached this.
pub const PATIENCE: Duration = Duration::from_secs(4);

/// Runs `work`, and returns its result and its duration.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// The duration of `work`, unless it fails.
pub fn duration_of<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let (result, time) = timed(work);
    result.map(|_| time)
}

/// The median of up to `runs` times.
pub fn median(runs: usize, time: impl Fn() -> Result<Duration>) -> Result<Duration> {
    let mut times = Vec::new();
    while times.len() < runs && times.iter().sum::<Duration>() < PATIENCE {
        times.push(time()?);
    }
    times.sort_unstable();
    Ok(times[times.len() / 2])
}
