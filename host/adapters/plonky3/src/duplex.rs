//! Grinding and absorbing for the challenger over Poseidon2.

use hashgrove::{Device, Hash, Result, Search};
use p3_challenger::{
    CanFinalizeDigest, CanObserve, CanSample, CanSampleBits, CanSampleUniformBits, DuplexChallenger, FieldChallenger,
    GrindingChallenger, ResamplingError, UniformGrindingChallenger,
};
use p3_field::Field;
use p3_symmetric::CryptographicPermutation;

use crate::element::{stock_digest, words_mut};
use crate::{Element, require};

/// A `DuplexChallenger` that grinds on a device. It finds the lowest witness, as the stock challenger does on one
/// thread. Everything else, including uniform grinding, is delegated to the stock challenger.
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
    device: Device,
    hash: Hash,
}

impl<F: Element, P, const WIDTH: usize, const RATE: usize> GpuChallenger<DuplexChallenger<F, P, WIDTH, RATE>>
where
    P: CryptographicPermutation<[F; WIDTH]>,
{
    /// Wraps `stock`, to grind on `device` with the permutation of `hash`.
    ///
    /// # Errors
    ///
    /// [`Invalid`](hashgrove::Error::Invalid) unless `stock` and the sponge of `hash` use the same permutation.
    pub fn new(device: &Device, stock: DuplexChallenger<F, P, WIDTH, RATE>, hash: impl Into<Hash>) -> Result<Self> {
        let hash = hash.into();
        require!(
            has_permutation(&stock, &hash)?,
            "{hash} and the stock challenger have different permutations; choose the hash of that field and \
             width, and pass other round constants through Hash::with_round_constants"
        );
        Ok(Self { stock, device: device.clone(), hash })
    }
}

impl<F: Element, P, const WIDTH: usize, const RATE: usize> GrindingChallenger
    for GpuChallenger<DuplexChallenger<F, P, WIDTH, RATE>>
where
    P: CryptographicPermutation<[F; WIDTH]>,
{
    type Witness = F;

    fn grind(&mut self, bits: usize) -> F {
        assert!(bits < 64 && 1 << bits < F::ORDER_U64, "{} has no room for {bits} bits of grinding", F::FIELD);
        if bits == 0 {
            return F::ZERO;
        }
        let witness = find_witness(&self.stock, &self.device, &self.hash, bits);
        let witness = witness.unwrap_or_else(|error| panic!("cannot grind: {error}")).expect("no element is a witness");
        assert!(self.check_witness(bits, witness), "the stock challenger refuses witness {witness}");
        witness
    }
}

/// Whether `stock` and the sponge of `hash` use the same permutation. A hash of another width is an error.
pub(crate) fn has_permutation<
    F: Element,
    P: CryptographicPermutation<[F; WIDTH]>,
    const WIDTH: usize,
    const RATE: usize,
>(
    stock: &DuplexChallenger<F, P, WIDTH, RATE>,
    hash: &Hash,
) -> Result<bool> {
    let input: [u64; WIDTH] = std::array::from_fn(|lane| lane as u64);
    let output = stock.permutation.permute(input.map(F::from_u64));
    // Read each output lane through a search for 0 zero bits: nonce 0 is then a hit, and its digest is that lane.
    let permuted = |lane| Device::cpu().find_lowest(Search::permutation(hash, &input, 0, lane, 0).nonces(0..1));
    for (lane, &theirs) in output.iter().enumerate() {
        if hash.field() != Some(F::FIELD)
            || permuted(lane)?.is_none_or(|hit| stock_digest::<F, 1>(&hit.digest) != [theirs])
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The state that `stock` would permute after observing `last`. The rate holds the input and then zeros. The first
/// lane of the capacity gains the number of elements absorbed.
fn padded<F: Element, P: CryptographicPermutation<[F; WIDTH]>, const WIDTH: usize, const RATE: usize>(
    stock: &DuplexChallenger<F, P, WIDTH, RATE>,
    last: F,
) -> [F; WIDTH] {
    let (mut state, input) = (stock.sponge_state, &stock.input_buffer);
    state[..RATE].fill(F::ZERO);
    state[..input.len()].copy_from_slice(input);
    state[input.len()] = last;
    state[RATE] += F::from_u8(input.len() as u8 + 1);
    state
}

/// As `stock.observe(value)`, if `hash` has its permutation. Plonky3 permutes a single state without vectors.
pub(crate) fn absorb<F: Element, P: CryptographicPermutation<[F; WIDTH]>, const WIDTH: usize, const RATE: usize>(
    stock: &mut DuplexChallenger<F, P, WIDTH, RATE>,
    hash: &Hash,
    value: F,
) {
    if stock.input_buffer.len() + 1 == RATE {
        let mut state = padded(stock, value);
        // SAFETY: the permutation is over this field, and gives words below its modulus.
        if hash.field() == Some(F::FIELD) && hash.permute_in_vectors(unsafe { words_mut(&mut state) }) {
            stock.input_buffer.clear();
            state[..RATE].clone_into(&mut stock.output_buffer);
            stock.sponge_state = state;
            return;
        }
    }
    stock.observe(value);
}

/// The lowest witness that `stock` would accept next, if `hash` has its permutation.
pub(crate) fn find_witness<
    F: Element,
    P: CryptographicPermutation<[F; WIDTH]>,
    const WIDTH: usize,
    const RATE: usize,
>(
    stock: &DuplexChallenger<F, P, WIDTH, RATE>,
    device: &Device,
    hash: &Hash,
    bits: usize,
) -> Result<Option<F>> {
    let state = padded(stock, F::ZERO).map(|element| element.as_canonical_u64());
    let search = || Search::permutation(hash, &state, stock.input_buffer.len(), RATE - 1, bits as u32);
    Ok(device.with_fallback(|device| device.find_lowest(search()))?.map(|hit| F::from_u64(hit.nonce)))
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

impl<F: Field, Stock: FieldChallenger<F>> FieldChallenger<F> for GpuChallenger<Stock> {}

impl<T, Stock: CanObserve<T>> CanObserve<T> for GpuChallenger<Stock> {
    fn observe(&mut self, value: T) {
        self.stock.observe(value);
    }
}

impl<T, Stock: CanSample<T>> CanSample<T> for GpuChallenger<Stock> {
    fn sample(&mut self) -> T {
        self.stock.sample()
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
