//! The command as a process, and the input formats behind it.

#![cfg(feature = "cli-core")]

#[path = "../common/mod.rs"]
mod common;

mod abi;
mod batch;
mod destinations;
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
