//! Extension fields by schoolbook arithmetic on plain numbers, which shares no code with the library.

use std::ops::{Add, Mul, Sub};

use hashgrove::{Domain, Extension};
use num_bigint::BigUint;

use common::matrices::{Plain, multiply, power};

/// Each extension, and the remainder of `X^degree`.
const REMAINDERS: [(Extension, &[i64]); 7] = [
    (Extension::BabyBear4, &[11]),
    (Extension::BabyBear5, &[2]),
    (Extension::KoalaBear4, &[3]),
    (Extension::KoalaBear5, &[1, 0, -1]),
    (Extension::Goldilocks2, &[7]),
    (Extension::WinterfellQuadratic, &[-2, 1]),
    (Extension::WinterfellCubic, &[1, 1]),
];

pub fn extensions() -> Vec<Extension> {
    REMAINDERS.map(|(extension, _)| extension).to_vec()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element(Extension, [u64; 5]);

impl Element {
    pub fn new(extension: Extension, coefficients: &[u64]) -> Self {
        Self(extension, std::array::from_fn(|i| coefficients.get(i).copied().unwrap_or(0)))
    }

    pub fn random(extension: Extension, count: usize, seed: u64) -> Vec<Self> {
        let numbers = Plain::random(extension.field(), count, extension.degree(), seed).numbers;
        numbers.chunks(extension.degree()).map(|element| Self::new(extension, element)).collect()
    }

    /// Point `i` of a domain.
    pub fn point(extension: Extension, on: Domain, i: usize) -> Self {
        Self::new(extension, &[multiply(on.field(), on.shift(), power(on.field(), on.generator(), i as u64))])
    }

    /// A number in this element's field.
    pub fn number(self, number: u64) -> Self {
        Self::new(self.0, &[number])
    }

    pub fn pow(self, exponent: impl Into<BigUint>) -> Self {
        let exponent = exponent.into();
        (0..exponent.bits()).rev().fold(self.number(1), |x, bit| if exponent.bit(bit) { x * x * self } else { x * x })
    }

    pub fn inverse(self) -> Self {
        let is_base = self == self.number(self.1[0]);
        self.pow(BigUint::from(self.0.field().modulus()).pow(if is_base { 1 } else { self.0.degree() as u32 }) - 2u32)
    }

    /// The polynomial with these coefficients, the constant term first, at this point.
    pub fn horner(self, coefficients: impl DoubleEndedIterator<Item = Self>) -> Self {
        coefficients.rev().fold(self.number(0), |sum, coefficient| sum * self + coefficient)
    }
}

/// The coefficients of the elements, back to back.
pub fn flat(elements: &[Element]) -> Vec<u64> {
    elements.iter().flat_map(|element| element.1[..element.0.degree()].to_vec()).collect()
}

/// The matrix that is this one column of an extension.
pub fn column(elements: &[Element]) -> Plain {
    Plain { field: elements[0].0.field(), width: elements[0].0.degree(), numbers: flat(elements) }
}

impl Add for Element {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let p = u128::from(self.0.field().modulus());
        Self(self.0, std::array::from_fn(|i| ((u128::from(self.1[i]) + u128::from(other.1[i])) % p) as u64))
    }
}

impl Sub for Element {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(Self(self.0, other.1.map(|number| self.0.field().modulus() - number)))
    }
}

impl Mul for Element {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let field = self.0.field();
        let degree = self.0.degree();
        let p = i128::from(field.modulus());
        let mut product = [0i128; 9];
        for (i, j) in (0..degree).flat_map(|i| (0..degree).map(move |j| (i, j))) {
            product[i + j] += i128::from(multiply(field, self.1[i], other.1[j]));
        }
        let (_, remainder) = REMAINDERS.iter().find(|(extension, _)| *extension == self.0).unwrap();
        for top in (degree..9).rev() {
            let excess = std::mem::take(&mut product[top]);
            remainder
                .iter()
                .enumerate()
                .for_each(|(i, &factor)| product[top - degree + i] += excess * i128::from(factor));
        }
        Self(self.0, std::array::from_fn(|i| product[i].rem_euclid(p) as u64))
    }
}
