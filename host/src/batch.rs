//! Batches: many messages to as many digests.

use hashgrove_kernels::hash::blake3::MAX_MESSAGE_BYTES;

use crate::backend::{Backend, Children, Joined, Levels, Odd, Target, View};
use crate::cost::Cost;
use crate::error::require;
use crate::hash::Instance;
use crate::messages::Shape;
use crate::whole::{self, LONG_MESSAGE};
use crate::{Buffer, Data, Device, Digest, Hash, Hasher, Messages, Result};

/// Digests, back to back, on the device that made them. They can be the leaves of a tree as they are.
///
/// ```
/// use hashgrove::{Device, Hash, Messages};
///
/// let device = Device::auto();
/// let digests = device.hash_batch(Hash::SHA1, Messages::fixed(b"abc", 1))?;
/// assert_eq!(digests.get(2)?.as_bytes(), &digests.to_bytes()?[40..]);
/// assert_eq!(device.tree(Hash::SHA1, &digests)?.leaf_count(), 3);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Digests {
    buffer: Buffer,
    digest_len: usize,
}

impl Digests {
    pub(crate) fn new(buffer: Buffer, digest_len: usize) -> Self {
        Self { buffer, digest_len }
    }

    /// The number of digests.
    pub fn count(&self) -> usize {
        self.buffer.len() / self.digest_len
    }

    /// The size of each in bytes.
    pub fn digest_len(&self) -> usize {
        self.digest_len
    }

    /// Copies one digest to the host.
    pub fn get(&self, index: usize) -> Result<Digest> {
        require!(index < self.count(), "there is no digest {index} among {}", self.count());
        Ok(Digest::copy_of(&self.buffer.read(index * self.digest_len..(index + 1) * self.digest_len)?))
    }

    /// Copies all the digests to the host, back to back.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.buffer.to_vec()
    }

    /// The memory that they lie in.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}

impl<'a> From<&'a Digests> for Data<'a> {
    fn from(digests: &'a Digests) -> Self {
        digests.buffer().into()
    }
}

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
    pub fn hash_batch<'a>(&self, hash: impl Into<Hash>, messages: impl Into<Messages<'a>>) -> Result<Digests> {
        self.batch(hash.into().instance(), messages.into())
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
    pub fn finish_batch<'a>(&self, hasher: &Hasher, messages: impl Into<Messages<'a>>) -> Result<Digests> {
        let (mut hasher, messages) = (hasher.clone(), messages.into());
        require!(messages.partition.is_none(), "rows in partitions cannot follow a prefix; use hash_batch");
        messages.check(hasher.hash())?;
        // A full block, such as BLAKE2b's key, is compressed once here if no message is empty.
        let none_is_empty = match messages.shape {
            Shape::Ragged(offsets) => offsets.is_sorted_by(|a, b| a < b),
            _ => messages.len > 0,
        };
        hasher.absorb_blocks(&[], none_is_empty);
        self.batch(hasher.instance(), messages)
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
    pub fn merge_batch<'a>(&self, hash: impl Into<Hash>, pairs: impl Into<Data<'a>>) -> Result<Digests> {
        let hash = &hash.into();
        let (view, size) = (pairs.into().view, hash.digest_len());
        let _span = tracing::info_span!("merge_batch", %hash, bytes = view.len()).entered();
        let (count, rest) = (view.len() / (2 * size), view.len() % (2 * size));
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
            let level = Levels {
                instance: hash.instance(),
                odd: Odd::Promote,
                width: 2 * count,
                depth: count.min(1) as u32,
                parents_at: 0,
            };
            backend.reduce(&level, children, &mut parents)?;
            Ok(parents)
        })?;
        Ok(Digests::new(Buffer::new(self, parents), size))
    }

    fn batch(&self, instance: Instance, messages: Messages) -> Result<Digests> {
        let _span = tracing::info_span!("hash_batch", hash = %instance.hash, count = messages.count).entered();
        messages.check(instance.hash)?;
        let size = instance.digest_len;
        let digests = self.run(cost(instance.hash, &messages), |backend| {
            let mut digests = backend.allocate(messages.count.saturating_mul(size))?;
            hash_into(backend, instance, &[messages], Target::packed(&mut digests, size))?;
            Ok(digests)
        })?;
        Ok(Digests::new(Buffer::new(self, digests), size))
    }
}

/// The cost of hashing a batch that has passed its checks.
pub(crate) fn cost(hash: &Hash, messages: &Messages) -> Cost {
    let (bytes, longest) = (messages.packed_len(0..messages.count), messages.longest());
    let work = match *hash == Hash::BLAKE3 && longest >= 8 << 10 {
        true => Cost::long_blake3(bytes),
        false => Cost::merges(hash, (bytes / 64).max(messages.count) as f64, longest.div_ceil(64) as f64),
    };
    work.over(bytes, messages.is_on_gpu())
}

/// Hashes checked batches of equal count, side by side.
pub(crate) fn hash_into(backend: &mut dyn Backend, instance: Instance, parts: &[Messages], to: Target) -> Result<()> {
    match parts {
        [part, ..] if part.count == 0 => Ok(()),
        [part @ Messages { partition: Some(len), .. }] => hash_partitions(backend, instance, part, *len, to),
        [part] if *instance.hash == Hash::BLAKE3 && part.longest() > LONG_MESSAGE && !is_matrix_on_gpu(part) => {
            hash_long_blake3(backend, instance, part, to)
        }
        _ => {
            require!(
                parts.iter().all(|part| part.partition.is_none()),
                "rows in partitions cannot be joined to others"
            );
            let len: usize = parts.iter().map(|part| part.len).sum();
            require!(
                *instance.hash != Hash::BLAKE3
                    || parts.iter().map(Messages::longest).sum::<usize>() as u64 <= MAX_MESSAGE_BYTES,
                "rows of {len} bytes are past BLAKE3's limit of {MAX_MESSAGE_BYTES} for joined rows and matrices on the GPU"
            );
            backend.hash(instance, &Joined::new(instance.hash, parts), to)
        }
    }
}

fn is_matrix_on_gpu(messages: &Messages) -> bool {
    messages.field.is_some() && messages.is_on_gpu()
}

fn hash_partitions(
    backend: &mut dyn Backend,
    instance: Instance,
    rows: &Messages,
    len: usize,
    to: Target,
) -> Result<()> {
    let (size, count) = (instance.digest_len, rows.len.div_ceil(len));
    let stride = count * size;
    let mut digests = backend.allocate(rows.count.saturating_mul(stride))?;
    for i in 0..count {
        let partition = rows.columns(i * len..rows.len.min((i * len).saturating_add(len)));
        hash_into(backend, instance, &[partition], Target { memory: &mut digests, start: i * size, stride })?;
    }
    hash_into(backend, instance, &[Messages::of_view(digests.view(), rows.count, stride, stride)], to)
}

/// Gives each long message the whole device, and hashes the runs of short ones between as batches.
fn hash_long_blake3(backend: &mut dyn Backend, instance: Instance, messages: &Messages, mut to: Target) -> Result<()> {
    let is_long = |index: usize| messages.packed_len(index..index + 1) > LONG_MESSAGE;
    let mut index = 0;
    while index < messages.count {
        let end = (index..messages.count).find(|&i| is_long(i)).unwrap_or(messages.count).max(index + 1);
        let part = [messages.part(index..end)];
        let joined = Joined { first: index, ..Joined::new(instance.hash, &part) };
        if is_long(index) {
            let mut hasher = Hasher::new(instance.hash)?;
            hasher.midstate.copy_from_slice(instance.value);
            match messages.view().filter(|_| messages.field.is_none()) {
                Some(view) => whole::absorb(backend, &mut hasher, view.slice(messages.range_of(index)), false)?,
                None => {
                    joined.with_packed(0..1, |bytes| whole::absorb(backend, &mut hasher, View::Host(bytes), false))?
                }
            }
            let to = to.from(index);
            backend.write(View::Host(hasher.finalize().as_bytes()), to.memory, to.start)?;
        } else {
            backend.hash(instance, &joined, to.from(index))?;
        }
        index = end;
    }
    Ok(())
}
