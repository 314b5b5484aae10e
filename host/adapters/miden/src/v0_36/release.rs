//! What `shared` needs to know of Miden 0.36.

pub use ::miden_air;
pub use ::miden_core;
pub use ::miden_crypto;
pub use ::miden_processor;
pub use ::miden_prover;
use hashgrove::stark::Grinder;
use hashgrove::{Digest, Hash, Result, Search};

use miden_air::MidenMultiAir;
use miden_air::config::Poseidon2Config;
pub use miden_air::config::poseidon2_config as field_config;
use miden_core::field::QuadFelt;
use miden_core::proof::{HashFunction, PrecompileProof};
use miden_core::{Felt, Word};
use miden_crypto::stark::StarkConfig;
use miden_crypto::stark::air::{InstanceError, LiftedAir, MultiAir, Statement};
use miden_processor::PrecompileWitness;
use miden_processor::trace::VmTrace;
use miden_prover::ProverError;
use p3_challenger::{CanObserve, CanSample, CanSampleBits};
use p3_field::PrimeCharacteristicRing;
use p3_matrix::dense::RowMajorMatrix;

use super::shared::{Challenger, Config, digest_elements, grind_lowest};

pub const DEFAULT_HASH_FN: HashFunction = HashFunction::Blake3_256;
/// The release's hash of field elements, as Miden and as hashgrove name it.
pub const FIELD_HASH: (HashFunction, Hash) = (HashFunction::Poseidon2, Hash::POSEIDON2_GOLDILOCKS_12);
const RATE: usize = 8;

pub fn vm_traces(trace: VmTrace) -> Vec<RowMajorMatrix<Felt>> {
    <[_; 3]>::from(trace.into_air_matrices()).into()
}

pub fn vm_statement(
    public_values: Vec<Felt>,
    aux_inputs: Vec<Felt>,
) -> Result<Statement<Felt, QuadFelt, MidenMultiAir>, InstanceError> {
    Statement::new(MidenMultiAir::new(), public_values, aux_inputs)
}

/// All tables have the same.
pub fn public_values<MA: MultiAir<Felt, QuadFelt>>(
    statement: &Statement<Felt, QuadFelt, MA>,
    _table: usize,
) -> &[Felt] {
    statement.air_inputs()
}

/// The auxiliary columns and values of one table, from Miden's own builder.
pub fn build_aux_trace<MA: MultiAir<Felt, QuadFelt>>(
    statement: &Statement<Felt, QuadFelt, MA>,
    table: usize,
    main: &RowMajorMatrix<Felt>,
    _preprocessed: Option<&RowMajorMatrix<Felt>>,
    challenges: &[QuadFelt],
) -> (RowMajorMatrix<QuadFelt>, Vec<QuadFelt>) {
    statement.airs()[table].build_aux_trace(main, statement.air_inputs(), statement.aux_inputs(), challenges)
}

/// The stock prover, with the user's settings.
#[derive(Clone, Debug, Default)]
pub struct Stock {
    pub prover: miden_prover::Prover,
}

impl Stock {
    /// The precompile proof of one execution.
    pub fn prove_precompile(
        &self,
        witness: PrecompileWitness,
        _root: Word,
        _hash_fn: HashFunction,
    ) -> Result<PrecompileProof, ProverError> {
        self.prover.prove_precompiles(vec![witness])
    }
}

/// The stock challenger of Poseidon2, whose state is public.
pub struct FieldChallenger(<Poseidon2Config as StarkConfig<Felt, QuadFelt>>::Challenger);

impl FieldChallenger {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self(field_config(config.params, config.relation_digest).challenger()))
    }
}

impl Challenger for FieldChallenger {
    fn observe(&mut self, value: Felt) {
        self.0.observe(value);
    }

    fn observe_root(&mut self, root: &Digest) {
        self.0.observe(digest_elements(root));
    }

    fn sample(&mut self) -> Felt {
        self.0.sample()
    }

    fn sample_bits(&mut self, bits: usize) -> usize {
        self.0.sample_bits(bits)
    }

    /// The rate gets what is waiting, the witness and zeros, and the next lane gains their number. A sample is the last lane
    /// of the rate.
    fn grind(&mut self, grinder: &Grinder, bits: usize) -> Felt {
        let waiting = &self.0.input_buffer;
        let mut state = self.0.sponge_state;
        state[..RATE].fill(Felt::ZERO);
        state[..waiting.len()].copy_from_slice(waiting);
        state[RATE] += Felt::from_usize(waiting.len() + 1);
        let state = state.map(|lane| lane.as_canonical_u64());
        let witness_lane = waiting.len();
        let search = || Some(Search::permutation(FIELD_HASH.1, &state, witness_lane, RATE - 1, bits as u32));
        grind_lowest(&mut self.0, grinder, bits, search)
    }
}
