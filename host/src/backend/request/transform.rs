//! A transform of every column of a matrix.

use super::MatrixShape;
use crate::{Domain, Encoding, RowOrder};

/// A transform from a row-major matrix in natural order to one in bit-reversed order.
#[derive(Clone, Copy)]
pub struct Transform {
    /// The input. Its height is a power of two.
    pub input: MatrixShape,
    /// The domain of the values, which is at least as large.
    pub domain: Domain,
    /// The encoding of the result.
    pub encoding: Encoding,
}

impl Transform {
    /// A transform that keeps the encoding.
    pub fn new(input: MatrixShape, domain: Domain) -> Self {
        Self { input, domain, encoding: input.layout.encoding }
    }

    /// The factor that turns the input's words into the result's. A transform is linear, so this joins its other factors.
    pub fn recoding(&self) -> u64 {
        self.input.field.recoding(self.input.layout.encoding, self.encoding)
    }

    /// The result, which has a row for each point of the domain.
    pub fn output(&self) -> MatrixShape {
        let layout = self.input.layout.order(RowOrder::BitReversed).encoding(self.encoding);
        MatrixShape { height: self.domain.size(), layout, ..self.input }
    }
}
