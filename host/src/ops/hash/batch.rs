//! Batches: many messages to as many digests.

use super::route::{cost, hash_into};
use crate::backend::{Children, Levels, MessageLayout, MessageView, Output};
use crate::device::cost::Cost;
use crate::types::error::{require, require_support};
use crate::types::hash::Instance;
use crate::{Buffer, Data, Device, Digests, Hash, Hasher, Messages, Result};

impl Device {
    /// Hashes every message.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages};
    ///
    /// // The first 200 bytes of each 256-byte record, in place.
    /// let records = vec![1u8; 10 * 256];
    /// let digests = Device::auto().hash_batch(Hash::BLAKE2B_256, Messages::strided(&records, 10, 200, 256))?;
    /// assert_eq!(digests.get(9)?, Hash::BLAKE2B_256.hash(&[1; 200])?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the messages do not fit their data or the hash, and
    /// [`NotCanonical`](crate::Error::NotCanonical) for a word that is out of a field hash's range. Any [error of the
    /// device](crate#errors).
    pub fn hash_batch<'a>(&self, hash: impl Into<Hash>, messages: impl Into<Messages<'a>>) -> Result<Digests> {
        self.batch(hash.into().instance(), &messages.into().0)
    }

    /// Hashes every message as the continuation of what `hasher` has absorbed, with its key and length.
    ///
    /// ```
    /// use hashgrove::{Device, Hasher, Messages};
    ///
    /// let mut prefix = Hasher::blake2b(20, b"key")?;
    /// prefix.update(b"shared prefix ");
    /// let digests = Device::auto().finish_batch(&prefix, Messages::fixed(b"onetwo", 3))?;
    /// assert_eq!(digests.get(1)?, prefix.update(b"two").finalize());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::hash_batch`]. Rows in partitions are [`Unsupported`](crate::Error::Unsupported).
    pub fn finish_batch<'a>(&self, hasher: &Hasher, messages: impl Into<Messages<'a>>) -> Result<Digests> {
        let mut prefix = hasher.0.clone();
        let messages = messages.into().0;
        require_support!(messages.partition.is_none(), "rows in partitions cannot follow a prefix; use hash_batch");
        messages.check(prefix.hash())?;
        // A full block, such as BLAKE2b's key, is compressed once here if no message is empty.
        let none_is_empty = match messages.shape {
            MessageLayout::Ragged(offsets) => offsets.is_sorted_by(|a, b| a < b),
            _ => messages.len > 0,
        };
        prefix.absorb_blocks(&[], none_is_empty);
        self.batch(prefix.instance(), &messages)
    }

    /// Merges digests 0 and 1, 2 and 3, and so on, each pair to its parent.
    ///
    /// ```
    /// use hashgrove::{Device, Digest, Hash};
    ///
    /// let parents = Device::auto().merge_batch(Hash::RP64_256, &[5u64; 16])?;
    /// let child = Digest::from_bytes(&5u64.to_le_bytes().repeat(4))?;
    /// assert_eq!(parents.get(1)?, Hash::RP64_256.merge(&child, &child)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the data is whole pairs, and
    /// [`NotCanonical`](crate::Error::NotCanonical) for a digest that is out of a field hash's range. Any [error of the
    /// device](crate#errors).
    pub fn merge_batch<'a>(&self, hash: impl Into<Hash>, pairs: impl Into<Data<'a>>) -> Result<Digests> {
        let hash = &hash.into();
        let view = pairs.into().view;
        let size = hash.digest_len();
        let _span = tracing::info_span!("merge_batch", %hash, bytes = view.len()).entered();
        let count = view.len() / (2 * size);
        let rest = view.len() % (2 * size);
        require!(
            rest == 0,
            "the data ends inside a pair of {hash} digests: {count} pairs of {} bytes, and {rest} more",
            2 * size
        );
        let cost = Cost::merges(hash, count as f64, 1.0).over(view.len(), view.is_on_gpu());
        let parents = self.run(cost, |backend| {
            let mut parents = backend.allocate(count * size)?;
            let copy = (!backend.owns(view)).then(|| backend.copy_of(view)).transpose()?;
            let children = Children::Apart(copy.as_ref().map_or(view, |copy| copy.view()));
            backend.reduce(&Levels::of_pairs(hash.instance(), count, 0), children, &mut parents)?;
            Ok(parents)
        })?;
        Ok(Digests::new(Buffer::new(self, parents), size))
    }

    fn batch(&self, instance: Instance, messages: &MessageView) -> Result<Digests> {
        let _span = tracing::info_span!("hash_batch", hash = %instance.hash, count = messages.count).entered();
        messages.check(instance.hash)?;
        let size = instance.digest_len;
        let digests = self.run(cost(instance.hash, messages), |backend| {
            let mut digests = backend.allocate(messages.count.saturating_mul(size))?;
            hash_into(backend, instance, std::slice::from_ref(messages), Output::packed(&mut digests, size))?;
            Ok(digests)
        })?;
        Ok(Digests::new(Buffer::new(self, digests), size))
    }
}
