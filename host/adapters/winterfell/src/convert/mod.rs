//! Turning Winterfell's elements, hashers and Merkle proofs into hashgrove's, and back.

pub mod element;
pub mod hasher;
pub mod paths;

use hashgrove::{Error, Result};
use winter_air::AuxRandElements;
use winter_prover::Air;
use winter_prover::crypto::hashers::Blake3_256;
use winter_prover::crypto::{DefaultRandomCoin, RandomCoin, RandomCoinError};

/// What a coin drew, or its failure as hashgrove's error.
pub fn drawn<T>(outcome: Result<T, RandomCoinError>) -> Result<T> {
    outcome.map_err(|error| Error::Invalid(format!("the coin failed: {error}")))
}

/// As many random elements as the AIR's auxiliary segment takes, for work that is not part of a transcript.
pub fn any_random_elements<A: Air>(air: &A) -> Result<Option<AuxRandElements<A::BaseField>>> {
    let coin = &mut DefaultRandomCoin::<Blake3_256<A::BaseField>>::new(&[]);
    air.trace_info().is_multi_segment().then(|| drawn(air.get_aux_rand_elements(coin))).transpose()
}
