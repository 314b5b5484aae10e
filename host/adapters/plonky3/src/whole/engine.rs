//! What both provers keep between proofs, and their way to the stock prover.

use hashgrove::stark::{self, Attempt, Commitment, Outcome, Runner, Source, Statement, blame_input};
use hashgrove::{Device, Error, Hash, ProofReport, Result};
use p3_air::BaseAir;
use p3_field::PrimeField64;
use p3_fri::FriParameters;
use p3_uni_stark::{Com, Val};

use super::Config;
use crate::challenger::DeviceGrind;
use crate::convert::element::dense_rows;
use crate::pcs::{FriPcs, PcsRules};
use crate::{GpuChallenger, require};

/// A statement that the stock prover can prove too.
pub trait StockStatement: Statement {
    fn prove_with_stock(&self) -> Result<Self::Proof>;

    /// Draws the challenges of the stock prover's proof again, and checks the constraints at its point.
    fn check_stock_proof(&self, proof: &Self::Proof) -> Result<()>;
}

pub struct Engine<SC> {
    pub runner: Runner,
    pub config: SC,
    pub rules: PcsRules,
    /// The challenger's hash, if it is one of ours.
    challenger_hash: Option<Hash>,
}

impl<SC: Config> Engine<SC> {
    pub fn new<M>(device: &Device, config: &SC, fri: &FriParameters<M>, hash: Hash) -> Result<Self> {
        let bits = config.ood_proof_of_work_bits().max(config.lookup_proof_of_work_bits());
        require!(bits <= Val::<SC>::ORDER_U64.ilog2() as usize, "the field has no room for {bits} bits of grinding");
        let challenger = config.initialise_challenger();
        Ok(Self {
            runner: Runner::new(device),
            config: config.clone(),
            rules: config.pcs().rules(fri, hash.clone())?,
            challenger_hash: [hash].into_iter().chain(Hash::all()).find(|hash| challenger.computes(hash)),
        })
    }

    pub fn challenger(&self, attempt: &Attempt) -> GpuChallenger<SC::Challenger> {
        GpuChallenger::with_grinder(
            self.config.initialise_challenger(),
            attempt.grinder(),
            self.challenger_hash.clone(),
        )
    }

    pub fn commit(&self, attempt: &mut Attempt, sources: Vec<Source>) -> Result<Commitment> {
        attempt.commit(&self.rules.input_trees, sources)
    }

    /// The commitment to the preprocessed columns of those `airs` that have some.
    pub fn commit_to_preprocessed(&self, attempt: &mut Attempt, airs: &[impl BaseAir<Val<SC>>]) -> Result<Commitment> {
        let matrices: Vec<_> = airs.iter().filter_map(BaseAir::preprocessed_trace).filter(|it| it.width > 0).collect();
        self.commit(
            attempt,
            matrices.iter().map(|matrix| Source::Trace(stark::Trace::Rows(dense_rows(matrix)))).collect(),
        )
    }

    pub fn cap(commitment: &Commitment) -> Com<SC> {
        SC::Pcs::cap(commitment.cap())
    }

    /// Makes the proof where the runner says.
    pub fn prove<S: StockStatement>(&self, statement: &S) -> Result<(S::Proof, ProofReport)> {
        let Outcome { proof, report } = self.runner.prove(statement)?;
        if let Some(proof) = proof {
            return Ok((proof, report));
        }
        if cfg!(debug_assertions) {
            // In a debug build the stock prover panics over a false trace.
            statement.check_trace()?;
        }
        let proof = statement.prove_with_stock()?;
        match statement.check_stock_proof(&proof) {
            Err(Error::Mismatch(fault)) => Err(blame_input(statement, &fault)),
            verdict => verdict.map(|()| (proof, report)),
        }
    }
}

/// An error of the stock prover or its transcript, as ours.
pub fn stock_failure(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the stock prover failed: {error}"))
}
