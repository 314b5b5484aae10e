//! A filler as the back ends see it, and one trace that it is to make.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::{Listing, MatrixShape};
use crate::{Encoding, Error, Field, Layout};

/// Given the number of an input, writes its rows over zeros, and adds to the counts.
type FillInput = dyn Fn(&FillJob, usize, &mut [u8], &[AtomicU64]) -> Option<OutOfRange> + Send + Sync;

/// A filler, for the CPU and for the driver to compile.
pub struct FillCode {
    pub field: Field,
    pub width: usize,
    pub rows_per_input: usize,
    /// Whether the padding rows are those of inputs of zeros. Otherwise they are zeros.
    pub fills_padding: bool,
    pub input_bytes: usize,
    /// The words that one row passes to the next.
    pub state_words: usize,
    /// The entries of all the lookup tables that it counts into.
    pub count_words: usize,
    /// The tables that the listing reads, back to back.
    pub constants: Vec<u64>,
    /// There is none if the filler is too large to compile.
    pub listing: Option<Arc<Listing>>,
    pub on_host: Box<FillInput>,
}

/// A trace to fill. Its height has room for the rows of all its inputs.
#[derive(Clone, Copy)]
pub struct FillJob<'a> {
    pub code: &'a FillCode,
    pub inputs: &'a [u8],
    pub input_count: usize,
    pub height: usize,
}

impl FillJob<'_> {
    pub fn output(&self) -> MatrixShape {
        let layout = Layout::default().encoding(Encoding::Montgomery);
        MatrixShape { field: self.code.field, height: self.height, width: self.code.width, layout }
    }

    /// The rows that the filler runs on. The rest are zeros.
    pub fn filled_rows(&self) -> usize {
        if self.code.fills_padding { self.height } else { self.input_count * self.code.rows_per_input }
    }

    /// The bytes of an input. One that pads the trace has none.
    pub fn input(&self, index: usize) -> &[u8] {
        let len = self.code.input_bytes;
        self.inputs.get(index * len..(index + 1) * len).unwrap_or_default()
    }
}

/// The first index of a filler that was out of range. Both back ends go on with entry 0 in its place.
pub struct OutOfRange {
    pub row: usize,
    /// It names the input.
    pub message: String,
}

impl OutOfRange {
    pub fn into_error(self) -> Error {
        Error::Invalid(self.message)
    }
}
