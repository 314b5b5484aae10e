//! Mixed heights, caps and openings against Plonky3's own tree, and the check at construction.

use std::fmt::Debug;

use hashgrove::Hash;
use hashgrove_plonky3::{Element, GpuMmcs};
use p3_baby_bear::{BabyBear, Poseidon2BabyBear, default_babybear_poseidon2_16};
use p3_commit::{BatchOpeningRef, Mmcs};
use p3_field::PrimeCharacteristicRing;
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::hashes::other_constants;
use crate::{device, elements, refusal, stock};

pub fn matrix<F: Element>(height: usize, width: usize) -> RowMajorMatrix<F> {
    RowMajorMatrix::new(elements((height * 1000 + width) as u64, height * width), width)
}

/// Holds the commitment and the openings of `ours` to those of `stock`.
pub fn assert_same<F: Element, S>(
    ours: &impl Mmcs<F, Commitment = S::Commitment, Proof = S::Proof, MultiProof = S::MultiProof>,
    stock: &S,
    dimensions: &[(usize, usize)],
    indices: &[usize],
) where
    S: Mmcs<F, Commitment: PartialEq + Debug, Proof: PartialEq + Debug, MultiProof: Debug>,
{
    let matrices: Vec<_> = dimensions.iter().map(|&(height, width)| matrix(height, width)).collect();
    let dimensions: Vec<_> = matrices.iter().map(Matrix::dimensions).collect();
    let (cap, tree) = ours.commit(matrices.clone());
    let (stock_cap, stock_tree) = stock.commit(matrices);
    assert_eq!(cap, stock_cap);
    assert_eq!(ours.get_matrices(&tree), stock.get_matrices(&stock_tree));

    let (rows, proof) = ours.open_multi_batch(indices, &tree);
    assert_eq!(format!("{:?}", (&rows, &proof)), format!("{:?}", stock.open_multi_batch(indices, &stock_tree)));
    ours.verify_multi_batch(&cap, &dimensions, indices, &rows, &proof).unwrap();
    for &index in indices.iter().take(2) {
        let opening = ours.open_batch(index, &tree);
        ours.verify_batch(&cap, &dimensions, index, (&opening).into()).unwrap();
        assert_eq!(opening.unpack(), stock.open_batch(index, &stock_tree).unpack());
    }
}

/// A cap height, the heights and widths of some matrices, and leaves to open.
fn cases() -> impl Strategy<Value = (usize, Vec<(usize, usize)>, Vec<usize>)> {
    let parts = (1..=70usize, 0..5usize, vec((0..8u32, 1..40usize), 1..5), any::<usize>(), vec(any::<usize>(), 0..12));
    let cases = parts.prop_map(|(height, cap_height, mut matrices, tallest, indices)| {
        let tallest = tallest % matrices.len();
        matrices[tallest].0 = 0;
        let dimensions = matrices.iter().map(|&(level, width)| (height.div_ceil(1 << level), width)).collect();
        (height, cap_height, dimensions, indices.iter().map(|index| index % height).collect())
    });
    cases.prop_filter_map("the stock tree panics on this cap", |(height, cap_height, dimensions, indices)| {
        let level = (height.next_power_of_two().ilog2() as usize).saturating_sub(cap_height);
        height.div_ceil(1 << level).next_multiple_of(2).is_power_of_two().then_some((cap_height, dimensions, indices))
    })
}

macro_rules! configurations {
    ($($test:ident: $field:ty, $stock:expr, $hash:ident;)*) => {
        proptest! {
            #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]
            $(
                #[test]
                fn $test((cap_height, dimensions, indices) in cases()) {
                    let ours = GpuMmcs::new(&device(), $stock(cap_height), Hash::$hash).unwrap();
                    assert_same::<$field, _>(&ours, &$stock(cap_height), &dimensions, &indices);
                }
            )*
        }
    };
}

configurations! {
    babybear_16: BabyBear, stock::babybear_16, POSEIDON2_BABYBEAR_16;
    babybear_24: BabyBear, stock::babybear_24, POSEIDON2_BABYBEAR_24;
    koalabear_16: KoalaBear, stock::koalabear_16, POSEIDON2_KOALABEAR_16;
    koalabear_24: KoalaBear, stock::koalabear_24, POSEIDON2_KOALABEAR_24;
    goldilocks_8: Goldilocks, stock::goldilocks_8, POSEIDON2_GOLDILOCKS_8;
    goldilocks_12: Goldilocks, stock::goldilocks_12, POSEIDON2_GOLDILOCKS_12;
    keccak: BabyBear, stock::keccak::<BabyBear>, PLONKY3_KECCAK;
    blake3: BabyBear, stock::blake3::<BabyBear>, BLAKE3;
    blake3_over_goldilocks: Goldilocks, stock::blake3::<Goldilocks>, BLAKE3;
    sha256: BabyBear, stock::sha256::<BabyBear>, SHA256;
    sha256_compress: BabyBear, stock::sha256_compress::<BabyBear>, PLONKY3_SHA256_COMPRESS;
}

#[test]
fn every_height_under_every_cap_verifies_and_a_changed_row_does_not() {
    for cap_height in [0, 1, 2, 3, 4, usize::MAX] {
        let stock = stock::blake3::<BabyBear>(cap_height);
        let ours = GpuMmcs::new(&device(), stock.clone(), Hash::BLAKE3).unwrap();
        for height in 1..=20 {
            let matrix = matrix::<BabyBear>(height, 3);
            let dimensions = [matrix.dimensions()];
            let (cap, tree) = ours.commit_matrix(matrix);
            let (mut rows, path) = ours.open_batch(height - 1, &tree).unpack();
            stock.verify_batch(&cap, &dimensions, height - 1, BatchOpeningRef::new(&rows, &path)).unwrap();
            let all_rows = vec![rows.clone()];
            let proof = ours.open_multi_batch(&[0], &tree).1;
            rows[0][2] += BabyBear::ONE;
            assert!(ours.verify_batch(&cap, &dimensions, height - 1, BatchOpeningRef::new(&rows, &path)).is_err());
            assert_eq!(ours.verify_multi_batch(&cap, &dimensions, &[0], &all_rows, &proof).is_ok(), height == 1);
        }
    }
}

/// Rows of 4 and 8 elements, and of 16 bytes, are copied by their own loops, in bands of 32 KiB.
#[test]
fn short_rows_alone_and_joined_over_several_bands() {
    let dimensions = [(5000, 4), (5000, 2), (5000, 8), (5000, 4), (2500, 8), (1250, 4)];
    let ours = GpuMmcs::new(&device(), stock::blake3::<BabyBear>(0), Hash::BLAKE3).unwrap();
    assert_same::<BabyBear, _>(&ours, &stock::blake3::<BabyBear>(0), &dimensions, &[0, 4999]);
    let ours = GpuMmcs::new(&device(), stock::blake3::<Goldilocks>(0), Hash::BLAKE3).unwrap();
    assert_same::<Goldilocks, _>(&ours, &stock::blake3::<Goldilocks>(0), &dimensions, &[0, 4999]);
}

#[test]
fn an_opening_is_one_job_on_the_device() {
    let device = device();
    let mmcs = GpuMmcs::new(&device, stock::babybear_16(0), Hash::POSEIDON2_BABYBEAR_16).unwrap();
    let (_, tree) = mmcs.commit_matrix(matrix::<BabyBear>(64, 5));
    device.take_stats();
    mmcs.open_multi_batch(&[1, 17, 40, 63], &tree);
    let stats = device.stats();
    assert_eq!((stats.gpu_jobs, stats.cpu_jobs), if cfg!(feature = "cuda") { (1, 0) } else { (0, 1) });
}

#[test]
fn another_hash_is_refused_under_any_cap() {
    let device = device();
    for cap_height in [0, 30] {
        let poseidon2 = |hash| refusal(GpuMmcs::new(&device, stock::babybear_16(cap_height), hash));
        assert!(poseidon2(Hash::POSEIDON2_BABYBEAR_24).contains("different roots"));
        assert!(poseidon2(Hash::BLAKE3).contains("different roots"));
        assert!(poseidon2(Hash::POSEIDON2_KOALABEAR_16).contains("over BabyBear"));
        assert!(poseidon2(Hash::SHA512).contains("64 bytes, but the stock Mmcs has 32"));
        // These two have the same leaves, and differ only in their parents.
        let only_parents = GpuMmcs::new(&device, stock::sha256_compress::<BabyBear>(cap_height), Hash::SHA256);
        assert!(refusal(only_parents).contains("different roots"));
    }
}

#[test]
fn other_round_constants_are_refused_until_they_are_passed_in() {
    let mut constants = Vec::new();
    let (full, partial) = other_constants(13, &mut constants);
    let other = Poseidon2BabyBear::<16>::new(full, partial);
    let stock = |parents| -> MerkleTreeMmcs<BabyBear, BabyBear, _, _, 2, 8> {
        let sponge = PaddingFreeSponge::<_, 16, 8, 8>::new(other.clone());
        MerkleTreeMmcs::new(sponge, TruncatedPermutation::<_, 2, 8, 16>::new(parents), 1)
    };
    let standard = Hash::POSEIDON2_BABYBEAR_16;
    let custom = standard.with_round_constants(&constants).unwrap();
    assert!(refusal(GpuMmcs::new(&device(), stock(other.clone()), standard)).contains("with_round_constants"));
    assert!(GpuMmcs::new(&device(), stock(default_babybear_poseidon2_16()), custom.clone()).is_err());
    let ours = GpuMmcs::new(&device(), stock(other.clone()), custom).unwrap();
    assert_same::<BabyBear, _>(&ours, &stock(other.clone()), &[(16, 9), (4, 2)], &[3, 12]);
}

#[test]
fn a_wrong_shape_is_an_error_with_its_numbers() {
    let mmcs = GpuMmcs::new(&device(), stock::babybear_16(0), Hash::POSEIDON2_BABYBEAR_16).unwrap();
    let commit =
        |heights: &[usize]| refusal(mmcs.try_commit(heights.iter().map(|&h| matrix::<BabyBear>(h, 2)).collect()));
    assert!(commit(&[12, 5]).contains("matrix 1 has 5 rows, but every height must be 12 / 2^k"));
    assert!(commit(&[]).contains("no leaves"));
}
