//! The adapter against Winterfell itself.

#[path = "../../examples/prove/air.rs"]
mod air;
#[path = "../../examples/prove/provers.rs"]
mod provers;

#[cfg(all(feature = "cuda", target_os = "linux"))]
mod faults;
mod proofs;
mod rows;
mod traits;
mod trees;

use std::sync::Once;

use hashgrove::Device;

/// Chooses GPU 0 under the `cuda` feature, the mock driver's or a real one, and otherwise the CPU.
fn choose_device() {
    static CHOSEN: Once = Once::new();
    let gpu = || Device::cuda(0).expect("tests with `cuda` need a GPU, or `scripts/with-mock`");
    CHOSEN.call_once(|| hashgrove_winterfell::set_device(if cfg!(feature = "cuda") { gpu() } else { Device::cpu() }));
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}
