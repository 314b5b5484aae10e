//! Hiding configs, each of whose generators has a seed of its own and is never cloned.

use hashgrove::Hash;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::p3::baby_bear::{BabyBear, Poseidon2BabyBear, default_babybear_poseidon2_16};
use super::p3::challenger::DuplexChallenger;
use super::p3::commit::ExtensionMmcs;
use super::p3::dft::Radix2Dit;
use super::p3::field::extension::BinomialExtensionField;
use super::p3::fri::{FriParameters, HidingFriPcs};
use super::p3::goldilocks::{Goldilocks, Poseidon2Goldilocks, default_goldilocks_poseidon2_8};
use super::p3::merkle_tree::{MerkleTreeHidingMmcs, MerkleTreeMmcs};
use super::p3::symmetric::{PaddingFreeSponge, TruncatedPermutation};
use super::p3::uni_stark::StarkConfig;

pub const FRI: FriParameters<()> = fri(());

const fn fri<M>(mmcs: M) -> FriParameters<M> {
    FriParameters {
        log_blowup: 2,
        log_final_poly_len: 1,
        max_log_arity: 2,
        num_queries: 4,
        batch_proof_of_work_bits: 0,
        commit_proof_of_work_bits: 0,
        query_proof_of_work_bits: 2,
        mmcs,
    }
}

/// The generators of the scheme, of the input trees and of FRI's trees.
pub fn generators(seed: u64) -> [StdRng; 3] {
    [0, 1, 2].map(|index| StdRng::seed_from_u64(3 * seed + index))
}

type Hiding<F, EF, Input, Fri, Challenger> =
    StarkConfig<HidingFriPcs<F, Radix2Dit<F>, Input, ExtensionMmcs<F, EF, Fri>, StdRng>, EF, Challenger>;

/// BabyBear, with salts in all trees.
pub mod salted {
    use super::*;

    pub type F = BabyBear;
    type Permutation = Poseidon2BabyBear<16>;
    type Sponge = PaddingFreeSponge<Permutation, 16, 8, 8>;
    type Trees = MerkleTreeHidingMmcs<F, F, Sponge, TruncatedPermutation<Permutation, 2, 8, 16>, StdRng, 2, 8, 4>;
    pub type Config = Hiding<F, BinomialExtensionField<F, 4>, Trees, Trees, DuplexChallenger<F, Permutation, 16, 8>>;
    pub const HASH: Hash = Hash::POSEIDON2_BABYBEAR_16;

    pub fn config(seed: u64) -> Config {
        let [scheme, inputs, layers] = generators(seed);
        let permutation = default_babybear_poseidon2_16;
        let trees = |rng| Trees::new(Sponge::new(permutation()), TruncatedPermutation::new(permutation()), 1, rng);
        let pcs =
            HidingFriPcs::new(Radix2Dit::default(), trees(inputs), fri(ExtensionMmcs::new(trees(layers))), 4, scheme);
        StarkConfig::new(pcs, DuplexChallenger::new(permutation()))
    }
}

/// Goldilocks, with more random codewords than it needs and salts only in FRI's trees.
pub mod plain {
    use super::*;

    pub type F = Goldilocks;
    type Permutation = Poseidon2Goldilocks<8>;
    type Sponge = PaddingFreeSponge<Permutation, 8, 4, 4>;
    type Compress = TruncatedPermutation<Permutation, 2, 4, 8>;
    type Trees = MerkleTreeMmcs<F, F, Sponge, Compress, 2, 4>;
    type Layers = MerkleTreeHidingMmcs<F, F, Sponge, Compress, StdRng, 2, 4, 3>;
    pub type Config = Hiding<F, BinomialExtensionField<F, 2>, Trees, Layers, DuplexChallenger<F, Permutation, 8, 4>>;
    pub const HASH: Hash = Hash::POSEIDON2_GOLDILOCKS_8;

    pub fn config(seed: u64) -> Config {
        let [scheme, _, layers] = generators(seed);
        let permutation = default_goldilocks_poseidon2_8;
        let trees = Trees::new(Sponge::new(permutation()), Compress::new(permutation()), 0);
        let layers = Layers::new(Sponge::new(permutation()), Compress::new(permutation()), 0, layers);
        let pcs = HidingFriPcs::new(Radix2Dit::default(), trees, fri(ExtensionMmcs::new(layers)), 3, scheme);
        StarkConfig::new(pcs, DuplexChallenger::new(permutation()))
    }
}
