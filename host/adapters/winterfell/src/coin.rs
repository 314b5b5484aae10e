//! The public coin, whose grinding is one search on the device.

use std::sync::OnceLock;
use std::{fmt, panic, thread};

use hashgrove::{Device, Search, Target, Template};
use winter_prover::crypto::{DefaultRandomCoin, Digest, RandomCoin, RandomCoinError};
use winter_prover::math::{FieldElement, StarkField};

use crate::GpuHasher;
use crate::device::run;

/// The most grinding that `ProofOptions` allows.
const MAX_BITS: u32 = 32;

/// Takes the place of `DefaultRandomCoin` in a prover, and draws the same values.
///
/// When Winterfell's grinding loop first asks about a nonce, the coin finds the lowest good one on the
/// device, and from then on admits that one alone. So a proof is the same on any number of threads, and
/// is the one that the stock prover gives on one. For the same reason a verifier must keep
/// `DefaultRandomCoin`: this coin would refuse the other good nonces.
///
/// The grinding factor comes from the proof's context, with which Winterfell seeds the coin. A coin
/// with any other seed answers as the stock one does.
///
/// ```
/// use hashgrove_winterfell::GpuCoin;
/// use winter_prover::crypto::{DefaultRandomCoin, RandomCoin, hashers::Rp64_256};
/// use winter_prover::math::fields::f64::BaseElement as F;
///
/// let (mut ours, mut stock) = (GpuCoin::<Rp64_256>::new(&[F::new(7)]), DefaultRandomCoin::<Rp64_256>::new(&[F::new(7)]));
/// assert_eq!(ours.draw::<F>(), stock.draw::<F>());
/// ```
pub struct GpuCoin<H: GpuHasher> {
    stock: DefaultRandomCoin<H>,
    /// The stock coin's seed, which it keeps to itself.
    seed: H::Digest,
    bits: Option<u32>,
    /// The lowest good nonce under this seed.
    nonce: OnceLock<u64>,
}

impl<H: GpuHasher> GpuCoin<H> {
    fn set_seed(&mut self, seed: H::Digest) {
        (self.seed, self.nonce) = (seed, OnceLock::new());
    }

    /// The lowest nonce from 1 for which `merge_with_int(seed, nonce)` has `bits` trailing zeros.
    fn search(&self, device: &Device, bits: u32) -> hashgrove::Result<u64> {
        let seed = self.seed.as_bytes();
        let find = |search: Search| Ok(device.find_lowest(search.nonces(1..))?.expect("2^64 nonces hold a hit").nonce);
        if H::HASH.field().is_none() {
            let template = Template::new(H::HASH, &[&seed[..], &[0; 8]].concat(), seed.len(), 8)?;
            return find(template.search(&Target::zero_mask(&((1u64 << bits) - 1).to_le_bytes())));
        }
        // The capacity counts five elements, and the rate starts with the seed and the nonce.
        let [a, b, c, d] = std::array::from_fn(|i| u64::from_le_bytes(seed.as_chunks().0[i]));
        find(Search::permutation(H::HASH, &[5, 0, 0, 0, a, b, c, d, 0, 0, 0, 0], 8, 4, bits))
    }

    /// Searches on threads of its own. Rayon's are inside Winterfell's loop, waiting for the answer, and
    /// one that looked for more work meanwhile would take up a part of that loop and never return.
    fn grind(&self, bits: u32) -> u64 {
        let threads = rayon::current_num_threads();
        let search = || {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("cannot start threads");
            pool.install(|| run(|device| self.search(device, bits)))
        };
        thread::scope(|scope| scope.spawn(search).join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}

/// The grinding factor in a proof's seed.
///
/// After the trace's metadata, which has any length, the context ends with the two halves of the modulus,
/// the number of constraints, the packed options, the grinding factor and the number of queries. Should
/// metadata or public inputs look the same and name another factor, there is no answer.
fn grinding_factor<B: StarkField>(seed: &[B]) -> Option<u32> {
    let modulus = B::get_modulus_le_bytes();
    let (low, high) = modulus.split_at(modulus.len() / 2);
    let halves = [low, high].map(B::from_bytes_with_padding);
    let contexts = seed.windows(6).filter(|context| context[..2] == halves);
    let mut factors = contexts.filter_map(|context| (0..=MAX_BITS).find(|&bits| B::from(bits) == context[4]));
    factors.next().filter(|&first| factors.all(|other| other == first))
}

impl<H: GpuHasher> RandomCoin for GpuCoin<H> {
    type BaseField = H::BaseField;
    type Hasher = H;

    fn new(seed: &[H::BaseField]) -> Self {
        let (stock, bits) = (DefaultRandomCoin::new(seed), grinding_factor(seed));
        Self { stock, seed: H::hash_elements(seed), bits, nonce: OnceLock::new() }
    }

    fn reseed(&mut self, data: H::Digest) {
        self.stock.reseed(data);
        self.set_seed(H::merge(&[self.seed, data]));
    }

    fn check_leading_zeros(&self, nonce: u64) -> u32 {
        match self.bits {
            Some(bits @ 1..) if nonce != *self.nonce.get_or_init(|| self.grind(bits)) => 0,
            _ => self.stock.check_leading_zeros(nonce),
        }
    }

    fn draw<E: FieldElement<BaseField = H::BaseField>>(&mut self) -> Result<E, RandomCoinError> {
        self.stock.draw()
    }

    fn draw_integers(&mut self, count: usize, domain_size: usize, nonce: u64) -> Result<Vec<usize>, RandomCoinError> {
        self.set_seed(H::merge_with_int(self.seed, nonce));
        self.stock.draw_integers(count, domain_size, nonce)
    }
}

impl<H: GpuHasher> fmt::Debug for GpuCoin<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuCoin").field("grinding_factor", &self.bits).finish_non_exhaustive()
    }
}
