//! `TwoAdicFriPcs` on a device: committing to matrices of any heights, and opening them at points.
//!
//! The stock transcripts run on the host, and only what they absorb comes back from the device.
//!
//! An extension in bit-reversed order is a sequence of *blocks*. Each has as many rows as the polynomials have
//! coefficients, and holds their values on one coset. Only a commitment and its queries need every block.

mod absorber;
mod columns;
mod committed;
mod fri;
mod gpu_pcs;
mod open;
mod probe;
mod queries;
mod stock;

pub(crate) use columns::Columns;
pub(crate) use committed::Committed;
pub use gpu_pcs::{GpuPcs, GpuPcsData};
pub(crate) use hashgrove::MemoryPlan;
use hashgrove::{Domain, Extension, Hash, Result};
pub(crate) use open::Request;
use p3_fri::FriParameters;
use p3_util::reverse_bits_len;
pub(crate) use stock::FriPcs;

/// All that a config says about its commitments.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub extension: Extension,
    /// The shift of every coset that is committed to: the field's generator.
    pub shift: u64,
    pub fri: FriParameters<()>,
    pub input_trees: TreeRules,
    pub fri_trees: TreeRules,
}

/// What one `MerkleTreeMmcs` computes.
#[derive(Clone, Debug)]
pub struct TreeRules {
    pub hash: Hash,
    pub cap_height: u32,
}

impl Scheme {
    pub fn subgroup(&self, log_size: u32) -> Result<Domain> {
        Domain::plonky3(self.extension.field(), log_size)
    }

    pub fn coset(&self, log_size: u32) -> Result<Domain> {
        self.subgroup(log_size)?.shifted(self.shift)
    }

    /// The coset of a block. It does not depend on the blowup, because each extension is a prefix of the larger ones.
    pub fn block(&self, log_size: u32, block: usize) -> Result<Domain> {
        let bits = (block + 1).next_power_of_two().ilog2();
        let generator = self.subgroup(log_size + bits)?.generator();
        (0..reverse_bits_len(block, bits as usize)).try_fold(self.coset(log_size)?, |coset, _| coset.shifted(generator))
    }

    pub fn log_blowup(&self) -> u32 {
        self.fri.log_blowup as u32
    }
}
