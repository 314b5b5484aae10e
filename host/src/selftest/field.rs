//! The arithmetic of the fields and their extensions on its rare carries, against `u128`.

use hashgrove_kernels::field::ExtensionId;
use hashgrove_kernels::hash::arithmetic::Dyadic;
use hashgrove_kernels::probe::{self, EXPONENT, FACTORS, TERMS};

use super::checker::{Checker, noise};
use crate::{Field, Result};

/// Values whose square or double in Goldilocks takes a carry that other libraries have dropped.
const KNOWN_CARRIES: [u64; 3] = [1 << 48, Field::Goldilocks.modulus() - 1, u64::MAX];

pub fn check(checker: &mut Checker) -> Result<()> {
    for field in Field::ALL {
        let edges = edge_words(field);
        let mut pairs: Vec<[u64; 2]> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
        pairs.extend(KNOWN_CARRIES.map(|value| twice(field, value)));
        let random: Vec<[u64; 2]> =
            bytemuck::pod_collect_to_vec(&noise(None, 16 * checker.quick_or_full(256, 1 << 16)));
        pairs.extend(random.iter().map(|pair| pair.map(|word| word & word_mask(field))));

        let got = checker.gpu.require_gpu()?.probe(field, &pairs)?;
        let reference = Reference::new(field);
        let expected: Vec<u64> = pairs.iter().flat_map(|&pair| reference.probe(pair)).collect();
        let agreeing = got.iter().zip(&expected).take_while(|(a, b)| a == b).count();
        let count = probe::result_count(field.id());
        let [a, b] = pairs.get(agreeing / count).copied().unwrap_or_default();
        let what = format!("{field} operation {} on the words {a:#x} and {b:#x}", agreeing % count);
        checker.same(&what, bytemuck::cast_slice(&got), bytemuck::cast_slice(&expected))?;
    }
    Ok(())
}

/// The pair of words that both stand for `value`.
fn twice(field: Field, value: u64) -> [u64; 2] {
    [field.id().montgomery(value % field.modulus()); 2]
}

fn word_mask(field: Field) -> u64 {
    u64::MAX >> (64 - 8 * field.element_len())
}

/// Words next to those at which a sum or a product carries, or a reduction borrows.
pub fn edge_words(field: Field) -> Vec<u64> {
    let p = field.modulus();
    let centres =
        [0, 1 << 16, 1 << 24, 1 << 31, 1 << 32, 1 << 33, 1 << 48, 1 << 63, p / 2, p, p.wrapping_mul(2), p << 31];
    let near = |centre: u64| (-2..=2).map(move |step| centre.wrapping_add_signed(step) & word_mask(field));
    let mut words: Vec<_> = centres.into_iter().chain([0xffff_fffe << 32]).flat_map(near).collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// Arithmetic modulo `p` in the plainest way.
struct Reference {
    field: Field,
    p: u128,
    /// The inverse of the Montgomery radix.
    unscale: u128,
    factors: [u128; FACTORS.len()],
}

impl Reference {
    fn new(field: Field) -> Self {
        let p = u128::from(field.modulus());
        let over = |k: u32| (0..k).fold(1, |x, _| x * p.div_ceil(2) % p);
        let factors = FACTORS.map(|factor| match factor {
            Dyadic::Times(k) => p.wrapping_add_signed(k.into()) % p,
            Dyadic::Over(k) => over(k),
            Dyadic::MinusOver(k) => p - over(k),
        });
        Self { field, p, unscale: over(8 * field.element_len() as u32), factors }
    }

    /// What [`probe::probe`] should give.
    fn probe(&self, pair: [u64; 2]) -> impl Iterator<Item = u64> {
        let p = self.p;
        let [x, y] = pair.map(|word| u128::from(word) * self.unscale % p);
        let power = |x: u128, exponent| (0..exponent).fold(1, |power, _| power * x % p);
        let sum = (x + y) % p;
        let product = x * y % p;
        let dot = TERMS as u128 * product;

        let mut results = vec![x, sum, product, power(sum, 7), dot];
        results.extend(self.factors.map(|k| y + x * k));
        results.extend([sum, x + p - y, p - x, x * x, x * p.div_ceil(2), power(x, EXPONENT), (x != 0).into()]);
        results.extend([x * u128::from(u16::MAX), dot, dot, pair[0].into()]);
        for extension in probe::extensions(self.field.id()) {
            let degree = extension.degree();
            let w: Vec<_> = (0..degree as u128).map(|i| (x + i * y) % p).collect();
            results.extend(self.product(extension, &vec![x; degree], &vec![y; degree]));
            results.extend(self.product(extension, &vec![x; degree], &w));
            results.extend((0..degree).map(|i| u128::from(i == 0 && (x, y) != (0, 0))));
            results.extend(w.iter().map(|w| w * y % p * TERMS as u128));
        }
        results.into_iter().map(move |value| (value % p) as u64)
    }

    /// Long multiplication, and then long division by the extension's polynomial.
    fn product(&self, extension: ExtensionId, a: &[u128], b: &[u128]) -> Vec<u128> {
        let p = self.p;
        let degree = extension.degree();
        let mut product = vec![0; 2 * degree - 1];
        for (i, k) in (0..degree).flat_map(|i| (0..degree).map(move |k| (i, k))) {
            product[i + k] = (product[i + k] + a[i] * b[k]) % p;
        }
        for top in (degree..product.len()).rev() {
            for (i, &coefficient) in lower_terms(extension).iter().enumerate() {
                let at = top - degree + i;
                product[at] = (product[at] + product[top] * (p.wrapping_add_signed(-coefficient) % p)) % p;
            }
        }
        product.truncate(degree);
        product
    }
}

/// The coefficients of an extension's polynomial, from the constant term to the last nonzero one before the leading 1.
fn lower_terms(extension: ExtensionId) -> &'static [i128] {
    match extension {
        ExtensionId::BabyBear4 => &[-11],
        ExtensionId::BabyBear5 => &[-2],
        ExtensionId::KoalaBear4 => &[-3],
        ExtensionId::KoalaBear5 => &[-1, 0, 1],
        ExtensionId::Goldilocks2 => &[-7],
        ExtensionId::WinterfellQuadratic => &[2, -1],
        ExtensionId::WinterfellCubic => &[-1, -1],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gpu_is_held_to_the_known_carries() {
        let field = Field::Goldilocks;
        let p = Field::Goldilocks.modulus();
        let [power, last, ones] = KNOWN_CARRIES.map(|x| Vec::from_iter(Reference::new(field).probe(twice(field, x))));
        assert_eq!([power[2], last[1], ones[1]], [p - 1, p - 2, 8_589_934_588]);
    }
}
