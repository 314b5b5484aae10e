//! Each kind of target, at its edges.

use hashgrove::{Digest, Hash, Target, Template};
use num_bigint::BigUint;

use crate::oracle::{assert_refused, nonces, successor, with_nonce};
use common::{devices, pat, random_bytes};

fn template() -> Template {
    Template::new(Hash::SHA256, &pat(40), 3, 4).unwrap()
}

/// Checks that a search of 600 nonces finds exactly those that `is_hit` accepts.
fn check(target: &Target, is_hit: impl Fn(&[u8]) -> bool) -> usize {
    let template = template();
    let expected: Vec<u64> = (0..600).filter(|&n| is_hit(&with_nonce(&Hash::SHA256, &pat(40), 3, 4, n))).collect();
    for device in devices() {
        let search = || template.search(target).nonces(0..600);
        assert_eq!(nonces(device.find_all(search())), expected, "{target:?} on {device:?}");
        assert_eq!(device.find_lowest(search()).unwrap().map(|hit| hit.nonce), expected.first().copied());
    }
    expected.len()
}

fn check_below(number: &[u8]) -> usize {
    check(&Target::below(number), |digest| BigUint::from_bytes_be(digest) < BigUint::from_bytes_be(number))
}

#[test]
fn equality_loses() {
    // A kernel compares only 32 bits, so with its own digest as the target, each of these nonces is a false candidate.
    for nonce in [0, 1, 300, 599] {
        let digest = template().digest(nonce).unwrap();
        assert_eq!(check_below(digest.as_bytes()) + 1, check_below(&successor(&digest)));
    }
}

#[test]
fn a_number_may_have_any_length() {
    assert_eq!(check_below(&[]), 0);
    assert_eq!(check_below(&[0; 40]), 0);
    assert_eq!(check_below(&[1]), 0);
    assert!((1..20).contains(&check_below(&[0xff; 31])));
    assert_eq!(check_below(&[&[0; 50], &[0xff; 31][..]].concat()), check_below(&[0xff; 31]));
    assert_eq!(check_below(&[&[1], &[0; 32][..]].concat()), 600);
}

#[test]
fn leading_zeros_count_bits() {
    for bits in [0, 1, 7, 8, 9, 32, 33, 256] {
        check(&Target::leading_zeros(bits), |digest| BigUint::from_bytes_be(digest).bits() <= 256 - u64::from(bits));
    }
    for bits in 0..160 {
        let mut bytes = [0; 20];
        bytes[bits / 8] = 0x80 >> (bits % 8);
        let is_met = |bits| Target::leading_zeros(bits as u32).is_met_by(&Digest::from_bytes(&bytes).unwrap()).unwrap();
        assert!(is_met(bits) && !is_met(bits + 1), "{bits}");
    }
}

#[test]
fn masks_may_span_words() {
    // A kernel tests only one word of the mask, so most of its candidates are false.
    for seed in 0..20 {
        let mut mask = [0; 32];
        for bit in random_bytes(seed, 5) {
            mask[usize::from(bit / 8)] |= 1 << (bit % 8);
        }
        assert!(check(&Target::zero_mask(&mask), |digest| digest.iter().zip(mask).all(|(d, m)| d & m == 0)) > 0);
    }
}

#[test]
fn bits_past_the_digest_are_refused() {
    for device in devices() {
        assert_refused(
            device.find_lowest(template().search(&Target::leading_zeros(257))),
            "256 bits cannot start with 257",
        );
        assert_refused(device.find_all(template().search(&Target::zero_mask(&[1; 33]))), "covers 33 bytes");
    }
}
