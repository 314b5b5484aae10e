//! Witnesses and transcripts against the stock challengers on one thread.

use hashgrove::Hash;
use hashgrove_plonky3::{Element, GpuChallenger, GpuHashChallenger};
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_blake3::Blake3;
use p3_challenger::{
    ByteGrindingChallenger, CanFinalizeDigest, CanSample, DuplexChallenger, GrindingChallenger, HashChallenger,
    SerializingChallenger32, SerializingChallenger64,
};
use p3_goldilocks::{Goldilocks, default_goldilocks_poseidon2_12};
use p3_keccak::Keccak256Hash;
use p3_koala_bear::KoalaBear;
use p3_sha256::Sha256;

use crate::{device, elements, refusal};

fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

/// Grinds with every amount of input pending and of output left, and on the device.
fn assert_same<F: Element, C: GrindingChallenger<Witness = F> + CanSample<F>>(
    ours: impl FnOnce(&hashgrove::Device) -> C,
    mut stock: impl GrindingChallenger<Witness = F> + CanSample<F> + Send,
) {
    let device = device();
    let (mut ours, mut searches) = (ours(&device), 0);
    for round in 0..36 {
        let (observed, sampled, bits) = if round < 18 { (round, 0, round % 10) } else { (0, round - 18, 3) };
        ours.observe_slice(&elements(7, observed));
        stock.observe_slice(&elements(7, observed));
        assert_eq!(ours.sample_vec(sampled), stock.sample_vec(sampled));
        assert_eq!(ours.grind(bits), on_one_thread(|| stock.grind(bits)), "round {round}");
        searches += u64::from(bits > 0);
    }
    assert_eq!(ours.sample(), stock.sample());
    assert_eq!(device.stats().gpu_jobs + device.stats().cpu_jobs, searches);
}

#[test]
fn duplex_challengers() {
    let stock = DuplexChallenger::<BabyBear, _, 16, 8>::new(default_babybear_poseidon2_16());
    assert_same(
        |device| GpuChallenger::new(device, stock.clone(), Hash::POSEIDON2_BABYBEAR_16).unwrap(),
        stock.clone(),
    );
    let stock = DuplexChallenger::<BabyBear, _, 24, 16>::new(default_babybear_poseidon2_24());
    assert_same(
        |device| GpuChallenger::new(device, stock.clone(), Hash::POSEIDON2_BABYBEAR_24).unwrap(),
        stock.clone(),
    );
    let stock = DuplexChallenger::<Goldilocks, _, 12, 8>::new(default_goldilocks_poseidon2_12());
    assert_same(
        |device| GpuChallenger::new(device, stock.clone(), Hash::POSEIDON2_GOLDILOCKS_12).unwrap(),
        stock.clone(),
    );
}

#[test]
fn serializing_challengers() {
    macro_rules! check {
        ($challenger:ident, $field:ty, $hasher:expr, $hash:ident) => {
            assert_same::<$field, _>(
                |device| {
                    $challenger::<$field, _>::new(
                        GpuHashChallenger::new(device, vec![1, 2], $hasher, Hash::$hash).unwrap(),
                    )
                },
                $challenger::<$field, _>::from_hasher(vec![1, 2], $hasher),
            )
        };
    }
    check!(SerializingChallenger32, BabyBear, Keccak256Hash, KECCAK256);
    check!(SerializingChallenger32, KoalaBear, Sha256, SHA256);
    check!(SerializingChallenger64, Goldilocks, Blake3, BLAKE3);
}

#[test]
fn a_search_that_no_template_expresses_still_finds_the_lowest() {
    let ours = GpuHashChallenger::new(&device(), vec![9; 70], Blake3, Hash::BLAKE3).unwrap();
    let stock = HashChallenger::<u8, _, 32>::new(vec![9; 70], Blake3);
    type Case = (fn(u64) -> [u8; 8], fn([u8; 2]) -> bool);
    let cases: [Case; 3] = [
        (u64::to_be_bytes, |sample| sample[0] == 0),
        (u64::to_le_bytes, |sample| sample[1] == 77),
        (u64::to_le_bytes, |_| false),
    ];
    for (encode, accepts) in cases {
        assert_eq!(
            ours.find_witness(3000, encode, accepts),
            on_one_thread(|| stock.find_witness(3000, encode, accepts))
        );
    }
    assert_eq!(ours.finalize(), stock.finalize());
}

#[test]
fn another_hash_is_refused() {
    let stock = DuplexChallenger::<BabyBear, _, 16, 8>::new(default_babybear_poseidon2_16());
    let other = Hash::POSEIDON2_BABYBEAR_16.with_round_constants(&[1; 8 * 16 + 13]).unwrap();
    for hash in [other, Hash::POSEIDON2_KOALABEAR_16, Hash::BLAKE3] {
        assert!(refusal(GpuChallenger::new(&device(), stock.clone(), hash)).contains("different permutations"));
    }
    assert!(refusal(GpuChallenger::new(&device(), stock, Hash::POSEIDON2_BABYBEAR_24)).contains("24"));
    for hash in [Hash::SHA3_256, Hash::PLONKY3_KECCAK, Hash::RP64_256] {
        assert!(refusal(GpuHashChallenger::new(&device(), vec![], Keccak256Hash, hash)).contains("different digests"));
    }
}
