//! What does not change about a card.

use crate::GpuInfo;
use crate::backend::Capacity;

#[derive(Clone)]
pub struct Card {
    /// The driver's handle.
    pub device: i32,
    /// Its `free_memory` is 0.
    pub info: GpuInfo,
    pub capacity: Capacity,
    /// The most shared memory that a block may have.
    pub shared_bytes: u32,
    /// How many times faster single precision is than double, by the driver's word.
    pub double_slowdown: u32,
}

impl Card {
    /// The card that a dry run plans for while no real one has been started.
    pub fn h100() -> Self {
        let info = GpuInfo {
            name: "NVIDIA H100".into(),
            ordinal: 0,
            uuid: String::new(),
            pci_address: String::new(),
            compute_capability: (9, 0),
            multiprocessors: Capacity::H100.multiprocessors,
            clock_khz: 1_980_000,
            memory_bytes_per_second: 3_350_000_000_000,
            total_memory: 80 << 30,
            free_memory: 0,
            driver_version: (0, 0),
            has_cubins: false,
            ptx_fingerprint: "",
        };
        Self { device: 0, info, capacity: Capacity::H100, shared_bytes: 227 << 10, double_slowdown: 2 }
    }

    /// The compute capability as one number, such as 90.
    pub fn arch(&self) -> u32 {
        let (major, minor) = self.info.compute_capability;
        10 * major + minor
    }
}
