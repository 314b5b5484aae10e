//! What does not fit is an error that says what differs.

use hashgrove::{Field, Hash, Rows};
use hashgrove_plonky3::Prover;
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16};
use p3_field::PrimeCharacteristicRing;
use p3_fri::FriParameters;
use p3_matrix::dense::RowMajorMatrix;

use super::{Challenger, FRI, HASH, usual};
use crate::random_air::{NextRow, RandomAir};
use crate::{device, refusal, stock};

#[track_caller]
pub fn assert_says<T>(result: hashgrove::Result<T>, words: &str) {
    let message = refusal(result);
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

#[test]
fn parameters_that_are_not_the_configs() {
    let theirs = FriParameters { log_final_poly_len: 1, ..FRI };
    let air = RandomAir::default();
    for (fri, words) in [
        (FriParameters { log_blowup: 2, ..theirs }, "log_blowup = 2, but the config has 1"),
        (FriParameters { log_final_poly_len: 0, ..theirs }, "log_final_poly_len = 0, but the config has 1"),
        (FriParameters { log_final_poly_len: 3, ..theirs }, "log_final_poly_len = 3, but the config has 1"),
        (FriParameters { max_log_arity: 1, ..theirs }, "max_log_arity = 1, but the config folds by 2^2"),
        (FriParameters { max_log_arity: 3, ..theirs }, "max_log_arity = 3, but the config folds by 2^2"),
        (FriParameters { num_queries: 6, ..theirs }, "num_queries = 6, but the config has 5"),
        (FriParameters { batch_proof_of_work_bits: 1, ..theirs }, "batch_proof_of_work_bits = 1, but the config has 0"),
        (
            FriParameters { commit_proof_of_work_bits: 2, ..theirs },
            "commit_proof_of_work_bits = 2, but the config has 0",
        ),
        (FriParameters { query_proof_of_work_bits: 0, ..theirs }, "query_proof_of_work_bits = 0, but the config has 7"),
        (FriParameters { num_queries: 0, ..theirs }, "num_queries = 0, and Plonky3 needs at least 1"),
        (FriParameters { query_proof_of_work_bits: 31, ..theirs }, "no room for 31 bits"),
        (FriParameters { log_blowup: usize::MAX, ..theirs }, "no trace over BabyBear is tall enough"),
    ] {
        assert_says(Prover::new(&device(), &usual(&theirs), &fri, &air, HASH), words);
    }
    let long = usual(&FriParameters { log_final_poly_len: 6, ..FRI });
    assert_says(Prover::new(&device(), &long, &FRI, &air, HASH), "the config has other FRI parameters");
}

#[test]
fn a_hash_or_an_extension_that_is_not_the_configs() {
    let config = usual(&FRI);
    let air = RandomAir::default();
    let other_constants = HASH.with_round_constants(&[1; 8 * 16 + 13]).unwrap();
    for (hash, words) in [
        (Hash::SHA1, "digests of 20 bytes, but the config's trees have 32"),
        (Hash::POSEIDON2_KOALABEAR_16, "is not over BabyBear"),
        (Hash::POSEIDON2_BABYBEAR_24, "different roots"),
        (Hash::BLAKE3, "Poseidon1 is not supported"),
        (other_constants, "different roots"),
    ] {
        assert_says(Prover::new(&device(), &config, &FRI, &air, hash), words);
    }
    let (octic, _) = stock::config::<BabyBear, 8, _, _>(
        stock::babybear_16(0),
        Challenger::new(default_babybear_poseidon2_16()),
        &FRI,
    );
    assert_says(Prover::new(&device(), &octic, &FRI, &air, HASH), "BabyBear of degree 8 is not supported");
}

#[test]
fn a_trace_that_does_not_fit_the_air() {
    let fri = FriParameters { log_final_poly_len: 2, log_blowup: 3, ..FRI };
    let public = [BabyBear::ZERO; 2];
    let prove = |air: RandomAir, height: usize, width, public: &[BabyBear]| {
        let trace = RowMajorMatrix::new(vec![BabyBear::ZERO; height * width], width);
        Prover::new(&device(), &usual(&fri), &fri, &air, HASH)?.prove(&trace, public)
    };
    let air = RandomAir::default;
    assert_says(prove(air(), 8, 7, &public), "7 columns, but the AIR has 8");
    assert_says(prove(air(), 8, 8, &public[..1]), "1 public values, but the AIR has 2");
    assert_says(prove(air(), 12, 8, &public), "12 rows, which is not a power of two");
    assert_says(prove(air(), 0, 8, &public), "0 rows");
    assert_says(prove(air(), 4, 8, &public), "must be taller than FRI's final polynomial");
    assert_says(prove(RandomAir { periods: vec![16], ..air() }, 8, 8, &public), "fewer than a column's period of 16");
    assert_says(
        prove(RandomAir { periods: vec![2, 3], ..air() }, 8, 8, &public),
        "periodic column 1 has a period of 3",
    );
    assert_says(
        prove(RandomAir { preprocessed: Some((16, NextRow::All)), ..air() }, 8, 8, &public),
        "preprocessed columns have 16",
    );
    assert_says(prove(RandomAir { free: 1, derived: 0, ..air() }, 1 << 25, 1, &public), "BabyBear has at most 2^27");

    let prover = Prover::new(&device(), &usual(&fri), &fri, Box::new(air()), HASH).unwrap();
    assert_says(prover.prove_rows(Rows::row_major(Field::KoalaBear, &[0u32; 64], 8, 8), &public), "is over KoalaBear");
    assert_says(
        prover.prove_rows(Rows::row_major(Field::BabyBear, &[u32::MAX; 64], 8, 8), &public),
        "no BabyBear element",
    );
    assert_eq!(prover.counts(), Default::default());
}
