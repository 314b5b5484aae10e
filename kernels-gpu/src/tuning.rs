//! Launch shapes and costs, as data. They were measured on an H100 and its host's 16 CPU threads.

/// How one hash's kernels are launched, and what it costs.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Threads in a block.
    pub threads: u32,
    /// The children of one block, while a level is wide enough to give every SM a block.
    pub wide_tile: u64,
    /// How many levels such a launch builds.
    pub wide_levels: u32,
    /// The most that a launch builds after that, where a launch costs more than idle threads do.
    pub narrow_levels: u32,
    /// The widest level that the single-block tip takes. At least [`crate::launch::LEVEL_ALIGNMENT`].
    pub tip_width: u64,
    /// Nanoseconds for one merge on one CPU thread, while all are busy.
    pub cpu_ns: f64,
    /// Nanoseconds for one merge on one GPU thread that has an SM to itself.
    pub gpu_thread_ns: f64,
}

impl Tuning {
    /// For a hash whose code fits the instruction cache, so that only memory traffic and launches matter.
    pub const fn light(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self { threads: 256, wide_tile: 2048, wide_levels: 4, narrow_levels: 9, tip_width: 256, cpu_ns, gpu_thread_ns }
    }

    /// For a hash whose merge overflows the instruction cache. Frequent barriers keep a block's warps
    /// together, so that they share their fetches.
    pub const fn long(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self { wide_tile: 1024, wide_levels: 2, ..Self::light(cpu_ns, gpu_thread_ns) }
    }

    /// For a hash whose arithmetic outweighs everything else.
    pub const fn heavy(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self { threads: 128, wide_tile: 256, wide_levels: 1, narrow_levels: 8, tip_width: 256, cpu_ns, gpu_thread_ns }
    }
}
