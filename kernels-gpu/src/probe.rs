//! Every field operation on one pair of words, so that a test can choose the carries.
//!
//! The GPU's arithmetic is partly assembly, which only a real card can run. The self-test runs this there.

use crate::field::{Extension, ExtensionId, Field, FieldId, Goldilocks};
use crate::hash::arithmetic::{Arithmetic, Dyadic};
use crate::message::Encoding;
use crate::{with_extension, with_field};

/// The factors that [`for_hashes`] tries.
pub const FACTORS: [Dyadic; 9] = {
    use Dyadic::{MinusOver, Over, Times};
    [Times(1), Times(-1), Times(3), Times(-4), Times(16129), Over(1), Over(24), MinusOver(1), MinusOver(24)]
};
/// The exponent that the probe raises elements to.
pub const EXPONENT: u64 = 11;
/// The number of terms of its lazy sums.
pub const TERMS: usize = 12;

/// The extensions of `field`, in the order of their results.
#[inline(always)]
pub fn extensions(field: FieldId) -> impl Iterator<Item = ExtensionId> {
    ExtensionId::ALL.iter().copied().filter(move |extension| extension.base() == field)
}

/// The number of results of [`probe`].
#[cfg(not(target_arch = "nvptx64"))]
pub fn result_count(field: FieldId) -> usize {
    let mut count = 0;
    probe(field, 0, 0, |_| count += 1);
    count
}

/// Emits the canonical results for the elements `x` and `y` whose Montgomery words are `a` and `b`. They come from
/// [`for_hashes`], [`in_field`], and [`in_extension`] for each of the field's [`extensions`].
#[inline(always)]
pub fn probe(field: FieldId, a: u64, b: u64, mut emit: impl FnMut(u64)) {
    with_field!(field, |F| {
        for_hashes::<F>(a, b, &mut emit);
        in_field::<F>(a, b, &mut emit);
    });
    for extension in extensions(field) {
        with_extension!(extension, |E| in_extension::<E>(a, b, &mut emit));
    }
}

#[inline(always)]
fn operands<F: Field>(a: u64, b: u64) -> (F, F) {
    (F::decode(a, Encoding::Montgomery), F::decode(b, Encoding::Montgomery))
}

/// Emits `x`, `x + y`, `x y`, `(x + y)^7`, `TERMS x y`, and then `y + x k` for each of [`FACTORS`].
#[inline(always)]
pub fn for_hashes<F: Field + Arithmetic>(a: u64, b: u64, emit: &mut impl FnMut(u64)) {
    let (x, y) = operands::<F>(a, b);
    let mut emit = |result: F| emit(result.canonical());
    emit(x);
    emit(F::reduce(x.widen() + y.widen()));
    emit(x * y);
    emit(F::sbox::<7>(x.widen(), y));
    emit(if F::ID == FieldId::Goldilocks {
        let (x, y) = operands(a, b);
        F::from_raw(Goldilocks::reduce(Goldilocks::dot(&[x; TERMS], &[y; TERMS])).raw())
    } else {
        F::reduce(F::total(&[x * y; TERMS]))
    });
    for k in 0..FACTORS.len() {
        emit(x.scale_onto(FACTORS[k], y.widen()));
    }
}

/// Emits `x + y`, `x - y`, `-x`, `x^2`, `x / 2`, `x^EXPONENT`, `x / x`, `65535 x`, `TERMS x y` in two ways, and the
/// number `a`.
#[inline(always)]
pub fn in_field<F: Field>(a: u64, b: u64, emit: &mut impl FnMut(u64)) {
    let (x, y) = operands::<F>(a, b);
    let dot = F::dot_value((0..TERMS).fold(F::EMPTY_DOT, |sum, _| F::dot_add(sum, x, y)));
    let products = F::sum_of_products([x; TERMS], [y; TERMS]);
    let square = x.square();
    let half = x.halve();
    let power = x.pow(EXPONENT);
    let one = x * x.inverse();
    let results = [x + y, x - y, -x, square, half, power, one, x.times(u16::MAX), dot, products, F::new(a)];
    for i in 0..results.len() {
        emit(results[i].canonical());
    }
}

/// Emits the coefficients of `u v`, `u w`, `w / w` and `TERMS w y`. Every coefficient of `u` is `x` and every one of
/// `v` is `y`, which gives the largest sums. Coefficient `i` of `w` is `x + i y`.
#[inline(always)]
pub fn in_extension<E: Extension>(a: u64, b: u64, emit: &mut impl FnMut(u64)) {
    let (x, y) = operands::<E::Base>(a, b);
    let u = E::from_fn(|_| x);
    let v = E::from_fn(|_| y);
    let w = E::from_fn(|i| x + y.times(i as u16));
    let dot = E::dot_value((0..TERMS).fold(E::EMPTY_DOT, |sum, _| E::dot_add(sum, w, y)));
    let results = [u * v, u * w, w * w.inverse(), dot];
    for i in 0..results.len() * E::DEGREE {
        emit(results[i / E::DEGREE].coefficient(i % E::DEGREE).canonical());
    }
}
