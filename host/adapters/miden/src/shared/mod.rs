//! The provers, written once for every release. `release` names that release's crates, and has what differs.
//!
//! Each module imports only from those declared before it.

mod convert;

mod symbol;

mod frame;

mod table;

mod config;

mod transcript;

mod instance;

mod check;

mod steps;

mod stock;

mod engine;

mod stark;

mod vm;

pub(super) use config::Config;
pub(super) use convert::digest_elements;
pub use stark::StarkProver;
pub(super) use transcript::{Challenger, grind_lowest};
pub use vm::{Prover, prove_sync};

use super::release;
use release::miden_core::Felt;
use release::miden_core::field::QuadFelt;
use release::miden_crypto::stark::air;

/// The AIRs of a proof, with their public inputs.
type Statement<MA> = air::Statement<Felt, QuadFelt, MA>;
/// The same, with their traces.
type ProverStatement<MA> = air::ProverStatement<Felt, QuadFelt, MA>;
