//! Launch shapes and costs, as data. They were measured on an H100 or H200 and its host's 16 CPU threads.

/// How one hash's kernels are built and launched, and what it costs.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Threads in a block, while a tree is so wide that each SM has many blocks.
    pub wide_threads: u32,
    /// How many levels such a launch builds.
    pub wide_levels: u32,
    /// The most children for each SM that a tree's last launch takes.
    pub last_tile: u64,
    /// Whether a merge overflows the instruction cache. Then barriers keep a block's warps together,
    /// so that they share their fetches.
    pub is_long: bool,
    /// The registers that a thread of `reduce` may have, or 0 to leave that to the assembler, which is
    /// thrifty: with more it overlaps more of a thread's work.
    pub reduce_registers: u32,
    /// The same for `reduce_pow2`.
    pub pow2_registers: u32,
    /// The same for `rows` and `resume`.
    pub rows_registers: u32,
    /// Nanoseconds for one merge on one CPU thread, while all are busy.
    pub cpu_ns: f64,
    /// Nanoseconds for one merge on one GPU thread that has an SM to itself.
    pub gpu_thread_ns: f64,
}

impl Tuning {
    /// For a hash whose code fits the instruction cache. Four levels a launch spare memory traffic.
    pub const fn light(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self {
            wide_threads: 128,
            wide_levels: 4,
            last_tile: 8192,
            is_long: false,
            reduce_registers: 0,
            pow2_registers: 0,
            rows_registers: 0,
            cpu_ns,
            gpu_thread_ns,
        }
    }

    /// For a hash whose code does not. SHA-384 loses 3% at two levels a launch, and 9% in blocks of 128.
    /// The registers gain SHA-256 4%, and let a block of SHA-512 have 1,024 threads.
    pub const fn long(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self {
            wide_threads: 256,
            wide_levels: 1,
            is_long: true,
            pow2_registers: 64,
            ..Self::light(cpu_ns, gpu_thread_ns)
        }
    }

    /// For a hash whose arithmetic outweighs everything else.
    pub const fn heavy(cpu_ns: f64, gpu_thread_ns: f64) -> Self {
        Self { wide_levels: 1, last_tile: 2048, ..Self::light(cpu_ns, gpu_thread_ns) }
    }
}
