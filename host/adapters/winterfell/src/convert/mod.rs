//! Turning Winterfell's elements, hashers and Merkle proofs into hashgrove's, and back.

pub mod element;
pub mod hasher;
pub mod paths;

use hashgrove::{Error, Result};
use winter_prover::crypto::RandomCoinError;

/// What a coin drew, or its failure as hashgrove's error.
pub fn drawn<T>(outcome: Result<T, RandomCoinError>) -> Result<T> {
    outcome.map_err(|error| Error::Invalid(format!("the coin failed: {error}")))
}
