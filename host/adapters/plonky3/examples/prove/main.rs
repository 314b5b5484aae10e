//! Proves statements with Plonky3's stock prover and with the adapter, compares the bytes, and times both.
//! `provers.rs` has the lines that differ.

mod air;
mod batch;
mod cases;
mod claim;
mod fibonacci;
mod hiding;
mod machine;
mod provers;
mod run;
mod stock;

/// The stock prover allocates gigabytes for each proof, and is much slower with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(clap::Args)]
struct Flags {
    /// Make hiding proofs, with four random codewords and four salts a row
    #[arg(long)]
    hiding: bool,
}

fn main() -> std::process::ExitCode {
    harness::main_with(
        "plonky3",
        |flags: &Flags| if flags.hiding { &cases::HIDING_STATEMENTS } else { &cases::STATEMENTS },
        |case, device, flags| {
            let mut contest =
                if flags.hiding { cases::hiding_contest(case, device) } else { cases::contest(case, device) }?;
            contest.variants.retain(|_| !case.is_alone);
            Ok(contest)
        },
    )
}
