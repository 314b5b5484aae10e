//! Field arithmetic at the carries that random input almost never causes.
//!
//! This checks the portable arithmetic. `hashgrove selftest` runs the same `probe` kernel on the PTX assembly.

use hashgrove::{Field, Messages};
use hashgrove_kernels::field::FieldId;
use hashgrove_kernels::hash::arithmetic::Dyadic;
use hashgrove_kernels::probe::{FACTORS, for_hashes};
use hashgrove_kernels::with_field;

use crate::models::{add, multiply, power, radix};
use crate::{assert_digests, elements, everywhere, field_hashes, oracle, values};
use common::random_elements;

const FIELDS: [(Field, FieldId); 3] = [
    (Field::Goldilocks, FieldId::Goldilocks),
    (Field::BabyBear, FieldId::BabyBear),
    (Field::KoalaBear, FieldId::KoalaBear),
];

/// Words near the modulus, half the modulus and each limb boundary, and a few random words.
fn words(field: Field) -> Vec<u64> {
    let p = field.modulus();
    let largest = u64::MAX >> (64 - 8 * field.element_len());
    let marks = [0, p / 2, p, p.wrapping_mul(2), p.wrapping_sub(1 << 32)];
    let marks = marks.into_iter().chain([16, 22, 24, 27, 30, 31, 32, 33, 44, 48, 63].map(|bits| 1 << bits));
    let near = marks.flat_map(|mark| [mark.wrapping_sub(2), mark.wrapping_sub(1), mark, mark + 1]);
    near.map(|word| word & largest).chain(values(field, &random_elements(field, 1, 8))).collect()
}

fn probe(id: FieldId, a: u64, b: u64) -> Vec<u64> {
    let mut results = Vec::new();
    with_field!(id, |F| for_hashes::<F>(a, b, &mut |result| results.push(result)));
    results
}

#[test]
fn every_operation_on_every_pair_of_awkward_words() {
    for (field, id) in FIELDS {
        let p = field.modulus();
        let inverse = |x| power(x, p - 2, p);
        let from_montgomery = inverse(radix(field));
        let factors = FACTORS.map(|factor| match factor {
            Dyadic::Times(k) => i128::from(k).rem_euclid(p.into()) as u64,
            Dyadic::Over(k) => inverse(1 << k),
            Dyadic::MinusOver(k) => p - inverse(1 << k),
        });
        let words = words(field);
        for (&a, &b) in words.iter().flat_map(|a| words.iter().map(move |b| (a, b))) {
            let x = multiply(a, from_montgomery, p);
            let y = multiply(b, from_montgomery, p);
            let sum = add(x, y, p);
            let product = multiply(x, y, p);
            let mut expected = vec![x, sum, product, power(sum, 7, p), multiply(12, product, p)];
            expected.extend(factors.map(|factor| add(y, multiply(x, factor, p), p)));
            assert_eq!(probe(id, a, b)[..], expected, "{field}, the words {a:#x} and {b:#x}");
        }
    }
}

#[test]
fn the_goldilocks_carries_that_others_have_got_wrong() {
    let p = Field::Goldilocks.modulus();
    let doubled = |x| {
        let word = FieldId::Goldilocks.montgomery(x);
        probe(FieldId::Goldilocks, word, word)
    };
    assert_eq!(doubled(1 << 48)[2], p - 1);
    assert_eq!(doubled(p - 1)[1], p - 2);
    assert_eq!(doubled(u64::MAX)[1], 8_589_934_588);
}

#[test]
fn messages_of_awkward_elements() {
    for (hash, field) in field_hashes() {
        let canonical = words(field).into_iter().filter(|&word| word < field.modulus());
        let data = elements(field, canonical.flat_map(|value| [value; 8]));
        let len = 8 * field.element_len();
        let expected = oracle::hash_each(&hash, data.chunks(len));
        assert!(values(field, &expected.concat()).iter().all(|&value| value < field.modulus()));
        everywhere(&data, &[], |device, data, place| {
            assert_digests(
                device.hash_batch(&hash, Messages::fixed(data, len)),
                &expected,
                &format!("{hash}, {place}"),
            );
        });
    }
}
