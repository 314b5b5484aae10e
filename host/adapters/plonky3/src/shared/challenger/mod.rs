//! A stock challenger that grinds on a device, and absorbs long runs of elements faster.

mod absorber;
mod custom;
mod duplex;
mod search;
mod serializing;

pub(crate) use absorber::{Absorb, Absorber};
pub use custom::CustomChallenger;
use hashgrove::stark::Grinder;
use hashgrove::{Device, Hash, Result};
pub(crate) use search::DeviceGrind;

use self::search::WitnessSearch;

use super::p3::challenger::{
    CanFinalizeDigest, CanObserve, CanSample, CanSampleBits, CanSampleUniformBits, FieldChallenger, GrindingChallenger,
    ResamplingError, UniformGrindingChallenger,
};
use super::p3::field::{Algebra, BasedVectorSpace, Field};
use super::{Element, convert, p3};
use crate::require;

/// A challenger that grinds on a device. It finds the lowest witness, as the stock challenger does on one thread.
/// Everything else, including uniform grinding, is delegated to the stock challenger.
///
/// It wraps a `DuplexChallenger`, or a `SerializingChallenger32` or `64` over a `HashChallenger`.
///
/// ```
/// use hashgrove_plonky3::GpuChallenger;
/// use hashgrove_plonky3::hashgrove::{Device, Hash};
/// use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16};
/// use p3_challenger::{DuplexChallenger, GrindingChallenger};
///
/// let mut stock = DuplexChallenger::<BabyBear, _, 16, 8>::new(default_babybear_poseidon2_16());
/// let mut challenger = GpuChallenger::new(&Device::auto(), stock.clone(), Hash::POSEIDON2_BABYBEAR_16)?;
/// assert!(stock.check_witness(8, challenger.grind(8)));
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpuChallenger<Stock> {
    stock: Stock,
    grinder: Grinder,
    /// The stock challenger's hash, if it is one of ours. Without it, the host's threads grind.
    hash: Option<Hash>,
}

impl<Stock> GpuChallenger<Stock> {
    /// Wraps `stock`, to grind on `device` with `hash`.
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid) unless `stock` computes `hash`, or uses the permutation of its sponge.
    pub fn new<F: Element>(device: &Device, stock: Stock, hash: impl Into<Hash>) -> Result<Self>
    where
        Stock: DeviceGrind<F>,
    {
        let hash = hash.into();
        require!(
            stock.computes(&hash),
            "{hash} and the stock challenger have different permutations or different digests; choose the hash of that \
             field and width, and pass other round constants through Hash::with_round_constants"
        );
        Ok(Self::with_grinder(stock, Grinder::new(device), Some(hash)))
    }

    /// `stock` computes `hash`.
    pub(crate) fn with_grinder(stock: Stock, grinder: Grinder, hash: Option<Hash>) -> Self {
        Self { stock, grinder, hash }
    }

    /// The fastest way to observe a long run of elements.
    pub(crate) fn absorber<F: Element>() -> Absorb<Self, F>
    where
        Stock: DeviceGrind<F>,
    {
        Absorb {
            one: |this, value| match &this.hash {
                Some(hash) => this.stock.absorb(hash, value),
                None => this.stock.observe(value),
            },
            slice: |this, values| match &this.hash {
                Some(hash) => values.iter().for_each(|&value| this.stock.absorb(hash, value)),
                None => this.stock.observe_slice(values),
            },
        }
    }
}

impl<F: Element, Stock: GrindingChallenger<Witness = F> + DeviceGrind<F>> GrindingChallenger for GpuChallenger<Stock> {
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        if Stock::IS_CUSTOM {
            return if self.grinder.is_dry_run() { F::ZERO } else { self.stock.grind(bits) };
        }
        assert!(bits < 64 && 1 << bits < F::ORDER_U64, "{} has no room for {bits} bits of grinding", F::FIELD);
        if bits == 0 {
            return F::ZERO;
        }
        let on_device = self.hash.as_ref().and_then(|hash| self.stock.witness_search(hash, bits));
        let search = || on_device.as_ref().map(WitnessSearch::search);
        let is_valid = |nonce| self.stock.clone().check_witness(bits, F::from_u64(nonce));
        let witness = F::from_u64(self.grinder.lowest(bits as u32, 0..F::ORDER_U64, search, is_valid));
        // This moves the transcript on. The grinder has checked the witness.
        let _ = self.stock.check_witness(bits, witness);
        witness
    }

    fn check_witness(&mut self, bits: usize, witness: F) -> bool {
        self.stock.check_witness(bits, witness)
    }
}

impl<F: Field, Stock> UniformGrindingChallenger for GpuChallenger<Stock>
where
    Self: GrindingChallenger<Witness = F>,
    Stock: UniformGrindingChallenger<Witness = F>,
{
    fn grind_uniform(&mut self, bits: usize) -> F {
        self.stock.grind_uniform(bits)
    }

    fn grind_uniform_may_error(&mut self, bits: usize) -> F {
        self.stock.grind_uniform_may_error(bits)
    }
}

impl<F: Field, Stock: FieldChallenger<F>> FieldChallenger<F> for GpuChallenger<Stock> {
    fn observe_algebra_element<A: BasedVectorSpace<F>>(&mut self, element: A) {
        self.stock.observe_algebra_element(element);
    }

    fn observe_algebra_slice<A: BasedVectorSpace<F> + Clone>(&mut self, elements: &[A]) {
        self.stock.observe_algebra_slice(elements);
    }

    fn sample_algebra_element<A: BasedVectorSpace<F>>(&mut self) -> A {
        self.stock.sample_algebra_element()
    }

    fn observe_base_as_algebra_element<EF: Algebra<F> + BasedVectorSpace<F>>(&mut self, value: F) {
        self.stock.observe_base_as_algebra_element::<EF>(value);
    }
}

impl<T, Stock: CanObserve<T>> CanObserve<T> for GpuChallenger<Stock> {
    fn observe(&mut self, value: T) {
        self.stock.observe(value);
    }

    fn observe_slice(&mut self, values: &[T])
    where
        T: Clone,
    {
        self.stock.observe_slice(values);
    }
}

impl<T, Stock: CanSample<T>> CanSample<T> for GpuChallenger<Stock> {
    fn sample(&mut self) -> T {
        self.stock.sample()
    }

    fn sample_into_slice(&mut self, values: &mut [T]) {
        self.stock.sample_into_slice(values);
    }

    fn sample_array<const N: usize>(&mut self) -> [T; N] {
        self.stock.sample_array()
    }

    fn sample_vec(&mut self, count: usize) -> Vec<T> {
        self.stock.sample_vec(count)
    }
}

impl<T, Stock: CanSampleBits<T>> CanSampleBits<T> for GpuChallenger<Stock> {
    fn sample_bits(&mut self, bits: usize) -> T {
        self.stock.sample_bits(bits)
    }
}

impl<F, Stock: CanSampleUniformBits<F>> CanSampleUniformBits<F> for GpuChallenger<Stock> {
    fn sample_uniform_bits<const RESAMPLE: bool>(&mut self, bits: usize) -> Result<usize, ResamplingError> {
        self.stock.sample_uniform_bits::<RESAMPLE>(bits)
    }
}

impl<Stock: CanFinalizeDigest> CanFinalizeDigest for GpuChallenger<Stock> {
    type Digest = Stock::Digest;

    fn finalize(self) -> Self::Digest {
        self.stock.finalize()
    }
}
