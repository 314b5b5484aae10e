//! The `Digest` type.

use std::fmt;
use std::str::FromStr;

use crate::types::error::require;
use crate::{Error, Result};

/// A digest of 1 to 64 bytes. A field hash's digest holds its elements as canonical little-endian words.
///
/// It prints as lower-case hex, and parses from hex in either case, with or without `0x`. Digests
/// are ordered as their bytes are.
///
/// ```
/// let digest: hashgrove::Digest = "0xC0FFEE".parse()?;
/// assert_eq!(digest.as_bytes(), [0xc0, 0xff, 0xee]);
/// assert_eq!(digest.to_string(), "c0ffee");
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest {
    bytes: [u8; Self::MAX_LEN],
    len: u8,
}

impl Digest {
    pub(crate) const MAX_LEN: usize = 64;

    /// The digest with these bytes.
    ///
    /// ```
    /// assert_eq!(hashgrove::Digest::from_bytes(&[0xab; 2])?.to_string(), "abab");
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless there are 1 to 64 bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        require!((1..=Self::MAX_LEN).contains(&bytes.len()), "a digest has 1 to 64 bytes, not {}", bytes.len());
        Ok(Self::copy_of(bytes))
    }

    /// Reads hex as `parse` does, or 32 bytes in base64, as transparency logs write their hashes.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the text is neither.
    #[cfg(feature = "json")]
    pub fn from_hex_or_base64(text: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        text.parse().or_else(|error| match decode_base64(text.as_bytes(), &mut bytes) {
            Ok(()) if bytes.len() == 32 => Self::from_bytes(&bytes),
            _ => Err(Error::Invalid(format!("{error}; write it in hex, or its 32 bytes in base64"))),
        })
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    /// The digest of `len` bytes that `write` fills in.
    pub(crate) fn written_by(len: usize, write: impl FnOnce(&mut [u8])) -> Self {
        let mut bytes = [0; Self::MAX_LEN];
        write(&mut bytes[..len]);
        Self { bytes, len: len as u8 }
    }

    /// As [`Self::from_bytes`], for bytes whose length is known to be valid.
    pub(crate) fn copy_of(bytes: &[u8]) -> Self {
        Self::written_by(bytes.len(), |digest| digest.copy_from_slice(bytes))
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = &mut [0; 2 * Self::MAX_LEN][..2 * usize::from(self.len)];
        hex::encode_to_slice(self, text).map_err(|_| fmt::Error)?;
        f.pad(str::from_utf8(text).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({self})")
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(&decode_hex(text).map_err(|error| Error::Invalid(format!("the digest is not hex: {error}")))?)
    }
}

/// Reads hex in either case, with or without `0x`.
pub(crate) fn decode_hex(text: &str) -> Result<Vec<u8>, hex::FromHexError> {
    hex::decode(text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text))
}

/// Appends the bytes of base64 in the standard or the URL-safe alphabet, with or without its padding.
#[cfg(feature = "json")]
pub(crate) fn decode_base64(text: &[u8], bytes: &mut Vec<u8>) -> Result<(), base64::DecodeError> {
    use base64::Engine;
    use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};

    let is_url_safe = memchr::memchr2(b'-', b'_', text).is_some();
    if is_url_safe { &URL_SAFE_PAD_INDIFFERENT } else { &STANDARD_PAD_INDIFFERENT }.decode_vec(text, bytes)
}
