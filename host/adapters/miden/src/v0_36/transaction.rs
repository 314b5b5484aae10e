//! The prover of a whole transaction.

use std::sync::LazyLock;

use miden_protocol::account::{AccountPatch, AccountUpdateDetails, PartialAccount};
use miden_protocol::transaction::{ProvenTransaction, TransactionInputs, TransactionKernel, TxAccountUpdate};
use miden_tx::{
    AccountProcedureIndexMap, ScriptMastForestStore, TransactionMastStore, TransactionProverError,
    TransactionProverHost,
};

use super::Prover;
use super::release::miden_core::Word;
use super::release::miden_core::proof::HashFunction;
use super::release::miden_processor::{
    ExecutionError, ExecutionOptions, FastProcessor, LoadedMastForest, MastForestStore, MemMastForestStore,
};

/// Stands in for `miden_tx::LocalTransactionProver`, and gives the same `ProvenTransaction`.
///
/// The transaction kernel runs on the calling thread, and a [`Prover`] proves its execution. So the device, the hash and
/// the limits on memory are that prover's. Any number of threads may prove at once.
#[derive(Clone, Debug)]
pub struct LocalTransactionProver {
    prover: Prover,
    execution_options: ExecutionOptions,
}

impl Default for LocalTransactionProver {
    /// A prover with Poseidon2, the hash that the network expects.
    fn default() -> Self {
        Self::new(Prover::new().with_hash_fn(HashFunction::Poseidon2))
    }
}

impl LocalTransactionProver {
    /// A transaction prover that proves with `prover`.
    pub fn new(prover: Prover) -> Self {
        Self { prover, execution_options: ExecutionOptions::default() }
    }

    /// Sets the options that the transaction kernel runs under.
    #[must_use]
    pub fn with_execution_options(self, execution_options: ExecutionOptions) -> Self {
        Self { execution_options, ..self }
    }

    /// The options that the transaction kernel runs under.
    pub fn execution_options(&self) -> ExecutionOptions {
        self.execution_options
    }

    /// The prover of the executions, which tells where its proofs were made.
    pub fn prover(&self) -> &Prover {
        &self.prover
    }

    /// Runs the transaction, and proves it. A precompile's claim, such as an ECDSA signature, is left for a batch to prove.
    ///
    /// # Errors
    ///
    /// Those of the stock prover. An error of [`Prover::prove`] is `TransactionProofGenerationFailed`.
    pub fn prove(&self, inputs: impl Into<TransactionInputs>) -> Result<ProvenTransaction, TransactionProverError> {
        use TransactionProverError::*;
        let _span = tracing::info_span!("prove the transaction").entered();
        let inputs = inputs.into();
        let (stack, advice) = TransactionKernel::prepare_inputs(&inputs);
        let advice = advice.into_advice_inputs();
        let code = Code::of(&inputs);
        let mut host = host_for(&inputs, &code)?;

        let witness = tracing::info_span!("execute").in_scope(|| {
            FastProcessor::new_with_options(stack, advice.clone(), self.execution_options)
                .map_err(ExecutionError::advice_error_no_context)?
                .execute_for_proving_sync(&TransactionKernel::main(), &mut host)
        });
        let witness = witness.map_err(TransactionProgramExecutionFailed)?;
        let final_stack = *witness.claim().stack_outputs();
        let proof = self.prover.prove(witness).map_err(TransactionProofGenerationFailed)?;

        let (patch, consumed, created) = host.into_parts();
        let outputs = TransactionKernel::from_transaction_parts(&final_stack, &advice, created)
            .map_err(TransactionOutputConstructionFailed)?;
        let expiration = outputs.expiration_block_num();
        let (final_account, created) = outputs.into_parts();
        let created: Result<Vec<_>, _> = created.into_iter().map(|note| note.into_output_note()).collect();
        let created = created.map_err(OutputNoteShrinkFailed)?;
        let update = account_update(inputs.account(), final_account.to_commitment(), patch)?;
        let block = inputs.block_header();
        ProvenTransaction::new(
            update,
            consumed.iter(),
            created,
            block.block_num(),
            block.commitment(),
            expiration,
            proof,
        )
        .map_err(ProvenTransactionBuildFailed)
    }
}

/// The code of a transaction's accounts, and behind it that of the kernel and the libraries.
struct Code(MemMastForestStore);

impl Code {
    fn of(inputs: &TransactionInputs) -> Self {
        let mut accounts = MemMastForestStore::default();
        for account in std::iter::once(inputs.account().code()).chain(inputs.foreign_account_code()) {
            accounts.insert_loaded(account.loaded_mast_forest());
        }
        Self(accounts)
    }
}

impl MastForestStore for Code {
    fn get(&self, procedure: &Word) -> Option<LoadedMastForest> {
        // The stock prover decodes these for each transaction, which takes about as long as our proof.
        static LIBRARIES: LazyLock<TransactionMastStore> = LazyLock::new(TransactionMastStore::new);
        self.0.get(procedure).or_else(|| LIBRARIES.get(procedure))
    }
}

/// The host that answers the kernel's requests.
fn host_for<'a>(
    inputs: &TransactionInputs,
    code: &'a Code,
) -> Result<TransactionProverHost<'a, Code>, TransactionProverError> {
    let own = inputs.account().code();
    let foreign = inputs.foreign_account_code();
    let procedures = AccountProcedureIndexMap::new(foreign.iter().chain([own]));
    let notes = inputs.input_notes();
    let scripts = ScriptMastForestStore::new(inputs.tx_script(), notes.iter().map(|input| input.note().script()));
    TransactionProverHost::new(
        inputs.account(),
        notes.clone(),
        inputs.collect_block_commitments(),
        code,
        scripts,
        procedures,
    )
    .map_err(|error| TransactionProverError::TransactionHostCreationFailed(error.into()))
}

/// Only a public account reveals its patch.
fn account_update(
    account: &PartialAccount,
    final_commitment: Word,
    patch: AccountPatch,
) -> Result<TxAccountUpdate, TransactionProverError> {
    let id = account.id();
    let patch_commitment = patch.to_commitment();
    let details = if id.is_public() { AccountUpdateDetails::Public(patch) } else { AccountUpdateDetails::Private };
    TxAccountUpdate::new(id, account.initial_commitment(), final_commitment, patch_commitment, details)
        .map_err(TransactionProverError::ProvenTransactionBuildFailed)
}
