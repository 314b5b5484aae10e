//! The public coin, whose grinding is one search on the device.

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{fmt, panic, thread};

use hashgrove::stark::Grinder;
use hashgrove::{Search, Target, Template};
use rayon::prelude::*;
use winter_prover::crypto::{DefaultRandomCoin, Digest, RandomCoin, RandomCoinError};
use winter_prover::math::{FieldElement, StarkField};

use crate::GpuHasher;
use crate::process::device;

/// The most grinding that `ProofOptions` allows.
const MAX_BITS: u32 = 32;
/// Winterfell's search starts here.
const FIRST_NONCE: u64 = 1;
/// Rescue takes a nonce as one element, so a search must end below the modulus.
const NONCES_END: u64 = 1 << 63;
/// The longest that a thread waits for another to ask about the first nonce. Only Winterfell's search is sure to.
const PATIENCE: Duration = Duration::from_secs(1);

/// Replaces `DefaultRandomCoin`, or another coin `R`, in a prover, and draws the same values.
///
/// When Winterfell's grinding loop first checks a nonce, the coin finds the lowest valid nonce on the device, and from
/// then on accepts only that one. So the proof does not depend on the number of threads, and equals the stock prover's
/// on one thread. A verifier must keep `DefaultRandomCoin`, because this coin would refuse the other valid nonces.
///
/// The coin reads the grinding factor from its seed, in which Winterfell puts the proof's context. With any other seed
/// it behaves as the stock coin does.
///
/// ```
/// use hashgrove_winterfell::GpuCoin;
/// use winter_prover::crypto::{DefaultRandomCoin, RandomCoin, hashers::Rp64_256};
/// use winter_prover::math::fields::f64::BaseElement as F;
///
/// let mut ours = GpuCoin::<Rp64_256>::new(&[F::new(7)]);
/// let mut stock = DefaultRandomCoin::<Rp64_256>::new(&[F::new(7)]);
/// assert_eq!(ours.draw::<F>(), stock.draw::<F>());
/// ```
pub struct GpuCoin<H: GpuHasher, R = DefaultRandomCoin<H>> {
    coin: R,
    /// A copy of the coin's seed, which is private, if the coin works as the stock one does.
    seed: H::Digest,
    bits: Option<u32>,
    /// The lowest valid nonce for this seed, once it has been found.
    nonce: OnceLock<u64>,
}

impl<H: GpuHasher, R: RandomCoin> GpuCoin<H, R> {
    fn set_seed(&mut self, seed: H::Digest) {
        self.seed = seed;
        self.nonce = OnceLock::new();
    }

    /// The lowest nonce that the coin accepts. The host searches for a coin that is not like the stock one.
    pub(crate) fn lowest_nonce(&self, grinder: &Grinder, bits: u32) -> u64 {
        let seed = self.seed.as_bytes();
        let template = Template::new(H::HASH, &[&seed[..], &[0; 8]].concat(), seed.len(), 8).ok();
        // These are the searches for `bits` trailing zeros in `merge_with_int(seed, nonce)`.
        let search = || {
            if !self.is_like_stock() {
                return None;
            }
            if H::HASH.field().is_none() {
                return Some(template.as_ref()?.search(&Target::zero_mask(&((1u64 << bits) - 1).to_le_bytes())));
            }
            // The capacity holds the length, 5, and the rate starts with the seed and the nonce.
            let [a, b, c, d] = std::array::from_fn(|i| u64::from_le_bytes(seed.as_chunks().0[i]));
            Some(Search::permutation(H::HASH, &[5, 0, 0, 0, a, b, c, d, 0, 0, 0, 0], 8, 4, bits))
        };
        grinder.lowest(bits, FIRST_NONCE..NONCES_END, search, |nonce| self.coin.check_leading_zeros(nonce) >= bits)
    }

    fn is_like_stock(&self) -> bool {
        /// Another coin gives the same count for one nonce in three.
        const PROBES: u16 = 16;
        let stock_zeros = |nonce| {
            u64::from_le_bytes(H::merge_with_int(self.seed, nonce).as_bytes().as_chunks().0[0]).trailing_zeros()
        };
        // Only Rescue is slow enough to be worth waking other threads.
        let task = if H::HASH.field().is_some() { 1 } else { PROBES.into() };
        let nonces = (1..=PROBES).into_par_iter().with_min_len(task).map(u64::from);
        nonces.all(|nonce| self.coin.check_leading_zeros(nonce) == stock_zeros(nonce))
    }

    /// Runs the search in a new thread pool. Rayon's own threads are inside Winterfell's loop, waiting for this result.
    /// If the searching thread were one of them, it could steal a part of that loop and deadlock.
    fn grind(&self, bits: u32) -> u64 {
        let threads = rayon::current_num_threads();
        let search = || {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("cannot start threads");
            pool.install(|| self.lowest_nonce(&Grinder::new(&device()), bits))
        };
        thread::scope(|scope| scope.spawn(search).join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    /// With no grinding every nonce is valid, so the coin cannot refuse one. But of those that its threads have found,
    /// Winterfell's search takes the lowest. So the other threads wait until the first nonce has been asked about.
    fn let_the_first_nonce_win(&self, nonce: u64) {
        if nonce == FIRST_NONCE {
            self.nonce.get_or_init(|| nonce);
        }
        let start = Instant::now();
        while rayon::current_thread_index().is_some() && self.nonce.get().is_none() && start.elapsed() < PATIENCE {
            thread::yield_now();
        }
    }
}

/// The grinding factor in a proof's seed.
///
/// The position is not fixed, because the trace's metadata has any length. The context ends with the two halves of the
/// modulus, the number of constraints, the packed options, the grinding factor and the number of queries, so this
/// searches for the modulus. Returns `None` if metadata or public inputs match too, with a different factor.
fn grinding_factor<B: StarkField>(seed: &[B]) -> Option<u32> {
    let modulus = B::get_modulus_le_bytes();
    let (low, high) = modulus.split_at(modulus.len() / 2);
    let halves = [low, high].map(B::from_bytes_with_padding);
    let contexts = seed.windows(6).filter(|context| context[..2] == halves);
    let mut factors = contexts.filter_map(|context| (0..=MAX_BITS).find(|&bits| B::from(bits) == context[4]));
    factors.next().filter(|&first| factors.all(|other| other == first))
}

impl<H: GpuHasher, R: RandomCoin<BaseField = H::BaseField, Hasher = H>> RandomCoin for GpuCoin<H, R> {
    type BaseField = H::BaseField;
    type Hasher = H;

    fn new(seed: &[H::BaseField]) -> Self {
        Self { coin: R::new(seed), seed: H::hash_elements(seed), bits: grinding_factor(seed), nonce: OnceLock::new() }
    }

    fn reseed(&mut self, data: H::Digest) {
        self.coin.reseed(data);
        self.set_seed(H::merge(&[self.seed, data]));
    }

    fn check_leading_zeros(&self, nonce: u64) -> u32 {
        match self.bits {
            Some(0) => self.let_the_first_nonce_win(nonce),
            Some(bits) if nonce != *self.nonce.get_or_init(|| self.grind(bits)) => return 0,
            _ => {}
        }
        self.coin.check_leading_zeros(nonce)
    }

    fn draw<E: FieldElement<BaseField = H::BaseField>>(&mut self) -> Result<E, RandomCoinError> {
        self.coin.draw()
    }

    fn draw_integers(&mut self, count: usize, domain_size: usize, nonce: u64) -> Result<Vec<usize>, RandomCoinError> {
        self.set_seed(H::merge_with_int(self.seed, nonce));
        self.coin.draw_integers(count, domain_size, nonce)
    }
}

impl<H: GpuHasher, R> fmt::Debug for GpuCoin<H, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuCoin").field("grinding_factor", &self.bits).finish_non_exhaustive()
    }
}
