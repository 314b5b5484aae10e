//! Where a trace lies.

use std::borrow::Cow;

use hashgrove::stark::{self, blank_rows};
use hashgrove::{Device, Matrix, Pipeline, Result, RowOrder, Rows};

use super::Element;
use super::convert::element::{dense_rows, download, host_encoding, layout};
use super::p3::matrix::dense::RowMajorMatrix;

/// A trace, wherever it lies. Each kind converts into this, and a proof changes none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Trace<'a, F> {
    /// Plonky3's matrix, on the host.
    Host(&'a RowMajorMatrix<F>),
    /// Rows in any layout, on the host or in a [`Buffer`](hashgrove::Buffer) on the device. That may be one that
    /// [`Device::borrow`] made of memory that other CUDA code owns.
    Rows(Rows<'a>),
    /// A matrix on the device. It is extended from where it lies, with no copy.
    Matrix(&'a Matrix),
}

impl<'a, F> From<&'a RowMajorMatrix<F>> for Trace<'a, F> {
    fn from(matrix: &'a RowMajorMatrix<F>) -> Self {
        Self::Host(matrix)
    }
}

impl<'a, F> From<Rows<'a>> for Trace<'a, F> {
    fn from(rows: Rows<'a>) -> Self {
        Self::Rows(rows)
    }
}

impl<'a, F> From<&'a Matrix> for Trace<'a, F> {
    fn from(matrix: &'a Matrix) -> Self {
        Self::Matrix(matrix)
    }
}

impl<'a, F: Element> Trace<'a, F> {
    /// Zeros that take no memory, and go the way of a matrix on the host.
    pub(super) fn blank(height: usize, width: usize) -> Self {
        Self::Rows(blank_rows(F::FIELD, height, width).encoding(host_encoding::<F>()))
    }

    pub(super) fn source(&self) -> stark::Trace<'a> {
        match self {
            Self::Host(matrix) => stark::Trace::Rows(dense_rows(matrix)),
            Self::Rows(rows) => stark::Trace::Rows(rows.clone()),
            Self::Matrix(matrix) => stark::Trace::Matrix((*matrix).clone()),
        }
    }

    /// All that the memory of a proof depends on: the height, and the way to the device.
    pub(super) fn shape(&self) -> [usize; 3] {
        let source = self.source();
        [source.height(), source.is_on_gpu().into(), matches!(self, Self::Matrix(_)).into()]
    }

    /// The trace as Plonky3's matrix. One on the GPU is read from `device`, which clears its copies if it `is_secret`.
    pub(super) fn on_host(&self, device: &Device, is_secret: bool) -> Result<Cow<'a, RowMajorMatrix<F>>> {
        let copy = |pipeline: &mut Pipeline| match self {
            Self::Host(matrix) => Ok(Cow::Borrowed(*matrix)),
            Self::Rows(rows) => {
                let matrix = pipeline.upload(rows.clone(), layout::<F>())?;
                download(pipeline, matrix).map(Cow::Owned)
            }
            Self::Matrix(matrix) => {
                let matrix = pipeline.rearrange((*matrix).clone(), matrix.layout().order(RowOrder::Natural))?;
                download(pipeline, matrix).map(Cow::Owned)
            }
        };
        if !self.source().is_on_gpu() {
            return Device::cpu().pipeline(copy);
        }
        device.pipeline(|pipeline| {
            if is_secret {
                pipeline.keep_secret();
            }
            copy(pipeline)
        })
    }
}

/// Whether the stock prover is done with these traces before a GPU's launches are.
pub(super) fn are_small<F: Element>(traces: &[Trace<F>]) -> bool {
    const LEAST_ROWS: usize = 1 << 7;
    const LEAST_CELLS: usize = 1 << 12;
    let mut rows = 0;
    let mut cells = 0;
    for trace in traces {
        let Trace::Host(matrix) = trace else { return false };
        rows += matrix.values.len() / matrix.width;
        cells += matrix.values.len();
    }
    rows < LEAST_ROWS && cells < LEAST_CELLS
}
