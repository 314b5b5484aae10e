//! What both provers keep between proofs, and how they make one.

use std::sync::LazyLock;

use hashgrove::stark::{Outcome, Runner};
use hashgrove::{Device, Error, MemoryPlan, ProofReport, Result};
use p3_matrix::Matrix;

use super::air::MultiAir;
use super::check::Claims;
use super::config::Config;
use super::instance::Instance;
use super::steps::Job;
use super::stock::{StockProof, StockProver};
use super::table::Table;
use super::{Felt, ProverStatement, QuadFelt, Statement};

/// Where and how proofs are made.
#[derive(Clone, Debug)]
pub struct Settings {
    pub device: Device,
    pub plan: Option<MemoryPlan>,
    pub has_own_steps: bool,
}

impl Default for Settings {
    /// Programs make a stock prover for each proof, since that costs nothing. So all provers that are given no device share
    /// one, which keeps its kernels loaded.
    fn default() -> Self {
        static DEVICE: LazyLock<Device> = LazyLock::new(Device::auto);
        Self { device: DEVICE.clone(), plan: None, has_own_steps: false }
    }
}

/// An engine serves one config and one list of tables, because it keeps their preprocessed commitment.
pub struct Engine {
    pub settings: Settings,
    pub runner: Runner,
    stock: StockProver,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        let mut runner = Runner::new(&settings.device);
        if let Some(plan) = settings.plan {
            runner.choose_plan(plan);
        }
        if settings.has_own_steps {
            runner.never_fall_back();
        }
        Self { settings, runner, stock: StockProver::default() }
    }

    /// Makes the proof where the runner says.
    pub fn prove<MA: MultiAir<Felt, QuadFelt> + Sync>(
        &self,
        config: &Config,
        tables: &[Table],
        statement: ProverStatement<MA>,
    ) -> Result<(Vec<u8>, ProofReport)> {
        let _span = tracing::info_span!("prove").entered();
        let heights = Vec::from_iter(statement.traces().iter().map(Matrix::height));
        let instance = Instance::new(config, statement.statement(), tables, &heights)?;
        let Outcome { proof, report } = self.runner.prove(&Job { instance, traces: Some(statement.traces()) })?;
        if let Some(proof) = proof {
            // Giving a large trace's pages back to the system takes a tenth as long as its proof.
            let (_, traces) = statement.into_parts();
            rayon::spawn(move || drop(traces));
            return Ok((proof, report));
        }

        // The stock prover frees the traces as it goes, so a false one can no longer be searched for its row.
        let StockProof { bytes, statement, preprocessed_root } = self.stock.prove(config, statement)?;
        let instance = Instance::new(config, &statement, tables, &heights)?;
        match Claims::of_proof(&instance, preprocessed_root.as_ref(), &bytes)?.check(&instance) {
            Err(Error::Mismatch(fault)) => {
                Err(Error::Invalid(format!("a trace is false: {fault}; a prover made `with_own_steps` names the row")))
            }
            verdict => verdict.map(|()| (bytes, report)),
        }
    }

    pub fn memory_needed<MA: MultiAir<Felt, QuadFelt> + Sync>(
        &self,
        config: &Config,
        tables: &[Table],
        statement: &Statement<MA>,
        heights: &[usize],
        plan: MemoryPlan,
    ) -> Result<u64> {
        let instance = Instance::new(config, statement, tables, heights)?;
        self.runner.memory_needed(&Job { instance, traces: None }, plan)
    }
}
