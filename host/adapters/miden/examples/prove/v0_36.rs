//! The example's programs and provers, for Miden 0.36.

#[path = "shared/contest.rs"]
pub mod contest;
#[path = "shared/files.rs"]
pub mod files;
#[path = "shared/programs.rs"]
pub mod programs;
#[path = "shared/workload.rs"]
pub mod workload;

pub use ::miden_air;
pub use ::miden_assembly;
pub use ::miden_core;
pub use ::miden_core_lib;
pub use ::miden_crypto;
pub use ::miden_processor;
pub use ::miden_prover;
pub use ::miden_verifier;
pub use hashgrove_miden::v0_36 as adapter;

pub use miden_core_lib::dsa::falcon512_poseidon2 as falcon;
use miden_processor::trace::VmTrace;
use miden_prover::HashFunction;
use p3_matrix::Matrix;

pub const FIELD_HASH: HashFunction = HashFunction::Poseidon2;
/// The module of the core library that checks a Falcon signature.
pub const FALCON: &str = "falcon512_poseidon2";
/// The instruction that takes the top twelve elements of the stack through the table of the hash.
pub const HASH_STEP: &str = "hperm";
/// The rows that it takes there, and in the chiplets.
pub const HASH_ROWS: usize = 16;
pub const CHIPLET_ROWS: usize = 2;

/// The rows of the Core table, before padding.
pub fn cycles(trace: &VmTrace) -> usize {
    trace.trace_len_summary().core_trace_len()
}

/// The rows of each table.
pub fn heights(trace: VmTrace) -> Vec<usize> {
    <[_; 3]>::from(trace.into_air_matrices()).iter().map(Matrix::height).collect()
}
