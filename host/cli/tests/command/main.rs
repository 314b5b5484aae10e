//! The command as a process, and the input formats behind it.

mod abi;
mod batch;
mod bench;
#[cfg(all(feature = "cuda", target_os = "linux"))]
mod cards;
mod destinations;
#[cfg(all(feature = "cuda", target_os = "linux"))]
mod driver;
mod faults;
mod general;
mod hash;
mod inputs;
mod keys;
mod limits;
mod lists;
mod logs;
mod nonce;
mod npy;
mod openzeppelin;
mod process;
mod properties;
mod tables;
mod text;
mod trees;
mod verdicts;
mod wrappings;
