//! Proves one statement with Plonky3's stock prover and with the adapter, compares the bytes, and times
//! both. `provers.rs` has the lines that differ.

mod air;
#[path = "../../../harness/mod.rs"]
mod harness;
mod provers;
mod stock;

fn main() -> std::process::ExitCode {
    // With blowup 2 and 100 queries, as in `FriParameters::new_benchmark`.
    const GRINDING_BITS: usize = 16;
    harness::main(&provers::HASHES, |hash, device, shape| provers::contest(hash, device, shape, GRINDING_BITS))
}
