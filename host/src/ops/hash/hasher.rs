//! The incremental form of the byte hashes.

use std::fmt;

use hashgrove_kernels::cpu::{params, words_of};
use hashgrove_kernels::hash::blake2b;
use hashgrove_kernels::hash::blake3::{Blake3, DERIVE_KEY_MATERIAL, KEYED_HASH};

use super::absorb::absorb_on_cpu;
use crate::types::error::require;
use crate::types::hash::Instance;
use crate::types::prefix::Prefix;
use crate::{Digest, Hash, Result};

/// A byte hash with its key, digest length and the prefix it has absorbed.
///
/// Use it alone like any incremental hash, or hand it to a device: [`Device::finish_batch`] goes on
/// from the prefix for each message of a batch, and [`Device::absorb`] appends one long input.
///
/// ```
/// use hashgrove::{Hash, Hasher};
///
/// let mut hasher = Hasher::new(Hash::SHA3_256)?;
/// hasher.update(b"a").update(b"bc");
/// assert_eq!(hasher.finalize(), Hash::SHA3_256.hash(b"abc")?);
/// # Ok::<(), hashgrove::Error>(())
/// ```
///
/// [`Device::finish_batch`]: crate::Device::finish_batch
/// [`Device::absorb`]: crate::Device::absorb
#[derive(Clone)]
pub struct Hasher(pub(crate) Prefix);

impl Hasher {
    /// A byte hash that has absorbed nothing.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a hash that cannot take its input in pieces, such as a field hash.
    pub fn new(hash: impl Into<Hash>) -> Result<Self> {
        Prefix::new(hash.into()).map(Self)
    }

    /// BLAKE2b with a digest of 1 to 64 bytes, and a key of up to 64. An empty key is no key.
    ///
    /// ```
    /// let tag = hashgrove::Hasher::blake2b(20, b"key")?.update(b"message").finalize();
    /// assert_eq!(tag.as_bytes().len(), 20);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the digest has 1 to 64 bytes and the key at most 64.
    pub fn blake2b(digest_len: usize, key: &[u8]) -> Result<Self> {
        require!((1..=64).contains(&digest_len), "a BLAKE2b digest has 1 to 64 bytes, not {digest_len}");
        require!(key.len() <= 64, "a BLAKE2b key has at most 64 bytes, not {}", key.len());
        // The two hashes have the same midstates, and each stores its own length of digest fastest.
        let hash = if digest_len == 32 { Hash::BLAKE2B_256 } else { Hash::BLAKE2B_512 };
        let params = &words_of(&blake2b::with_parameters(digest_len, key));
        Ok(Self(Prefix::of(Instance { hash: &hash, params, digest_len })))
    }

    /// BLAKE3 in keyed mode. The key has 32 bytes.
    ///
    /// ```
    /// let tag = hashgrove::Hasher::blake3_keyed(&[7; 32])?.update(b"message").finalize();
    /// assert_eq!(tag.as_bytes(), blake3::keyed_hash(&[7; 32], b"message").as_bytes());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the key has 32 bytes.
    pub fn blake3_keyed(key: &[u8]) -> Result<Self> {
        require!(key.len() == 32, "a BLAKE3 key has 32 bytes, not {}", key.len());
        Ok(Self::blake3(key, KEYED_HASH))
    }

    /// BLAKE3 in key-derivation mode: what it absorbs is the key material.
    ///
    /// ```
    /// let key = hashgrove::Hasher::blake3_derive_key("example 2026 file keys").update(b"secret").finalize();
    /// assert_eq!(key.as_bytes(), blake3::derive_key("example 2026 file keys", b"secret"));
    /// ```
    pub fn blake3_derive_key(context: &str) -> Self {
        Self::blake3(&blake3::hazmat::hash_derive_key_context(context), DERIVE_KEY_MATERIAL)
    }

    fn blake3(key: &[u8], flags: u32) -> Self {
        let params = &words_of(&Blake3::new(bytemuck::pod_read_unaligned(key), flags));
        Self(Prefix::of(Instance { params, ..Hash::BLAKE3.instance() }))
    }

    /// The size of the digest in bytes.
    pub fn digest_len(&self) -> usize {
        self.0.digest_len()
    }

    /// Appends `bytes`, on the CPU.
    pub fn update(&mut self, bytes: &[u8]) -> &mut Self {
        absorb_on_cpu(&mut self.0, bytes);
        self
    }

    /// The digest of all that has been absorbed. More can be absorbed afterwards.
    #[must_use]
    pub fn finalize(&self) -> Digest {
        self.0.finish(&[])
    }

    /// Fills `output` with BLAKE3's extended output from byte `offset` on. Other hashes have none.
    ///
    /// ```
    /// let hasher = hashgrove::Hasher::blake3_derive_key("example 2026 session keys");
    /// let mut keys = [0; 96];
    /// hasher.finalize_extended(0, &mut keys)?;
    /// assert_eq!(&keys[..32], hasher.finalize().as_bytes());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for any hash but BLAKE3, or for output past byte 2^64 - 1.
    pub fn finalize_extended(&self, offset: u64, mut output: &mut [u8]) -> Result<()> {
        let hash = self.0.hash();
        require!(*hash == Hash::BLAKE3, "{hash} has no extended output; only blake3 does");
        require!(offset.checked_add(output.len() as u64).is_some(), "BLAKE3's output ends at byte 2^64 - 1");
        let root = params::<Blake3>(&self.0.midstate).root();
        let mut index = offset / 64;
        let mut skip = offset as usize % 64;
        while !output.is_empty() {
            let block: [u8; 64] = bytemuck::must_cast(root.output(index));
            let (part, rest) = output.split_at_mut(output.len().min(64 - skip));
            part.copy_from_slice(&block[skip..][..part.len()]);
            output = rest;
            index += 1;
            skip = 0;
        }
        Ok(())
    }
}

/// Shows no state, which may hold a key.
impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hasher")
            .field("hash", self.0.hash())
            .field("digest_len", &self.digest_len())
            .finish_non_exhaustive()
    }
}
