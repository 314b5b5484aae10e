//! What is known of a card.

/// The manifests of the families of kernels that hash or transform.
const MANIFESTS: [&str; 11] = [
    include_str!("../../ptx/autolykos.manifest"),
    include_str!("../../ptx/blake2b.manifest"),
    include_str!("../../ptx/blake3.manifest"),
    include_str!("../../ptx/eidos.manifest"),
    include_str!("../../ptx/keccak.manifest"),
    include_str!("../../ptx/ntt.manifest"),
    include_str!("../../ptx/poseidon2.manifest"),
    include_str!("../../ptx/rescue.manifest"),
    include_str!("../../ptx/sha1.manifest"),
    include_str!("../../ptx/sha256.manifest"),
    include_str!("../../ptx/sha512.manifest"),
];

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

impl GpuInfo {
    /// Identifies the shipped PTX of each family of kernels that hashes or transforms. A figure that was measured in one
    /// family's kernels holds for as long as that family's fingerprint is among these.
    pub fn family_fingerprints() -> impl Iterator<Item = &'static str> {
        MANIFESTS.into_iter().flat_map(str::lines).filter_map(|line| line.strip_prefix("ptx: "))
    }
}
