//! Proves statements with Plonky3's stock prover and with the adapter, compares the bytes, and times both.
//! `provers.rs` has the lines that differ.

mod air;
mod batch;
mod cases;
mod fibonacci;
mod machine;
mod provers;
mod stock;

/// The stock prover allocates gigabytes for each proof, and is much slower with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    harness::main("plonky3", &cases::STATEMENTS, cases::contest)
}
