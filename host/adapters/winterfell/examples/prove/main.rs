//! Proves one statement with Winterfell's stock prover and with the adapter, compares the bytes, and
//! times both. `provers.rs` has the lines that differ.

mod air;
mod provers;
mod rescue;

use winter_air::BatchingMethod::Linear;
use winter_prover::crypto::hashers::{Blake3_256, Rp64_256, Sha3_256};
use winter_prover::{FieldExtension, ProofOptions};

use crate::air::{CubicTrace, F};
use crate::provers::{Witness, contest};
use crate::rescue::{ChainTrace, WIDTH};
use harness::{Case, Contest, Shape, Statement};

/// The stock prover allocates a great deal, and is faster with this than with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HASHES: &[&str] = &["rp64-256", "blake3", "sha3-256"];
const STATEMENTS: [Statement; 2] = [
    Statement { name: "cubic", hashes: HASHES, shape: Shape { columns: 64, log_rows: 14 }, columns: 1..=254 },
    Statement { name: "rescue", hashes: HASHES, shape: Shape { columns: WIDTH, log_rows: 18 }, columns: WIDTH..=WIDTH },
];

fn main() -> std::process::ExitCode {
    harness::main("winterfell", &STATEMENTS, |case, device| {
        hashgrove_winterfell::set_device(device.clone());
        match case.air {
            "cubic" => Ok(between(case, CubicTrace::new(case.shape, 0))),
            _ if case.log_blowup.is_some_and(|log| log < 3) => Err("this AIR needs a --log-blowup of 3 or more".into()),
            _ => Ok(between(case, ChainTrace::new([1, 2, 3, 4].map(F::new), case.shape.log_rows))),
        }
    })
}

fn between(case: Case, trace: impl Witness<BaseField = F>) -> Contest {
    // 28 queries, blowup 8 and 16 bits of grinding are 100 bits of conjectured security.
    let blowup = 1 << case.log_blowup.unwrap_or(3);
    let options = ProofOptions::new(28, blowup, 16, FieldExtension::Quadratic, 8, 31, Linear, Linear);
    let mut contest = match case.hash {
        "rp64-256" => contest::<Rp64_256, _>(trace, options),
        "blake3" => contest::<Blake3_256<F>, _>(trace, options),
        _ => contest::<Sha3_256<F>, _>(trace, options),
    };
    contest.variants.retain(|_| !case.is_alone);
    contest
}
