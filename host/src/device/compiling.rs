//! When a GPU's driver compiles constraints and fillers.

use super::Device;
use crate::backend::Compiling;

impl Device {
    /// Sets when this device's GPU compiles constraints, fractions and fillers. This starts the driver, and does nothing
    /// without a GPU. Clones share the setting.
    ///
    /// ```
    /// hashgrove::Device::auto().set_compiling(hashgrove::Compiling::Never);
    /// ```
    pub fn set_compiling(&self, compiling: Compiling) {
        if let Some(gpu) = self.gpu() {
            gpu.change_choices(|choices| choices.compiling = compiling);
        }
    }

    /// Waits until the driver has compiled every program that has been started in the background. So a service or a benchmark
    /// makes one proof and calls this, and its later proofs run at full speed.
    ///
    /// ```
    /// hashgrove::Device::auto().wait_for_compiler();
    /// ```
    pub fn wait_for_compiler(&self) {
        if let Some(gpu) = self.gpu() {
            gpu.wait_for_compiler();
        }
    }
}
