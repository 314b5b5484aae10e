//! `Prover`: the bytes of the stock prover on one thread, which the stock verifier accepts.

mod airs;
mod batches;
mod configs;
mod false_traces;
mod filled;
mod hiding;
mod memory;
mod pcs;
mod policy;
mod reach;
mod refusals;
mod routes;

use hashgrove::{Device, Hash, Result};
use hashgrove_plonky3::{Config, Prover, ProverAir};
use p3_air::Air;
use p3_fri::FriParameters;
use p3_uni_stark::{
    Proof, VerifierConstraintFolder, prove_with_preprocessed, setup_preprocessed, verify_with_preprocessed,
};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::device;
use crate::random_air::RandomAir;
use crate::stock::{Usual, UsualChallenger as Challenger, UsualMmcs as Mmcs, usual};

const HASH: Hash = Hash::POSEIDON2_BABYBEAR_16;

/// Small parameters, with the least grinding that goes to the device.
const FRI: FriParameters<()> = FriParameters {
    log_blowup: 1,
    log_final_poly_len: 0,
    max_log_arity: 2,
    num_queries: 5,
    batch_proof_of_work_bits: 0,
    commit_proof_of_work_bits: 0,
    query_proof_of_work_bits: 7,
    mmcs: (),
};

/// Runs the stock prover so that it finds the lowest witnesses. Its stack has room for Plonky3's recursion.
fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local!(static POOL: ThreadPool = ThreadPoolBuilder::new().num_threads(1).stack_size(1 << 30).build().unwrap());
    POOL.with(|pool| pool.install(work))
}

fn bytes<SC: Config>(proof: &Proof<SC>) -> Vec<u8> {
    postcard::to_allocvec(proof).unwrap()
}

/// The stock prover's proof of the AIR's trace of this height and salt, which the stock verifier must accept.
fn stock_bytes<SC: Config + Sync>(config: &SC, air: &RandomAir, log_height: usize, salt: u64) -> Vec<u8>
where
    RandomAir: ProverAir<SC> + for<'a> Air<VerifierConstraintFolder<'a, SC>>,
{
    on_one_thread(|| {
        let (trace, public_values) = air.trace(log_height, salt);
        let (data, key) = setup_preprocessed(config, air, log_height).unwrap().unzip();
        let proof = prove_with_preprocessed(config, air, trace, &public_values, data.as_ref()).unwrap();
        verify_with_preprocessed(config, air, &proof, &public_values, key.as_ref()).unwrap();
        bytes(&proof)
    })
}

/// One prover proves a trace of each height. Under `cuda` it must do so on the GPU.
#[track_caller]
fn assert_same<SC: Config + Sync>(
    config: &SC,
    fri: &FriParameters<()>,
    hash: &Hash,
    air: &RandomAir,
    log_heights: &[usize],
) where
    RandomAir: ProverAir<SC> + for<'a> Air<VerifierConstraintFolder<'a, SC>>,
{
    let (proofs, counts) = on_one_thread(|| {
        let prover = Prover::new(&device(), config, fri, air, hash).unwrap();
        let prove = |(salt, &log_height)| {
            let (trace, public_values) = air.trace(log_height, salt);
            bytes(&prover.prove(&trace, &public_values).unwrap())
        };
        ((0..).zip(log_heights).map(prove).collect::<Vec<_>>(), prover.counts())
    });
    assert_eq!(if cfg!(feature = "cuda") { counts.on_gpu } else { counts.without_gpu }, log_heights.len() as u64);
    for ((salt, &log_height), proof) in (0..).zip(log_heights).zip(proofs) {
        assert!(proof == stock_bytes(config, air, log_height, salt), "{hash}, 2^{log_height} rows, {air:?}, {fri:?}");
    }
}

/// The most memory that `prove` has in use at once, when it finds no tables on the device.
fn peak_of<T>(device: &Device, prove: impl FnOnce() -> Result<T>) -> Result<(T, u64)> {
    device.release_memory();
    let [_, held] = [(); 2].map(|()| device.take_peak_memory());
    Ok((prove()?, device.take_peak_memory() - held))
}
