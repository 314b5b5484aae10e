//! The tests of both releases. They need the mock driver: run them by `scripts/test-miden`.

#![expect(clippy::duplicate_mod, reason = "`shared` is compiled once for each release, against its types")]
#![allow(dead_code, reason = "the tests take the example's programs and provers, but not all of them")]

#[path = "../../examples/prove/timing.rs"]
mod timing;
#[path = "../../examples/prove/transaction.rs"]
mod transaction;
#[path = "../../examples/prove/v0_36.rs"]
mod v0_36;
#[path = "../../examples/prove/v1.rs"]
mod v1;

mod miden_0_36;
mod miden_1;
