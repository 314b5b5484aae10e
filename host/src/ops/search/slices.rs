//! Splits long work into slices. Between slices the caller gets a progress report, and may cancel.

use std::time::{Duration, Instant};

/// How long a slice should take: short enough to cancel promptly, and about 1,000 times the pause between slices.
const GOAL: Duration = Duration::from_millis(50);
/// The largest factor by which a slice may exceed the previous one.
const GROWTH: f64 = 32.0;
/// The largest slice. Every kernel can take this many items in one launch.
const LARGEST: u64 = 1 << 30;

/// Chooses the size of each slice from the time that the previous one took.
pub struct Slices {
    smallest: u64,
    size: u64,
    started: Instant,
}

impl Slices {
    /// Starts with slices of `smallest` items, the fewest that keep the back end busy.
    pub fn new(smallest: u64) -> Self {
        Self { smallest, size: smallest, started: Instant::now() }
    }

    /// Starts a slice of at most `left` items, and returns its size.
    pub fn start(&mut self, left: u128) -> u64 {
        self.size = left.min(self.size.into()) as u64;
        self.started = Instant::now();
        self.size
    }

    /// Ends a slice, and limits the next one to `most` items. `most` must be at least 1.
    pub fn finish(&mut self, most: u64) {
        let factor = GOAL.div_duration_f64(self.started.elapsed()).min(GROWTH);
        self.size = ((self.size as f64 * factor) as u64).max(self.smallest).min(most).min(LARGEST);
    }
}
