//! Targets, and the filters that kernels apply in their place.

use std::array::from_fn;

#[cfg(doc)]
use crate::Error;
use crate::types::error::require;
use crate::{Digest, Result};

/// The condition that a digest must meet for its nonce to be a hit.
///
/// ```
/// use hashgrove::{Digest, Target};
///
/// let digest: Digest = "00ff0100".parse()?;
/// assert!(Target::leading_zeros(8).is_met_by(&digest)?);
/// assert!(Target::zero_mask(&[0, 0, 0xfe, 0xff]).is_met_by(&digest)?);
/// assert!(!Target::below(&[0xff, 0x01, 0x00]).is_met_by(&digest)?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    /// A big-endian number, with its leading zero bytes removed.
    Below(Vec<u8>),
    LeadingZeros(u32),
    /// A mask, with its trailing zero bytes removed.
    ZeroMask(Vec<u8>),
}

impl Target {
    /// The digest, read big-endian, is strictly less than this big-endian number of any length.
    pub fn below(number: &[u8]) -> Self {
        Self(Kind::Below(number.iter().copied().skip_while(|&byte| byte == 0).collect()))
    }

    /// The digest, read big-endian, starts with at least this many zero bits.
    pub fn leading_zeros(bits: u32) -> Self {
        Self(Kind::LeadingZeros(bits))
    }

    /// Every bit that is set in `mask` is zero in the digest. The two are aligned at their first byte.
    pub fn zero_mask(mask: &[u8]) -> Self {
        let len = mask.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        Self(Kind::ZeroMask(mask[..len].to_vec()))
    }

    /// Whether `digest` meets the target.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the target requires zero bits past the end of the digest.
    pub fn is_met_by(&self, digest: &Digest) -> Result<bool> {
        Ok(self.rule(digest.as_bytes().len())?.accepts(digest.as_bytes()))
    }

    /// The target for digests of `len` bytes.
    pub(crate) fn rule(&self, len: usize) -> Result<Rule> {
        let mut bytes = [0; Digest::MAX_LEN];
        match &self.0 {
            Kind::Below(number) if number.len() > len => Ok(Rule::Zeros(bytes)),
            Kind::Below(number) => {
                bytes[len - number.len()..len].copy_from_slice(number);
                Ok(Rule::Below(bytes))
            }
            &Kind::LeadingZeros(bits) => {
                let bits = bits as usize;
                let size = 8 * len;
                require!(bits <= size, "a digest of {size} bits cannot start with {bits} zeros; ask for fewer");
                Ok(Rule::Zeros(from_fn(|i| (0xff00_u16 >> bits.saturating_sub(8 * i).min(8)) as u8)))
            }
            Kind::ZeroMask(mask) => {
                require!(mask.len() <= len, "the mask covers {} bytes, and a digest has only {len}", mask.len());
                bytes[..mask.len()].copy_from_slice(mask);
                Ok(Rule::Zeros(bytes))
            }
        }
    }
}

/// A target for digests of one length. The bytes past that length are zero.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Below([u8; Digest::MAX_LEN]),
    Zeros([u8; Digest::MAX_LEN]),
}

impl Rule {
    pub fn accepts(&self, digest: &[u8]) -> bool {
        match self {
            Self::Below(number) => *digest < number[..digest.len()],
            Self::Zeros(mask) => digest.iter().zip(mask).all(|(byte, mask)| byte & mask == 0),
        }
    }

    /// How many random digests it takes on average to meet the rule. Infinite if none can.
    pub fn expected_tries(&self) -> f64 {
        match self {
            Self::Below(number) => 1.0 / number.iter().rfold(0.0, |share, &byte| (share + f64::from(byte)) / 256.0),
            Self::Zeros(mask) => f64::from(set_bits(mask)).exp2(),
        }
    }

    /// The strictest filter that reads one 32-bit word of the digest. A tie goes to the earliest word.
    pub fn word_filter(&self) -> Filter {
        match self {
            Self::Below(number) => Filter { start: 0, len: 4, mask: u32::MAX.into(), bound: big_endian(&number[..4]) },
            Self::Zeros(mask) => {
                let starts = (0..Digest::MAX_LEN).step_by(4);
                let start = starts.min_by_key(|&start| 32 - set_bits(&mask[start..][..4])).unwrap_or(0);
                Filter { start, len: 4, mask: big_endian(&mask[start..][..4]), bound: 0 }
            }
        }
    }

    /// The strictest upper bound on the first 64 bits.
    pub fn leading_filter(&self) -> Filter {
        let bound = match self {
            Self::Below(number) => big_endian(&number[..8]),
            Self::Zeros(mask) => !big_endian(&mask[..8]),
        };
        Filter { start: 0, len: 8, mask: u64::MAX, bound }
    }
}

/// A cheap approximation of a rule, for kernels. It admits every digest that the rule accepts, and maybe others.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    /// The offset in the digest of the bytes that the filter reads.
    pub start: usize,
    /// The number of those bytes.
    pub len: usize,
    /// The bytes from `start`, big-endian and under this mask, must be at most `bound`.
    pub mask: u64,
    pub bound: u64,
}

impl Filter {
    pub fn admits(&self, digest: &[u8]) -> bool {
        big_endian(&digest[self.start..][..self.len]) & self.mask <= self.bound
    }

    /// How many random digests it takes on average to pass.
    pub fn expected_tries(&self) -> f64 {
        f64::from(self.mask.count_ones()).exp2() / (self.bound as f64 + 1.0)
    }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn set_bits(bytes: &[u8]) -> u32 {
    bytes.iter().map(|byte| byte.count_ones()).sum()
}
