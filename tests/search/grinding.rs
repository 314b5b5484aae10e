//! The provers' rules for grinding.

use hashgrove::{Field, Hash, Search, Target, Template};
use winter_crypto::hashers::{Blake3_256, Rp64_256, Sha3_256};
use winter_crypto::{Digest, Hasher};
use winter_math::fields::f64::BaseElement;

use crate::oracle::{assert_refused, nonces, with_nonce};
use common::{devices, pat, random_elements};

/// Compares `grind` with Winterfell's own grinding loop, from the same seed.
fn check_winterfell<H: Hasher>(grind: impl Fn(&hashgrove::Device, [u8; 32], u32) -> u64) {
    for bits in [0, 1, 8, 9] {
        let seed = H::hash(&[bits as u8]);
        let zeros =
            |nonce| u64::from_le_bytes(H::merge_with_int(seed, nonce).as_bytes().as_chunks().0[0]).trailing_zeros();
        let expected = (1..).find(|&nonce| zeros(nonce) >= bits).unwrap();
        for device in devices() {
            assert_eq!(grind(&device, seed.as_bytes(), bits), expected, "{bits} bits on {device:?}");
        }
    }
}

fn check_winterfell_bytes<H: Hasher>(hash: &Hash) {
    check_winterfell::<H>(|device, seed, bits| {
        let template = Template::new(hash, &[&seed[..], &[0; 8]].concat(), 32, 8).unwrap();
        let target = Target::zero_mask(&((1u64 << bits) - 1).to_le_bytes());
        device.find_lowest(template.search(&target).nonces(1..1 << 14 | 1)).unwrap().unwrap().nonce
    });
}

#[test]
fn winterfell_grinds_byte_hashes_to_the_same_nonce() {
    check_winterfell_bytes::<Blake3_256<BaseElement>>(&Hash::BLAKE3);
    check_winterfell_bytes::<Sha3_256<BaseElement>>(&Hash::SHA3_256);
}

#[test]
fn winterfell_grinds_rescue_to_the_same_nonce() {
    check_winterfell::<Rp64_256>(|device, seed, bits| {
        let state = [[5, 0, 0, 0], bytemuck::cast(seed), [0; 4]].concat();
        let search = Search::permutation(Hash::RP64_256, &state, 8, 4, bits).nonces(1..5000);
        device.find_lowest(search).unwrap().unwrap().nonce
    });
}

/// A Poseidon2 sponge over one full block is one permutation, so the digest shows the permutation's first lanes.
#[test]
fn poseidon2_grinding_agrees_with_its_sponge() {
    let constants: Vec<u64> = (1..=8 * 16 + 13).collect();
    for (hash, width, rate) in [
        (Hash::POSEIDON2_BABYBEAR_16, 16, 8),
        (Hash::POSEIDON2_BABYBEAR_16.with_round_constants(&constants).unwrap(), 16, 8),
        (Hash::POSEIDON2_BABYBEAR_24, 24, 16),
        (Hash::POSEIDON2_KOALABEAR_16, 16, 8),
        (Hash::POSEIDON2_KOALABEAR_24, 24, 16),
        (Hash::POSEIDON2_GOLDILOCKS_8, 8, 4),
        (Hash::POSEIDON2_GOLDILOCKS_12, 12, 8),
    ] {
        let field = hash.field().unwrap();
        let size = field.element_len();
        let last = field.modulus() - 1;
        let block = random_elements(field, 1, rate);
        let number = |word: &[u8]| word.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
        let state: Vec<u64> = block.chunks(size).map(number).chain(vec![0; width - rate]).collect();
        let output = |nonce: u64| {
            let message = [&block[..2 * size], &nonce.to_le_bytes()[..size], &block[3 * size..]].concat();
            number(&hash.hash(&message).unwrap().as_bytes()[3 * size..][..size])
        };
        let expected: Vec<_> = (last - 500..=last).map(|n| (n, output(n))).filter(|(_, lane)| lane % 16 == 0).collect();
        for device in devices() {
            let hits = device.find_all(Search::permutation(&hash, &state, 2, 3, 4).nonces(last - 500..)).unwrap();
            let hits: Vec<_> = hits.iter().map(|hit| (hit.nonce, number(hit.digest.as_bytes()))).collect();
            assert_eq!(hits, expected, "{hash:?} on {device:?}");
        }
    }
}

/// Plonky3's serialising challengers take their bits from the end of the digest, last byte lowest.
#[test]
fn witnesses_may_be_written_in_montgomery_form() {
    let target = Target::zero_mask(&[&[0; 24], &0x3f_u64.to_be_bytes()[..]].concat());
    for hash in [Hash::KECCAK256, Hash::BLAKE3, Hash::SHA256] {
        for field in [Field::BabyBear, Field::KoalaBear, Field::Goldilocks] {
            let size = field.element_len();
            let last = field.modulus() - 1;
            let bytes = pat(32 + field.element_len());
            let template = Template::new(&hash, &bytes, 32, size).unwrap().in_montgomery_form(field).unwrap();
            let word = |nonce: u64| ((u128::from(nonce) << (8 * size)) % u128::from(field.modulus())) as u64;
            let is_hit = |&nonce: &u64| with_nonce(&hash, &bytes, 32, size, word(nonce))[31].is_multiple_of(64);
            let expected: Vec<u64> = (last - 700..=last).filter(is_hit).collect();
            for device in devices() {
                assert_eq!(nonces(device.find_all(template.search(&target).nonces(last - 700..))), expected);
                assert_refused(device.hash_nonces(&template, last..last + 2), "but the last is");
            }
        }
    }
    let wide = Template::new(Hash::BLAKE3, &[0; 8], 0, 8).unwrap();
    assert_refused(wide.in_montgomery_form(Field::BabyBear), "element has 4 bytes");
}

#[test]
fn bad_permutations_are_refused() {
    let hash = Hash::POSEIDON2_BABYBEAR_16;
    let p = Field::BabyBear.modulus();
    for device in devices() {
        for (search, words) in [
            (Search::permutation(Hash::SHA256, &[0; 16], 0, 0, 1), "hashes bytes"),
            (Search::permutation(&hash, &[0; 12], 0, 0, 1), "has 16 lanes, not 12"),
            (Search::permutation(&hash, &[0; 16], 16, 0, 1), "the nonce lane is 16"),
            (Search::permutation(&hash, &[0; 16], 0, 16, 1), "the output lane is 16"),
            (Search::permutation(&hash, &[p; 16], 1, 0, 1), "lane 0 holds 2013265921"),
            (Search::permutation(&hash, &[0; 16], 0, 0, 31), "30 zero bits, not 31"),
            (Search::permutation(Hash::RP64_256, &[0; 12], 0, 0, 64), "63 zero bits, not 64"),
            (Search::permutation(&hash, &[0; 16], 0, 0, 1).nonces(0..=p), "the last is 2013265920"),
        ] {
            assert_refused(device.find_lowest(search), words);
        }
    }
}
