//! What happens when the device fails inside a trait that cannot say so.

use hashgrove::{Device, Error, Result};

/// Runs `job` on `device`, and if the device fails, again on the CPU. Bad input is not tried twice.
pub(crate) fn run<T>(device: &Device, job: impl Fn(&Device) -> Result<T>) -> Result<T> {
    job(device).or_else(|error| redo_on_cpu(error, job))
}

/// Warns of a device's `error` and runs `job` on the CPU. An error in the input is passed on.
pub(crate) fn redo_on_cpu<T>(error: Error, job: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
    match error {
        Error::Invalid(_) | Error::NoLeaves => return Err(error),
        _ if tracing::enabled!(tracing::Level::WARN) => tracing::warn!("finishing on the CPU: {error}"),
        _ => eprintln!("warning: hashgrove-plonky3 is finishing on the CPU: {error}"),
    }
    job(&Device::cpu())
}
