//! What a hash reads. A hash pulls whole blocks, so that every index into its state is a constant.

use bytemuck::{bytes_of_mut, pod_read_unaligned};

use crate::field::{Field, Goldilocks};
use crate::word::Words;

/// How field elements lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// The element itself, below the modulus.
    Canonical,
    /// The element times 2^32 or 2^64, whichever is the size of a word.
    Montgomery,
    /// Any word that is congruent to the element.
    Unreduced,
}

/// A string of bytes.
pub trait Message {
    /// The length in bytes.
    fn len_bytes(&self) -> u64;

    /// The bytes from `offset` on. Bytes before the start and after the end read as zero.
    fn read<W: Words>(&self, offset: i64) -> W;

    /// How a hash over a field is to take the words.
    #[inline(always)]
    fn encoding(&self) -> Encoding {
        Encoding::Canonical
    }
}

impl Message for [u8] {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        self.len() as u64
    }

    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        let source = self.get(offset.max(0) as usize..).unwrap_or_default();
        if offset >= 0 && source.len() >= W::BYTES {
            return pod_read_unaligned(&source[..W::BYTES]);
        }
        let mut words = W::zeroed();
        let target = bytes_of_mut(&mut words).get_mut((-offset).max(0) as usize..).unwrap_or_default();
        let len = source.len().min(target.len());
        target[..len].copy_from_slice(&source[..len]);
        words
    }
}

/// As [`Message::read`], for a message of Goldilocks elements that a hash takes as canonical words.
#[inline(always)]
pub fn read_canonical<W: Words>(message: &(impl Message + ?Sized), offset: i64) -> W {
    let mut words: W = message.read(offset);
    if message.encoding() != Encoding::Canonical {
        for i in 0..W::COUNT / 2 {
            let number = Goldilocks::read(&words, i, message.encoding()).canonical();
            words.as_mut()[2 * i] = number as u32;
            words.as_mut()[2 * i + 1] = (number >> 32) as u32;
        }
    }
    words
}

/// Field elements in a stated encoding.
pub struct Encoded<'a>(pub &'a [u8], pub Encoding);

impl Message for Encoded<'_> {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        self.0.len_bytes()
    }

    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        self.0.read(offset)
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        self.1
    }
}

/// Two digests, joined. Its length is a constant, so a hash's padding folds away.
pub struct Pair<D>(pub D, pub D);

impl<D: Words> Message for Pair<D> {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        2 * D::BYTES as u64
    }

    /// The offset must be a whole number of words, and not negative.
    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        W::from_fn(|i| match offset as usize / 4 + i {
            at if at < D::COUNT => self.0.word(at),
            at => self.1.word(at - D::COUNT),
        })
    }
}

/// A template with a little-endian nonce over some of its bytes, which must be zero.
pub struct WithNonce<'a, M: ?Sized> {
    /// The template.
    pub template: &'a M,
    /// Where the nonce starts, in bytes.
    pub offset: u64,
    /// The nonce.
    pub nonce: u64,
}

impl<M: Message + ?Sized> Message for WithNonce<'_, M> {
    #[inline(always)]
    fn len_bytes(&self) -> u64 {
        self.template.len_bytes()
    }

    #[inline(always)]
    fn read<W: Words>(&self, offset: i64) -> W {
        let mut words: W = self.template.read(offset);
        let at = self.offset as i64 - offset;
        if -8 < at && at < W::BYTES as i64 {
            toggle(&mut words, at as i32, self.nonce);
        }
        words
    }
}

/// XORs the eight bytes of `value` into `words` from byte `at` on, as far as they fall inside.
#[inline(always)]
pub fn toggle<W: Words>(words: &mut W, at: i32, value: u64) {
    let spread = u128::from(value) << (8 * (at & 3));
    for (i, word) in words.as_mut().iter_mut().enumerate() {
        *word ^= match i as i32 - (at >> 2) {
            0 => spread as u32,
            1 => (spread >> 32) as u32,
            2 => (spread >> 64) as u32,
            _ => 0,
        };
    }
}
