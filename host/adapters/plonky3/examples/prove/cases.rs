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
use p3_keccak_air::{KeccakAir, NUM_KECCAK_COLS};
use p3_koala_bear::{KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24};
use p3_sha256::Sha256;

use crate::air::CubicAir;
use crate::claim::{self, Claim};
use crate::fibonacci::FibonacciAir;
use crate::provers::{between, over_pcs};
use crate::{batch, hiding, machine, stock};
use harness::{Case, Contest, Details, Result, Shape, Statement, Variant};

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
        "keccak" => between(place, (config, fri), KeccakAir {}, Claim::keccak(1 << log_rows)?),
        _ => between(place, (config, fri), CubicAir(case.shape), Claim::of_result(CubicAir(case.shape).trace())),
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

    let place = (device, &hash, case.is_alone);
    macro_rules! cubic {
        ($setup:expr) => {
            between(place, $setup, CubicAir(case.shape), Claim::of_result(CubicAir(case.shape).trace()))
        };
    }
    macro_rules! fibonacci {
        ($setup:expr) => {
            between(place, $setup, FibonacciAir, Claim::of_result(FibonacciAir::trace(log_rows)))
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
            let mut contest = between(place, babybear_16(), KeccakAir {}, Claim::keccak(rows)?)?;
            if !contest.variants.is_empty() {
                let prove = over_pcs(device, &fri, KeccakAir {}, Claim::keccak(rows)?)?;
                contest.variants.push(Variant::new("-pcs", "the stock prover over GpuPcs", prove));
            }
            Ok(contest)
        }
        ("keccak", KOALABEAR_24) => between(place, koalabear_24(), KeccakAir {}, Claim::keccak(rows)?),
        ("keccak", BLAKE3) => between(place, blake3(), KeccakAir {}, Claim::keccak(rows)?),
        ("blake3", BABYBEAR_16) => between(place, babybear_16(), Blake3Air {}, Claim::blake3(rows)?),
        ("poseidon2", KOALABEAR_24) => {
            let (air, claim) = claim::poseidon2(rows)?;
            between(place, koalabear_24(), air, claim)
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
