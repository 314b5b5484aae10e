//! Poseidon2's round constants, drawn as Plonky3 draws them.

use hashgrove::{Error, Hash, Result};
use rand::distr::{Distribution, StandardUniform};
use rand::{Rng, RngExt};

use super::p3::baby_bear::BabyBear;
use super::p3::field::PrimeField64;
use super::p3::goldilocks::Goldilocks;
use super::p3::koala_bear::KoalaBear;
use super::p3::poseidon2::poseidon2_round_numbers_128;

/// A Poseidon2 hash with the constants that `new_from_rng_128` draws from a generator in the state of `rng`.
///
/// A hash of width 24 has two permutations. As in Plonky3's examples, that of width 16 is drawn first.
///
/// ```
/// use hashgrove_plonky3::constants_from_rng;
/// use hashgrove_plonky3::hashgrove::Hash;
/// use rand::{SeedableRng, rngs::SmallRng};
///
/// let permutation = p3_baby_bear::Poseidon2BabyBear::<16>::new_from_rng_128(&mut SmallRng::seed_from_u64(1));
/// let hash = constants_from_rng(Hash::POSEIDON2_BABYBEAR_16, &mut SmallRng::seed_from_u64(1))?;
/// # let stock = p3_challenger::DuplexChallenger::<p3_baby_bear::BabyBear, _, 16, 8>::new(permutation);
/// # hashgrove_plonky3::GpuChallenger::new(&hashgrove::Device::cpu(), stock, hash)?;
/// # Ok::<(), hashgrove::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] if `hash` is not Poseidon2.
pub fn constants_from_rng(hash: impl Into<Hash>, rng: &mut impl Rng) -> Result<Hash> {
    let hash = hash.into();
    // The widths in the order that they are drawn, and the degree of the S-box.
    let constants = match hash.name() {
        "poseidon2-babybear-16" => draw::<BabyBear>(&[16], 7, rng),
        "poseidon2-babybear-24" => draw::<BabyBear>(&[16, 24], 7, rng),
        "poseidon2-koalabear-16" => draw::<KoalaBear>(&[16], 3, rng),
        "poseidon2-koalabear-24" => draw::<KoalaBear>(&[16, 24], 3, rng),
        "poseidon2-goldilocks-8" => draw::<Goldilocks>(&[8], 7, rng),
        "poseidon2-goldilocks-12" => draw::<Goldilocks>(&[12], 7, rng),
        _ => return Err(Error::Invalid(format!("{hash} takes no round constants; only Poseidon2 does"))),
    };
    hash.with_round_constants(&constants)
}

/// The constants in the order of [`Hash::with_round_constants`], which takes the last permutation first.
fn draw<F: PrimeField64>(widths: &[usize], degree: u64, rng: &mut impl Rng) -> Vec<u64>
where
    StandardUniform: Distribution<F>,
{
    widths.iter().fold(Vec::new(), |earlier, &width| {
        let (full, partial) = poseidon2_round_numbers_128::<F>(width, degree).expect("Plonky3 has these permutations");
        let [initial, terminal, internal]: [Vec<_>; 3] = [full / 2 * width, full / 2 * width, partial]
            .map(|count| (0..count).map(|_| rng.random::<F>().as_canonical_u64()).collect());
        [initial, internal, terminal, earlier].concat()
    })
}
