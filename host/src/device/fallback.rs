//! When a job that failed on the GPU is done again on the CPU.
//!
//! | the error is | [`Device::auto`] | [`Device::with_fallback`] |
//! |---|---|---|
//! | bad or unsupported input, or a cancellation | returns it | returns it |
//! | recoverable | retries | retries |
//! | a device fault | returns it | retries |

use super::Device;
use super::cost::Cost;
use crate::backend::Backend;
use crate::types::error::Severity;
use crate::util::warn;
use crate::{Error, Result};

impl Device {
    /// Runs `job` on this device. If the GPU fails or lacks the memory, `job` runs again on the CPU.
    ///
    /// The second run must start from data on the host, which is why `job` cannot consume what it
    /// captures. It is announced by a `tracing` warning, or on standard error if nothing listens for one.
    /// It counts in [`Self::stats`], and [`Self::fallback_reason`] keeps the first such error.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// let records = [7u8; 640];
    /// let commit = |device: &Device| device.commit(Hash::BLAKE3, Messages::fixed(&records, 64));
    /// assert_eq!(Device::auto().with_fallback(commit)?.root(), commit(&Device::cpu())?.root());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An error in the input, which is not tried twice, or the error of the second run.
    pub fn with_fallback<T>(&self, job: impl Fn(&Device) -> Result<T>) -> Result<T> {
        self.or_else(&job, &job)
    }

    /// As [`Self::with_fallback`], where the CPU's job differs from the GPU's.
    ///
    /// `on_gpu` is given this device. If the GPU fails or lacks the memory, `on_failure` is given a clone that runs
    /// every job on the CPU.
    ///
    /// ```
    /// use hashgrove::{Device, Hash};
    ///
    /// let device = Device::auto();
    /// let leaves = [7u8; 4 * 32];
    /// let tree = device.tree(Hash::BLAKE3, &leaves)?;
    /// // A fault takes the tree's nodes with it, so the CPU builds them again.
    /// let proof = device.or_else(|_| tree.open(&[2]), |cpu| cpu.tree(Hash::BLAKE3, &leaves)?.open(&[2]))?;
    /// assert_eq!(proof.nodes().len(), 2);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An error of `on_gpu` that is not the GPU's fault, such as [`Error::Invalid`], [`Error::Unsupported`] or
    /// [`Error::Cancelled`]. Any error of `on_failure`.
    pub fn or_else<T>(
        &self,
        on_gpu: impl FnOnce(&Device) -> Result<T>,
        on_failure: impl FnOnce(&Device) -> Result<T>,
    ) -> Result<T> {
        match on_gpu(self) {
            Err(error) if error.severity() != Severity::BadInput => {
                warn(format_args!("finishing on the CPU: {error}"));
                self.record_fallback(error);
                on_failure(&self.on_cpu())
            }
            result => result,
        }
    }

    /// A clone for a caller that answers [`Error::OutOfMemory`] with smaller jobs, and so must hear of it.
    pub(crate) fn reporting_shortage(&self) -> Self {
        Self { reports_shortage: true, ..self.clone() }
    }

    /// Runs one job where its cost says. It may be run twice: see [`Self::auto`].
    pub(crate) fn run<T>(&self, cost: Cost, job: impl Fn(&mut dyn Backend) -> Result<T>) -> Result<T> {
        self.run_with_redo(cost, job, |error| !(self.reports_shortage && matches!(error, Error::OutOfMemory { .. })))
    }

    /// The same, for a job that can be done again only after the errors that `may_redo` allows.
    pub(crate) fn run_with_redo<T>(
        &self,
        cost: Cost,
        mut job: impl FnMut(&mut dyn Backend) -> Result<T>,
        may_redo: impl FnOnce(&Error) -> bool,
    ) -> Result<T> {
        let gpu = self.choose(cost);
        let has_choice = gpu.is_some() && !cost.is_on_gpu && self.is_auto();
        match self.run_on(gpu, &mut job) {
            Err(error) if has_choice && error.severity() == Severity::Recoverable && may_redo(&error) => {
                tracing::warn!("finishing on the CPU: {error}");
                self.record_fallback(error);
                self.run_on(None, job)
            }
            result => result,
        }
    }

    /// Keeps the first such error for [`Self::fallback_reason`].
    pub(crate) fn record_fallback(&self, error: Error) {
        self.shared.first_fallback.get_or_init(|| error);
    }
}
