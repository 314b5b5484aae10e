//! Starting the GPU on another thread, while the CPU does the first jobs of a long run.

use std::sync::atomic::Ordering;
use std::thread::{self, JoinHandle};

use super::cost::{Cost, START_SECONDS};
use super::{ASSUMED_CARD, Device};
use crate::Hash;
use crate::util::lock;

/// What the CPU's work cannot hide: the first job's buffers, and closing the driver.
const UNHIDDEN_SECONDS: f64 = 0.15;

impl Device {
    /// Announces jobs like `job` that would take the CPU `cpu_seconds` in all, and starts the GPU if that pays.
    ///
    /// Returns whether the GPU may soon take over, in which case the next job should be short. Either it is starting, or
    /// it would be faster and `cpu_seconds` is still an estimate. The thread that starts it is left in `starter`.
    pub(crate) fn expect(
        &self,
        hash: &Hash,
        job: Cost,
        cpu_seconds: f64,
        is_measured: bool,
        starter: &mut Option<JoinHandle<()>>,
    ) -> bool {
        let shared = &self.shared;
        let threads = rayon::current_num_threads();
        if shared.is_starting.load(Ordering::Acquire) {
            return true;
        }
        if !self.is_auto() || shared.gpu.get().is_some() {
            return false;
        }
        // The caller knows what is left to do, so no single job should stop to start the driver.
        *lock(&shared.forgone_seconds) = 0.0;
        let saved_share = job.saving(ASSUMED_CARD, threads) / job.on_cpu(threads);
        let after_start = (cpu_seconds - START_SECONDS).max(0.0);
        let pays = after_start * saved_share > UNHIDDEN_SECONDS;
        if pays {
            *starter = self.start_in_background(hash.clone());
        }
        pays || saved_share > 0.0 && !is_measured
    }

    fn start_in_background(&self, hash: Hash) -> Option<JoinHandle<()>> {
        if self.shared.is_starting.swap(true, Ordering::AcqRel) {
            return None;
        }
        let device = self.clone();
        let start = move || {
            // The first job meets a failure again, and reports it.
            let _ = device.gpu().map(|gpu| gpu.load_tree_kernels(&hash));
            device.shared.is_starting.store(false, Ordering::Release);
        };
        let starter = thread::Builder::new().name("hashgrove-start".into()).spawn(start).ok();
        if starter.is_none() {
            self.shared.is_starting.store(false, Ordering::Release);
        }
        starter
    }
}
