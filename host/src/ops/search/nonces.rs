//! Ranges of nonces, which may end at 2^64.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive};

use crate::Result;
use crate::types::error::require;

/// A range of nonces: `a..b`, `a..=b`, `a..` or `..`. An open range ends at the search's last possible nonce.
///
/// An operation refuses a range that would wrap or pass the last nonce.
///
/// ```
/// use hashgrove::Nonces;
///
/// assert_eq!(Nonces::counted(u64::MAX - 1, 2), (u64::MAX - 1..=u64::MAX).into());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nonces {
    start: u64,
    end: Option<u128>,
}

impl Nonces {
    /// `count` nonces from `start` on.
    pub fn counted(start: u64, count: u64) -> Self {
        Self { start, end: Some(u128::from(start) + u128::from(count)) }
    }

    /// Resolves an open end to `last`, and refuses a range that wraps or passes `last`.
    pub(crate) fn up_to(self, last: u64) -> Result<Range<u128>> {
        let start = u128::from(self.start);
        let limit = u128::from(last) + 1;
        let end = self.end.unwrap_or(limit.max(start + 1));
        require!(start <= end, "the nonces start at {start} and end before {end}; a range cannot wrap, so split it");
        require!(end <= limit, "the range runs to nonce {}, but the last is {last}; start lower or try fewer", end - 1);
        Ok(start..end)
    }
}

impl From<Range<u64>> for Nonces {
    fn from(range: Range<u64>) -> Self {
        Self { start: range.start, end: Some(range.end.into()) }
    }
}

impl From<RangeInclusive<u64>> for Nonces {
    fn from(range: RangeInclusive<u64>) -> Self {
        Self { start: *range.start(), end: Some(u128::from(*range.end()) + 1) }
    }
}

impl From<RangeFrom<u64>> for Nonces {
    fn from(range: RangeFrom<u64>) -> Self {
        Self { start: range.start, end: None }
    }
}

impl From<RangeFull> for Nonces {
    fn from(_: RangeFull) -> Self {
        (0..).into()
    }
}
