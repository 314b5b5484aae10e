//! An Ethereum address.

use std::fmt;

use crate::Hash;

/// It prints in mixed case, which carries a checksum (EIP-55).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub [u8; Self::LEN]);

impl Address {
    pub const LEN: usize = 20;

    /// The hex digits. A letter is a capital where the same digit of the Keccak of all digits is 8 or more.
    pub fn checksummed(self) -> [u8; 2 * Self::LEN] {
        let mut digits = [0; 2 * Self::LEN];
        const_hex::encode_to_slice(self.0, &mut digits).expect("there are two digits for each byte");
        let hash = Hash::KECCAK256.hash(&digits).expect("Keccak takes any bytes");
        let nibbles = hash.as_bytes().iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        for (digit, _) in digits.iter_mut().zip(nibbles).filter(|&(_, nibble)| nibble >= 8) {
            digit.make_ascii_uppercase();
        }
        digits
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{}", self.checksummed().escape_ascii())
    }
}
