//! The process-wide device. Winterfell makes its trees and coins through static functions, which no handle can reach.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use hashgrove::air::ProgramCache;
use hashgrove::stark::Runner;
use hashgrove::{Device, ProofCounts};

static ENGINE: LazyLock<RwLock<Arc<Engine>>> = LazyLock::new(|| RwLock::new(falling_back(&Device::auto())));

/// What a prover keeps between proofs.
pub struct Engine {
    pub runner: Runner,
    pub programs: ProgramCache,
}

impl Engine {
    pub fn new(device: &Device) -> Self {
        Self { runner: Runner::new(device), programs: ProgramCache::default() }
    }
}

fn falling_back(device: &Device) -> Arc<Engine> {
    let mut engine = Engine::new(device);
    engine.runner.always_fall_back();
    engine.into()
}

/// The engine of [`prove`](crate::prove).
pub fn engine() -> Arc<Engine> {
    ENGINE.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// The device of [`prove`](crate::prove) and of the four types: [`Device::auto`], until [`set_device`] is called.
pub fn device() -> Device {
    engine().runner.device().clone()
}

/// How many proofs [`prove`](crate::prove) has made since the device was set, and where.
pub fn counts() -> ProofCounts {
    engine().runner.counts()
}

/// Gives the memory that [`prove`](crate::prove) keeps for its next proof back to the rest of the process.
pub fn release_memory() {
    engine().runner.release_memory();
}

/// Sends later work to `device`. Trees that have been built stay where they are. The memory that
/// [`prove`](crate::prove) kept for its next proof is freed, and the [`counts`] start again.
///
/// ```
/// use hashgrove_winterfell::hashgrove::Device;
///
/// hashgrove_winterfell::set_device(Device::cpu());
/// assert!(hashgrove_winterfell::device().gpu_info().is_err());
/// ```
pub fn set_device(device: Device) {
    *ENGINE.write().unwrap_or_else(PoisonError::into_inner) = falling_back(&device);
}
