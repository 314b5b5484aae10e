//! What a GPU takes on at once. The CUDA back end plans from these, and `auto` estimates from them.

/// The most device memory that the bands of one batch take, unless a single message is longer.
pub const MAX_BAND_BYTES: usize = 1 << 30;
/// The threads that an SM runs at the speed of a lone one.
const THREADS_PER_SM: usize = 128;
/// What a PCIe lane moves for each GT/s of its speed. An H100's 16 lanes at 32 GT/s moved 46 GB/s.
const LANE_BYTES_PER_GIGATRANSFER: f64 = 0.09e9;
/// What one thread of the host can feed to the link.
const THREAD_BYTES_PER_SECOND: f64 = 6e9;

/// The size of a card, and its PCIe link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capacity {
    pub multiprocessors: u32,
    /// The speed of each lane, in GT/s.
    pub gigatransfers: f64,
    pub lanes: u32,
}

impl Capacity {
    /// An H100 on PCIe 5.
    pub const H100: Self = Self { multiprocessors: 132, gigatransfers: 32.0, lanes: 16 };

    /// The threads that the card runs at the speed of a lone one.
    pub fn threads(&self) -> usize {
        self.multiprocessors as usize * THREADS_PER_SM
    }

    /// The speed of an upload that this many threads of the host feed.
    pub fn upload_bytes_per_second(&self, host_threads: usize) -> f64 {
        let link = LANE_BYTES_PER_GIGATRANSFER * self.gigatransfers * f64::from(self.lanes);
        link.min(THREAD_BYTES_PER_SECOND * host_threads as f64)
    }
}
