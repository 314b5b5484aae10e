//! What both provers keep between proofs.

use hashgrove::{Device, Hash, Pipeline, ProofRunner, Result};
use p3_field::PrimeField64;
use p3_fri::FriParameters;
use p3_uni_stark::{Com, Val};

use super::Config;
use crate::grinder::{Grinder, Searchable};
use crate::pcs::{Columns, Committed, FriPcs, MemoryPlan, Scheme};
use crate::require;

/// With fewer rows the stock prover is done before a GPU's launches are, unless the traces have `LEAST_CELLS`.
const LEAST_ROWS: usize = 1 << 7;
const LEAST_CELLS: usize = 1 << 12;

/// Whether traces on the host with so many rows and cells in all are better left to the stock prover.
pub fn is_small(rows: usize, cells: usize) -> bool {
    rows < LEAST_ROWS && cells < LEAST_CELLS
}

pub struct Engine<SC> {
    pub runner: ProofRunner,
    pub config: SC,
    pub scheme: Scheme,
    /// See [`Grinder::hash`].
    challenger_hash: Option<Hash>,
}

impl<SC: Config> Engine<SC> {
    pub fn new<M>(device: &Device, config: &SC, fri: &FriParameters<M>, hash: Hash) -> Result<Self> {
        let (challenger, bits) =
            (config.initialise_challenger(), config.ood_proof_of_work_bits().max(config.lookup_proof_of_work_bits()));
        require!(bits <= Val::<SC>::ORDER_U64.ilog2() as usize, "the field has no room for {bits} bits of grinding");
        Ok(Self {
            runner: ProofRunner::new(device),
            config: config.clone(),
            scheme: config.pcs().scheme(fri, hash.clone())?,
            challenger_hash: [hash].into_iter().chain(Hash::all()).find(|hash| challenger.computes(hash)),
        })
    }

    pub fn device(&self) -> &Device {
        self.runner.device()
    }

    pub fn challenger(&self) -> Grinder<'_, SC::Challenger> {
        Grinder {
            stock: self.config.initialise_challenger(),
            device: self.device(),
            hash: self.challenger_hash.as_ref(),
        }
    }

    pub fn commit(&self, pipeline: &mut Pipeline, plan: MemoryPlan, columns: Vec<Columns>) -> Result<Committed> {
        Committed::new(pipeline, &self.scheme, &self.scheme.input_trees, plan, columns)
    }

    pub fn cap(committed: &Committed) -> Com<SC> {
        SC::Pcs::cap(&committed.cap)
    }

    /// Makes the proof on the GPU if that is possible and worthwhile, and otherwise by `stock`.
    pub fn prove<P>(
        &self,
        is_small: bool,
        memory: impl Fn(MemoryPlan) -> u64,
        on_gpu: impl Fn(&mut Pipeline, MemoryPlan) -> Result<P>,
        stock: impl FnOnce() -> Result<P>,
    ) -> Result<P> {
        let proof = if self.runner.accepts(is_small) { self.runner.prove(memory, on_gpu)? } else { None };
        proof.map_or_else(stock, Ok)
    }
}
