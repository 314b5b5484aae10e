//! The adapter, and hashgrove's Plonky3 hashes, against Plonky3 itself.

#[path = "../../examples/prove/air.rs"]
mod air;
#[path = "../../examples/prove/hiding.rs"]
mod hiding;
#[path = "../../examples/prove/machine.rs"]
mod machine;
#[path = "../../examples/prove/run.rs"]
mod run;
#[path = "../../examples/prove/stock.rs"]
mod stock;

mod dft;
#[cfg(all(feature = "cuda", target_os = "linux"))]
mod faults;
mod fillers;
mod grinding;
mod hashes;
mod proofs;
mod prover;
mod provers;
mod random_air;
mod random_batch;
mod traits;
mod trees;

use hashgrove::Device;
use p3_baby_bear::BabyBear;
use p3_field::PrimeField64;
use p3_matrix::dense::RowMajorMatrix;

/// GPU 0 under the `cuda` feature, the mock driver's or a real one, and otherwise the CPU.
fn device() -> Device {
    match cfg!(feature = "cuda") {
        true => Device::cuda(0).expect("tests with `cuda` need a GPU, or `scripts/with-mock`"),
        false => Device::cpu(),
    }
}

/// `count` elements that depend on `seed` alone. Every third is just below the modulus, or for
/// Goldilocks just past it, where Plonky3 leaves it unreduced.
fn elements<F: PrimeField64>(seed: u64, count: usize) -> Vec<F> {
    let words =
        std::iter::successors(Some(seed), |word| Some(word.wrapping_mul(0x5851_f42d_4c95_7f2d) ^ word >> 29 ^ 1));
    let element = |word: u64| F::from_u64(if word.is_multiple_of(3) { F::ORDER_U64 - 2 + (word >> 62) } else { word });
    words.skip(3).take(count).map(element).collect()
}

/// The AIRs, traces and public values of a machine with processors of these heights.
fn machine_run(log_heights: &[usize]) -> (Vec<machine::Table>, Vec<RowMajorMatrix<BabyBear>>, Vec<Vec<BabyBear>>) {
    let run = run::Run::new(log_heights).unwrap();
    let traces = run.matrices().unwrap();
    (run.airs, traces, run.public_values)
}

/// The message of an error that must have happened.
fn refusal<T>(result: hashgrove::Result<T>) -> String {
    result.err().expect("it should be refused").to_string()
}
