//! How many messages one launch hashes when the kernel cannot read them in place.
//!
//! One thread hashes one message, so a launch over a few long messages leaves most of the card idle.

use super::runtime::staging::PIECE;
use crate::Hash;
use crate::backend::{Capacity, Joined, MAX_BAND_BYTES};

/// A band is at least this long, unless the card is short of memory.
const MIN_BAND_BYTES: usize = 12 << 20;
/// Kernels should be this many times as fast as the bus, so that the last one adds little.
const MARGIN: f64 = 4.0;

/// One or two buffers on the device, which are filled with whole messages and hashed in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bands {
    pub len: usize,
    pub count: usize,
}

impl Bands {
    /// For BLAKE3's tiles, which fill the card with any number of messages.
    pub const FOR_TILES: Self = Self { len: 16 << 20, count: 2 };

    /// The bands for a batch, or `None` if it is on the host and its pieces have enough messages. An upload has
    /// one piece in flight on each of its `rings`.
    pub fn plan(hash: &Hash, messages: &Joined, card: Capacity, rings: usize) -> Option<Self> {
        let full_card = card.threads();
        let to_match_bus =
            MARGIN * card.upload_bytes_per_second(rings) * hash.routines().tuning.gpu_thread_ns * 1e-9 / 64.0;
        let threads = if messages.is_on_gpu() { 2 * full_card } else { full_card.min(to_match_bus as usize) };
        // A launch lasts as long as its longest message.
        let longest = messages.longest();
        let wanted = threads.saturating_mul(longest);
        if messages.is_on_gpu() {
            return Some(Self { len: wanted.clamp(MIN_BAND_BYTES, MAX_BAND_BYTES), count: 1 });
        }
        let total = messages.packed_len(0..messages.count());
        match wanted {
            _ if longest <= PIECE && wanted.min(total) <= rings * PIECE => None,
            // A second launch over a few rows would take as long as the first.
            _ if total / 2 < wanted => Some(Self { len: total.min(MAX_BAND_BYTES), count: 1 }),
            _ if wanted <= MAX_BAND_BYTES / 2 => Some(Self { len: wanted.max(MIN_BAND_BYTES), count: 2 }),
            _ => Some(Self { len: MAX_BAND_BYTES, count: 1 }),
        }
    }

    /// The next plan to try on a card that has no room for this one.
    pub fn smaller(self) -> Option<Self> {
        match self.count {
            1 => (self.len > PIECE).then_some(Self { len: self.len / 2, ..self }),
            _ => Some(Self { count: 1, ..self }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Messages;

    fn plan(hash: Hash, count: usize, len: usize) -> Option<Bands> {
        plan_with(16, hash, count, len)
    }

    fn plan_with(rings: usize, hash: Hash, count: usize, len: usize) -> Option<Bands> {
        Bands::plan(
            &hash,
            &Joined::new(&hash, &[Messages::from_fn(count, len, |_, _| Ok(())).0]),
            Capacity::H100,
            rings,
        )
    }

    #[test]
    fn a_band_has_the_rows_to_fill_the_card_within_the_limit() {
        let hash = Hash::POSEIDON2_BABYBEAR_16;
        assert_eq!(plan(hash.clone(), 1 << 22, 256), None);
        assert_eq!(plan(hash.clone(), 100, 16 << 10), None, "all the rows are in flight at once");
        let wide = plan(hash.clone(), 1 << 16, 16 << 10).unwrap();
        assert!(wide.count == 2 && (12_000..=132 * 128).contains(&(wide.len >> 14)), "{wide:?}");
        assert_eq!(plan(hash, 1 << 20, 1 << 20), Some(Bands { len: MAX_BAND_BYTES, count: 1 }));
        assert_eq!(plan(Hash::BLAKE3, 1 << 20, 4 << 10), None, "a fast hash needs fewer rows to match the bus");
    }

    #[test]
    fn rows_that_do_not_fill_two_bands_take_one_launch() {
        let hash = Hash::POSEIDON2_BABYBEAR_16;
        assert_eq!(plan(hash.clone(), 1 << 14, 16 << 10), Some(Bands { len: 256 << 20, count: 1 }));
        assert_eq!(plan(hash.clone(), 1 << 11, 16 << 10), None);
        assert_eq!(
            plan_with(2, hash, 1 << 11, 16 << 10),
            Some(Bands { len: 32 << 20, count: 1 }),
            "two pieces at once"
        );
    }
}
