//! A message with room for a nonce.

use std::fmt;

use hashgrove_kernels::hash::blake3::MAX_MESSAGE_BYTES;

#[cfg(doc)]
use crate::Error;
use crate::types::error::{require, require_support};
use crate::types::prefix::Prefix;
use crate::{Digest, Field, Hash, Result};

/// A message for a byte hash, in which a little-endian nonce overwrites some of the bytes.
///
/// ```
/// use hashgrove::{Hash, Template};
///
/// let template = Template::new(Hash::SHA256, b"nonce ????!", 6, 4)?;
/// assert_eq!(template.digest(0x64636261)?, Hash::SHA256.hash(b"nonce abcd!")?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone)]
pub struct Template {
    /// The hash's state after the blocks that precede the nonce.
    pub(crate) prefix: Prefix,
    /// The bytes after those blocks, with zeros for the nonce.
    pub(crate) rest: Vec<u8>,
    /// Where in `rest` the nonce starts.
    pub(crate) offset: usize,
    width: usize,
    pub(crate) montgomery: Option<Field>,
}

impl Template {
    /// A template of `bytes`, with a nonce of `width` bytes at `offset`. The blocks before the nonce are hashed once,
    /// by this call.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a field hash, a `width` other than 4 or 8, or a nonce that passes the end of `bytes`.
    /// [`Error::Unsupported`] for a BLAKE3 template that ends more than 4 MiB after the start of the nonce's 64-byte block.
    pub fn new(hash: impl Into<Hash>, bytes: &[u8], offset: usize, width: usize) -> Result<Self> {
        let mut prefix = Prefix::new(hash.into())?;
        let len = bytes.len();
        require!(matches!(width, 4 | 8), "a nonce has 4 or 8 bytes, not {width}");
        require!(
            offset <= len && width <= len - offset,
            "a nonce of {width} bytes at offset {offset} passes the end of a template of {len} bytes; \
             lower the offset, or lengthen the template"
        );
        let (before, rest) = bytes.split_at(offset - offset % prefix.routines().block_bytes);
        require_support!(
            *prefix.hash() != Hash::BLAKE3 || rest.len() as u64 <= MAX_MESSAGE_BYTES,
            "the template has {} bytes from the nonce's block on, and the limit for blake3 is {MAX_MESSAGE_BYTES}; \
             put the nonce nearer the end",
            rest.len()
        );
        prefix.absorb_blocks(before, true);
        let mut rest = rest.to_vec();
        let offset = offset - before.len();
        rest[offset..][..width].fill(0);
        Ok(Self { prefix, rest, offset, width, montgomery: None })
    }

    /// Makes the nonces the elements of `field`, each written in Montgomery form, as Plonky3 serialises BabyBear and
    /// KoalaBear.
    ///
    /// ```
    /// use hashgrove::{Field, Hash, Template};
    ///
    /// let template = Template::new(Hash::KECCAK256, &[0; 4], 0, 4)?.in_montgomery_form(Field::BabyBear)?;
    /// let one = ((1 << 32) % Field::BabyBear.modulus()) as u32;
    /// assert_eq!(template.digest(1)?, Hash::KECCAK256.hash(&one.to_le_bytes())?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the nonce is as wide as an element of `field`.
    pub fn in_montgomery_form(self, field: Field) -> Result<Self> {
        let width = self.width;
        let size = field.element_len();
        require!(width == size, "a {field} element has {size} bytes, and this template's nonce has {width}");
        Ok(Self { montgomery: Some(field), ..self })
    }

    /// The highest nonce that the template can hold.
    pub fn last_nonce(&self) -> u64 {
        self.montgomery.map_or(u64::MAX >> (64 - 8 * self.width), |field| field.modulus() - 1)
    }

    /// The digest under one nonce, on the calling thread.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `nonce` is above [`Self::last_nonce`].
    pub fn digest(&self, nonce: u64) -> Result<Digest> {
        require!(nonce <= self.last_nonce(), "nonce {nonce} is past this template's last, {}", self.last_nonce());
        Ok(self.digests()(nonce))
    }

    /// The word that is written into the message for `nonce`.
    pub(crate) fn word(&self, nonce: u64) -> u64 {
        self.montgomery.map_or(nonce, |field| field.id().montgomery(nonce))
    }

    /// A function from a nonce to its digest. It has its own copy of the message.
    pub(crate) fn digests(&self) -> impl FnMut(u64) -> Digest {
        let mut message = self.rest.clone();
        move |nonce| {
            message[self.offset..][..self.width].copy_from_slice(&self.word(nonce).to_le_bytes()[..self.width]);
            self.prefix.finish(&message)
        }
    }

    /// About how many compressions a nonce takes.
    pub(crate) fn merges_per_nonce(&self) -> f64 {
        self.rest.len().div_ceil(self.prefix.routines().block_bytes) as f64
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Template").field("hash", self.prefix.hash()).field("width", &self.width).finish_non_exhaustive()
    }
}
