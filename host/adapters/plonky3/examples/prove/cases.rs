//! The AIRs that the example proves, and the config for each hash.
//!
//! Plonky3's prover is compiled anew for each pair of an AIR and a config, so only the cubic AIR has every hash.

use hashgrove::{Device, Hash};
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_blake3::Blake3;
use p3_blake3_air::{Blake3Air, NUM_BLAKE3_COLS};
use p3_challenger::{DuplexChallenger, SerializingChallenger32};
use p3_fri::FriParameters;
use p3_goldilocks::{Goldilocks, default_goldilocks_poseidon2_8, default_goldilocks_poseidon2_12};
use p3_keccak::Keccak256Hash;
use p3_keccak_air::{KeccakAir, NUM_KECCAK_COLS, NUM_ROUNDS};
use p3_koala_bear::{
    GenericPoseidon2LinearLayersKoalaBear, KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24,
};
use p3_poseidon2_air::{RoundConstants, VectorizedPoseidon2Air};
use p3_sha256::Sha256;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::air::CubicAir;
use crate::fibonacci::FibonacciAir;
use crate::provers::{between, over_pcs};
use crate::{batch, hiding, machine, stock};
use harness::{Case, Contest, Details, Result, Shape, Statement};

const BABYBEAR_16: &str = "poseidon2-babybear-16";
const KOALABEAR_24: &str = "poseidon2-koalabear-24";
const BLAKE3: &str = "blake3";

pub const STATEMENTS: [Statement; 7] = [
    Statement { columns: 1..=1 << 20, ..statement("cubic", &stock::HASHES, 64, 14) },
    statement("keccak", &[BABYBEAR_16, KOALABEAR_24, BLAKE3], NUM_KECCAK_COLS, 16),
    statement("poseidon2", &[KOALABEAR_24], 1312, 17),
    statement("blake3", &[BABYBEAR_16], NUM_BLAKE3_COLS, 14),
    statement("fibonacci", &[BABYBEAR_16, KOALABEAR_24, BLAKE3], 2, 22),
    statement("machine", &[BABYBEAR_16], machine::COLUMNS, 20),
    statement("tables", &[BABYBEAR_16], machine::COLUMNS, 20),
];

pub const HIDING_STATEMENTS: [Statement; 3] = [
    Statement { columns: 1..=1 << 20, ..statement("cubic", &[BABYBEAR_16], 64, 14) },
    statement("keccak", &[BABYBEAR_16], NUM_KECCAK_COLS, 16),
    statement("machine", &[BABYBEAR_16], machine::COLUMNS, 20),
];
const RANDOM_CODEWORDS: usize = 4;

const fn statement(name: &'static str, hashes: &'static [&'static str], columns: usize, log_rows: usize) -> Statement {
    Statement { name, hashes, shape: Shape { columns, log_rows }, columns: columns..=columns }
}

const PERMUTATIONS_PER_ROW: usize = 8;
/// Width 16, S-box x^3 with no registers, 4 + 4 full rounds and 20 partial ones.
type Poseidon2Air =
    VectorizedPoseidon2Air<KoalaBear, GenericPoseidon2LinearLayersKoalaBear, 16, 3, 0, 4, 20, PERMUTATIONS_PER_ROW>;

/// Blowup 2, 100 queries and 16 bits of grinding.
fn parameters(case: Case) -> FriParameters<()> {
    let max_log_arity = if case.air == "cubic" { 1 } else { 3 };
    FriParameters { max_log_arity, log_blowup: case.log_blowup.unwrap_or(1), ..FriParameters::new_benchmark(()) }
}

pub fn hiding_contest(case: Case, device: &Device) -> Result<Contest> {
    let fri = parameters(case);
    let config = hiding::config(&fri, RANDOM_CODEWORDS);
    let place = (device, &case.hash.parse()?, case.is_alone);
    let log_rows = case.shape.log_rows;
    let mut contest = match case.air {
        "machine" => batch::between(device, config, fri, &[log_rows]),
        "keccak" => {
            let trace = KeccakAir {}.generate_random_trace_rows((1 << log_rows) / NUM_ROUNDS, 0);
            between(place, (config, fri), KeccakAir {}, (trace, vec![]))
        }
        _ => {
            let (trace, result) = CubicAir(case.shape).trace();
            between(place, (config, fri), CubicAir(case.shape), (trace, vec![result]))
        }
    }?;
    contest.details = Details { op_suffix: "-hiding", is_random: true, ..Details::default() };
    Ok(contest)
}

pub fn contest(case: Case, device: &Device) -> Result<Contest> {
    let hash = case.hash.parse::<Hash>()?;
    let Shape { log_rows, .. } = case.shape;
    let fri = parameters(case);

    macro_rules! duplex {
        ($field:ty, $degree:tt, $mmcs:ident, $permutation:ident, $width:tt, $rate:tt) => {{
            let challenger = DuplexChallenger::<$field, _, $width, $rate>::new($permutation());
            stock::config::<$field, $degree, _, _>(stock::$mmcs(0), challenger, &fri)
        }};
    }
    macro_rules! serializing {
        ($mmcs:ident, $hasher:ident) => {{
            let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], $hasher);
            stock::config::<BabyBear, 4, _, _>(stock::$mmcs::<BabyBear>(0), challenger, &fri)
        }};
    }
    let babybear_16 = || duplex!(BabyBear, 4, babybear_16, default_babybear_poseidon2_16, 16, 8);
    let koalabear_24 = || duplex!(KoalaBear, 4, koalabear_24, default_koalabear_poseidon2_24, 24, 16);
    let blake3 = || serializing!(blake3, Blake3);

    macro_rules! with_result {
        ($air:expr, $trace:expr, $setup:expr) => {{
            let (trace, result) = $trace;
            between((device, &hash, case.is_alone), $setup, $air, (trace, vec![result]))
        }};
    }
    macro_rules! cubic {
        ($setup:expr) => {
            with_result!(CubicAir(case.shape), CubicAir(case.shape).trace(), $setup)
        };
    }
    macro_rules! fibonacci {
        ($setup:expr) => {
            with_result!(FibonacciAir, FibonacciAir::trace(log_rows), $setup)
        };
    }
    macro_rules! hashing {
        ($air:expr, $count:expr, $setup:expr) => {
            between((device, &hash, case.is_alone), $setup, $air, ($air.generate_random_trace_rows($count, 0), vec![]))
        };
    }
    let rows = 1 << log_rows;
    match (case.air, case.hash) {
        ("machine", _) => batch::between(device, stock::usual(&fri), fri, &[log_rows]),
        // With the memory and the bytes, that makes 40 tables.
        ("tables", _) => batch::between(
            device,
            stock::usual(&fri),
            fri,
            &Vec::from_iter((0..38).map(|i| log_rows - (i * (log_rows - 4)).div_ceil(37))),
        ),
        ("keccak", BABYBEAR_16) => {
            let mut contest = hashing!(KeccakAir {}, rows / NUM_ROUNDS, babybear_16())?;
            if !contest.variants.is_empty() {
                let claim = (KeccakAir {}.generate_random_trace_rows(rows / NUM_ROUNDS, 0), vec![]);
                contest.variants.push((
                    "-pcs",
                    "the stock prover over GpuPcs",
                    over_pcs(device, &fri, KeccakAir {}, claim)?,
                ));
            }
            Ok(contest)
        }
        ("keccak", KOALABEAR_24) => hashing!(KeccakAir {}, rows / NUM_ROUNDS, koalabear_24()),
        ("keccak", BLAKE3) => hashing!(KeccakAir {}, rows / NUM_ROUNDS, blake3()),
        ("blake3", BABYBEAR_16) => hashing!(Blake3Air {}, rows, babybear_16()),
        ("poseidon2", KOALABEAR_24) => {
            let air = Poseidon2Air::new(RoundConstants::from_rng(&mut SmallRng::seed_from_u64(1)));
            let trace = air.generate_vectorized_trace_rows(rows * PERMUTATIONS_PER_ROW, 0);
            between((device, &hash, case.is_alone), koalabear_24(), air, (trace, vec![]))
        }
        ("fibonacci", BABYBEAR_16) => fibonacci!(babybear_16()),
        ("fibonacci", KOALABEAR_24) => fibonacci!(koalabear_24()),
        ("fibonacci", BLAKE3) => fibonacci!(blake3()),
        ("cubic", BABYBEAR_16) => cubic!(babybear_16()),
        ("cubic", KOALABEAR_24) => cubic!(koalabear_24()),
        ("cubic", BLAKE3) => cubic!(blake3()),
        ("cubic", "poseidon2-babybear-24") => {
            cubic!(duplex!(BabyBear, 4, babybear_24, default_babybear_poseidon2_24, 24, 16))
        }
        ("cubic", "poseidon2-koalabear-16") => {
            cubic!(duplex!(KoalaBear, 4, koalabear_16, default_koalabear_poseidon2_16, 16, 8))
        }
        ("cubic", "poseidon2-goldilocks-8") => {
            cubic!(duplex!(Goldilocks, 2, goldilocks_8, default_goldilocks_poseidon2_8, 8, 4))
        }
        ("cubic", "poseidon2-goldilocks-12") => {
            cubic!(duplex!(Goldilocks, 2, goldilocks_12, default_goldilocks_poseidon2_12, 12, 8))
        }
        ("cubic", "plonky3-keccak") => cubic!(serializing!(keccak, Keccak256Hash)),
        ("cubic", "sha256") => cubic!(serializing!(sha256, Sha256)),
        ("cubic", "plonky3-sha256-compress") => cubic!(serializing!(sha256_compress, Sha256)),
        _ => Err("the example has no config for it".into()),
    }
}
