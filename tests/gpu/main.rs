//! The checks of a card. `scripts/gpu-check` runs those that need a real one; the quick self-test
//! also runs on the mock driver.

mod autolykos;
mod exit;
#[cfg(feature = "cuda")]
mod foreign;
mod large;
mod long_rows;
mod memory;
mod threads;
mod transforms;

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashgrove::{Device, Error, Result, SelftestScope, Tree};

const MIB: usize = 1 << 20;

/// GPU 0, and the right to be the only test on it.
fn gpu() -> (Device, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    (Device::cuda(0).expect("this test needs a GPU, and the `cuda` feature"), turn)
}

fn free_memory(gpu: &Device) -> usize {
    gpu.gpu_info().unwrap().free_memory as usize
}

/// Names the first level that differs, where `assert_eq!` would print it all.
fn assert_same_tree(got: &Tree, expected: &Tree) -> Result<()> {
    for level in 0..=expected.depth() {
        assert!(got.level(level)? == expected.level(level)?, "level {level} of {:?} differs", got.scheme());
    }
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature")]
fn the_quick_selftest_passes() -> Result<()> {
    let (_gpu, _turn) = gpu();
    let mut steps = Vec::new();
    let report = Device::auto().selftest(SelftestScope::Quick, |progress| {
        steps.push((progress.done, progress.total));
        ControlFlow::Continue(())
    })?;
    let total = steps.len() as u64;
    assert!(steps.into_iter().eq((0..total).map(|done| (done, total))));
    assert!(report.checks > report.kernels && report.kernels > total, "{report:?}");
    assert!(matches!(Device::auto().selftest(SelftestScope::Quick, |_| ControlFlow::Break(())), Err(Error::Cancelled)));
    Ok(())
}
