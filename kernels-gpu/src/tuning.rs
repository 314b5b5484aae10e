//! Launch shapes and costs, as data. They were measured on an H100 and its host's 16 CPU threads.

/// How one hash's kernels are launched, and what it costs.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Threads in a block.
    pub threads: u32,
    /// How many levels a launch fuses while they are wide enough to fill the card.
    pub fused_levels: u32,
    /// How many it fuses after that, where a launch costs more than idle threads do.
    pub narrow_levels: u32,
    /// The widest level that the single-block tip takes. At least [`crate::launch::LEVEL_ALIGNMENT`].
    pub tip_width: u64,
    /// Nanoseconds for one merge on one CPU thread.
    pub cpu_ns: f64,
    /// Nanoseconds for one merge on one GPU thread that has an SM to itself.
    pub gpu_thread_ns: f64,
}

impl Tuning {
    /// For a hash so cheap that memory traffic and launches matter.
    pub const fn light(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self { threads: 128, fused_levels: 3, narrow_levels: 8, tip_width: 512, cpu_ns, gpu_thread_ns }
    }

    /// For a hash whose arithmetic outweighs everything else.
    pub const fn heavy(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self { threads: 128, fused_levels: 1, narrow_levels: 1, tip_width: 256, cpu_ns, gpu_thread_ns }
    }
}
