//! The CUDA back end when the driver fails. These tests need the mock: run them by `scripts/with-mock`.

#![cfg(all(feature = "cuda", target_os = "linux"))]

mod auto;
mod bands;
mod calls;
mod cancelling;
mod compiled;
mod contexts;
mod controls;
mod fillers;
mod launches;
mod long_rows;
mod machines;
mod memory;
mod ordering;
mod pinned;
mod secrets;
mod transforms;

use hashgrove::{Device, Digest, Hash, Hasher, Messages, Result};

/// The root over blocks of `data`: a job that uploads, launches and downloads.
fn root(device: &Device, data: &[u8]) -> Result<Digest> {
    Ok(device.commit(Hash::BLAKE3, Messages::blocks(data, 1024))?.root())
}

/// Sends `data` through the staging buffers as a batch, and as one long input.
#[track_caller]
fn assert_streams(device: &Device, data: &[u8], case: &str) {
    assert_eq!(root(device, data).unwrap(), root(&Device::cpu(), data).unwrap(), "{case}");
    let mut hasher = Hasher::new(Hash::BLAKE3).unwrap();
    device.absorb(&mut hasher, data).unwrap();
    assert_eq!(hasher.finalize().as_bytes(), blake3::hash(data).as_bytes(), "{case}");
}

#[track_caller]
fn assert_works(device: &Device) {
    assert_streams(device, &common::pat(5000), "a small job");
}

/// Runs `work` in a pool of its own. Each of the threads that uploads takes 2 MiB of the card.
fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}
