//! The kernels' field and extension types against Plonky3's and Winterfell's.

use std::fmt::Debug;
use std::ops::{Add, Mul, Neg, Sub};

use hashgrove_kernels::field::{self as ours, Extension, ExtensionId, Field, FieldId, Ring};
use hashgrove_kernels::{with_extension, with_field};
use p3_baby_bear::BabyBear;
use p3_field::extension::{BinomialExtensionField as Binomial, QuinticTrinomialExtensionField as Quintic};
use p3_field::{BasedVectorSpace, PrimeField64, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use winter_math::fields::f64::BaseElement;
use winter_math::fields::{CubeExtension, QuadExtension};
use winter_math::{FieldElement, StarkField};

use crate::models::{add, multiply, power};
use common::random_bytes;

/// Another library's element, and its way to invert one, which gives 0 for 0.
struct Peer<R, T> {
    from_ours: fn(R) -> T,
    inverse: fn(T) -> T,
}

fn coefficients<E: Extension>(x: E) -> impl Iterator<Item = u64> {
    (0..E::DEGREE).map(move |i| x.coefficient(i).canonical())
}

fn plonky3_inverse<T: p3_field::Field>(x: T) -> T {
    x.try_inverse().unwrap_or(T::ZERO)
}

fn plonky3<E: Extension, B: PrimeField64, T: p3_field::Field + BasedVectorSpace<B>>() -> Peer<E, T> {
    let from_ours = |x| T::from_basis_coefficients_slice(&Vec::from_iter(coefficients(x).map(B::from_u64))).unwrap();
    Peer { from_ours, inverse: plonky3_inverse }
}

fn winterfell<E: Extension, T: FieldElement<BaseField = BaseElement>>() -> Peer<E, T> {
    let from_ours = |x| T::slice_from_base_elements(&Vec::from_iter(coefficients(x).map(BaseElement::new)))[0];
    Peer { from_ours, inverse: T::inv }
}

fn random_words(count: usize) -> Vec<u64> {
    bytemuck::pod_collect_to_vec(&random_bytes(17, 8 * count))
}

/// Elements whose Montgomery words are at the carries, and then seeded random ones.
fn elements<F: Field>() -> Vec<F> {
    let marks = [0, 1, 2, 1 << 16, 1 << 30, 1 << 31, 0xffff_ffff, 1 << 32, 1 << 48, 1 << 63, F::MODULUS / 2];
    let edges = marks.into_iter().filter(|&word| word < F::MODULUS).flat_map(|word| [word, F::MODULUS - 1 - word]);
    edges.map(F::from_raw).chain([F::ONE, -F::ONE]).chain(random_words(24).into_iter().map(F::new)).collect()
}

/// Each of [`elements`] in every coefficient, the powers of `X`, and random mixtures of those elements.
fn extension_elements<E: Extension>() -> Vec<E> {
    let base = elements::<E::Base>();
    let mut picks = random_words(24 * E::DEGREE).into_iter();
    let mixed = (0..24).map(|_| E::from_fn(|_| base[picks.next().unwrap() as usize % base.len()]));
    let powers = (0..E::DEGREE).map(|k| E::from_fn(|i| E::Base::new((i == k).into())));
    base.iter().map(|&x| E::from_fn(|_| x)).chain(powers).chain(mixed).collect()
}

fn assert_ring_matches<R: Ring, T>(elements: &[R], is_reduced: fn(R) -> bool, Peer { from_ours, inverse }: Peer<R, T>)
where
    T: Copy + Debug + PartialEq + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Neg<Output = T>,
{
    let one = from_ours(R::ONE);
    let theirs = |x: R| {
        assert!(is_reduced(x), "{:?} is not reduced", bytemuck::bytes_of(&x));
        from_ours(x)
    };
    for &x in elements {
        let a = theirs(x);
        assert_eq!(
            [x + R::ZERO, x * R::ONE, -x, x.square(), x.halve() + x.halve(), x.inverse()].map(theirs),
            [a, a, -a, a * a, a, inverse(a)],
            "{x:?}"
        );
        assert!(is_reduced(x.halve()));
        assert_eq!(R::from_words(x.to_words()), x);
        for exponent in [0, 1, 2, 11, 1 << 32, u64::MAX] {
            let expected = (0..64).rev().fold(one, |y, bit| if exponent >> bit & 1 == 1 { y * y * a } else { y * y });
            assert_eq!(theirs(x.pow(exponent)), expected, "{x:?} to the power {exponent}");
        }
        for &y in elements {
            let b = theirs(y);
            let mut assigned = [x; 3];
            assert_eq!([x + y, x - y, x * y].map(theirs), [a + b, a - b, a * b], "{x:?} and {y:?}");
            assigned[0] += y;
            assigned[1] -= y;
            assigned[2] *= y;
            assert_eq!(assigned, [x + y, x - y, x * y]);
        }
    }
}

fn assert_field_matches<F: Field, T: PrimeField64 + TwoAdicField>() {
    let elements = elements::<F>();
    let from_ours = |x: F| T::from_u64(x.canonical());
    assert_ring_matches(&elements, |x| x.raw() < F::MODULUS, Peer { from_ours, inverse: plonky3_inverse });
    assert_eq!([F::MODULUS, F::GENERATOR], [T::ORDER_U64, T::GENERATOR.as_canonical_u64()]);
    assert_eq!(F::TWO_ADICITY as usize, T::TWO_ADICITY);
    assert_eq!(from_ours(F::TWO_ADIC_ROOT), T::two_adic_generator(T::TWO_ADICITY));
    for value in random_words(8).into_iter().chain([0, F::MODULUS - 1, F::MODULUS, 1 << 32, u64::MAX]) {
        assert_eq!(F::new(value), F::new(value % F::MODULUS));
        assert_eq!(format!("{:?}", F::new(value)), (value % F::MODULUS).to_string());
    }
    for (x, factor) in elements.iter().flat_map(|&x| [0, 1, 2, 3, 7, 11, u16::MAX].map(|factor| (x, factor))) {
        assert_eq!(x.times(factor), x * F::new(factor.into()));
    }
}

#[test]
fn prime_fields_match_plonky3() {
    assert_field_matches::<ours::BabyBear, BabyBear>();
    assert_field_matches::<ours::KoalaBear, KoalaBear>();
    assert_field_matches::<ours::Goldilocks, Goldilocks>();
}

#[test]
fn goldilocks_has_winterfells_root_too() {
    let root = ours::Goldilocks::WINTERFELL_TWO_ADIC_ROOT.canonical();
    assert_eq!(root, BaseElement::get_root_of_unity(32).as_int());
}

fn assert_extension_matches<E: Extension, T>(peer: Peer<E, T>)
where
    T: Copy + Debug + PartialEq + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Neg<Output = T>,
{
    let is_reduced = |x: E| (0..E::DEGREE).all(|i| x.coefficient(i).raw() < E::Base::MODULUS);
    assert_ring_matches(&extension_elements(), is_reduced, peer);
    let base = elements::<E::Base>();
    let mut dot = E::EMPTY_DOT;
    let mut sum = E::ZERO;
    for (x, y) in extension_elements::<E>().into_iter().flat_map(|x| base.iter().map(move |&y| (x, y))) {
        let lifted = E::from(y);
        assert_eq!(lifted.coefficient(0), y);
        assert_eq!([x + y, x - y, x * y], [x + lifted, x - lifted, x * lifted], "{x:?} and {y:?}");
        dot = E::dot_add(dot, x, y);
        sum += x * y;
        assert_eq!(E::dot_value(dot), sum);
    }
}

#[test]
fn extensions_match_plonky3() {
    assert_extension_matches(plonky3::<ours::BabyBear4, BabyBear, Binomial<BabyBear, 4>>());
    assert_extension_matches(plonky3::<ours::BabyBear5, BabyBear, Binomial<BabyBear, 5>>());
    assert_extension_matches(plonky3::<ours::KoalaBear4, KoalaBear, Binomial<KoalaBear, 4>>());
    assert_extension_matches(plonky3::<ours::KoalaBear5, KoalaBear, Quintic<KoalaBear>>());
    assert_extension_matches(plonky3::<ours::Goldilocks2, Goldilocks, Binomial<Goldilocks, 2>>());
}

#[test]
fn extensions_match_winterfell() {
    assert_extension_matches(winterfell::<ours::WinterfellQuadratic, QuadExtension<BaseElement>>());
    assert_extension_matches(winterfell::<ours::WinterfellCubic, CubeExtension<BaseElement>>());
}

fn assert_lazy_sums_match<F: Field>() {
    let p = F::MODULUS;
    let largest = F::from_raw(F::MODULUS - 1);
    let mut dot = F::EMPTY_DOT;
    let mut sum = 0;
    for (x, y) in elements::<F>().into_iter().flat_map(|x| elements::<F>().into_iter().map(move |y| (x, y))) {
        dot = F::dot_add(dot, x, y);
        sum = add(sum, multiply(x.canonical(), y.canonical(), p), p);
        assert_eq!(F::dot_value(dot), F::new(sum));
    }
    let times = |count| F::new(multiply(count, power(largest.canonical(), 2, p), p));
    let long = (0..1 << 17).fold(F::EMPTY_DOT, |dot, _| F::dot_add(dot, largest, largest));
    assert_eq!(F::dot_value(long), times(1 << 17));
    macro_rules! lengths {
        ($($n:literal)*) => { $(assert_eq!(F::sum_of_products([largest; $n], [largest; $n]), times($n));)* };
    }
    lengths!(0 1 2 3 4 5 6 7 33);
}

#[test]
fn lazy_sums_do_not_overflow() {
    FieldId::ALL.iter().for_each(|&id| with_field!(id, |F| assert_lazy_sums_match::<F>()));
}

#[test]
fn ids_and_codes_name_one_type_each() {
    for &id in FieldId::ALL {
        assert_eq!((with_field!(id, |F| F::ID), FieldId::from_code(id.code())), (id, Some(id)));
        assert_eq!(ExtensionId::from_code(id.code()), None);
    }
    for &id in ExtensionId::ALL {
        assert_eq!((with_extension!(id, |E| E::ID), ExtensionId::from_code(id.code())), (id, Some(id)));
        assert_eq!(with_extension!(id, |E| size_of::<E>()), id.degree() * id.base().element_bytes());
        assert_eq!(FieldId::from_code(id.code()), None);
    }
    for code in [0, 4, 15, 23, (1 << 32) + 1, u64::MAX] {
        assert_eq!((FieldId::from_code(code), ExtensionId::from_code(code)), (None, None));
    }
}
