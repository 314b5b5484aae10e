//! For the parts that stand in for one type of a stock prover. Their traits have no room for our errors, so they always
//! finish their work.

use std::sync::OnceLock;

use crate::util::warn;
use crate::{Device, Digest, Error, Result, Tree};

/// Runs `job` on `device`. If the GPU fails or the device is cancelled, `job` runs again on the CPU, after a warning.
///
/// The error is one in the input, or that of the second run.
pub fn finish<T>(device: &Device, job: impl Fn(&Device) -> Result<T>) -> Result<T> {
    finish_by(device, &job, &job)
}

/// The same, with another job for the CPU.
fn finish_by<T>(
    device: &Device,
    job: impl FnOnce(&Device) -> Result<T>,
    on_cpu: impl Fn(&Device) -> Result<T>,
) -> Result<T> {
    match device.or_else(job, &on_cpu) {
        Err(Error::Cancelled) => {
            warn(format_args!("finishing on the CPU: the device was cancelled, and this step cannot stop"));
            on_cpu(&Device::cpu())
        }
        result => result,
    }
}

/// A tree on a device, which is built again on the CPU if the device fails to read it.
#[derive(Clone, Debug)]
pub struct RebuildableTree {
    device: Device,
    tree: Tree,
    rebuilt: OnceLock<Tree>,
}

impl RebuildableTree {
    /// Takes a tree that was built on `device`, or on the CPU in its place.
    pub fn new(device: &Device, tree: Tree) -> Self {
        Self { device: device.clone(), tree, rebuilt: OnceLock::new() }
    }

    /// The tree, for its root and its shape.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// As [`Tree::nodes`]. `build` makes the same tree from data on the host.
    pub fn nodes(&self, positions: &[(u32, u64)], build: impl Fn(&Device) -> Result<Tree>) -> Result<Vec<Digest>> {
        let read = |_: &Device| self.rebuilt.get().unwrap_or(&self.tree).nodes(positions);
        finish_by(&self.device, read, |_| {
            // The tree is built outside the cell, because a rayon thread that waits for it may take up another opening.
            let rebuilt = build(&Device::cpu())?;
            self.rebuilt.get_or_init(|| rebuilt).nodes(positions)
        })
    }
}
