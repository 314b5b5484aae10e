//! Witnesses and transcripts against the stock challengers on one thread.

use hashgrove::Hash;
use hashgrove_plonky3::{Element, GpuChallenger};
use p3_baby_bear::{BabyBear, Poseidon2BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_blake3::Blake3;
use p3_challenger::{
    CanSample, DuplexChallenger, GrindingChallenger, SerializingChallenger32, SerializingChallenger64,
};
use p3_field::PrimeCharacteristicRing;
use p3_goldilocks::{Goldilocks, default_goldilocks_poseidon2_12};
use p3_keccak::Keccak256Hash;
use p3_koala_bear::KoalaBear;
use p3_sha256::Sha256;
use p3_symmetric::{CryptographicPermutation, Permutation};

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
    let mut ours = ours(&device);
    for round in 0..36_usize {
        let observed = if round < 18 { round } else { 0 };
        let sampled = round.saturating_sub(18);
        let bits = if round % 6 == 5 { round / 3 - 1 } else { 7 + round % 2 };
        ours.observe_slice(&elements(7, observed));
        stock.observe_slice(&elements(7, observed));
        assert_eq!(ours.sample_vec(sampled), stock.sample_vec(sampled));
        assert_eq!(ours.grind(bits), on_one_thread(|| stock.grind(bits)), "round {round}");
        // The host finds a witness of up to 6 bits. It also finds one that directly follows a sample of a byte challenger,
        // whose state is then private.
        let stats = device.take_stats();
        assert!(observed == 0 || stats.gpu_jobs + stats.cpu_jobs == u64::from(bits > 6), "round {round}");
    }
    assert_eq!(ours.sample(), stock.sample());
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
                    GpuChallenger::new(device, $challenger::<$field, _>::from_hasher(vec![1, 2], $hasher), Hash::$hash)
                        .unwrap()
                },
                $challenger::<$field, _>::from_hasher(vec![1, 2], $hasher),
            )
        };
    }
    check!(SerializingChallenger32, BabyBear, Keccak256Hash, KECCAK256);
    check!(SerializingChallenger32, KoalaBear, Sha256, SHA256);
    check!(SerializingChallenger64, Goldilocks, Blake3, BLAKE3);
}

/// Poseidon2 on the state 0, 1, 2..., which is all that a test of the permutation alone would try, and otherwise not.
#[derive(Clone)]
struct Impostor(Poseidon2BabyBear<16>);

impl<T> Permutation<[T; 16]> for Impostor
where
    T: PrimeCharacteristicRing + Copy + PartialEq,
    Poseidon2BabyBear<16>: Permutation<[T; 16]>,
{
    fn permute_mut(&self, state: &mut [T; 16]) {
        state[0] += T::from_bool(state[1] != T::ONE);
        self.0.permute_mut(state);
    }
}

impl<T: Clone> CryptographicPermutation<[T; 16]> for Impostor where Self: Permutation<[T; 16]> {}

#[test]
fn a_challenger_that_absorbs_otherwise_than_our_faster_transcript_is_noticed() {
    let stock = DuplexChallenger::<BabyBear, _, 16, 8>::new(Impostor(default_babybear_poseidon2_16()));
    let hash = Hash::POSEIDON2_BABYBEAR_16;
    let has_faster_transcript = hashgrove::stark::permute_in_vectors(&hash, &mut [0; 64]);
    assert_eq!(GpuChallenger::new(&device(), stock, hash).is_err(), has_faster_transcript);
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
        let stock = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], Keccak256Hash);
        assert!(refusal(GpuChallenger::new(&device(), stock, hash)).contains("different digests"));
    }
}
