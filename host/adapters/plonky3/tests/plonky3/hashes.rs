//! hashgrove's Poseidon2, Keccak sponge and `Sha256Compress`, digest by digest.

use hashgrove::{Digest, Hash, Messages};
use p3_baby_bear::{BabyBear, Poseidon2BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_field::{PrimeField64, RawDataSerializable};
use p3_goldilocks::{Goldilocks, Poseidon2Goldilocks, default_goldilocks_poseidon2_8, default_goldilocks_poseidon2_12};
use p3_keccak::KeccakF;
use p3_koala_bear::{KoalaBear, Poseidon2KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24};
use p3_poseidon2::ExternalLayerConstants;
use p3_sha256::{Sha256, Sha256Compress};
use p3_symmetric::{
    CompressionFunctionFromHasher, CryptographicHasher, PaddingFreeSponge, PseudoCompressionFunction,
    SerializingHasher, TruncatedPermutation,
};

use crate::{device, elements};

fn canonical<F: PrimeField64>(elements: &[F]) -> Vec<u8> {
    elements.iter().flat_map(|x| x.as_canonical_u64().to_le_bytes().into_iter().take(size_of::<F>())).collect()
}

fn raw<F: RawDataSerializable + Copy>(elements: &[F]) -> Vec<u8> {
    F::into_byte_stream(elements.iter().copied()).into_iter().collect()
}

fn of_words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Holds `hash`, on this thread and on the device, to messages of 0 to 50 elements and merges of their digests.
fn assert_same_hash<F: PrimeField64, W: Copy, const N: usize>(
    hash: &Hash,
    hasher: impl CryptographicHasher<F, [W; N]>,
    compress: impl PseudoCompressionFunction<[W; N], 2>,
    message_bytes: fn(&[F]) -> Vec<u8>,
    digest_bytes: fn(&[W]) -> Vec<u8>,
) {
    let device = device();
    let ours = |digest: [W; N]| Digest::from_bytes(&digest_bytes(&digest)).unwrap();
    let mut left = hasher.hash_slice(&[F::ONE]);
    for len in 0..=50 {
        let message = elements::<F>(len as u64, len);
        let bytes = message_bytes(&message);
        let right = hasher.hash_slice(&message);
        assert_eq!(hash.hash(&bytes).unwrap(), ours(right), "{hash:?} of {len} elements");
        let batch = device.hash_batch(hash, Messages::strided(&bytes, 1, bytes.len(), bytes.len())).unwrap();
        assert_eq!(batch.get(0).unwrap(), ours(right), "{hash:?} of {len} elements, in a batch");

        let parent = compress.compress([left, right]);
        assert_eq!(hash.merge(&ours(left), &ours(right)).unwrap(), ours(parent), "{hash:?}, merge {len}");
        let batch = device.merge_batch(hash, &[digest_bytes(&left), digest_bytes(&right)].concat()).unwrap();
        assert_eq!(batch.get(0).unwrap(), ours(parent), "{hash:?}, merge {len}, in a batch");
        left = parent;
    }
}

/// Other round constants, as `Poseidon2::new` takes them, which are also appended to `all`.
pub fn other_constants<F: PrimeField64, const WIDTH: usize>(
    partial_rounds: usize,
    all: &mut Vec<u64>,
) -> (ExternalLayerConstants<F, WIDTH>, Vec<F>) {
    let constants = elements::<F>(WIDTH as u64, 8 * WIDTH + partial_rounds);
    all.extend(constants.iter().map(F::as_canonical_u64));
    let (initial, rest) = constants.split_at(4 * WIDTH);
    let (partial, terminal) = rest.split_at(partial_rounds);
    (ExternalLayerConstants::new(initial.as_chunks().0.to_vec(), terminal.as_chunks().0.to_vec()), partial.to_vec())
}

macro_rules! poseidon2 {
    ($($test:ident: $hash:ident, $field:ty, $permutation:ident, $rate:tt, $digest:tt,
       $sponge:ident($width:tt, $rounds:tt), $parents:ident($narrow:tt, $narrow_rounds:tt);)*) => {$(
        #[test]
        fn $test() {
            let check = |hash: &Hash, sponge: $permutation<$width>, parents: $permutation<$narrow>| {
                let hasher = PaddingFreeSponge::<_, $width, $rate, $digest>::new(sponge);
                let compress = TruncatedPermutation::<_, 2, $digest, $narrow>::new(parents);
                assert_same_hash::<$field, $field, $digest>(hash, hasher, compress, canonical, canonical);
            };
            check(&Hash::$hash, $sponge(), $parents());

            let mut constants = Vec::new();
            let (full, partial) = other_constants($rounds, &mut constants);
            let sponge = $permutation::new(full, partial);
            constants.truncate(if $width == $narrow { 0 } else { constants.len() });
            let (full, partial) = other_constants($narrow_rounds, &mut constants);
            check(&Hash::$hash.with_round_constants(&constants).unwrap(), sponge, $permutation::new(full, partial));
        }
    )*};
}

poseidon2! {
    babybear_16: POSEIDON2_BABYBEAR_16, BabyBear, Poseidon2BabyBear, 8, 8,
        default_babybear_poseidon2_16(16, 13), default_babybear_poseidon2_16(16, 13);
    babybear_24: POSEIDON2_BABYBEAR_24, BabyBear, Poseidon2BabyBear, 16, 8,
        default_babybear_poseidon2_24(24, 21), default_babybear_poseidon2_16(16, 13);
    koalabear_16: POSEIDON2_KOALABEAR_16, KoalaBear, Poseidon2KoalaBear, 8, 8,
        default_koalabear_poseidon2_16(16, 20), default_koalabear_poseidon2_16(16, 20);
    koalabear_24: POSEIDON2_KOALABEAR_24, KoalaBear, Poseidon2KoalaBear, 16, 8,
        default_koalabear_poseidon2_24(24, 23), default_koalabear_poseidon2_16(16, 20);
    goldilocks_8: POSEIDON2_GOLDILOCKS_8, Goldilocks, Poseidon2Goldilocks, 4, 4,
        default_goldilocks_poseidon2_8(8, 22), default_goldilocks_poseidon2_8(8, 22);
    goldilocks_12: POSEIDON2_GOLDILOCKS_12, Goldilocks, Poseidon2Goldilocks, 8, 4,
        default_goldilocks_poseidon2_12(12, 22), default_goldilocks_poseidon2_12(12, 22);
}

#[test]
fn keccak_sponge_over_half_words_and_whole_ones() {
    let sponge = PaddingFreeSponge::<_, 25, 17, 4>::new(KeccakF);
    let hasher = SerializingHasher::new(sponge);
    let compress = CompressionFunctionFromHasher::<_, 2, 4>::new(sponge);
    assert_same_hash::<BabyBear, u64, 4>(&Hash::PLONKY3_KECCAK, hasher, compress.clone(), raw, of_words);
    assert_same_hash::<Goldilocks, u64, 4>(&Hash::PLONKY3_KECCAK, hasher, compress, raw, of_words);
}

#[test]
fn sha256_compress() {
    let hasher = SerializingHasher::new(Sha256);
    assert_same_hash::<BabyBear, u8, 32>(&Hash::PLONKY3_SHA256_COMPRESS, hasher, Sha256Compress, raw, <[u8]>::to_vec);
}
