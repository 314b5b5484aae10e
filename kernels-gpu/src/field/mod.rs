//! The prime fields. Elements are held in Montgomery form, always below the modulus.

use core::ops::{Add, Mul};

use bytemuck::Pod;

use crate::message::Encoding;
use crate::word::Words;

pub mod goldilocks;
pub mod monty31;

pub use goldilocks::Goldilocks;
pub use monty31::{BabyBear, KoalaBear};

/// What a permutation does to an element of a field, or on the CPU to a vector of them.
pub trait Arithmetic: Pod {
    /// A sum of a few hundred elements at most, which a field may leave unreduced.
    type Sum: Copy + Add<Output = Self::Sum>;

    /// The element as the start of a sum.
    fn widen(self) -> Self::Sum;

    /// The value of a sum.
    fn reduce(sum: Self::Sum) -> Self;

    /// `a + b`, kept off the multiply pipe in a field whose S-box fills it.
    #[inline(always)]
    fn add_beside_sbox(a: Self::Sum, b: Self::Sum) -> Self::Sum {
        a + b
    }

    /// The sum of `elements`, of which there is at least one.
    #[inline(always)]
    fn total(elements: &[Self]) -> Self::Sum {
        (1..elements.len()).fold(elements[0].widen(), |sum, i| sum + elements[i].widen())
    }

    /// `sum + self * factor`.
    fn scale_onto(self, factor: Dyadic, sum: Self::Sum) -> Self;

    /// [`Self::scale_onto`] for each element and its factor.
    #[inline(always)]
    fn scale_all_onto<const N: usize>(elements: &mut [Self; N], factors: &[Dyadic; N], sum: Self::Sum) {
        for i in 0..N {
            elements[i] = elements[i].scale_onto(factors[i], sum);
        }
    }

    /// `(sum + constant)^DEGREE`, for a degree of 3 or 7.
    fn sbox<const DEGREE: u32>(sum: Self::Sum, constant: Self) -> Self;
}

/// A prime field whose elements fill one or two words.
pub trait Field: Arithmetic + Mul<Output = Self> {
    /// This field, as a value.
    const ID: FieldId;

    /// The element that `word` stands for. Any word of the field's size is accepted.
    fn decode(word: u64, encoding: Encoding) -> Self;

    /// The element as a number below the modulus.
    fn canonical(self) -> u64;

    /// Element `index` of `words`.
    #[inline(always)]
    fn read(words: &impl Words, index: usize, encoding: Encoding) -> Self {
        Self::decode(Self::ID.word(words, index), encoding)
    }

    /// The first of `elements`, as canonical words.
    #[inline(always)]
    fn write<W: Words>(elements: &[Self]) -> W {
        match size_of::<Self>() {
            4 => W::from_fn(|i| elements[i].canonical() as u32),
            _ => W::from_longs(|i| elements[i].canonical()),
        }
    }
}

/// A factor that needs no general multiplication.
#[derive(Clone, Copy, Debug)]
pub enum Dyadic {
    /// A whole number from -4 to 4.
    Times(i32),
    /// `1 / 2^k`, where `2^k` divides `p - 1`.
    Over(u32),
    /// `-1 / 2^k`, likewise.
    MinusOver(u32),
}

/// Names a field at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldId {
    /// `2^64 - 2^32 + 1`.
    Goldilocks,
    /// `2^31 - 2^27 + 1`.
    BabyBear,
    /// `2^31 - 2^24 + 1`.
    KoalaBear,
}

impl FieldId {
    /// The prime.
    #[inline(always)]
    pub const fn modulus(self) -> u64 {
        match self {
            Self::Goldilocks => goldilocks::P,
            Self::BabyBear => BabyBear::MODULUS as u64,
            Self::KoalaBear => KoalaBear::MODULUS as u64,
        }
    }

    /// The size of an element.
    #[inline(always)]
    pub const fn element_bytes(self) -> usize {
        if matches!(self, Self::Goldilocks) { 8 } else { 4 }
    }

    /// The word of element `index` in `words`.
    #[inline(always)]
    pub fn word(self, words: &impl Words, index: usize) -> u64 {
        if self.element_bytes() == 8 { words.long(index) } else { words.word(index).into() }
    }

    /// Whether every element in `words` is below the modulus.
    #[inline(always)]
    pub fn holds<W: Words>(self, words: &W) -> bool {
        match self.element_bytes() {
            4 => words.as_ref().iter().fold(0, |max, &word| word.max(max)) < self.modulus() as u32,
            _ => (0..W::COUNT / 2).fold(true, |all, i| all & (words.long(i) < self.modulus())),
        }
    }

    /// The canonical value of `word`.
    #[inline(always)]
    pub fn canonical(self, word: u64, encoding: Encoding) -> u64 {
        match (self, encoding) {
            (Self::Goldilocks, Encoding::Montgomery) => Goldilocks::leave_montgomery(word),
            (Self::Goldilocks, _) => word.checked_sub(goldilocks::P).unwrap_or(word),
            (Self::BabyBear, _) => BabyBear::decode(word, encoding).canonical(),
            (Self::KoalaBear, _) => KoalaBear::decode(word, encoding).canonical(),
        }
    }

    /// The Montgomery form of `value`.
    #[inline(always)]
    pub fn montgomery(self, value: u64) -> u64 {
        match self {
            Self::Goldilocks => bytemuck::must_cast(Goldilocks::decode(value, Encoding::Unreduced)),
            Self::BabyBear => BabyBear::decode(value, Encoding::Unreduced).raw().into(),
            Self::KoalaBear => KoalaBear::decode(value, Encoding::Unreduced).raw().into(),
        }
    }
}

/// The factors that [`probe`] tries.
pub const PROBE_FACTORS: [Dyadic; 8] = {
    use Dyadic::{MinusOver, Over, Times};
    [Times(1), Times(-1), Times(3), Times(-4), Over(1), Over(24), MinusOver(1), MinusOver(24)]
};
/// The number of results of [`probe`].
pub const PROBE_RESULTS: usize = 5 + PROBE_FACTORS.len();

/// Every operation on the elements `x` and `y` whose Montgomery words are `a` and `b`, so that a
/// test can choose the carries: `x`, `x + y`, `x y`, `(x + y)^7`, `12 x y`, then `y + x k` for each
/// of [`PROBE_FACTORS`]. The results are canonical.
#[inline(always)]
pub fn probe(field: FieldId, a: u64, b: u64) -> [u64; PROBE_RESULTS] {
    #[inline(always)]
    fn run<F: Field>(a: u64, b: u64, dot: impl Fn(F, F) -> F::Sum) -> [u64; PROBE_RESULTS] {
        let (x, y) = (F::decode(a, Encoding::Montgomery), F::decode(b, Encoding::Montgomery));
        let first = [x, F::reduce(x.widen() + y.widen()), x * y, F::sbox::<7>(x.widen(), y), F::reduce(dot(x, y))];
        core::array::from_fn(|i| match i.checked_sub(first.len()) {
            None => first[i].canonical(),
            Some(k) => x.scale_onto(PROBE_FACTORS[k], y.widen()).canonical(),
        })
    }
    #[inline(always)]
    fn twelve_times<F: Field>(x: F, y: F) -> F::Sum {
        (1..12).fold((x * y).widen(), |sum, _| sum + (x * y).widen())
    }
    match field {
        FieldId::Goldilocks => run(a, b, |x, y| Goldilocks::dot(&[x; 12], &[y; 12])),
        FieldId::BabyBear => run::<BabyBear>(a, b, twelve_times),
        FieldId::KoalaBear => run::<KoalaBear>(a, b, twelve_times),
    }
}
