//! Sizing the batches of an input, so that the CPU can work on them until the GPU has started.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Batch, MAX_BATCH_COUNT};
use crate::device::cost::Cost;
use crate::{Device, Hash, Scheme};

/// While the GPU may take over, a batch takes the CPU about this long.
const BATCH_SECONDS: f64 = 0.01;
/// After this much work, its speed is a better guide than the estimate.
const MEASURED_AFTER: Duration = Duration::from_millis(12);

/// What a reader knows of the records to come.
pub struct Remaining {
    /// The bytes in a typical one.
    pub record_len: usize,
    /// How many make a full batch.
    pub batch_count: usize,
    /// About how many are left, unless the input is a stream.
    pub count: Option<u64>,
}

pub struct Pace {
    device: Device,
    hash: Hash,
    holds_leaves: bool,
    /// The records so far, and the time that the caller has spent on them.
    count: u64,
    spent: Duration,
    batch_start: Option<Instant>,
    /// The thread that starts the GPU.
    pub starter: Option<JoinHandle<()>>,
}

impl Pace {
    pub fn new(device: &Device, scheme: &Scheme, holds_leaves: bool) -> Self {
        let hash = scheme.node_hash().clone();
        Self {
            device: device.clone(),
            hash,
            holds_leaves,
            count: 0,
            spent: Duration::ZERO,
            batch_start: None,
            starter: None,
        }
    }

    pub fn begin_batch(&mut self, batch: &Batch) {
        self.count += match batch {
            Batch::Messages(messages) => messages.count(),
            Batch::Leaves(leaves) => leaves.len() / self.hash.digest_len(),
        } as u64;
        self.batch_start = Some(Instant::now());
    }

    pub fn end_batch(&mut self) {
        self.spent += self.batch_start.take().map_or(Duration::ZERO, |start| start.elapsed());
    }

    /// The most records in the next batch.
    pub fn limit(&mut self, Remaining { record_len, batch_count, count: remaining }: Remaining) -> usize {
        // A stream is taken to be half over.
        let remaining = remaining.unwrap_or(self.count);
        let threads = rayon::current_num_threads();
        let count = (batch_count as u64).min(remaining + self.count).max(1) as usize;
        let job = self.cost(count, record_len);
        let is_measured = self.spent >= MEASURED_AFTER;
        let seconds_each = match is_measured {
            true => self.spent.as_secs_f64() / self.count as f64,
            false => job.on_cpu(threads) / count as f64,
        };
        // A driver that is started in vain delays the exit, so only half of an estimate counts.
        let seconds_left = seconds_each * remaining as f64 / if is_measured { 1.0 } else { 2.0 };
        // A tree is built fastest from batches that end at multiples of a large power of two.
        let aligned = MAX_BATCH_COUNT - (self.count % MAX_BATCH_COUNT as u64) as usize;
        if !self.device.expect(&self.hash, job, seconds_left, is_measured, &mut self.starter) {
            return aligned;
        }
        let fewest = threads * self.hash.routines().group_len;
        ((BATCH_SECONDS / seconds_each) as usize).clamp(fewest.min(aligned), aligned).next_power_of_two().min(aligned)
    }

    /// The cost of a tree over `count` records.
    fn cost(&self, count: usize, len: usize) -> Cost {
        let merges = Cost::merges(&self.hash, count as f64, count.ilog2().into()).over(count * len, false);
        if self.holds_leaves { merges } else { merges.and(Cost::batch(&self.hash, count, count * len, len)) }
    }
}

impl Drop for Pace {
    /// The driver's clean-up at the program's exit must not meet a thread that is still inside the driver.
    fn drop(&mut self) {
        if let Some(starter) = self.starter.take() {
            let _ = starter.join();
        }
    }
}
