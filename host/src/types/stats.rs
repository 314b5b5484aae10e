//! Where a device's time went.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

/// What a [`Device`](crate::Device) has done, and how long it took. The times do not overlap within
/// one job, but jobs on several threads each count their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Jobs that ran on the GPU.
    pub gpu_jobs: u64,
    /// Jobs that ran on the CPU.
    pub cpu_jobs: u64,
    /// Kernels over data on the GPU, by CUDA events from the first launch of each run of them to the last.
    pub kernels: Duration,
    /// Uploads that were hashed or extended as they arrived, with that work.
    pub streaming: Duration,
    /// Other uploads.
    pub upload: Duration,
    /// Downloads.
    pub download: Duration,
    /// Jobs on the CPU, and the long messages that jobs on the GPU left to it.
    pub cpu: Duration,
    /// Bytes of input that went to the GPU.
    pub uploaded_bytes: u64,
    /// Bytes of results that came back.
    pub downloaded_bytes: u64,
    /// Runs of constraints or of fractions that the GPU interpreted.
    pub interpreted_runs: u64,
    /// Those that it had compiled code for.
    pub compiled_runs: u64,
    /// Traces that a filler made on the GPU.
    pub gpu_fills: u64,
    /// Those that a job on the GPU left to the CPU.
    pub cpu_fills: u64,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.gpu_jobs += other.gpu_jobs;
        self.cpu_jobs += other.cpu_jobs;
        self.kernels += other.kernels;
        self.streaming += other.streaming;
        self.upload += other.upload;
        self.download += other.download;
        self.cpu += other.cpu;
        self.uploaded_bytes += other.uploaded_bytes;
        self.downloaded_bytes += other.downloaded_bytes;
        self.interpreted_runs += other.interpreted_runs;
        self.compiled_runs += other.compiled_runs;
        self.gpu_fills += other.gpu_fills;
        self.cpu_fills += other.cpu_fills;
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gpu_jobs, cpu_jobs, kernels, streaming, upload, download, cpu, .. } = self;
        write!(
            f,
            "{gpu_jobs} GPU jobs (upload {upload:.1?}, upload with hashing {streaming:.1?}, kernels {kernels:.1?}, \
             download {download:.1?}); {cpu_jobs} CPU jobs ({cpu:.1?})"
        )
    }
}
