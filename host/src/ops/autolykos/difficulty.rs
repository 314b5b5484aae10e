//! From a header's `nBits` to its difficulty and its target.

#[cfg(doc)]
use crate::Error;
use crate::Result;
use crate::types::error::require;

/// The order of the secp256k1 group.
const ORDER: [[u8; 16]; 2] = [(u128::MAX - 1).to_be_bytes(), 0xbaaedce6_af48a03b_bfd25e8c_d0364141_u128.to_be_bytes()];

/// The number `digits * 256^shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Difficulty {
    pub digits: u32,
    pub shift: u8,
}

impl Difficulty {
    /// `nBits` encodes `mantissa * 256^(size - 3)`, rounded down.
    pub fn of(n_bits: u32) -> Result<Self> {
        let size = (n_bits >> 24) as u8;
        let mantissa = n_bits & 0xff_ffff;
        let digits = mantissa >> (8 * 3u8.saturating_sub(size));
        require!(mantissa >> 23 == 0, "nBits {n_bits:#010x} encodes a negative difficulty; it must be 1 or more");
        require!(digits > 0, "nBits {n_bits:#010x} encodes a difficulty of zero; it must be 1 or more");
        Ok(Self { digits, shift: size.saturating_sub(3) })
    }
}

/// The big-endian target for a header's `nBits`: the order of the secp256k1 group, divided by the difficulty that
/// `nBits` encodes.
///
/// ```
/// // A difficulty of 0x4000.
/// let target = hashgrove::autolykos::target(0x0240_0000)?;
/// assert_eq!(target[..3], [0x00, 0x03, 0xff]);
/// # Ok::<(), hashgrove::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] if the difficulty is negative or zero.
pub fn target(n_bits: u32) -> Result<[u8; 32]> {
    let Difficulty { digits: divisor, shift } = Difficulty::of(n_bits)?;
    let mut quotient = [0; 32];
    let mut remainder = 0;
    for (digit, &byte) in quotient.iter_mut().skip(shift.into()).zip(ORDER.as_flattened()) {
        let dividend = remainder << 8 | u32::from(byte);
        *digit = (dividend / divisor) as u8;
        remainder = dividend % divisor;
    }
    Ok(quotient)
}
