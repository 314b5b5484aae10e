//! Extending a matrix of the host a band of columns at a time.

use std::ops::Range;

use super::{Memory, MessageView, Rearrangement};
use crate::{Domain, Hash};

/// An upload and its low-degree extension, which have passed their checks.
pub struct BandedLde<'a> {
    /// Gives these columns of the matrix, as rows on the host in the encoding of `upload.from`.
    pub band: &'a (dyn Fn(Range<usize>) -> MessageView<'a> + Sync),
    /// What the upload makes of the whole matrix: a row-major matrix in natural order.
    pub upload: Rearrangement,
    pub from: Domain,
    pub to: Domain,
    /// The columns in a band: no more than the matrix has, and with a hash whole blocks of any sponge.
    pub band_width: usize,
    /// The hash of the leaves, if any are wanted.
    pub hash: Option<&'a Hash>,
}

/// The result of a [`BandedLde`].
pub struct Extended {
    /// The LDE, in bit-reversed order.
    pub matrix: Memory,
    /// The digest of each of its rows, if the hash could take them a band at a time.
    pub leaves: Option<Memory>,
}

impl BandedLde<'_> {
    /// The columns of a band. The last may have fewer than the others.
    pub fn columns(&self, band: usize) -> Range<usize> {
        band * self.band_width..self.upload.from.width.min((band + 1) * self.band_width)
    }
}
