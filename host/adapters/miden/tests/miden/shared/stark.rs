//! The prover of any AIRs, against Miden's `ProverInstance`.

use hashgrove::{Device, Error, MemoryPlan, Place};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_wincode::SerdeCompat;
use serde_wincode::wincode::config::{Configuration, Deserialize};

use super::airs::{Chain, Chains};
use super::release::FIELD_HASH;
use super::release::adapter::StarkProver;
use super::release::miden_air::config::observe_protocol_params;
use super::release::miden_core::Felt;
use super::release::miden_crypto::stark::pcs::PcsParams;
use super::release::miden_crypto::stark::proof::StarkProofData;
use super::release::miden_crypto::stark::{Preprocessed, StarkConfig, VerifierInstance};
use super::release::miden_prover::HashFunction;
use crate::timing::on_one_thread;

pub const HASHES: [HashFunction; 3] = [FIELD_HASH, HashFunction::Blake3_256, HashFunction::Keccak];

/// The second table has the first's height and fixed columns, and the third the highest degree.
pub fn chains() -> Chains {
    let chain = |log_height, width, degree, has_fixed_columns| Chain { log_height, width, degree, has_fixed_columns };
    Chains(vec![chain(5, 9, 2, false), chain(5, 2, 1, true), chain(3, 18, 4, false)])
}

/// The prover checks two queries, which here is all of them. Their grinding is long enough to go to a device.
pub fn params() -> PcsParams {
    PcsParams::new(2, 2, 1, 2, 0, 2, 8).unwrap()
}

pub fn prover(device: &Device, airs: &Chains, hash_fn: HashFunction, params: PcsParams) -> StarkProver<Chains> {
    StarkProver::new(device, airs, hash_fn, params, [1, 2, 3, 4].map(Felt::from_u8)).unwrap()
}

/// On the CPU, a prover hands its statement to `ProverInstance`.
pub fn stock_proof(airs: &Chains, hash_fn: HashFunction, params: PcsParams) -> Vec<u8> {
    let stock = prover(&Device::cpu(), airs, hash_fn, params);
    let (proof, report) = on_one_thread(|| Ok(stock.prove(airs.statement(|_| ()))?)).unwrap();
    assert_eq!(report.place, Place::Stock);
    proof.bytes().to_vec()
}

#[test]
fn seeded_tables_and_parameters_give_the_stock_bytes_under_every_hash_and_plan() {
    for seed in 0..45 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut between = |least: usize, most: usize| least + random.next_u32() as usize % (most - least + 1);
        let log_blowup = between(1, 3);
        let chains = (0..between(1, 4)).map(|_| Chain {
            log_height: between(1, 6),
            width: [1, 7, 8, 9, 17, 18, 130][between(0, 6)],
            degree: between(1, 1 << log_blowup) as u64,
            has_fixed_columns: between(0, 1) == 1,
        });
        let airs = Chains(chains.collect());
        let log_arity = between(1, 3);
        let log_final_degree = between(log_arity - 1, 4);
        let [folding, deep, queries] = [(); 3].map(|()| [0, 3, 8][between(0, 2)]);
        let count = between(1, 40);
        let params =
            PcsParams::new(log_blowup as u8, log_arity as u8, log_final_degree as u8, folding, deep, count, queries);
        let params = params.unwrap();

        let hash_fn = HASHES[seed as usize % 3];
        let plan = MemoryPlan::ALL[seed as usize / 3 % 3];
        let ours = prover(&Device::cpu(), &airs, hash_fn, params).with_own_steps().with_plan(plan);
        let (proof, report) = ours.prove(airs.statement(|_| ())).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!((report.place, report.plan), (Place::Cpu, Some(plan)));
        assert!(proof.bytes() == stock_proof(&airs, hash_fn, params), "seed {seed}");
    }
}

#[test]
fn a_false_trace_is_an_error_whoever_proves_it() {
    let airs = chains();
    let false_statement = || airs.statement(|traces| traces[2].values[6 * 18 + 4] += Felt::ONE);
    let stock = prover(&Device::cpu(), &airs, FIELD_HASH, params());
    let error = stock.prove(false_statement()).unwrap_err();
    assert!(matches!(&error, Error::Invalid(text) if text.contains("a trace is false")), "{error}");
    let error = stock.with_own_steps().prove(false_statement()).unwrap_err();
    assert_eq!(error.to_string(), "the trace is false in row 6: constraint 7 of table 2 is not zero");
}

#[test]
fn a_statement_that_does_not_fit_the_prover_is_refused() {
    type Change = fn(&mut Vec<Chain>);
    let ours = prover(&Device::cpu(), &chains(), FIELD_HASH, params()).with_own_steps();
    let changes: [(Change, &str); 3] = [
        (|chains| chains.truncate(2), "has 3 tables"),
        (|chains| chains[0].width = 3, "table 0 has other columns"),
        (|chains| chains[1].log_height = 4, "table 1 has 16 rows, but its preprocessed columns 32"),
    ];
    for (change, cause) in changes {
        let mut airs = chains();
        change(&mut airs.0);
        let error = ours.prove(airs.statement(|_| ())).unwrap_err();
        assert!(matches!(&error, Error::Invalid(text) if text.contains(cause)), "{error}");
    }
    let low_blowup = prover(&Device::cpu(), &chains(), FIELD_HASH, PcsParams::new(1, 2, 1, 0, 0, 5, 0).unwrap());
    assert!(low_blowup.prove(chains().statement(|_| ())).unwrap_err().to_string().contains("needs a blowup of 2^2"));
}

/// Whether Miden's verifier accepts a proof of `airs` under [`FIELD_HASH`] and [`params`].
pub fn is_accepted(airs: &Chains, proof: &[u8]) -> bool {
    let config = super::field_config(params(), [1, 2, 3, 4].map(Felt::from_u8));
    let statement = airs.statement(|_| ());
    let root = Preprocessed::build(statement.statement(), &config).map(|setup| setup.commitment());
    let proof = SerdeCompat::<StarkProofData<_, _, _>>::deserialize(proof, Configuration::default()).unwrap();
    let mut challenger = config.challenger();
    observe_protocol_params(config.pcs(), &mut challenger);
    VerifierInstance::new(&config, statement.statement(), root).unwrap().verify(&proof, challenger).is_ok()
}
