//! The hashes and GPU kernels behind `hashgrove`. This crate is internal and has no stable API.
//!
//! Each hash is written once, in safe `no_std` Rust, and compiled for the CPU and for `nvptx64`.
//! Imports run one way: `word` and `message`, then `field`, `hash`, `air`, `probe`, `abi`, `block`,
//! `kernel`, and last `registry`, which lists the hashes and the PTX modules.
//!
//! The GPU build inlines every call and unrolls every loop of known length, so that arrays stay in
//! registers. A loop that should remain a loop says so with [`word::rolled`]. Device code loops
//! over ranges: an array iterated by value stays in local memory.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx))]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
// Hashes index their state as their specifications do.
#![allow(clippy::needless_range_loop)]

#[cfg(any(test, feature = "cpu", feature = "emulator"))]
extern crate std;

pub mod abi;
pub mod air;
#[cfg(any(target_arch = "nvptx64", test, feature = "emulator"))]
pub mod block;
#[cfg(feature = "cpu")]
pub mod cpu;
pub mod field;
pub mod hash;
#[cfg(any(target_arch = "nvptx64", test, feature = "emulator"))]
pub mod kernel;
pub mod message;
pub mod probe;
#[cfg(target_arch = "nvptx64")]
mod ptx;
#[cfg(not(target_arch = "nvptx64"))]
pub mod registry;
pub mod tuning;
pub mod word;
