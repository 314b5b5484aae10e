//! What is known of a card.

/// A GPU and its driver.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuInfo {
    /// The card's name.
    pub name: String,
    /// Its number among the machine's cards.
    pub ordinal: u32,
    /// Its UUID, as `nvidia-smi -L` prints it. A slice of a MIG card has its own from driver 470 on.
    pub uuid: String,
    /// Its PCI address, such as `0000:3b:00.0`.
    pub pci_address: String,
    /// Its compute capability, major and minor.
    pub compute_capability: (u32, u32),
    /// Its number of SMs.
    pub multiprocessors: u32,
    /// Their peak clock in kHz.
    pub clock_khz: u32,
    /// The peak rate of its memory, from the clock and the width of the bus.
    pub memory_bytes_per_second: u64,
    /// Its memory in bytes.
    pub total_memory: u64,
    /// The bytes that were free when asked.
    pub free_memory: u64,
    /// The newest CUDA version that the driver supports, major and minor.
    pub driver_version: (u32, u32),
    /// Whether this build has cubins for the card. If not, the driver compiles PTX on first use.
    pub has_cubins: bool,
    /// Identifies the PTX in this build.
    pub ptx_fingerprint: &'static str,
}
