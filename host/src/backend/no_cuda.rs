//! What stands in for the CUDA back end in a build without it. No value of these types can exist.

use std::ffi::c_void;
use std::path::Path;

use super::{Cancellation, Capacity, Choices, Cpu};
use crate::{Error, GpuInfo, Result, Stats};

pub enum Gpu {}

pub enum Allocation {}

pub struct Job<'a>(&'a Gpu);

impl Gpu {
    pub fn open(_: u32) -> Result<Self> {
        let remedy = match Path::new("/proc/driver/nvidia/version").exists() {
            true => "this machine has an NVIDIA driver, so build with `--features cuda` or through scripts/run",
            false => "on a machine with an NVIDIA driver, build with `--features cuda`",
        };
        Err(Error::NoGpu(format!("this build has no CUDA back end; {remedy}")))
    }

    pub fn count() -> Result<u32> {
        Self::open(0).map(|gpu| match gpu {})
    }

    pub fn is_in_use(_: u32) -> bool {
        false
    }

    pub fn info(&self) -> Result<GpuInfo> {
        match *self {}
    }

    pub fn capacity(&self) -> Capacity {
        match *self {}
    }

    #[cfg(feature = "formats")]
    pub fn load(&self, _: &[(&hashgrove_kernels::registry::Module, &str)]) -> Result<()> {
        match *self {}
    }

    pub fn plan_boundaries(&self, _: &crate::Hash) -> Vec<usize> {
        match *self {}
    }

    pub fn probe(&self, _: crate::Field, _: &[[u64; 2]]) -> Result<Vec<u64>> {
        match *self {}
    }

    pub fn with_choices<T>(&self, _: impl FnOnce(&mut Choices), _: impl FnOnce() -> T) -> T {
        match *self {}
    }

    pub fn available_memory(&self) -> Result<u64> {
        match *self {}
    }

    pub fn take_peak_memory(&self) -> u64 {
        match *self {}
    }

    pub fn set_memory_limits(&self, _: usize, _: usize) {
        match *self {}
    }

    pub unsafe fn borrow(&self, _: u64, _: usize, _: *mut c_void) -> Result<Allocation> {
        match *self {}
    }
}

impl<'a> Job<'a> {
    pub fn start(gpu: &'a Gpu, _: &'a mut Stats, _: Cancellation<'a>) -> Result<Self> {
        Ok(Self(gpu))
    }

    pub fn step<T>(&mut self, _: impl FnOnce(&mut Cpu) -> Result<T>) -> Result<T> {
        match *self.0 {}
    }

    pub fn finish(self) -> Result<()> {
        match *self.0 {}
    }
}

impl Allocation {
    pub fn export(&self) -> u64 {
        match *self {}
    }

    pub fn len(&self) -> usize {
        match *self {}
    }
}
