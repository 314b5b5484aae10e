//! Grinding for a config's own challenger. The witness is always the lowest, as the stock prover's is on one thread.

use hashgrove::{Device, Hash, Template};
use p3_challenger::{
    CanFinalizeDigest, CanObserve, CanSample, CanSampleBits, DuplexChallenger, FieldChallenger, GrindingChallenger,
    HashChallenger, SerializingChallenger32, SerializingChallenger64,
};
use p3_field::PrimeField32;
use p3_symmetric::{CryptographicHasher, CryptographicPermutation};
use rayon::prelude::*;

use crate::hash_challenger::target;
use crate::{Element, duplex};

/// Up to this many bits, the host finds a witness before a launch would return.
const HOST_BITS: usize = 6;

/// A stock challenger whose grinding can be put to a device. No other crate can name this trait.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot prove with the challenger `{Self}`",
    note = "it takes a `DuplexChallenger`, or a `SerializingChallenger32` or `64` over a `HashChallenger`"
)]
pub trait Searchable<F: Element>: GrindingChallenger<Witness = F> + Clone + Sync {
    /// Whether this challenger, in its first state, computes `hash`.
    fn computes(&self, hash: &Hash) -> bool;

    /// The lowest witness, if a device can search for it with `hash`.
    fn search(&self, device: &Device, hash: &Hash, bits: usize) -> Option<F>;

    /// As `observe`, but faster if it can use `hash`.
    fn absorb(&mut self, _hash: &Hash, value: F) {
        self.observe(value);
    }
}

impl<F: Element, P, const WIDTH: usize, const RATE: usize> Searchable<F> for DuplexChallenger<F, P, WIDTH, RATE>
where
    P: CryptographicPermutation<[F; WIDTH]>,
    Self: GrindingChallenger<Witness = F>,
{
    fn computes(&self, hash: &Hash) -> bool {
        duplex::has_permutation(self, hash).unwrap_or(false)
    }

    fn search(&self, device: &Device, hash: &Hash, bits: usize) -> Option<F> {
        duplex::find_witness(self, device, hash, bits).ok()?
    }

    fn absorb(&mut self, hash: &Hash, value: F) {
        duplex::absorb(self, hash, value);
    }
}

macro_rules! serializing {
    ($challenger:ident, $bound:path, $word:ty) => {
        impl<F: Element + $bound, H> Searchable<F> for $challenger<F, HashChallenger<u8, H, 32>>
        where
            H: CryptographicHasher<u8, [u8; 32]> + Send + Sync,
        {
            fn computes(&self, hash: &Hash) -> bool {
                let mut challenger = self.clone();
                challenger.observe(F::ONE);
                template(&challenger, hash, size_of::<$word>()).is_some()
            }

            fn search(&self, device: &Device, hash: &Hash, bits: usize) -> Option<F> {
                let template = template(self, hash, size_of::<$word>())?;
                let target = target(|sample| <$word>::from_le_bytes(sample).trailing_zeros() as usize >= bits)?;
                let search = || template.search(&target).nonces(0..F::ORDER_U64);
                Some(F::from_u64(device.with_fallback(|device| device.find_lowest(search())).ok()??.nonce))
            }
        }
    };
}
serializing!(SerializingChallenger32, PrimeField32, u32);
serializing!(SerializingChallenger64, Element, u64);

/// What a byte challenger hashes to check a witness of `width` bytes: the digest of all that it has observed, and the
/// witness. Its state is private, so the template is given only if it predicts that state after one check.
fn template<F: Element, C>(challenger: &C, hash: &Hash, width: usize) -> Option<Template>
where
    C: GrindingChallenger<Witness = F> + CanFinalizeDigest<Digest = [u8; 32]> + Clone,
{
    const NONCE: u64 = 0x0123_4567;
    let plain = Template::new(hash, &[&challenger.clone().finalize()[..], &vec![0; width]].concat(), 32, width).ok()?;
    let template = if size_of::<F>() == 4 { plain.in_montgomery_form(F::FIELD).ok()? } else { plain };
    let mut checked = challenger.clone();
    let _ = checked.check_witness(1, F::from_u64(NONCE));
    let predicted = hash.hash(template.digest(NONCE).ok()?.as_bytes()).ok()?;
    (predicted.as_bytes() == checked.finalize()).then_some(template)
}

/// A stock challenger that grinds on a device where it can, and otherwise on all of the host's threads.
#[derive(Debug)]
pub struct Grinder<'a, C> {
    pub stock: C,
    pub device: &'a Device,
    /// The challenger's hash, if it is one of ours.
    pub hash: Option<&'a Hash>,
}

impl<C> Grinder<'_, C> {
    /// Observes one of a long run of elements.
    pub fn absorb<F: Element>(&mut self, value: F)
    where
        C: Searchable<F>,
    {
        match self.hash {
            Some(hash) => self.stock.absorb(hash, value),
            None => self.stock.observe(value),
        }
    }
}

impl<F: Element, C: Searchable<F> + GrindingChallenger<Witness = F>> GrindingChallenger for Grinder<'_, C> {
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        if bits == 0 {
            return F::ZERO;
        }
        let _span = tracing::info_span!("grind", bits).entered();
        let passes = |&witness: &F| self.stock.clone().check_witness(bits, witness);
        let nonces = 0..usize::try_from(F::ORDER_U64).unwrap_or(usize::MAX);
        let witness = match bits {
            ..=HOST_BITS => nonces.map(F::from_usize).find(passes),
            _ => (self.hash.and_then(|hash| self.stock.search(self.device, hash, bits)).filter(passes))
                .or_else(|| nonces.into_par_iter().map(F::from_usize).by_exponential_blocks().find_first(passes)),
        };
        let witness = witness.expect("no element is a witness");
        assert!(self.stock.check_witness(bits, witness));
        witness
    }
}

impl<F: Element, C: FieldChallenger<F>> FieldChallenger<F> for Grinder<'_, C> {}

impl<T, C: CanObserve<T>> CanObserve<T> for Grinder<'_, C> {
    fn observe(&mut self, value: T) {
        self.stock.observe(value);
    }
}

impl<T, C: CanSample<T>> CanSample<T> for Grinder<'_, C> {
    fn sample(&mut self) -> T {
        self.stock.sample()
    }
}

impl<T, C: CanSampleBits<T>> CanSampleBits<T> for Grinder<'_, C> {
    fn sample_bits(&mut self, bits: usize) -> T {
        self.stock.sample_bits(bits)
    }
}
