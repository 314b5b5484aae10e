//! The instruction format.
//!
//! A GPU waits far longer for an instruction's branches and loads than for its arithmetic, so one instruction does
//! the work of several field operations.
//!
//! | bytes | arithmetic | [`Opcode::Load`] |
//! |---|---|---|
//! | 0 | the opcode | the opcode |
//! | 1 | whether the result is folded | the number of cells to store, and 16 times the number to fetch |
//! | 2, 3 | the result's slot, and a spare byte | the first two slots |
//! | 4 to 7 | the slots of `a`, `b`, `c` and `d` | the other slots |
//! | from 8 | the Montgomery words of `k0` to `k3` | the columns to fetch, as `u32` |

use core::array::from_fn;

use crate::field::{Field, FieldId};
use crate::word::Words;

/// The most cells that one [`Opcode::Load`] moves.
pub const BATCH: usize = 6;

/// As the slot of `a`, it stands for the previous result. As the slot of a result, it means that none is needed.
pub const NO_SLOT: u8 = u8::MAX;

/// What an instruction does. The last three leave the previous result as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// `(a + k0) (b + k1)`.
    Product2,
    /// `((a + k0) (b + k1) + k3) (c + k2)`.
    Product3,
    /// `k0 a + k1 b`.
    Sum2,
    /// `k0 a + k1 b + k2 c + k3 d`.
    Sum4,
    /// `a`.
    Copy,
    /// Scalar number `k0`, which is the same for every row.
    Scalar,
    /// Writes `b` to place `k0` of the spill area.
    Spill,
    /// Reads slot `b` from place `k0` of the spill area.
    Reload,
    /// Stores the cells that the previous `Load` fetched, and starts to fetch the next `Load`'s cells.
    Load,
}

/// One instruction. Only the first [`Self::len_words`] words are stored.
#[derive(Clone, Copy)]
pub struct Instruction(pub [u32; 12]);

impl Instruction {
    /// The size of a stored instruction, which is whole vectors of 16 bytes.
    #[inline(always)]
    pub const fn len_words(field: FieldId) -> usize {
        if field.element_bytes() == 4 { 8 } else { 12 }
    }

    /// Any instruction but [`Opcode::Load`].
    pub fn new(field: FieldId, opcode: Opcode, is_folded: bool, result: u8, slots: [u8; 4], k: [u64; 4]) -> Self {
        let payload = match field.element_bytes() {
            4 => from_fn(|i| k.get(i).map_or(0, |&word| word as u32)),
            _ => <[u32; 8]>::from_longs(|i| k[i]),
        };
        let [a, b, c, d] = slots;
        Self::from_parts([opcode as u8, is_folded.into(), result, 0, a, b, c, d], &payload)
    }

    /// An [`Opcode::Load`], with at most [`BATCH`] slots and as many columns.
    pub fn load(slots: &[u8], columns: &[u32]) -> Self {
        let counts = (slots.len() + 16 * columns.len()) as u8;
        let header = from_fn(|i| match i {
            0 => Opcode::Load as u8,
            1 => counts,
            _ => slots.get(i - 2).copied().unwrap_or(NO_SLOT),
        });
        Self::from_parts(header, columns)
    }

    fn from_parts(header: [u8; 8], payload: &[u32]) -> Self {
        let header = u64::from_le_bytes(header);
        Self(from_fn(|i| if i < 2 { (header >> (32 * i)) as u32 } else { payload.get(i - 2).copied().unwrap_or(0) }))
    }

    #[inline(always)]
    fn byte(&self, index: usize) -> u32 {
        self.0.word(index / 4) >> (8 * (index % 4)) & 0xff
    }

    #[inline(always)]
    pub(super) fn is(&self, opcode: Opcode) -> bool {
        self.byte(0) == opcode as u32
    }

    /// Whether its opcode is `last`, or one declared earlier.
    #[inline(always)]
    pub(super) fn is_up_to(&self, last: Opcode) -> bool {
        self.byte(0) <= last as u32
    }

    #[inline(always)]
    pub(super) fn is_folded(&self) -> bool {
        self.byte(1) != 0
    }

    #[inline(always)]
    pub(super) fn result_slot(&self) -> u32 {
        self.byte(2)
    }

    #[inline(always)]
    pub(super) fn operand_slot(&self, i: usize) -> u32 {
        self.byte(4 + i)
    }

    #[inline(always)]
    pub(super) fn constant<F: Field>(&self, i: usize) -> F {
        F::from_raw(F::ID.word(&self.0, 8 / size_of::<F>() + i))
    }

    /// `k0`, where it is a plain number.
    #[inline(always)]
    pub(super) fn index(&self) -> u32 {
        self.0[2]
    }

    /// The slot that a `Load` stores cell `i` in.
    #[inline(always)]
    pub(super) fn stored_slot(&self, i: usize) -> Option<u32> {
        ((i as u32) < self.byte(1) % 16).then_some(self.byte(2 + i))
    }

    /// The column that a `Load` fetches cell `i` from.
    #[inline(always)]
    pub(super) fn fetched_column(&self, i: usize) -> Option<u32> {
        ((i as u32) < self.byte(1) / 16).then_some(self.0.word(2 + i))
    }
}
