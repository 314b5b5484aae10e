//! Estimates of how long a job takes on each side, from which `auto` chooses.
//!
//! The number of SMs and the link are the card's own. The other figures are from an H100 with 16 CPU threads. The
//! choice is only close where the two times are, so they need not be exact.

use crate::Hash;
use crate::backend::{Capacity, MAX_BAND_BYTES};

/// Starting the driver and making a context.
pub const START_SECONDS: f64 = 0.3;
/// Allocating, launching and waiting, however small the job.
const GPU_JOB_SECONDS: f64 = 80e-6;
/// Waking the pool's threads, which a job that one thread ends sooner does without.
const WAKE_SECONDS: f64 = 150e-6;
/// The `blake3` crate on one long input, on one thread.
const LONG_BLAKE3_BYTES_PER_SECOND: f64 = 3e9;

/// The size of a job, in merges or compressions of about 64 bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Seconds on one CPU thread.
    cpu: f64,
    /// Seconds on one GPU thread.
    gpu: f64,
    /// The share of the work that must be done in sequence.
    serial_share: f64,
    /// The least that the GPU takes over long messages, of which only a band at a time is on the card.
    banded: f64,
    /// Bytes that would have to cross the bus.
    moved_bytes: f64,
    /// Whether input is on the GPU, which settles the matter.
    pub is_on_gpu: bool,
}

impl Cost {
    /// `total` merges of `hash`, of which `chain` depend on one another.
    pub fn merges(hash: &Hash, total: f64, chain: f64) -> Self {
        let tuning = hash.routines().tuning;
        let cpu = total * tuning.cpu_ns * 1e-9;
        let gpu = total * tuning.gpu_thread_ns * 1e-9;
        Self { cpu, gpu, serial_share: chain / total.max(1.0), ..Self::default() }
    }

    /// `count` messages of `len` bytes in all, each hashed by one thread, of which the longest has `longest`.
    pub fn batch(hash: &Hash, count: usize, len: usize, longest: usize) -> Self {
        let cost = Self::merges(hash, (len / 64).max(count) as f64, longest.div_ceil(64) as f64);
        let bands = len.div_ceil(MAX_BAND_BYTES.max(longest));
        // The `blake3` crate spreads a long message over the lanes of its vectors.
        let cpu = if *hash == Hash::BLAKE3 && longest >= 8 << 10 { Self::long_blake3(len).cpu } else { cost.cpu };
        Self { cpu, banded: bands as f64 * cost.gpu * cost.serial_share, ..cost }
    }

    /// One long BLAKE3 input.
    pub fn long_blake3(len: usize) -> Self {
        let cpu = len as f64 / LONG_BLAKE3_BYTES_PER_SECOND;
        Self { cpu, ..Self::merges(&Hash::BLAKE3, len as f64 / 64.0, 0.0) }
    }

    /// The same job, over `len` bytes of input that lie on the GPU or not.
    pub fn over(self, len: usize, is_on_gpu: bool) -> Self {
        Self { moved_bytes: self.moved_bytes + len as f64, is_on_gpu: self.is_on_gpu || is_on_gpu, ..self }
    }

    /// This job and then another.
    pub fn and(self, other: Self) -> Self {
        let gpu = self.gpu + other.gpu;
        let serial = self.gpu * self.serial_share + other.gpu * other.serial_share;
        let cpu = self.cpu + other.cpu;
        let banded = self.banded + other.banded;
        let both = Self { cpu, gpu, banded, serial_share: serial / gpu.max(f64::MIN_POSITIVE), ..self };
        both.over(other.moved_bytes as usize, other.is_on_gpu)
    }

    /// The seconds that it takes on the CPU.
    pub fn on_cpu(&self, threads: usize) -> f64 {
        self.cpu.min(WAKE_SECONDS + self.cpu * self.serial_share.max(1.0 / threads as f64))
    }

    /// The seconds that `card` would save. Negative where the CPU is faster.
    pub fn saving(&self, card: Capacity, cpu_threads: usize) -> f64 {
        let bus = self.moved_bytes / card.upload_bytes_per_second(cpu_threads);
        let kernels = self.gpu * self.serial_share.max(1.0 / card.threads() as f64);
        // Kernels overlap the upload, except for the last chain, which starts when its input has arrived. The longest
        // messages take turns in a single band, so there every launch adds to the upload.
        let gpu = (bus + self.banded.max(self.gpu * self.serial_share)).max(kernels);
        self.on_cpu(cpu_threads) - (GPU_JOB_SECONDS + gpu)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu_wins(cost: Cost) -> bool {
        cost.saving(Capacity::H100, 16) > 0.0
    }

    #[test]
    fn large_parallel_jobs_go_to_the_gpu() {
        assert!(gpu_wins(Cost::merges(&Hash::RP64_256, 1e6, 20.0).over(32_000_000, false)));
        assert!(gpu_wins(Cost::merges(&Hash::SHA3_256, 1e6, 1.0).over(64_000_000, false)));
    }

    #[test]
    fn a_slower_link_or_a_smaller_card_leaves_more_to_the_cpu() {
        let messages = Cost::merges(&Hash::SHA256, 1e7, 1.0).over(640_000_000, false);
        assert!(gpu_wins(messages));
        assert!(messages.saving(Capacity { gigatransfers: 8.0, lanes: 4, ..Capacity::H100 }, 16) < 0.0);
        let merges = Cost::merges(&Hash::SHA256, 1e7, 1.0);
        assert!(merges.saving(Capacity { multiprocessors: 1, ..Capacity::H100 }, 16) < 0.0 && gpu_wins(merges));
    }

    #[test]
    fn long_rows_go_to_the_gpu_while_a_band_holds_enough_of_them() {
        let rows = |hash, count: usize, len| Cost::batch(hash, count, count * len, len).over(count * len, false);
        assert!(gpu_wins(rows(&Hash::POSEIDON2_BABYBEAR_16, 1 << 14, 64 << 10)));
        assert!(!gpu_wins(rows(&Hash::POSEIDON2_BABYBEAR_16, 1 << 14, 16 << 20)), "a band has only 64 rows");
    }

    #[test]
    fn the_launches_over_a_single_band_do_not_hide_behind_the_bus() {
        let len = 8 << 30;
        let cost = Cost::batch(&Hash::SHA256, 1 << 13, 8 << 30, 1 << 20);
        let bus = cost.saving(Capacity::H100, 16) - cost.over(len, false).saving(Capacity::H100, 16);
        assert!((bus / (len as f64 / Capacity::H100.upload_bytes_per_second(16)) - 1.0).abs() < 1e-6, "{bus}");
    }

    #[test]
    fn small_serial_and_bus_bound_jobs_stay_on_the_cpu() {
        assert!(!gpu_wins(Cost::merges(&Hash::BLAKE3, 1e3, 10.0).over(32_000, false)));
        assert!(!gpu_wins(Cost::merges(&Hash::SHA256, 1e7, 1e7).over(640_000_000, false)));
        assert!(!gpu_wins(Cost::long_blake3(1 << 30).over(1 << 30, false)));
    }
}
