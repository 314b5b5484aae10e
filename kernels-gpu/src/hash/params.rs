//! How a hash's parameters become plain words, and come back.

use core::slice;

use bytemuck::Pod;

use super::blocks::{BlockHash, Midstate};

mod sealed {
    pub trait Sealed {}
}

/// What a caller may choose about a hash: a midstate, or round constants.
///
/// Any bytes are safe to read as such a type, but some may be out of range. It has no padding if
/// [`Self::checked`] compiles. The trait is sealed, so unsafe code can rely on both facts.
pub trait Params: Copy + 'static + sealed::Sealed {
    /// The parameters, once they are known to be in range.
    ///
    /// # Panics
    ///
    /// If they are not.
    fn checked(&self) -> &Self;

    /// The bytes of the parameters.
    fn as_bytes(&self) -> &[u8] {
        // SAFETY: there is no padding, so every byte is initialised.
        unsafe { slice::from_raw_parts(core::ptr::from_ref(self.checked()).cast(), size_of::<Self>()) }
    }

    /// The parameters at the start of `words`.
    ///
    /// # Panics
    ///
    /// If the words are too few, or the parameters are out of range.
    fn in_words(words: &[u64]) -> &Self {
        const { assert!(align_of::<Self>() <= align_of::<u64>()) };
        let words = &words[..size_of::<Self>().div_ceil(8)];
        // SAFETY: the words are large and aligned enough, and any bytes are a `Self`.
        unsafe { &*words.as_ptr().cast::<Self>() }.checked()
    }

    /// As [`Self::in_words`], to change them.
    ///
    /// # Panics
    ///
    /// Likewise.
    fn in_words_mut(words: &mut [u64]) -> &mut Self {
        Self::in_words(words);
        // SAFETY: `in_words` checked the size and alignment. With no padding, a write leaves the words initialised.
        unsafe { &mut *words.as_mut_ptr().cast() }
    }
}

impl<T: Pod> sealed::Sealed for T {}

impl<T: Pod> Params for T {
    fn checked(&self) -> &Self {
        self
    }
}

impl<H: BlockHash> sealed::Sealed for Midstate<H> {}

impl<H: BlockHash> Params for Midstate<H> {
    fn checked(&self) -> &Self {
        // Its parts are all `Pod`: a state, a block and two lengths.
        const { assert!(size_of::<Self>() == size_of::<H::State>() + size_of::<H::Block>() + 16) };
        let pending = self.pending_bytes();
        let block = size_of::<H::Block>() as u64;
        assert!(pending <= block, "a midstate is out of range: {pending} bytes are pending, and a block has {block}");
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::sha1::Sha1;

    /// SHA-1's state takes three words and its block eight. The pending length comes next.
    fn with_pending(bytes: u64) -> [u64; 13] {
        core::array::from_fn(|i| if i == 11 { bytes } else { 0 })
    }

    #[test]
    fn a_midstate_may_hold_a_whole_block() {
        let words = with_pending(64);
        assert_eq!(Midstate::<Sha1>::in_words(&words).as_bytes(), bytemuck::bytes_of(&words));
    }

    #[test]
    #[should_panic(expected = "65 bytes are pending, and a block has 64")]
    fn a_midstate_may_not_hold_more() {
        Midstate::<Sha1>::in_words_mut(&mut with_pending(65));
    }
}
