//! Miden 0.36: the shared tests, and those of transactions and of the hashes that hashgrove lacks.

#[path = "shared/mod.rs"]
mod shared;

use hashgrove::{Device, Error};
use hashgrove_miden::{LocalTransactionProver, Prover};
use miden_protocol::account::auth::AuthScheme;
use miden_tx::TransactionProverError;
use mock::Mock;
use release::miden_core::Felt;
use release::miden_core::field::QuadFelt;
use release::miden_crypto::stark::air::{MultiAir, Statement};
use release::miden_processor::ExecutionOptions;
use release::miden_prover::{self, HashFunction};
use release::programs::built_in;

use crate::timing::on_one_thread;
use crate::{transaction, v0_36 as release};

pub use release::miden_air::config::poseidon2_config as field_config;

/// The rows of the tallest table in a program of `programs::ORDERS`.
const ORDER_LOG_ROWS: usize = 12;

fn statement<MA: MultiAir<Felt, QuadFelt>>(airs: MA, public_values: Vec<Felt>) -> Statement<Felt, QuadFelt, MA> {
    Statement::new(airs, public_values, Vec::new()).unwrap()
}

fn on_own_steps() -> Prover {
    Prover::new().with_hash_fn(HashFunction::Poseidon2).with_device(&Device::cpu()).with_own_steps()
}

#[test]
fn a_transaction_has_the_stock_bytes() {
    let prover = LocalTransactionProver::new(on_own_steps());
    let inputs = transaction::inputs(AuthScheme::EcdsaK256Keccak, 1).unwrap();
    transaction::between(inputs, prover.clone()).check().unwrap();
    assert_eq!(prover.prover().counts().on_cpu, 1);
}

#[test]
fn a_transaction_keeps_the_limit_on_memory() {
    let prover = LocalTransactionProver::new(on_own_steps().with_max_prover_memory_bytes(1 << 20));
    let error = prover.prove(transaction::inputs(AuthScheme::EcdsaK256Keccak, 1).unwrap()).unwrap_err();
    let TransactionProverError::TransactionProofGenerationFailed(miden_prover::ProverError::TraceGeneration(_)) = error
    else {
        panic!("{error:?}");
    };
}

/// Unoptimised, the stock prover takes minutes over the large table of Miden 1.0.
#[test]
fn with_no_card_every_entry_gives_the_stock_proof() {
    let mut workload = built_in("smallest", 0).unwrap();
    let expected = on_one_thread(|| Ok(workload.run_and_prove_with_stock(&miden_prover::Prover::new())?)).unwrap();
    let prover = Prover::new().with_device(&Device::cpu());
    workload.options = ExecutionOptions::default().with_overlapped_trace_build(false);
    assert!(on_one_thread(|| Ok(workload.run_and_prove(&prover)?)).unwrap() == expected);
    assert!(on_one_thread(|| Ok(prover.prove_vm_witness(workload.witness()?.into_parts().0)?)).unwrap() == expected);
    assert_eq!(prover.counts().without_gpu, 2);
}

#[test]
fn rpo_and_rpx_go_to_the_stock_prover_only_on_an_automatic_device() {
    let _mock = Mock::take("");
    let workload = built_in("smallest", 0).unwrap();
    for hash_fn in [HashFunction::Rpo256, HashFunction::Rpx256] {
        let pinned = Prover::new().with_hash_fn(hash_fn).with_device(&Device::cuda(0).unwrap());
        let error = pinned.prove(workload.witness().unwrap()).unwrap_err().to_string();
        assert!(error.contains(&format!("not with {hash_fn:?}")), "{error}");
        assert!(matches!(pinned.prove_trace(workload.trace().unwrap()), Err(Error::Unsupported(_))));
    }
    let automatic = Prover::new().with_hash_fn(HashFunction::Rpx256).with_device(&Device::auto());
    let stock = miden_prover::Prover::new().with_hash_fn(HashFunction::Rpx256);
    let ours = on_one_thread(|| Ok(workload.run_and_prove(&automatic)?)).unwrap();
    assert!(ours == on_one_thread(|| Ok(workload.run_and_prove_with_stock(&stock)?)).unwrap());
    assert_eq!(automatic.counts().unsupported, 1);
}

/// Miden 1.0 has a table of 2^16 rows in every proof, which is too much for the emulator.
#[test]
fn the_cuda_back_end_gives_the_stock_bytes_in_exactly_the_counted_memory() {
    let _mock = Mock::take("");
    let device = Device::cuda(0).unwrap();
    let prover = Prover::new().with_device(&device);
    let contest =
        release::contest::between(built_in("smallest", 0).unwrap(), HashFunction::Blake3_256, prover).unwrap();
    contest.check().unwrap();
    assert!(device.stats().gpu_jobs > 0);
    assert_eq!(device.take_peak_memory(), contest.memory.unwrap()[0]);
}
