//! Plonky3's Poseidon2, on its packed fields as its own Merkle tree uses them.

use std::array::from_fn;
use std::borrow::Cow;

use hashgrove::Hash;
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_field::{Field, PackedValue, PrimeCharacteristicRing};
use p3_goldilocks::{Goldilocks, default_goldilocks_poseidon2_8, default_goldilocks_poseidon2_12};
use p3_koala_bear::{KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24};
use p3_symmetric::{
    CryptographicHasher, CryptographicPermutation, PaddingFreeSponge, PseudoCompressionFunction, TruncatedPermutation,
};

use super::{Code, Peer, Rival, Step, Word, elements};

const GRAIN: usize = 32;

macro_rules! words {
    ($($field:ty),*) => {$(
        impl Word for $field {
            fn decode(bytes: &[u8]) -> Cow<'_, [Self]> {
                elements(bytes, Self::from_u64)
            }

            fn zeros(len: usize) -> Vec<Self> {
                Self::zero_vec(len)
            }
        }
    )*};
}
words!(BabyBear, KoalaBear, Goldilocks);

pub fn peer(hash: &Hash) -> Option<Box<dyn Rival>> {
    let baby_bear = |hash| new::<BabyBear>("p3-baby-bear", hash, parents::<_, 16, 8>(default_babybear_poseidon2_16()));
    let koala_bear =
        |hash| new::<KoalaBear>("p3-koala-bear", hash, parents::<_, 16, 8>(default_koalabear_poseidon2_16()));
    let goldilocks = |hash, merge| new::<Goldilocks>("p3-goldilocks", hash, merge);
    Some(match hash.name().strip_prefix("poseidon2-")? {
        "babybear-16" => baby_bear(sponge::<_, 16, 8, 8>(default_babybear_poseidon2_16())),
        "babybear-24" => baby_bear(sponge::<_, 24, 16, 8>(default_babybear_poseidon2_24())),
        "koalabear-16" => koala_bear(sponge::<_, 16, 8, 8>(default_koalabear_poseidon2_16())),
        "koalabear-24" => koala_bear(sponge::<_, 24, 16, 8>(default_koalabear_poseidon2_24())),
        "goldilocks-8" => goldilocks(
            sponge::<_, 8, 4, 4>(default_goldilocks_poseidon2_8()),
            parents::<_, 8, 4>(default_goldilocks_poseidon2_8()),
        ),
        "goldilocks-12" => goldilocks(
            sponge::<_, 12, 8, 4>(default_goldilocks_poseidon2_12()),
            parents::<_, 12, 4>(default_goldilocks_poseidon2_12()),
        ),
        _ => return None,
    })
}

fn new<F: Field + Word>(name: &'static str, hash: Step<F>, merge: Step<F>) -> Box<dyn Rival> {
    Peer { code: Code { name, lanes: Some(F::Packing::WIDTH) }, grain: GRAIN, hash, merge: Some(merge) }.boxed()
}

fn sponge<F: Field, const WIDTH: usize, const RATE: usize, const DIGEST: usize>(
    permutation: impl CryptographicPermutation<[F::Packing; WIDTH]> + 'static,
) -> Step<F> {
    let sponge = PaddingFreeSponge::<_, WIDTH, RATE, DIGEST>::new(permutation);
    packed(move |rows: Rows<F>| sponge.hash_iter((0..rows.len).map(|i| rows.column(i))))
}

fn parents<F: Field, const WIDTH: usize, const DIGEST: usize>(
    permutation: impl CryptographicPermutation<[F::Packing; WIDTH]> + 'static,
) -> Step<F> {
    let compressor = TruncatedPermutation::<_, 2, DIGEST, WIDTH>::new(permutation);
    packed(move |pairs: Rows<F>| compressor.compress(from_fn(|side| from_fn(|i| pairs.column(side * DIGEST + i)))))
}

/// Up to one row for each vector lane.
struct Rows<'a, F> {
    elements: &'a [F],
    len: usize,
}

impl<F: Field> Rows<'_, F> {
    /// Element `index` of each row. Spare lanes are zero.
    fn column(&self, index: usize) -> F::Packing {
        F::Packing::from_fn(|lane| self.elements.get(lane * self.len + index).copied().unwrap_or_default())
    }
}

fn packed<F: Field, const DIGEST: usize>(hash: impl Fn(Rows<F>) -> [F::Packing; DIGEST] + Sync + 'static) -> Step<F> {
    Box::new(move |rows, len, digests| {
        let lanes = F::Packing::WIDTH;
        for (elements, digests) in rows.chunks(lanes * len).zip(digests.as_chunks_mut().0.chunks_mut(lanes)) {
            let unpacked = F::Packing::unpack_iter(hash(Rows { elements, len }));
            for (slot, digest) in digests.iter_mut().zip(unpacked) {
                *slot = digest;
            }
        }
    })
}
