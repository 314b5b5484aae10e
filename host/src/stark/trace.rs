//! Where a matrix comes from, and its way to the device.

use std::fmt;

use super::{Attempt, Columns};
use crate::backend::Memory;
use crate::fill::{Filling, Multiplicities};
use crate::ops::poly::{Bands, HostColumns};
use crate::types::error::require;
use crate::{Domain, Error, Field, Hash, Layout, Major, Matrix, Pipeline, Result, RowOrder, Rows};

/// A matrix of values, wherever it lies.
#[derive(Clone)]
pub enum Trace<'a> {
    /// Rows on the host or on the device. They are copied.
    Rows(Rows<'a>),
    /// Columns that lie apart on the host.
    Columns(Columns<'a>),
    /// A matrix on the device. It is read where it lies, and overwritten only if nothing shares it.
    Matrix(Matrix),
    /// A filler with its inputs. If it counts into other traces, they all go through [`fill_traces`] first.
    Filled(Filling<'a>),
}

impl Trace<'_> {
    /// The field of the elements.
    #[expect(clippy::missing_panics_doc, reason = "every constructor of `Rows` takes a field")]
    pub fn field(&self) -> Field {
        self.with_rows(|rows| rows.0.field).expect("rows have a field")
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.with_rows(|rows| rows.0.count)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.with_rows(|rows| rows.0.len / rows.0.element_len())
    }

    /// Whether it is in a GPU's memory.
    pub fn is_on_gpu(&self) -> bool {
        self.with_rows(|rows| rows.0.is_on_gpu())
    }

    fn with_rows<T>(&self, read: impl FnOnce(&Rows) -> T) -> T {
        match self {
            Self::Rows(rows) => read(rows),
            Self::Columns(columns) => read(&columns.rows()),
            Self::Matrix(matrix) => read(&matrix.rows()),
            Self::Filled(filling) => read(&blank_rows(filling.field(), filling.height(), filling.width())),
        }
    }

    /// Numbers that are equal for two traces of one width if their proofs take the same memory.
    pub fn memory_shape(&self) -> Vec<usize> {
        let route = match self {
            Self::Rows(_) | Self::Columns(_) => vec![self.is_on_gpu().into()],
            Self::Matrix(_) => vec![2],
            Self::Filled(filling) => [vec![3], filling.memory_shape()].concat(),
        };
        [vec![self.height()], route].concat()
    }

    /// The trace on the device. One that is copied there gets `layout`.
    fn into_matrix(self, pipeline: &mut Pipeline, layout: Layout) -> Result<Matrix> {
        let rows = match self {
            Self::Rows(rows) => rows,
            Self::Columns(columns) => columns.rows(),
            Self::Matrix(matrix) => return Ok(matrix),
            Self::Filled(_) => return fill_traces(pipeline, vec![self])?.remove(0).into_matrix(pipeline, layout),
        };
        tracing::info_span!("upload").in_scope(|| pipeline.upload(rows, layout))
    }
}

/// Runs the fillers among the traces of one proof, and adds their counts to the lookup tables. Each trace that this makes or
/// changes becomes a [`Trace::Matrix`], and the others stay where they are.
pub fn fill_traces<'a>(pipeline: &mut Pipeline, mut traces: Vec<Trace<'a>>) -> Result<Vec<Trace<'a>>> {
    let mut all_counts = Vec::new();
    for index in 0..traces.len() {
        let Trace::Filled(filling) = &traces[index] else { continue };
        let filled = check_counted(filling, &traces).and_then(|()| pipeline.fill(filling));
        let filled = filled.map_err(|error| match error {
            Error::Invalid(message) if traces.len() > 1 => Error::Invalid(format!("table {index}: {message}")),
            error => error,
        })?;
        traces[index] = Trace::Matrix(filled.trace);
        all_counts.extend(filled.counts);
    }
    for (Multiplicities { table, column, .. }, counts) in all_counts {
        let matrix = traces.remove(table).into_matrix(pipeline, counts.layout())?;
        traces.insert(table, Trace::Matrix(pipeline.add_to_column(matrix, column, &counts)?));
    }
    Ok(traces)
}

/// Refuses a filler that counts into a column that the traces lack.
fn check_counted(filling: &Filling, traces: &[Trace]) -> Result<()> {
    for &Multiplicities { table, column, height } in filling.counted() {
        require!(table < traces.len(), "the filler counts into table {table}, but there are {} traces", traces.len());
        let target = &traces[table];
        require!(
            column < target.width() && height == target.height() && filling.field() == target.field(),
            "the filler counts into column {column} of {height} rows over {}, but table {table} has {} columns of {} rows over {}",
            filling.field(),
            target.width(),
            target.height(),
            target.field()
        );
    }
    Ok(())
}

/// Rows of zeros that take no memory on the host, for a warm-up or a dry run. They go the way of a row-major matrix.
pub fn blank_rows(field: Field, height: usize, width: usize) -> Rows<'static> {
    Rows::blank(field, height, width, Major::Row)
}

impl Attempt<'_, '_> {
    /// The trace on the device.
    pub fn upload(&mut self, trace: Trace) -> Result<Matrix> {
        trace.into_matrix(self.pipeline, self.trace_layout())
    }

    /// The LDE of a large trace on the host, made a band of columns at a time while the next bands cross the bus. It comes
    /// with its leaves, if `hash` can take rows in such parts. `None` means that the trace does not suit bands.
    pub(super) fn extend_in_bands(
        &mut self,
        trace: &Trace,
        on: Domain,
        hash: Option<&Hash>,
    ) -> Result<Option<(Matrix, Option<Memory>)>> {
        let columns = match trace {
            Trace::Rows(rows) => HostColumns::InRows(rows),
            Trace::Columns(columns) => HostColumns::Apart(columns.width(), &|range| columns.band(range)),
            Trace::Matrix(_) | Trace::Filled(_) => return Ok(None),
        };
        let to = self.spec.lde_domain(on.log_size())?;
        let layout = self.trace_layout();
        self.pipeline.lde_in_bands(Bands { columns, layout, from: on, to, hash, band_width: None })
    }

    /// The subgroup that has a point for each row of `trace`.
    pub(super) fn domain_of(&self, trace: &Trace) -> Result<Domain> {
        let height = trace.height();
        require!(height.is_power_of_two(), "the trace has {height} rows, which is not a power of two");
        self.spec.subgroup(height.ilog2())
    }

    fn trace_layout(&self) -> Layout {
        Layout::default().order(RowOrder::Natural).encoding(self.spec.encoding)
    }
}

impl fmt::Debug for Trace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("height", &self.height()).field("width", &self.width()).finish_non_exhaustive()
    }
}
