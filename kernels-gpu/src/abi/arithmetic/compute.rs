//! The functions whose result depends only on their arguments. The host calls them too, when it runs a filler.

use core::array::from_fn;

use super::Function;
use crate::field::Field;
use crate::message::Encoding;

impl Function {
    /// The result for these arguments, or `None` for a function that needs a thread or memory.
    #[inline(always)]
    pub fn compute<F: Field>(self, words: &[u64]) -> Option<u64> {
        let element = |index: usize| F::from_raw(words[index]);
        Some(match self {
            Self::Add => (element(0) + element(1)).raw(),
            Self::Sub => (element(0) - element(1)).raw(),
            Self::Square => element(0).square().raw(),
            Self::Mul => (element(0) * element(1)).raw(),
            Self::Dot2 => dot::<F, 2>(words),
            Self::Dot3 => dot::<F, 3>(words),
            Self::Dot4 => dot::<F, 4>(words),
            Self::Dot5 => dot::<F, 5>(words),
            Self::Dot6 => dot::<F, 6>(words),
            Self::Dot7 => dot::<F, 7>(words),
            Self::Dot8 => dot::<F, 8>(words),
            Self::Decode => F::decode(words[0], Encoding::Unreduced).raw(),
            Self::Canonical => element(0).canonical(),
            Self::Bit => (words[0] >> (words[1] % 64) & 1).wrapping_neg() & F::ONE.raw(),
            Self::WordAdd => words[0].wrapping_add(words[1]),
            Self::WordSub => words[0].wrapping_sub(words[1]),
            Self::WordMul => words[0].wrapping_mul(words[1]),
            Self::WordDiv => words[0].checked_div(words[1]).unwrap_or(u64::MAX),
            Self::And => words[0] & words[1],
            Self::Or => words[0] | words[1],
            Self::Xor => words[0] ^ words[1],
            Self::ShiftLeft => words[0].unbounded_shl(words[1] as u32),
            Self::ShiftRight => words[0].unbounded_shr(words[1] as u32),
            Self::Less => (words[0] < words[1]).into(),
            Self::Equal => (words[0] == words[1]).into(),
            Self::Select => words[if words[0] != 0 { 1 } else { 2 }],
            _ => return None,
        })
    }
}

#[inline(always)]
fn dot<F: Field, const N: usize>(words: &[u64]) -> u64 {
    let factors = |side: usize| from_fn(|i| F::from_raw(words[2 * i + side]));
    F::sum_of_products::<N>(factors(0), factors(1)).raw()
}
