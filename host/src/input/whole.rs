//! A whole file as one message.

use super::Source;
use super::source::fill;
use crate::backend::View;
use crate::cost::Cost;
use crate::{Device, Hash, Hasher, Result, whole};

/// How much is hashed while the next as much is read.
const SEGMENT_BYTES: usize = 32 << 20;

impl Source<'_> {
    /// Appends all the bytes to `hasher`, in bounded memory, and gives their number. If that fails,
    /// `hasher` is as it was.
    ///
    /// This is [`Device::absorb_reader`], except that a large file is read as fast as BLAKE3 hashes it.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Hasher, input::Source};
    ///
    /// let mut hasher = Hasher::new(&Hash::BLAKE3)?;
    /// Source::open("Cargo.toml")?.absorb_into(&Device::auto(), &mut hasher)?;
    /// assert_eq!(hasher.finalize(), Hash::BLAKE3.hash(&std::fs::read("Cargo.toml")?)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn absorb_into(mut self, device: &Device, hasher: &mut Hasher) -> Result<u64> {
        // The segments leave at least one byte, since the last chunk of all is special.
        let segment_count = match *hasher.hash() == Hash::BLAKE3 {
            true => self.remaining_in_regions().saturating_sub(1) / SEGMENT_BYTES as u64,
            false => 0,
        };
        let mut next = hasher.clone();
        if segment_count > 0 {
            self.absorb_segments(device, &mut next, segment_count)?;
        }
        let rest = device.absorb_reader(&mut next, self)?;
        *hasher = next;
        Ok(segment_count * SEGMENT_BYTES as u64 + rest)
    }

    fn absorb_segments(&mut self, device: &Device, hasher: &mut Hasher, count: u64) -> Result<()> {
        let cost = Cost::long_blake3(SEGMENT_BYTES).over(SEGMENT_BYTES, false);
        let (mut current, mut following) = (vec![0; SEGMENT_BYTES], vec![0; SEGMENT_BYTES]);
        fill(self, &mut current)?;
        for left in (0..count).rev() {
            let (hashed, read) = rayon::join(
                || device.run(cost, |backend| whole::absorb(backend, hasher, View::Host(&current), true)),
                || if left > 0 { fill(self, &mut following) } else { Ok(0) },
            );
            hashed.and(read.map_err(Into::into))?;
            std::mem::swap(&mut current, &mut following);
        }
        Ok(())
    }
}
