//! Eidos over Goldilocks elements, as `Eidos::hash_elements` and `Eidos::merge` of miden-crypto 1.0 compute it.
//!
//! | | |
//! |---|---|
//! | block | eight canonical elements; the last block is filled with zeros |
//! | compression | BLAKE3's, with the rest of its IV in place of the counter, the length and the flags |
//! | output | the top bit of each odd word is cleared, so each pair of words is a canonical element |
//! | first chaining value | a tag for the purpose, and the number of elements |
//!
//! The empty message is one block of zeros. A parent is one compression, whose tag and length are zero.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::blake3::{Cv, compress_with};
use super::blocks::Aim;
use super::sha2::IV_256 as IV;
use super::{FieldHash, Hash};
use crate::field::{Field, FieldId, Goldilocks};
use crate::message::{Encoding, Message, Pair, read_canonical};
use crate::tuning::Tuning;
use crate::word::{Words, rolled};

/// The elements in a block.
pub const BLOCK_ELEMENTS: usize = 8;
/// The tag of a message of elements.
pub const ELEMENTS_TAG: u32 = 0x0a01;
/// The tag of a leaf of a lifted tree.
pub const LEAF_TAG: u32 = 0x0b01;
/// The last four words of the compression's state.
pub const PARAMETERS: [u32; 4] = [IV[4], IV[5], IV[6], IV[7]];
/// The bits of an odd word that the output keeps.
pub const ODD_WORD_MASK: u32 = u32::MAX >> 1;

/// The first chaining value for `len` elements.
#[inline(always)]
pub const fn start(tag: u32, len: u32) -> Cv {
    [tag, IV[1], len, IV[3], 0, IV[5], 0, IV[7]]
}

#[inline(always)]
fn compress(cv: Cv, block: [u32; 16], aim: Aim) -> Cv {
    let output = compress_with(cv, block, PARAMETERS, aim);
    from_fn(|i| if i % 2 == 1 { output[i] & ODD_WORD_MASK } else { output[i] })
}

/// Compresses the blocks of `message`, of which there is at least one.
#[inline(always)]
pub fn absorb(cv: Cv, message: &(impl Message + ?Sized)) -> Cv {
    let blocks = (message.len_bytes() as usize).div_ceil(64).max(1);
    rolled(0..blocks).fold(cv, |cv, i| compress(cv, read_canonical(message, 64 * i as i64), Aim::Throughput))
}

/// `eidos`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Eidos;

impl Hash for Eidos {
    type Digest = Cv;
    const FIELD: Option<FieldId> = Some(FieldId::Goldilocks);
    const TUNING: Tuning = Tuning::light(25.0, 700.0);

    fn standard() -> Self {
        Self
    }

    #[inline(always)]
    fn hash(&self, message: &(impl Message + ?Sized)) -> Cv {
        absorb(start(ELEMENTS_TAG, (message.len_bytes() / 8) as u32), message)
    }

    #[inline(always)]
    fn merge(&self, left: Cv, right: Cv) -> Cv {
        compress(start(0, 0), Pair(left, right).read(0), Aim::Throughput)
    }
}

/// Eidos has no permutation, so a transcript grinds on one compression. The state is a chaining value in lanes 0 to 3 and
/// a block in lanes 4 to 11, and the new chaining value replaces the old.
impl FieldHash for Eidos {
    type Field = Goldilocks;
    type State = [Goldilocks; 12];

    #[inline(always)]
    fn permute(&self, state: &mut [Goldilocks; 12]) {
        let cv = compress(Goldilocks::write(&state[..4]), Goldilocks::write(&state[4..]), Aim::Throughput);
        for i in 0..4 {
            state[i] = Goldilocks::decode(cv.long(i), Encoding::Canonical);
        }
    }
}
