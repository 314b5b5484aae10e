//! Proving by one function call, on the process-wide device.

use hashgrove::stark::{Outcome, Statement as _};
use hashgrove::{Error, MemoryPlan, Reason};
use winter_prover::{Proof, ProverError};

use super::GpuProver;
use super::statement::Statement;
use super::stock::{HashingOnGpu, prove_with_stock};
use crate::air::LastTraced;
use crate::process::engine;

/// Replaces `prover.prove(trace)`. The proof is made on the [device](crate::device()), with the bytes of the stock prover
/// on one thread. The [crate's page](crate) has an example.
///
/// This is [`Prover::prove`](crate::Prover::prove) with Winterfell's own error type, which has no room for ours. So on any
/// device, `prover` itself makes a proof that the GPU cannot, and one that was cancelled, after a warning. If the field is
/// `f128` or the constraints cannot be traced, its hashing and grinding still run on the GPU. [`counts`](crate::counts)
/// tells where proofs were made.
///
/// The device keeps the memory of the largest proof for the next one, until [`release_memory`](crate::release_memory).
///
/// # Errors
///
/// `UnsatisfiedTransitionConstraintError` with the first row that breaks a constraint or an assertion, and the errors of
/// the stock prover.
pub fn prove<P: GpuProver>(prover: &P, trace: P::Trace) -> Result<Proof, ProverError> {
    let _span = tracing::info_span!("prove").entered();
    let engine = engine();
    // Calls may bring different AIRs, so each traces its own. Their programs are shared.
    let last_traced = LastTraced::default();
    let statement = Statement::of_trace(&engine, &last_traced, prover, &trace);
    let stock_reason = match engine.runner.prove(&statement) {
        Ok(Outcome { proof: Some(proof), .. }) => return Ok(proof),
        Ok(Outcome { report, .. }) => statement.check_trace().map(|()| report.reason),
        Err(error) => Err(error),
    };
    drop(statement);
    match stock_reason {
        Err(Error::FalseTrace { row, reason }) => {
            tracing::warn!("the trace is false in row {row}: {reason}");
            Err(ProverError::UnsatisfiedTransitionConstraintError(row))
        }
        Ok(Reason::Unsupported(_)) => prove_with_stock(&HashingOnGpu(prover), trace),
        // The stock prover has its own words for any other fault in the input.
        Ok(_) | Err(_) => prove_with_stock(prover, trace),
    }
}

/// The most device memory, in bytes, that [`prove`] has in use at once for this trace under `plan`. This needs no GPU.
///
/// # Errors
///
/// [`Error::Unsupported`], with the reason, if the GPU cannot make this proof whole.
pub fn memory_needed<P: GpuProver>(prover: &P, trace: &P::Trace, plan: MemoryPlan) -> hashgrove::Result<u64> {
    let engine = engine();
    engine.runner.memory_needed(&Statement::of_trace(&engine, &LastTraced::default(), prover, trace), plan)
}
