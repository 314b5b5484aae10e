//! Every vector unit of this CPU, and a portable one, against the plain code.

use std::vec::Vec;
use std::{format, vec};

use bytemuck::{bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::multi_buffer::{GROUP_LEN, MultiBuffer};
use super::one_state::PermuteOne;
use super::packed::{Packable, Packed};
use super::vector::{Job, Simd, Vector};
use super::words_of;
use crate::field::{BabyBear, Field, Goldilocks, KoalaBear};
use crate::hash::arithmetic::Arithmetic;
use crate::hash::blake2b::{self, Blake2b};
use crate::hash::blake3::{Blake3, KEYED_HASH};
use crate::hash::blocks::Midstate;
use crate::hash::keccak::{Keccak256, OverwriteSponge, Sha3};
use crate::hash::poseidon2::Poseidon2;
use crate::hash::{ByteHash, Hash, poseidon2};
use crate::message::{Encoded, Encoding};
use crate::word::Words;

/// On both sides of each vector's lanes.
const COUNTS: [usize; 8] = [1, 3, 4, 5, 8, 9, GROUP_LEN - 1, GROUP_LEN];

/// Seeded bytes: for a field hash, canonical elements unless `encoding` allows any word.
fn random<H: Hash>(len: usize, encoding: Encoding) -> Vec<u8> {
    let mut bytes = vec![0; len];
    blake3::Hasher::new().update(&len.to_le_bytes()).finalize_xof().fill(&mut bytes);
    if let Some(field) = H::FIELD.filter(|_| encoding == Encoding::Canonical) {
        bytes.chunks_mut(field.element_bytes()).for_each(|word| word[word.len() - 1] &= 0x3f);
    }
    bytes
}

fn assert_groups_match<H: MultiBuffer>(hash: H, lens: impl IntoIterator<Item = usize> + Clone, encoding: Encoding) {
    let size = H::Digest::BYTES;
    for (simd, count) in Simd::under_test().flat_map(|simd| COUNTS.map(|count| (simd, count))) {
        let mut digests = vec![0; count * size];
        let case = format!("{}, {simd:?}, {count}", std::any::type_name::<H>());
        for len in lens.clone() {
            let data = random::<H>(count * len, encoding);
            let messages: Vec<_> = (0..count).map(|i| &data[i * len..][..len]).collect();
            hash.hash_group(simd, &messages, encoding, &mut digests);
            for (message, digest) in messages.iter().zip(digests.chunks(size)) {
                assert_eq!(digest, bytes_of(&hash.hash(&Encoded(message, encoding))), "{case} of {len} bytes");
            }
        }
        let children = random::<H>(2 * count * size, Encoding::Canonical);
        let pairs: Vec<_> = children.chunks(2 * size).collect();
        hash.merge_group(simd, &pairs, &mut digests);
        for (pair, parent) in pairs.iter().zip(digests.chunks(size)) {
            let [left, right] = pod_read_unaligned(pair);
            assert_eq!(parent, bytes_of(&hash.merge(left, right)), "{case} merges");
        }
    }
}

/// Lengths round the ends of the first two blocks, with no prefix and with ones that shift those ends.
fn assert_blocks_match<H: MultiBuffer + ByteHash>(hash: H) {
    let block = H::Block::BYTES;
    for prefix_len in [0, 3, block, block + 8] {
        let mut hash = hash;
        let lens = [0, 1, 8, block - 4, block - 3, block - 1, block, block + 1, 2 * block];
        hash.absorb(&vec![7; prefix_len][..], false);
        assert_groups_match(hash, lens, Encoding::Canonical);
    }
}

#[test]
fn groups_of_keccak_and_blake2b_match() {
    assert_blocks_match(Midstate::<Keccak256>::standard());
    assert_blocks_match(Midstate::<Sha3<36, 7>>::standard());
    assert_blocks_match(Midstate::<Sha3<18, 16>>::standard());
    assert_blocks_match(Midstate::<OverwriteSponge>::standard());
    assert_blocks_match(Midstate::<Blake2b<8>>::standard());
    assert_blocks_match(blake2b::with_parameters(20, b"key"));
}

#[test]
fn groups_of_blake3_match() {
    for hash in [Blake3::standard(), Blake3::new([7; 8], KEYED_HASH)] {
        assert_groups_match(hash, [0, 1, 63, 64, 65, 128, 1023, 1024], Encoding::Canonical);
    }
}

#[test]
fn groups_of_poseidon2_match() {
    let lens = [0, 8, 24, 32, 40, 56, 64, 72, 128];
    for encoding in [Encoding::Canonical, Encoding::Montgomery, Encoding::Unreduced] {
        assert_groups_match(poseidon2::BabyBear16::standard(), lens, encoding);
        assert_groups_match(poseidon2::BabyBear24::standard(), lens, encoding);
        assert_groups_match(poseidon2::KoalaBear16::standard(), lens, encoding);
        assert_groups_match(poseidon2::KoalaBear24::standard(), lens, encoding);
        assert_groups_match(poseidon2::Goldilocks8::standard(), lens, encoding);
        assert_groups_match(poseidon2::Goldilocks12::standard(), lens, encoding);
    }
}

fn assert_one_state_matches<H: Poseidon2<Field: Packable>>() {
    let hash = H::standard();
    let len = size_of::<H::State>();
    let top = H::Field::MODULUS as u32 - 1;
    let edges = [vec![0; len], top.to_le_bytes().repeat(len / 4)].concat();
    for simd in Simd::of_eight_words().into_iter().chain(Simd::under_test().last()) {
        for state in [&edges[..], &random::<H>(100 * len, Encoding::Canonical)].concat().chunks_mut(len) {
            let mut expected = pod_read_unaligned(state);
            hash.permute(&mut expected);
            simd.run(PermuteOne { hash: &hash, state });
            assert_eq!(state, bytes_of(&expected), "{}, {simd:?}", std::any::type_name::<H>());
        }
    }
    for encoding in [Encoding::Canonical, Encoding::Montgomery, Encoding::Unreduced] {
        for count in 0..=3 * H::RATE {
            let message = random::<H>(4 * count, encoding);
            let mut digest = [0; 32];
            (H::BASE.hash)(&words_of(&hash), &message, encoding, &mut digest);
            assert_eq!(digest, bytes_of(&hash.hash(&Encoded(&message[..], encoding))), "{count} words, {encoding:?}");
        }
    }
}

#[test]
fn one_state_of_poseidon2_matches() {
    assert_one_state_matches::<poseidon2::BabyBear16>();
    assert_one_state_matches::<poseidon2::BabyBear24>();
    assert_one_state_matches::<poseidon2::KoalaBear16>();
    assert_one_state_matches::<poseidon2::KoalaBear24>();
}

/// Every operation on every pair of these Montgomery words, which random input would not reach.
struct Carries<F>(Vec<F>);

impl<F: Packable> Job for Carries<F> {
    fn run<V: Vector>(self) {
        for (xs, &y) in self.0.chunks(Packed::<F, V>::LANES).flat_map(|xs| self.0.iter().map(move |y| (xs, y))) {
            let mut a = [Packed::<F, V>::of_word(0)];
            let b = Packed::splat(y);
            cast_slice_mut(&mut a)[..xs.len()].copy_from_slice(xs);
            let check = |packed: Packed<F, V>, plain: &dyn Fn(F) -> F| {
                let expected: Vec<_> = xs.iter().map(|&x| plain(x)).collect();
                assert_eq!(cast_slice::<_, F>(&[packed])[..xs.len()], expected, "{xs:?} and {y:?}");
            };
            check(a[0] + b, &|x| F::reduce(x.widen() + y.widen()));
            check(a[0] * b, &|x| x * y);
            check(Packed::sbox::<3>(a[0], b), &|x| F::sbox::<3>(x.widen(), y));
            check(Packed::sbox::<7>(a[0], b), &|x| F::sbox::<7>(x.widen(), y));
            for factor in crate::probe::FACTORS {
                check(a[0].scale_onto(factor, b), &|x| x.scale_onto(factor, y.widen()));
            }
        }
    }
}

fn assert_carries_match<F: Packable>() {
    let p = F::ID.modulus();
    let edges = [0, 1, 2, (1 << 24) - 1, 1 << 30, 0xffff_ffff, 1 << 32, (1 << 32) + 1, 1 << 48, 1 << 63, p / 2];
    let words = edges.into_iter().filter(|&word| word < p).flat_map(|word| [word, p - 1 - word]);
    let elements: Vec<F> = words.map(F::from_raw).collect();
    Simd::under_test().for_each(|simd| simd.run(Carries(elements.clone())));
}

#[test]
fn packed_fields_match_on_rare_carries() {
    assert_carries_match::<BabyBear>();
    assert_carries_match::<KoalaBear>();
    assert_carries_match::<Goldilocks>();
}
