//! What both provers keep between proofs, and their way to the stock prover.

use std::borrow::Cow;
use std::sync::Arc;

use hashgrove::air::ProgramCache;
use hashgrove::stark::{Attempt, Commitment, FreshMasks, Outcome, Runner, Source, Statement, blame_input};
use hashgrove::{Device, Error, Hash, ProofReport, Result};

use super::challenger::DeviceGrind;
use super::p3::field::PrimeField64;
use super::p3::fri::FriParameters;
use super::p3::uni_stark::{Com, Val};
use super::pcs::stock::Cap;
use super::pcs::{FriPcs, PcsRules};
use super::{Config, GpuChallenger};
use crate::require;

/// A statement that the stock prover can prove too.
pub trait StockStatement: Statement {
    fn prove_with_stock(&self) -> Result<Self::Proof>;

    /// Draws the challenges of the stock prover's proof again, and checks the constraints at its point.
    fn check_stock_proof(&self, proof: &Self::Proof) -> Result<()>;
}

pub struct Engine<SC> {
    pub runner: Runner,
    pub config: Arc<SC>,
    pub rules: PcsRules,
    pub programs: Arc<ProgramCache>,
    /// The challenger's hash, if it is one of ours.
    challenger_hash: Option<Hash>,
    #[cfg(test)]
    pub tap: super::tests::Tap,
}

impl<SC: Config> Engine<SC> {
    pub fn new<M>(device: &Device, config: &SC, fri: &FriParameters<M>, hash: Hash) -> Result<Self> {
        let _span = tracing::info_span!("check the config").entered();
        let bits = config.ood_proof_of_work_bits().max(config.lookup_proof_of_work_bits());
        require!(bits <= Val::<SC>::ORDER_U64.ilog2() as usize, "the field has no room for {bits} bits of grinding");
        let config = config.clone();
        let challenger = config.initialise_challenger();
        Ok(Self {
            runner: Runner::new(device),
            rules: config.pcs().rules(fri, hash.clone())?,
            config: config.into(),
            programs: Arc::default(),
            challenger_hash: [hash].into_iter().chain(Hash::all()).find(|hash| challenger.computes(hash)),
            #[cfg(test)]
            tap: Default::default(),
        })
    }

    /// The engine of a prover for other AIRs.
    pub fn sibling(&self) -> Self {
        Self {
            runner: self.runner.sibling(),
            config: self.config.clone(),
            rules: self.rules.clone(),
            programs: self.programs.clone(),
            challenger_hash: self.challenger_hash.clone(),
            #[cfg(test)]
            tap: self.tap.clone(),
        }
    }

    /// Loads the kernels by a short proof of zeros, unless a prover like this one has done so on the device.
    pub fn warm_up(&self, statement: &impl Statement, has_lookups: bool) -> Result<()> {
        let PcsRules { spec, input_trees, fri_trees, .. } = &self.rules;
        let kernels =
            (spec.extension, input_trees.hash.name(), fri_trees.hash.name(), self.rules.is_random(), has_lookups);
        self.runner.warm_up_once(format!("Plonky3 {kernels:?}"), statement)
    }

    /// Begins an attempt, and gives its challenger. Each attempt at a hiding proof gets a key of its own here.
    pub fn begin(&self, attempt: &mut Attempt) -> Result<GpuChallenger<SC::Challenger>> {
        if self.rules.is_random() {
            let masks = FreshMasks::new()?;
            #[cfg(test)]
            let masks = self.tap.around(masks, attempt);
            attempt.hide(masks, self.rules.random_columns);
        }
        let challenger = self.config.initialise_challenger();
        Ok(GpuChallenger::with_grinder(challenger, attempt.grinder(), self.challenger_hash.clone()))
    }

    pub fn commit(&self, attempt: &mut Attempt, sources: Vec<Source>) -> Result<Commitment> {
        attempt.commit(&self.rules.input_trees, sources)
    }

    /// In a hiding proof, the commitment to the random polynomials of tables with these heights.
    pub fn commit_to_random(&self, attempt: &mut Attempt, log_heights: &[u32]) -> Result<Option<Commitment>> {
        attempt.random_polynomials(log_heights)?.map(|sources| self.commit(attempt, sources)).transpose()
    }

    pub fn cap(commitment: &Commitment) -> Com<SC> {
        Cap::of(commitment.cap())
    }

    /// The config for one proof by the stock prover. A hiding config locks its generators, so each proof has a clone, which
    /// takes new seeds.
    pub fn stock_config(&self) -> Cow<'_, SC> {
        if self.rules.is_random() { Cow::Owned(SC::clone(&self.config)) } else { Cow::Borrowed(&self.config) }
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
