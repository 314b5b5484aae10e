//! The types can be printed, and shared between threads, or this file does not compile.

use hashgrove_winterfell::{GpuCoin, GpuConstraints, GpuTraceLde, GpuTree};
use winter_prover::crypto::hashers::Rp64_256 as H;

use crate::air::F;

const fn check<T: std::fmt::Debug + Send + Sync>() {}
const _: () = check::<(GpuCoin<H>, GpuConstraints<F, H>, GpuTraceLde<F, H>, GpuTree<H>)>();
