//! Where a trace lies.

use std::borrow::Cow;

use hashgrove::fill::Filling;
use hashgrove::stark::{self, blank_rows, fill_traces};
use hashgrove::{Device, Matrix, Pipeline, Result, RowOrder, Rows};

use super::Element;
use super::convert::element::{dense_rows, download, host_encoding, layout};
use super::p3::matrix::dense::RowMajorMatrix;
use crate::require;

/// A trace, wherever it lies. Each kind converts into this, as does a [`PinnedTrace`](super::PinnedTrace). A proof changes none.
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
    /// A filler with its inputs. The prover makes the trace, and adds its counts to the other traces of the proof.
    Filled(Filling<'a>),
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

impl<'a, F> From<Filling<'a>> for Trace<'a, F> {
    fn from(filling: Filling<'a>) -> Self {
        Self::Filled(filling)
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
            Self::Filled(filling) => stark::Trace::Filled(filling.clone()),
        }
    }

    /// The trace as Plonky3's matrix, unless it is a filler's.
    fn on_host(&self, device: &Device, is_secret: bool) -> Result<Option<Cow<'a, RowMajorMatrix<F>>>> {
        let copy = |pipeline: &mut Pipeline| {
            let matrix = match self {
                Self::Host(matrix) => return Ok(Some(Cow::Borrowed(*matrix))),
                Self::Filled(_) => return Ok(None),
                Self::Rows(rows) => pipeline.upload(rows.clone(), layout::<F>())?,
                Self::Matrix(matrix) => {
                    pipeline.rearrange((*matrix).clone(), matrix.layout().order(RowOrder::Natural))?
                }
            };
            Ok(Some(Cow::Owned(download(pipeline, matrix)?)))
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

/// The traces of one proof as Plonky3's matrices, for the stock prover or a debugger. The CPU runs the fillers, and adds their
/// counts to the lookup tables.
///
/// # Errors
///
/// [`Invalid`](hashgrove::Error::Invalid) for a trace over another field, and as for
/// [`Pipeline::fill`](hashgrove::Pipeline::fill).
pub fn fill_on_host<'a, F: Element>(
    traces: impl IntoIterator<Item: Into<Trace<'a, F>>>,
) -> Result<Vec<RowMajorMatrix<F>>> {
    let traces: Vec<Trace<F>> = traces.into_iter().map(Into::into).collect();
    for field in traces.iter().map(|trace| trace.source().field()) {
        require!(field == F::FIELD, "a trace is over {field}, but the matrices are over {}", F::FIELD);
    }
    Ok(on_host(&traces, &Device::cpu(), false)?.into_iter().map(Cow::into_owned).collect())
}

/// As [`fill_on_host`]. A trace on the GPU is read from `device`, which clears its copies if the proof `is_secret`.
pub(super) fn on_host<'a, F: Element>(
    traces: &[Trace<'a, F>],
    device: &Device,
    is_secret: bool,
) -> Result<Vec<Cow<'a, RowMajorMatrix<F>>>> {
    let given = traces.iter().map(|trace| trace.on_host(device, is_secret)).collect::<Result<Vec<_>>>()?;
    let made = Device::cpu().pipeline(|pipeline| {
        let sources = traces.iter().zip(&given).map(|(trace, matrix)| match matrix {
            Some(matrix) => stark::Trace::Rows(dense_rows(matrix)),
            None => trace.source(),
        });
        let sources = fill_traces(pipeline, sources.collect())?;
        let each = sources.into_iter().map(|source| match source {
            stark::Trace::Matrix(matrix) => download(pipeline, matrix).map(Some),
            _ => Ok(None),
        });
        each.collect::<Result<Vec<_>>>()
    })?;
    Ok(made.into_iter().zip(given).filter_map(|(made, given)| made.map(Cow::Owned).or(given)).collect())
}

/// Whether the stock prover is done with these traces before a GPU's launches are.
pub(super) fn are_small<F: Element>(traces: &[Trace<F>]) -> bool {
    const LEAST_ROWS: usize = 1 << 7;
    const LEAST_CELLS: usize = 1 << 12;
    let sources = || traces.iter().map(Trace::source);
    let rows: usize = sources().map(|source| source.height()).sum();
    let cells: usize = sources().map(|source| source.height().saturating_mul(source.width())).sum();
    rows < LEAST_ROWS
        && cells < LEAST_CELLS
        && traces.iter().all(|trace| matches!(trace, Trace::Host(_) | Trace::Filled(_)))
}
