//! The hiding config: `poseidon2-babybear-16`, with four salts a row.

use p3_baby_bear::{BabyBear, Poseidon2BabyBear, default_babybear_poseidon2_16};
use p3_commit::ExtensionMmcs;
use p3_dft::Radix2DitParallel;
use p3_field::Field;
use p3_field::extension::BinomialExtensionField;
use p3_fri::{FriParameters, HidingFriPcs};
use p3_merkle_tree::MerkleTreeHidingMmcs;
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
use p3_uni_stark::StarkConfig;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::stock::{UsualChallenger, with_mmcs};

const SALT_LEN: usize = 4;

type Packed = <BabyBear as Field>::Packing;
type Challenge = BinomialExtensionField<BabyBear, 4>;
type Sponge = PaddingFreeSponge<Poseidon2BabyBear<16>, 16, 8, 8>;
type Compress = TruncatedPermutation<Poseidon2BabyBear<16>, 2, 8, 16>;
type Trees = MerkleTreeHidingMmcs<Packed, Packed, Sponge, Compress, StdRng, 2, 8, SALT_LEN>;
type Pcs =
    HidingFriPcs<BabyBear, Radix2DitParallel<BabyBear>, Trees, ExtensionMmcs<BabyBear, Challenge, Trees>, StdRng>;
pub type Hiding = StarkConfig<Pcs, Challenge, UsualChallenger>;

/// Its seeds are fixed, so the stock prover's proofs hide nothing. A real program seeds from the operating system.
pub fn config(fri: &FriParameters<()>, random_codewords: usize) -> Hiding {
    let permutation = default_babybear_poseidon2_16;
    let trees = |rng| Trees::new(Sponge::new(permutation()), Compress::new(permutation()), 0, rng);
    let fri = with_mmcs(fri, ExtensionMmcs::new(trees(StdRng::seed_from_u64(1))));
    let pcs =
        Pcs::new(Radix2DitParallel::default(), trees(set_up_rng()), fri, random_codewords, StdRng::seed_from_u64(2));
    StarkConfig::new(pcs, UsualChallenger::new(permutation()))
}

/// The generator of a new config's input trees.
pub fn set_up_rng() -> StdRng {
    StdRng::seed_from_u64(0)
}
