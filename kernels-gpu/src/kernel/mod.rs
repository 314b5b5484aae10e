//! The kernels. Each is written once, over any hash or field; [`crate::abi`] describes its arguments.

use crate::abi::Arguments;
use crate::block::Block;

pub mod air;
pub mod arithmetic;
pub mod array;
pub mod chunks;
pub mod copy;
pub mod fri;
pub mod hiding;
pub mod lifted;
mod list;
pub mod matrix;
pub mod ntt;
pub mod poseidon2;
pub mod probe;
pub mod rows;
pub mod search;
pub mod tree;

/// The number of parameters that `kernel` is launched with.
pub const fn parameter_count<A: Arguments>(_kernel: fn(&Block, A)) -> usize {
    A::WORDS
}
