//! One long input, in memory or from a reader.

use std::io::Read;

use super::absorb::absorb;
use crate::backend::{View, zeros};
use crate::device::cost::Cost;
use crate::types::error::require;
use crate::types::prefix::Prefix;
use crate::util::fill;
use crate::{Data, Device, Hash, Hasher, Result};

/// How much of a reader is hashed while the next as much is read.
const SEGMENT: usize = 32 << 20;
/// A reader that ends before this is not worth the memory for a segment.
const SHORT: usize = 64 << 10;

impl Device {
    /// Appends one long input to `hasher`. After an error, `hasher` is as it was.
    ///
    /// BLAKE3 uses the whole device. Any other hash is serial, and one GPU thread is far slower than
    /// one CPU thread, so the CPU takes long input even from a GPU.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Hasher};
    ///
    /// let data = vec![9u8; 100_000];
    /// let mut hasher = Hasher::new(Hash::BLAKE3)?;
    /// Device::auto().absorb(&mut hasher, &data)?;
    /// assert_eq!(hasher.finalize(), Hash::BLAKE3.hash(&data)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Any [error of the device](crate#errors).
    pub fn absorb<'a>(&self, hasher: &mut Hasher, data: impl Into<Data<'a>>) -> Result<()> {
        let view = data.into().view;
        let _span = tracing::info_span!("absorb", hash = %hasher.0.hash(), bytes = view.len()).entered();
        hasher.0 = self.extended(&hasher.0, view, false)?;
        Ok(())
    }

    /// As [`Self::absorb`], for all that `reader` yields, in bounded memory. Gives the number of bytes.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Hasher};
    ///
    /// let mut hasher = Hasher::new(Hash::SHA256)?;
    /// assert_eq!(Device::auto().absorb_reader(&mut hasher, &b"abc"[..])?, 3);
    /// assert_eq!(hasher.finalize(), Hash::SHA256.hash(b"abc")?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a hash with no padding, whose digest would not bind the length.
    /// [`Io`](crate::Error::Io) if the reader fails. Any [error of the device](crate#errors).
    pub fn absorb_reader(&self, hasher: &mut Hasher, mut reader: impl Read) -> Result<u64> {
        let hash = hasher.0.hash();
        require!(
            hash.has_padding(),
            "{hash} has no padding, so a file has the same digest with zeros appended; choose another hash, such as keccak256"
        );
        let _span = tracing::info_span!("absorb_reader", %hash).entered();
        let mut prefix = hasher.0.clone();
        let mut total = 0;
        let mut current = vec![0; SHORT];
        let mut following = Vec::new();
        let mut len = fill(&mut reader, &mut current)?;
        if len == SHORT {
            // A segment is read with one byte over, which tells whether it is the last.
            let start = std::mem::replace(&mut current, zeros(SEGMENT + 1)?);
            current[..SHORT].copy_from_slice(&start);
            len += fill(&mut reader, &mut current[SHORT..])?;
        }
        while len > SEGMENT {
            if following.is_empty() {
                following = zeros(SEGMENT + 1)?;
            }
            following[0] = current[SEGMENT];
            let segment = View::Host(&current[..SEGMENT]);
            let mut hashed = Ok(());
            len = 1 + rayon::in_place_scope(|scope| {
                scope.spawn(|_| hashed = self.extended(&prefix, segment, true).map(|next| prefix = next));
                fill(&mut reader, &mut following[1..])
            })?;
            hashed?;
            total += SEGMENT as u64;
            std::mem::swap(&mut current, &mut following);
        }
        hasher.0 = self.extended(&prefix, View::Host(&current[..len]), false)?;
        Ok(total + len as u64)
    }

    /// `prefix` and then `view`. With `more`, at least one further byte must follow.
    pub(super) fn extended(&self, prefix: &Prefix, view: View, more: bool) -> Result<Prefix> {
        let blocks = view.len() as f64 / 64.0;
        let work = match prefix.hash() {
            hash if *hash == Hash::BLAKE3 => Cost::long_blake3(view.len()),
            hash => Cost::merges(hash, blocks, blocks),
        };
        self.run(work.over(view.len(), view.is_on_gpu()), |backend| {
            let mut next = prefix.clone();
            absorb(backend, &mut next, view, more).map(|()| next)
        })
    }
}
