//! The example's programs and provers, for Miden 1.0.

#[path = "shared/contest.rs"]
pub mod contest;
#[path = "shared/files.rs"]
pub mod files;
#[path = "shared/programs.rs"]
pub mod programs;
#[path = "shared/workload.rs"]
pub mod workload;

pub use hashgrove_miden::v1 as adapter;
pub use miden_air_1 as miden_air;
pub use miden_assembly_1 as miden_assembly;
pub use miden_core_1 as miden_core;
pub use miden_core_lib_1 as miden_core_lib;
pub use miden_crypto_1 as miden_crypto;
pub use miden_processor_1 as miden_processor;
pub use miden_prover_1 as miden_prover;
pub use miden_verifier_1 as miden_verifier;

pub use miden_core_lib::dsa::falcon512_eidos as falcon;
use miden_processor::trace::VmTrace;
use miden_prover::HashFunction;
use p3_matrix::Matrix;

pub const FIELD_HASH: HashFunction = HashFunction::Eidos;
/// The module of the core library that checks a Falcon signature.
pub const FALCON: &str = "falcon512_eidos";
/// The instruction that takes the top twelve elements of the stack through the table of the hash.
pub const HASH_STEP: &str = "compress";
/// The rows that it takes there, and in the chiplets.
pub const HASH_ROWS: usize = 32;
pub const CHIPLET_ROWS: usize = 1;

/// The rows of the Core table, before padding.
pub fn cycles(trace: &VmTrace) -> usize {
    trace.trace_len_summary().core_rows()
}

/// The rows of each table.
pub fn heights(trace: VmTrace) -> Vec<usize> {
    <[_; 4]>::from(trace.into_air_matrices()).iter().map(Matrix::height).collect()
}
