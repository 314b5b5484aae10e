//! What stands in for cust and the embedded kernels in a build without the `cuda` feature.

use std::path::Path;

use super::card::Card;
use crate::{Error, Result};

pub fn count() -> Result<u32> {
    Err(no_back_end())
}

pub fn card(_ordinal: u32) -> Result<Card> {
    Err(no_back_end())
}

pub fn is_in_use(_ordinal: u32) -> bool {
    false
}

pub fn cubin(_module: &str, _arch: u32) -> Option<Vec<u8>> {
    None
}

pub fn ptx(_module: &str) -> Option<Vec<u8>> {
    None
}

fn no_back_end() -> Error {
    let remedy = match Path::new("/proc/driver/nvidia/version").exists() {
        true => "this machine has an NVIDIA driver, so build with `--features cuda` or through scripts/run",
        false => "on a machine with an NVIDIA driver, build with `--features cuda`",
    };
    Error::NoGpu(format!("this build has no CUDA back end; {remedy}"))
}
