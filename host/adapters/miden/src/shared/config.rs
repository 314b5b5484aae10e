//! The parameters and the hash of a proof.

use hashgrove::stark::{FriRules, Spec, TreeRules};
use hashgrove::{Domain, Encoding, Error, Field, Hash, Result};
use p3_field::{Field as _, TwoAdicField};

use super::Felt;
use super::convert::EXTENSION;
use super::release::FIELD_HASH;
use super::release::miden_core::proof::HashFunction;
use super::release::miden_crypto::stark::pcs::PcsParams;

/// The stock configs that hashgrove has the hashes of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Blake3,
    Keccak,
    /// The release's hash of field elements.
    Field,
}

/// What one of Miden's configs is built from.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub scheme: Scheme,
    pub params: PcsParams,
    pub relation_digest: [Felt; 4],
}

impl Scheme {
    pub fn of(hash_fn: HashFunction) -> Result<Self> {
        match hash_fn {
            HashFunction::Blake3_256 => Ok(Self::Blake3),
            HashFunction::Keccak => Ok(Self::Keccak),
            _ if hash_fn == FIELD_HASH.0 => Ok(Self::Field),
            _ => Err(Error::Unsupported(format!(
                "hashgrove makes Miden's proofs with Blake3_256, Keccak or {:?}, not with {hash_fn:?}",
                FIELD_HASH.0
            ))),
        }
    }

    /// The hash of the trees.
    fn hash(self) -> Hash {
        match self {
            Self::Blake3 => Hash::BLAKE3,
            Self::Keccak => Hash::PLONKY3_KECCAK,
            Self::Field => FIELD_HASH.1,
        }
    }
}

impl Config {
    pub fn spec(&self) -> Result<Spec> {
        Ok(Spec {
            extension: EXTENSION,
            roots: Domain::plonky3(Field::Goldilocks, Felt::TWO_ADICITY as u32)?,
            shift: Felt::GENERATOR.as_canonical_u64(),
            is_lifted: true,
            log_blowup: self.params.log_blowup().into(),
            encoding: Encoding::Canonical,
        })
    }

    pub fn trees(&self) -> TreeRules {
        TreeRules::lifted(self.scheme.hash())
    }

    /// The width of a committed matrix in the proof, which pads it with columns of zeros.
    pub fn aligned(&self, width: usize) -> usize {
        width.next_multiple_of(self.scheme.hash().lifted_alignment().unwrap_or(1))
    }

    /// FRI for a tallest table of `2^log_height` rows. It folds until the degree is at most the final one.
    pub fn fri(&self, log_height: u32) -> Result<FriRules> {
        let log_arity = u32::from(self.params.log_folding_arity());
        let rounds = log_height.saturating_sub(self.params.log_final_degree().into()).div_ceil(log_arity);
        if rounds * log_arity > log_height {
            return Err(Error::Unsupported("FRI's last round folds past a constant; raise its final degree".into()));
        }
        let log_arities = vec![log_arity; rounds as usize];
        Ok(FriRules { trees: self.trees(), shift: 1, log_arities, degree: EXTENSION.degree() })
    }
}
