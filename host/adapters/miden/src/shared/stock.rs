//! The stock prover, from finished traces. Miden's own `Prover` starts from a witness, which building the traces uses up.

use std::any::Any;
use std::fmt::Display;
use std::sync::OnceLock;

use hashgrove::{Digest, Error, Result};
use serde::Serialize;
use serde_wincode::SerdeCompat;
use serde_wincode::wincode::config::{Configuration, Serialize as _};

use super::air::MultiAir;
use super::config::{Config, Scheme};
use super::release::field_config;
use super::release::miden_air::config::{blake3_256_config, keccak_config, observe_protocol_params};
use super::release::miden_crypto::stark::lmcs::Lmcs;
use super::release::miden_crypto::stark::{Preprocessed, ProverInstance, StarkConfig};
use super::{Felt, ProverStatement, QuadFelt, Statement};

/// The stock prover of one config and one set of AIRs.
#[derive(Default)]
pub struct StockProver {
    /// Its commitment to the preprocessed columns, whose type depends on the config.
    setup: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// A proof, with what checking it takes.
pub struct StockProof<MA: MultiAir<Felt, QuadFelt>> {
    pub bytes: Vec<u8>,
    pub statement: Statement<MA>,
    pub preprocessed_root: Option<Digest>,
}

impl StockProver {
    pub fn prove<MA: MultiAir<Felt, QuadFelt>>(
        &self,
        config: &Config,
        statement: ProverStatement<MA>,
    ) -> Result<StockProof<MA>> {
        let Config { scheme, params, relation_digest } = *config;
        match scheme {
            Scheme::Blake3 => self.prove_under(&blake3_256_config(params, relation_digest), statement),
            Scheme::Keccak => self.prove_under(&keccak_config(params, relation_digest), statement),
            Scheme::Field => self.prove_under(&field_config(params, relation_digest), statement),
        }
    }

    fn prove_under<SC, MA>(&self, config: &SC, statement: ProverStatement<MA>) -> Result<StockProof<MA>>
    where
        SC: StarkConfig<Felt, QuadFelt, Lmcs: Lmcs<Commitment: Serialize> + 'static>,
        Preprocessed<Felt, SC::Lmcs>: Send + Sync,
        MA: MultiAir<Felt, QuadFelt>,
    {
        // The setup is built outside the cell, because a rayon thread that waits for it may take up another proof.
        if self.setup.get().is_none() {
            let setup = Preprocessed::build(statement.statement(), config);
            self.setup.get_or_init(|| Box::new(setup));
        }
        let setup = self.setup.get().and_then(|setup| setup.downcast_ref::<Option<Preprocessed<Felt, SC::Lmcs>>>());
        let preprocessed = setup.expect("a prover has one config").as_ref();
        let root = preprocessed.map(|it| Digest::from_bytes(&encode(&it.commitment())?)).transpose()?;

        let mut challenger = config.challenger();
        observe_protocol_params(config.pcs(), &mut challenger);
        let instance = ProverInstance::new(config, statement, preprocessed).map_err(failure)?;
        let (output, statement) = instance.prove(challenger).map_err(failure)?;
        Ok(StockProof { bytes: encode(&output.proof)?, statement, preprocessed_root: root })
    }
}

fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>> {
    SerdeCompat::<T>::serialize(value, Configuration::default()).map_err(failure)
}

fn failure(error: impl Display) -> Error {
    Error::Invalid(format!("the stock prover failed: {error}"))
}
