//! The types can be printed, cloned, and shared between threads if what they wrap can, or this file does not compile.

use hashgrove_plonky3::{GpuChallenger, GpuMmcs, GpuTree};

const fn check<T: std::fmt::Debug + Clone + Send + Sync>() {}
const _: () = check::<(GpuChallenger<()>, GpuMmcs<()>, GpuTree<()>)>();
