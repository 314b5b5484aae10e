//! The leaves and the weighted sums of lifted matrices.

use crate::field::Goldilocks2;
use crate::hash::blake3::Blake3;
use crate::hash::blocks::Midstate;
use crate::hash::eidos::Eidos;
use crate::hash::keccak::OverwriteSponge;
use crate::hash::poseidon2::Goldilocks12;

family! {
    kernels: [lifted];
    sources: [
        field::butterfly, field::extension, hash::arithmetic, hash::blake2b, hash::blake3, hash::eidos, hash::grain,
        hash::keccak, hash::lifted, hash::poseidon2, hash::sha2, hash::sha2_constants, hash::sponge, word::double,
    ];

    BLAKE3_LIFTED = "blake3-lifted" for Blake3: [absorb_tier];
    EIDOS_LIFTED = "eidos-lifted" for Eidos: [absorb_tier];
    PLONKY3_KECCAK_LIFTED = "plonky3-keccak-lifted" for Midstate<OverwriteSponge>: [absorb_tier];
    POSEIDON2_GOLDILOCKS_12_LIFTED = "poseidon2-goldilocks-12-lifted" for Goldilocks12: [absorb_tier];
    LIFTED_SUMS = "lifted-sums" for Goldilocks2: [sum_tier];
}
