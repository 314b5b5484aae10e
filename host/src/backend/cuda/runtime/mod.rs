//! The CUDA runtime: contexts, memory, streams, modules and launches. It knows no hash.

pub mod card;
mod clock;
mod codes;
pub mod compiler;
pub mod direct;
pub mod driver;
mod exit;
pub mod footprint;
pub mod gpu;
#[cfg(feature = "cuda")]
mod images;
mod inline;
pub mod job;
pub mod launch;
#[cfg(feature = "cuda")]
mod link;
pub mod memory;
pub mod module;
#[cfg(not(feature = "cuda"))]
mod no_cuda;
mod pinned;
mod places;
mod pool;
#[cfg(feature = "cuda")]
mod query;
pub mod relay;
mod secrets;
pub mod staging;
pub mod stream;
pub mod tables;
pub mod transfer;
mod uncached;
mod workspace;

#[cfg(not(feature = "cuda"))]
use self::{no_cuda as images, no_cuda as query};
