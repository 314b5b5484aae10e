//! The kernels that try nonces.

mod autolykos;
mod nonce;

pub use autolykos::*;
pub use nonce::{grind, nonce, search};
