//! The CUDA runtime: contexts, memory, streams, modules and launches. It knows no hash.

mod clock;
mod codes;
pub mod driver;
pub mod gpu;
pub mod job;
pub mod launch;
mod link;
pub mod memory;
pub mod module;
mod pinned;
pub mod relay;
pub mod staging;
pub mod stream;
pub mod tables;
pub mod transfer;
mod uncached;
