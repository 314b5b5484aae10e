//! What `shared` needs to know of Miden 1.0.

use hashgrove::stark::Grinder;
use hashgrove::{Digest, Error, Hash, Result, Search};
pub use miden_air_1 as miden_air;
pub use miden_core_1 as miden_core;
pub use miden_crypto_1 as miden_crypto;
pub use miden_processor_1 as miden_processor;
pub use miden_prover_1 as miden_prover;

use miden_air::MidenMultiAir;
pub use miden_air::config::eidos_config as field_config;
use miden_core::deferred::PrecompileLimits;
use miden_core::field::QuadFelt;
use miden_core::program::domain::STARK_TRANSCRIPT;
use miden_core::proof::{HashFunction, PrecompileProof};
use miden_core::{Felt, Word};
use miden_crypto::hash::eidos::{Eidos, EidosChallenger};
use miden_crypto::stark::StarkConfig;
use miden_crypto::stark::air::{InstanceError, LiftedAir, MultiAir, Statement};
use miden_precompiles_prover_1::{
    default_verification_precompile_limits, prove_precompile_for_root_with_limits_and_budget,
};
use miden_processor::PrecompileWitness;
use miden_processor::trace::VmTrace;
use miden_prover::ProverError;
use p3_challenger::CanSample;
use p3_field::PrimeCharacteristicRing;
use p3_matrix::dense::RowMajorMatrix;

use super::shared::{Challenger, Config, Prover, digest_elements, grind_lowest};

pub const DEFAULT_HASH_FN: HashFunction = HashFunction::Eidos;
/// The release's hash of field elements, as Miden and as hashgrove name it.
pub const FIELD_HASH: (HashFunction, Hash) = (HashFunction::Eidos, Hash::EIDOS);
const BLOCK_LEN: usize = 8;

pub fn vm_traces(trace: VmTrace) -> Vec<RowMajorMatrix<Felt>> {
    <[_; 4]>::from(trace.into_air_matrices()).into()
}

/// Only the Core table has public values.
pub fn vm_statement(
    public_values: Vec<Felt>,
    aux_inputs: Vec<Felt>,
) -> Result<Statement<Felt, QuadFelt, MidenMultiAir>, InstanceError> {
    Statement::new(MidenMultiAir::new(), vec![(0, public_values)], aux_inputs)
}

pub fn public_values<MA: MultiAir<Felt, QuadFelt>>(statement: &Statement<Felt, QuadFelt, MA>, table: usize) -> &[Felt] {
    &statement.air_inputs()[table]
}

/// The auxiliary columns and values of one table, from Miden's own builder.
pub fn build_aux_trace<MA: MultiAir<Felt, QuadFelt>>(
    statement: &Statement<Felt, QuadFelt, MA>,
    table: usize,
    main: &RowMajorMatrix<Felt>,
    preprocessed: Option<&RowMajorMatrix<Felt>>,
    challenges: &[QuadFelt],
) -> (RowMajorMatrix<QuadFelt>, Vec<QuadFelt>) {
    let air = &statement.airs()[table];
    let public_values = public_values(statement, table);
    air.build_aux_trace_with_preprocessed(main, preprocessed, public_values, statement.aux_inputs(), challenges)
}

/// The stock prover, with the user's settings. It does not reveal its limits on precompiles, so they are kept beside it.
#[derive(Clone, Debug)]
pub struct Stock {
    pub prover: miden_prover::Prover,
    limits: PrecompileLimits,
}

impl Default for Stock {
    fn default() -> Self {
        Self { prover: miden_prover::Prover::new(), limits: default_verification_precompile_limits() }
    }
}

impl Stock {
    /// The precompile proof of one execution, which established `root`.
    pub fn prove_precompile(
        &self,
        witness: PrecompileWitness,
        root: Word,
        hash_fn: HashFunction,
    ) -> Result<PrecompileProof, ProverError> {
        let budget = self.prover.max_precompile_prover_memory_bytes();
        prove_precompile_for_root_with_limits_and_budget(witness, root, hash_fn, &self.limits, budget)
            .map_err(ProverError::PrecompileProofGeneration)
    }
}

impl Prover {
    /// Sets the limits that each precompile witness must meet.
    #[must_use]
    pub fn with_verification_precompile_limits(mut self, limits: PrecompileLimits) -> Self {
        self.stock.prover = self.stock.prover.with_verification_precompile_limits(limits.clone());
        self.stock.limits = limits;
        self
    }
}

/// The stock challenger of Eidos. It reveals its chaining value but not what is waiting, so that is kept beside it.
pub struct FieldChallenger {
    stock: EidosChallenger,
    /// What has been observed since the last compression.
    waiting: Vec<Felt>,
}

impl FieldChallenger {
    /// The config's own challenger hides even the chaining value. So this builds the one inside it, and compares the two.
    pub fn new(config: &Config) -> Result<Self> {
        let mut stock = EidosChallenger::new(Eidos::transcript_init_cv(STARK_TRANSCRIPT));
        for value in config.relation_digest.into_iter().chain([Felt::ZERO; 4]) {
            stock.observe_felt(value);
        }
        let expected: Felt = field_config(config.params, config.relation_digest).challenger().sample();
        if stock.clone().sample_felt() != expected {
            return Err(Error::Unsupported("this version of Miden starts its Eidos transcript in another way".into()));
        }
        Ok(Self { stock, waiting: Vec::new() })
    }
}

impl Challenger for FieldChallenger {
    fn observe(&mut self, value: Felt) {
        self.stock.observe_felt(value);
        self.waiting.push(value);
        if self.waiting.len() == BLOCK_LEN {
            self.waiting.clear();
        }
    }

    fn observe_root(&mut self, root: &Digest) {
        digest_elements(root).into_iter().for_each(|value| self.observe(value));
    }

    fn sample(&mut self) -> Felt {
        self.waiting.clear();
        self.stock.sample_felt()
    }

    fn sample_bits(&mut self, bits: usize) -> usize {
        self.waiting.clear();
        self.stock.sample_bits(bits)
    }

    /// The block gets what is waiting, the witness and zeros, and the chaining value's last lane gains one more than their
    /// number. A sample is the first lane of the output. A witness that fills the block would take a second compression, so
    /// the host would search for it. Miden never asks for one, because it sends elements in pairs.
    fn grind(&mut self, grinder: &Grinder, bits: usize) -> Felt {
        let witness_lane = 4 + self.waiting.len();
        let mut state = [Felt::ZERO; 4 + BLOCK_LEN];
        state[..4].copy_from_slice(self.stock.cv().as_elements());
        state[3] += Felt::from_usize(self.waiting.len() + 2);
        state[4..witness_lane].copy_from_slice(&self.waiting);
        let state = state.map(|lane| lane.as_canonical_u64());
        let takes_one_compression = witness_lane + 1 < state.len();
        let search =
            || takes_one_compression.then(|| Search::permutation(Hash::EIDOS, &state, witness_lane, 0, bits as u32));
        if bits > 0 {
            self.waiting.clear();
        }
        grind_lowest(&mut self.stock, grinder, bits, search)
    }
}
