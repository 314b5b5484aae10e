//! Every field, extension, hash and challenger, with seeded AIRs and parameters.

use hashgrove::Hash;
use hashgrove_plonky3::constants_from_rng;
use p3_baby_bear::{BabyBear, Poseidon2BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_blake3::Blake3;
use p3_challenger::{DuplexChallenger, SerializingChallenger32, SerializingChallenger64};
use p3_commit::ExtensionMmcs;
use p3_dft::Radix2DitParallel;
use p3_field::extension::{
    BinomialExtensionField as Binomial, CubicTrinomialExtensionField, QuinticTrinomialExtensionField,
};
use p3_fri::{FriParameters, TwoAdicFriPcs};
use p3_goldilocks::{Goldilocks, Poseidon2Goldilocks, default_goldilocks_poseidon2_8, default_goldilocks_poseidon2_12};
use p3_keccak::Keccak256Hash;
use p3_koala_bear::{KoalaBear, Poseidon2KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24};
use p3_sha256::Sha256;
use p3_symmetric::{CryptographicHasher, PaddingFreeSponge, PseudoCompressionFunction, TruncatedPermutation};
use p3_uni_stark::StarkConfig;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Challenger, FRI, HASH, Mmcs, Usual, assert_same};
use crate::random_air::{NextRow, RandomAir};
use crate::stock;

const CASES: u64 = 10;

struct Case {
    air: RandomAir,
    log_height: usize,
    fri: FriParameters<()>,
    cap_heights: [usize; 2],
    ood_bits: usize,
}

fn case(seed: u64) -> Case {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let uses = [NextRow::Undeclared, NextRow::DeclaredButUnused, NextRow::OneColumn, NextRow::All];
    let log_height = rng.random_range(0..=7);
    let [next_row, fixed] = [0; 2].map(|_| *uses.choose(rng).unwrap());
    let [batch, commit, query, ood_bits] = [0; 4].map(|_| *[0, 0, 2, 7].choose(rng).unwrap());
    let air = RandomAir {
        seed,
        free: *[1, 2, 40].choose(rng).unwrap(),
        derived: rng.random_range(0..12),
        degree: rng.random_range(1..=5),
        next_row,
        preprocessed: rng.random_bool(0.5).then_some((1 << log_height, fixed)),
        periods: (0..rng.random_range(0..3)).map(|_| 1 << rng.random_range(0..=log_height)).collect(),
        ..RandomAir::default()
    };
    let fri = FriParameters {
        log_blowup: rng.random_range(1..=3),
        log_final_poly_len: rng.random_range(0..log_height.clamp(1, 4)),
        max_log_arity: rng.random_range(1..=4),
        num_queries: *[1, 5, 40].choose(rng).unwrap(),
        batch_proof_of_work_bits: batch,
        commit_proof_of_work_bits: commit,
        query_proof_of_work_bits: query,
        mmcs: (),
    };
    Case { air, log_height, fri, cap_heights: [0; 2].map(|_| *[0, 0, 1, 4].choose(rng).unwrap()), ood_bits }
}

macro_rules! configs {
    ($($name:ident: $hash:ident, $field:ty, $challenge:ty, $mmcs:expr, $fri_mmcs:expr, $challenger:expr;)*) => {$(
        #[test]
        fn $name() {
            let first = stringify!($name).bytes().map(u64::from).sum::<u64>() * CASES;
            for Case { air, log_height, fri, cap_heights, ood_bits } in (first..first + CASES).map(case) {
                let theirs = stock::with_mmcs(&fri, ExtensionMmcs::<$field, $challenge, _>::new($fri_mmcs(cap_heights[1])));
                let pcs = TwoAdicFriPcs::<$field, _, _, _>::new(Radix2DitParallel::<$field>::default(), $mmcs(cap_heights[0]), theirs);
                let config = StarkConfig::<_, $challenge, _>::new(pcs, $challenger).with_ood_proof_of_work_bits(ood_bits);
                assert_same(&config, &fri, &Hash::$hash, &air, &[log_height]);
            }
        }
    )*};
}

configs! {
    babybear_16: POSEIDON2_BABYBEAR_16, BabyBear, Binomial<BabyBear, 4>, stock::babybear_16, stock::babybear_16,
        Challenger::new(default_babybear_poseidon2_16());
    babybear_24_of_degree_5: POSEIDON2_BABYBEAR_24, BabyBear, Binomial<BabyBear, 5>, stock::babybear_24, stock::babybear_24,
        DuplexChallenger::<BabyBear, _, 24, 16>::new(default_babybear_poseidon2_24());
    koalabear_16_of_degree_5: POSEIDON2_KOALABEAR_16, KoalaBear, QuinticTrinomialExtensionField<KoalaBear>,
        stock::koalabear_16, stock::koalabear_16, DuplexChallenger::<KoalaBear, _, 24, 16>::new(default_koalabear_poseidon2_24());
    koalabear_24: POSEIDON2_KOALABEAR_24, KoalaBear, Binomial<KoalaBear, 4>, stock::koalabear_24, stock::koalabear_24,
        DuplexChallenger::<KoalaBear, _, 16, 8>::new(default_koalabear_poseidon2_16());
    goldilocks_8: POSEIDON2_GOLDILOCKS_8, Goldilocks, Binomial<Goldilocks, 2>, stock::goldilocks_8, stock::goldilocks_8,
        DuplexChallenger::<Goldilocks, _, 8, 4>::new(default_goldilocks_poseidon2_8());
    goldilocks_12_of_degree_3: POSEIDON2_GOLDILOCKS_12, Goldilocks, CubicTrinomialExtensionField<Goldilocks>,
        stock::goldilocks_12, stock::goldilocks_12, DuplexChallenger::<Goldilocks, _, 12, 8>::new(default_goldilocks_poseidon2_12());
    goldilocks_with_keccak: PLONKY3_KECCAK, Goldilocks, Binomial<Goldilocks, 2>, stock::keccak::<Goldilocks>, stock::keccak::<Goldilocks>,
        SerializingChallenger64::<Goldilocks, _>::from_hasher(vec![], Keccak256Hash);
    blake3_with_sha256_for_fri_and_an_initial_state: BLAKE3, KoalaBear, Binomial<KoalaBear, 4>, stock::blake3::<KoalaBear>,
        stock::sha256::<KoalaBear>, SerializingChallenger32::<KoalaBear, _>::from_hasher(b"a domain".to_vec(), Blake3);
    sha256_compress: PLONKY3_SHA256_COMPRESS, BabyBear, Binomial<BabyBear, 4>, stock::sha256_compress::<BabyBear>,
        stock::sha256_compress::<BabyBear>, SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Sha256);
}

#[test]
fn constants_from_an_rng_and_a_challenger_with_yet_others() {
    let rng = || SmallRng::seed_from_u64(1);
    let permutation = Poseidon2BabyBear::<16>::new_from_rng_128(&mut rng());
    let mmcs =
        Mmcs::new(PaddingFreeSponge::new(permutation.clone()), TruncatedPermutation::new(permutation.clone()), 0);
    for permutation in [permutation, Poseidon2BabyBear::new_from_rng_128(&mut SmallRng::seed_from_u64(2))] {
        let config: Usual = stock::config(mmcs.clone(), Challenger::new(permutation), &FRI).0;
        assert_same(&config, &FRI, &constants_from_rng(HASH, &mut rng()).unwrap(), &RandomAir::default(), &[3]);
    }
}

#[test]
fn every_poseidon2_draws_its_constants_as_plonky3_does() {
    macro_rules! check {
        ($($hash:ident: $field:ty, $permutation:ident, $width:tt / $rate:tt, $narrow:tt / $digest:tt;)*) => {$(
            let hash = constants_from_rng(Hash::$hash, &mut SmallRng::seed_from_u64(7)).unwrap();
            let mut rng = SmallRng::seed_from_u64(7);
            let narrow = $permutation::<$narrow>::new_from_rng_128(&mut rng);
            let wide = $permutation::<$width>::new_from_rng_128(&mut if $width == $narrow { SmallRng::seed_from_u64(7) } else { rng });
            let leaf = PaddingFreeSponge::<_, $width, $rate, $digest>::new(wide).hash_iter([<$field>::default()]);
            let parent: [$field; $digest] = TruncatedPermutation::<_, 2, $digest, $narrow>::new(narrow).compress([leaf; 2]);
            let ours = hash.hash(&[0; size_of::<$field>()]).unwrap();
            let words = parent.map(|element| element.to_string().parse::<u64>().unwrap().to_le_bytes()[..size_of::<$field>()].to_vec());
            assert_eq!(hash.merge(&ours, &ours).unwrap().as_bytes(), words.concat(), "{hash}");
        )*};
    }
    check! {
        POSEIDON2_BABYBEAR_16: BabyBear, Poseidon2BabyBear, 16 / 8, 16 / 8;
        POSEIDON2_BABYBEAR_24: BabyBear, Poseidon2BabyBear, 24 / 16, 16 / 8;
        POSEIDON2_KOALABEAR_16: KoalaBear, Poseidon2KoalaBear, 16 / 8, 16 / 8;
        POSEIDON2_KOALABEAR_24: KoalaBear, Poseidon2KoalaBear, 24 / 16, 16 / 8;
        POSEIDON2_GOLDILOCKS_8: Goldilocks, Poseidon2Goldilocks, 8 / 4, 8 / 4;
        POSEIDON2_GOLDILOCKS_12: Goldilocks, Poseidon2Goldilocks, 12 / 8, 12 / 4;
    }
    assert!(
        crate::refusal(constants_from_rng(Hash::RPO256, &mut SmallRng::seed_from_u64(7))).contains("only Poseidon2")
    );
}
