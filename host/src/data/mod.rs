//! Input and results: bytes on the host or on a device, and how messages lie in them.

pub mod array;
pub mod buffer;
pub mod digests;
pub mod matrix;
pub mod messages;
pub mod pinned;
pub mod rearrange;
