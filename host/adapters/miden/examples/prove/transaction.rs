//! Real transactions: a wallet consumes pay-to-id notes, and signs for that.

use std::sync::Arc;

use harness::{Case, Contest, Details, Prove, Result, Shape, timed};
use hashgrove::Device;
use hashgrove_miden::{LocalTransactionProver, Prover};
use miden_protocol::MIN_PROOF_SECURITY_LEVEL;
use miden_protocol::account::auth::AuthScheme;
use miden_protocol::asset::FungibleAsset;
use miden_protocol::note::NoteType;
use miden_protocol::transaction::{ProvenTransaction, TransactionInputs, TransactionVerifier};
use miden_protocol::utils::serde::{Deserializable, Serializable};
use miden_testing::{Auth, MockChain};
use miden_tx::TransactionProverError;

use crate::timing::{on_one_thread, throughput};
use crate::v0_36::FIELD_HASH;
use crate::v0_36::miden_air::MidenAir;
use p3_air::BaseAir;

/// The signature, the base-2 logarithm of the tallest table's height, and the number of notes.
const TRANSACTIONS: [(&str, usize, usize); 3] = [("ecdsa", 15, 1), ("falcon", 17, 1), ("falcon", 19, 50)];

/// The inputs of a transaction that consumes `notes` notes.
pub fn inputs(auth_scheme: AuthScheme, notes: usize) -> Result<TransactionInputs> {
    let mut chain = MockChain::builder();
    let sender = chain.add_existing_wallet(Auth::IncrNonce)?;
    let wallet = chain.add_existing_wallet(Auth::BasicAuth { auth_scheme })?;
    let mut ids = Vec::new();
    for _ in 0..notes {
        ids.push(chain.add_p2id_note(sender.id(), wallet.id(), &[FungibleAsset::mock(100)], NoteType::Public)?.id());
    }
    let chain = chain.build()?;
    let transaction = chain.build_transaction(wallet.id()).authenticated_input_notes(ids).build()?;
    Ok(pollster::block_on(transaction.execute())?.into())
}

pub fn contest(case: Case, device: &Device) -> Result<Contest> {
    let own = || TRANSACTIONS.iter().filter(|(signature, ..)| *signature == case.air);
    let Some(&(_, log_rows, notes)) = own().find(|(_, log_rows, _)| *log_rows == case.shape.log_rows) else {
        return Err(format!("--log-rows takes {:?}", Vec::from_iter(own().map(|(_, log_rows, _)| log_rows))).into());
    };
    let scheme = if case.air == "falcon" { AuthScheme::Falcon512Poseidon2 } else { AuthScheme::EcdsaK256Keccak };
    let prover = Prover::new().with_hash_fn(FIELD_HASH).with_device(device);
    let mut contest = between(inputs(scheme, notes)?, LocalTransactionProver::new(prover));
    contest.details.shape = Some(Shape { columns: MidenAir::Core.width(), log_rows });
    Ok(contest)
}

/// The whole `prove` of both provers is timed.
pub fn between(inputs: TransactionInputs, prover: LocalTransactionProver) -> Contest {
    let inputs = Arc::new(inputs);
    let stock = |inputs| miden_tx::LocalTransactionProver::default().prove(inputs);
    let on_all_threads = timing(&inputs, stock);
    let reproducible = timing(&inputs, stock);
    let for_service = (inputs.clone(), prover.clone());
    let more_times = move |runs| {
        let (inputs, prover) = &for_service;
        throughput(runs, &|| Ok(prover.prove(TransactionInputs::clone(inputs)).map(drop)?))
    };
    Contest {
        stock: on_all_threads,
        reproducible: Box::new(move || on_one_thread(&reproducible)),
        adapter: timing(&inputs, move |inputs| prover.prove(inputs)),
        variants: Vec::new(),
        verify: Box::new(|bytes| {
            let transaction = ProvenTransaction::read_from_bytes(bytes)?;
            Ok(TransactionVerifier::new(MIN_PROOF_SECURITY_LEVEL).verify(&transaction).map(drop)?)
        }),
        memory: None,
        details: Details { op_suffix: "-tx", more_times: Some(Box::new(more_times)), ..Details::default() },
    }
}

fn timing(
    inputs: &Arc<TransactionInputs>,
    prove: impl Fn(TransactionInputs) -> Result<ProvenTransaction, TransactionProverError> + Send + Sync + 'static,
) -> Prove {
    let inputs = inputs.clone();
    Box::new(move || {
        let inputs = TransactionInputs::clone(&inputs);
        let (transaction, time) = timed(|| prove(inputs));
        Ok((transaction?.to_bytes(), time))
    })
}
