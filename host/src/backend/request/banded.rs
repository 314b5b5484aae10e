//! Extending a matrix of the host a band of columns at a time.

use std::ops::Range;

use super::{Memory, MessageView, Rearrangement};
use crate::{Domain, Hash};

/// An upload and its low-degree extension, which have passed their checks.
#[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only a GPU has a bus to overlap"))]
pub struct BandedLde<'a> {
    /// Row-major, in the host's memory.
    pub rows: &'a MessageView<'a>,
    /// What the upload makes of them: a row-major matrix in natural order.
    pub upload: Rearrangement,
    pub from: Domain,
    pub to: Domain,
    /// The columns in a band: whole blocks of any sponge, and no more than the matrix has.
    pub band_width: usize,
    pub hash: &'a Hash,
}

/// The result of a [`BandedLde`].
pub struct Extended {
    /// The extension, in bit-reversed order.
    pub matrix: Memory,
    /// The digest of each of its rows, if the hash could take them a band at a time.
    pub leaves: Option<Memory>,
}

impl BandedLde<'_> {
    /// The columns of a band. The last may have fewer than the others.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "as above"))]
    pub fn columns(&self, band: usize) -> Range<usize> {
        band * self.band_width..self.upload.from.width.min((band + 1) * self.band_width)
    }
}
