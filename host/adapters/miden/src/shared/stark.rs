//! The prover of any AIRs in Miden's proof system.

use std::fmt;
use std::marker::PhantomData;

use hashgrove::{Device, MemoryPlan, ProofCounts, ProofReport, Result};

use super::air::{MultiAir, ProverStatement, Statement};
use super::config::{Config, Scheme};
use super::engine::{Engine, Settings};
use super::release::miden_core::proof::{HashFunction, StarkProof};
use super::release::miden_crypto::stark::pcs::PcsParams;
use super::table::{AuxBuilder, Table};
use super::{Felt, QuadFelt};

/// Stands in for `ProverInstance` of Miden's lifted STARK, under the configs of `miden_air::config`. The bytes are those of
/// the stock prover on one thread, encoded as the VM's are.
///
/// It serves any `MultiAir`, such as the precompiles' chiplets. The AIRs build their auxiliary columns on the host, and all
/// else runs on the device. It falls back as [`Prover`](super::Prover) does.
pub struct StarkProver<MA> {
    engine: Engine,
    hash_fn: HashFunction,
    config: Config,
    tables: Vec<Table>,
    airs: PhantomData<fn(MA)>,
}

impl<MA: MultiAir<Felt, QuadFelt> + Sync> StarkProver<MA> {
    /// Compiles the constraints of `airs`. The other arguments are those that the stock config is built from. The transcript
    /// begins with `observe_protocol_params`.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](hashgrove::Error::Unsupported) for RPO and RPX.
    pub fn new(
        device: &Device,
        airs: &MA,
        hash_fn: HashFunction,
        params: PcsParams,
        relation_digest: [Felt; 4],
    ) -> Result<Self> {
        let config = Config { scheme: Scheme::of(hash_fn)?, params, relation_digest };
        let mut tables = Vec::new();
        for air in airs.airs() {
            let table = Table::new(air, AuxBuilder::Stock);
            table.programs(air)?;
            tables.push(table);
        }
        let engine = Engine::new(Settings { device: device.clone(), plan: None, has_own_steps: false });
        Ok(Self { engine, hash_fn, config, tables, airs: PhantomData })
    }

    /// As [`Prover::with_plan`](super::Prover::with_plan).
    #[must_use]
    pub fn with_plan(self, plan: MemoryPlan) -> Self {
        Self { engine: Engine::new(Settings { plan: Some(plan), ..self.engine.settings }), ..self }
    }

    /// As [`Prover::with_own_steps`](super::Prover::with_own_steps).
    #[must_use]
    pub fn with_own_steps(self) -> Self {
        Self { engine: Engine::new(Settings { has_own_steps: true, ..self.engine.settings }), ..self }
    }

    /// Proves a statement about the AIRs that this prover was made for, and tells where the proof was made.
    ///
    /// # Errors
    ///
    /// As for [`Prover::prove_trace`](super::Prover::prove_trace). [`Invalid`](hashgrove::Error::Invalid) if the AIRs or the
    /// heights do not fit this prover. [`Unsupported`](hashgrove::Error::Unsupported) for a table with no auxiliary column,
    /// where the stock prover does not take over.
    pub fn prove(&self, statement: ProverStatement<Felt, QuadFelt, MA>) -> Result<(StarkProof, ProofReport)> {
        let (bytes, report) = self.engine.prove(&self.config, &self.tables, statement)?;
        Ok((StarkProof::new(bytes, self.hash_fn), report))
    }

    /// As [`Prover::memory_needed`](super::Prover::memory_needed).
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid) for heights that [`Self::prove`] refuses.
    pub fn memory_needed(
        &self,
        statement: &Statement<Felt, QuadFelt, MA>,
        heights: &[usize],
        plan: MemoryPlan,
    ) -> Result<u64> {
        self.engine.memory_needed(&self.config, &self.tables, statement, heights, plan)
    }

    /// As [`Prover::release_memory`](super::Prover::release_memory).
    pub fn release_memory(&self) {
        self.engine.runner.release_memory();
    }

    /// How many proofs it has made, and where.
    pub fn counts(&self) -> ProofCounts {
        self.engine.runner.counts()
    }
}

impl<MA> fmt::Debug for StarkProver<MA> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut prover = f.debug_struct("StarkProver");
        prover.field("settings", &self.engine.settings).field("config", &self.config).finish_non_exhaustive()
    }
}
