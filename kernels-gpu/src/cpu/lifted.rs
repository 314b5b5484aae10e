//! The leaves of lifted trees, one at a time.

use bytemuck::{bytes_of, pod_read_unaligned};

use super::multi_buffer::{MultiBuffer, multi_buffer};
use super::{Routines, params};
use crate::hash::lifted::Lifted;
use crate::message::{Encoded, Encoding};
use crate::word::Words;

/// See [`Lifted`]. A state travels as its bytes.
pub struct LiftedRoutines {
    /// See [`Lifted::ALIGNMENT`].
    pub alignment: usize,
    /// The size of a state.
    pub state_bytes: usize,
    /// Writes the first state, given the aligned width.
    pub start: fn(u32, &mut [u8]),
    /// Takes a row into a state, under a value.
    pub absorb_row: fn(&[u64], &[u8], Encoding, &mut [u8]),
    /// Writes the leaf of a state.
    pub leaf: fn(&[u8], &mut [u8]),
}

/// The routines of a hash that takes groups, and has lifted leaves.
pub const fn with_lifted<H: MultiBuffer + Lifted>() -> Routines {
    let lifted = LiftedRoutines {
        alignment: H::ALIGNMENT,
        state_bytes: H::Carried::BYTES,
        start: |aligned_width, state| state.copy_from_slice(bytes_of(&H::start(aligned_width))),
        absorb_row: |words, row, encoding, state| {
            let next = params::<H>(words).absorb_row(pod_read_unaligned(state), &Encoded(row, encoding));
            state.copy_from_slice(bytes_of(&next));
        },
        leaf: |state, leaf| leaf.copy_from_slice(bytes_of(&H::leaf(pod_read_unaligned(state)))),
    };
    Routines { lifted: Some(lifted), ..multi_buffer::<H>() }
}
