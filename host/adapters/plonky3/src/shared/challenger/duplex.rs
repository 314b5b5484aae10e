//! Grinding and absorbing for the challenger over Poseidon2.

use hashgrove::stark::permute_in_vectors;
use hashgrove::{Device, Hash, Search};

use super::Element;
use super::convert::element::{stock_digest, words_mut};
use super::p3::challenger::{CanObserve, DuplexChallenger, GrindingChallenger};
use super::p3::symmetric::CryptographicPermutation;
use super::search::{DeviceGrind, WitnessSearch};

impl<F: Element, P, const WIDTH: usize, const RATE: usize> DeviceGrind<F> for DuplexChallenger<F, P, WIDTH, RATE>
where
    P: CryptographicPermutation<[F; WIDTH]>,
    Self: GrindingChallenger<Witness = F>,
{
    /// [`Self::absorb`] rewrites the challenger's state by hand, so this also compares that with the stock `observe`.
    fn computes(&self, hash: &Hash) -> bool {
        let mut ours = self.clone();
        let mut stock = self.clone();
        let absorbs_alike = |value| {
            ours.absorb(hash, value);
            stock.observe(value);
            ours.sponge_state == stock.sponge_state
                && ours.input_buffer == stock.input_buffer
                && ours.output_buffer == stock.output_buffer
        };
        hash.field() == Some(F::FIELD)
            && is_permutation_of(hash, &self.permutation)
            && F::GENERATOR.powers().take(3 * RATE + 1).all(absorbs_alike)
    }

    fn witness_search(&self, hash: &Hash, bits: usize) -> Option<WitnessSearch> {
        Some(WitnessSearch::Permutation {
            hash: hash.clone(),
            state: padded(self, F::ZERO).iter().map(F::as_canonical_u64).collect(),
            input_lane: self.input_buffer.len(),
            output_lane: RATE - 1,
            bits: bits as u32,
        })
    }

    /// Plonky3 permutes a single state without vectors.
    fn absorb(&mut self, hash: &Hash, value: F) {
        if self.input_buffer.len() + 1 == RATE {
            let mut state = padded(self, value);
            // SAFETY: the permutation is over this field, and gives words below its modulus.
            if hash.field() == Some(F::FIELD) && permute_in_vectors(hash, unsafe { words_mut(&mut state) }) {
                self.input_buffer.clear();
                state[..RATE].clone_into(&mut self.output_buffer);
                self.sponge_state = state;
                return;
            }
        }
        self.observe(value);
    }
}

/// Whether the sponge of `hash`, which is over `F`, uses `permutation`.
fn is_permutation_of<F: Element, const WIDTH: usize>(
    hash: &Hash,
    permutation: &impl CryptographicPermutation<[F; WIDTH]>,
) -> bool {
    let input: [u64; WIDTH] = std::array::from_fn(|lane| lane as u64);
    // Read each output lane through a search for 0 zero bits: nonce 0 is then a hit, and its digest is that lane.
    let ours = |lane| Device::cpu().find_lowest(Search::permutation(hash, &input, 0, lane, 0).nonces(0..1)).ok()?;
    let theirs = permutation.permute(input.map(F::from_u64));
    (0..WIDTH).all(|lane| ours(lane).is_some_and(|hit| stock_digest::<F, 1>(&hit.digest) == [theirs[lane]]))
}

/// The state that `stock` would permute after observing `last`. The rate holds the input and then zeros. The first
/// lane of the capacity gains the number of elements absorbed.
fn padded<F: Element, P: CryptographicPermutation<[F; WIDTH]>, const WIDTH: usize, const RATE: usize>(
    stock: &DuplexChallenger<F, P, WIDTH, RATE>,
    last: F,
) -> [F; WIDTH] {
    let input = &stock.input_buffer;
    let mut state = stock.sponge_state;
    state[..RATE].fill(F::ZERO);
    state[..input.len()].copy_from_slice(input);
    state[input.len()] = last;
    state[RATE] += F::from_u8(input.len() as u8 + 1);
    state
}
