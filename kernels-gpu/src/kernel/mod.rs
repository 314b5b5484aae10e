//! The kernels. Each is written once over any hash; [`crate::launch`] describes its arguments.

mod autolykos;
mod copy;
mod nonce;
mod perfect;
mod reduce;
mod rows;
mod spread;

pub use autolykos::{hits, table};
pub use copy::{gather, pack, probe};
pub use nonce::{grind, nonce, search};
pub use perfect::perfect;
pub use reduce::reduce;
pub use rows::{absorb, chunks, rows};
pub use spread::spread;
