//! The process-wide device, and what happens when it fails.

use std::sync::{LazyLock, PoisonError, RwLock};

use hashgrove::{Device, Error, Result};

/// Winterfell makes its trees and coins through static functions, which no handle can be passed to.
static DEVICE: LazyLock<RwLock<Device>> = LazyLock::new(|| RwLock::new(Device::auto()));

/// The device that every prover in the process uses: [`Device::auto`], until [`set_device`] is called.
pub fn device() -> Device {
    DEVICE.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Sends later work to `device`. Trees that have been built stay where they are.
///
/// ```
/// use hashgrove_winterfell::hashgrove::Device;
///
/// hashgrove_winterfell::set_device(Device::cpu());
/// assert!(hashgrove_winterfell::device().gpu_info().is_err());
/// ```
pub fn set_device(device: Device) {
    *DEVICE.write().unwrap_or_else(PoisonError::into_inner) = device;
}

/// Runs `job` on the device, or failing that on the CPU.
pub(crate) fn run<T>(job: impl Fn(&Device) -> Result<T>) -> T {
    job(&device()).unwrap_or_else(|error| redo_on_cpu(&error, job))
}

/// Warns of `error`, and runs `job` on the CPU. Jobs are well formed, so there only memory can run out.
pub(crate) fn redo_on_cpu<T>(error: &Error, job: impl FnOnce(&Device) -> Result<T>) -> T {
    if tracing::enabled!(tracing::Level::WARN) {
        tracing::warn!("finishing on the CPU: {error}");
    } else {
        eprintln!("warning: hashgrove-winterfell is finishing on the CPU: {error}");
    }
    job(&Device::cpu()).unwrap_or_else(|error| panic!("the CPU failed too: {error}"))
}
