//! A matrix of field elements on a device.

use std::fmt;
use std::ops::Range;

use crate::backend::{Backend, MatrixShape, Memory, MessageView, Operand, Origin, View};
use crate::types::error::require;
use crate::{Buffer, Data, Field, Layout, Major, Pipeline, Result, RowOrder, Rows};

/// Field elements on a device, made by a [`Pipeline`]. Every word is below the modulus. Clones share the memory.
///
/// An operation that takes a matrix by value may overwrite it if nothing else shares it, and otherwise leaves it
/// as it is. So pass a clone to keep one. Until its pipeline has returned, a matrix can be used only there.
///
/// ```
/// use hashgrove::{Device, Field, Layout, Major, Rows};
///
/// let rows = Rows::row_major(Field::BabyBear, &[1u32, 2, 3, 4, 5, 6], 2, 3);
/// let matrix = Device::auto().pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?;
/// let columns = matrix.to_vec(Layout::default().major(Major::Column))?;
/// assert_eq!(columns, [1u32, 4, 2, 5, 3, 6].map(u32::to_le_bytes).concat());
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone)]
pub struct Matrix {
    buffer: Buffer,
    /// The bytes of the buffer that the matrix has.
    bytes: Range<usize>,
    shape: MatrixShape,
    origin: Origin,
}

impl Matrix {
    /// The field of the elements.
    pub fn field(&self) -> Field {
        self.shape.field
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.shape.height
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.shape.width
    }

    /// How the elements lie in memory.
    pub fn layout(&self) -> Layout {
        self.shape.layout
    }

    /// Whether the elements are in a GPU's memory.
    pub fn is_on_gpu(&self) -> bool {
        self.buffer.is_on_gpu()
    }

    /// The rows in the order that they are stored in, as input to [`Pipeline::commit`] or any other hashing.
    pub fn rows(&self) -> Rows<'_> {
        let MatrixShape { field, height, width, layout } = self.shape;
        let data = Data { view: self.view(), buffer: None };
        let rows = match layout.major {
            Major::Row => Rows::row_major(field, data, height, width),
            Major::Column => Rows::column_major(field, data, height, width),
        };
        Rows(MessageView { origin: Some(&self.origin), ..rows.encoding(layout.encoding).0 })
    }

    /// The rows at these stored positions of a row-major matrix, sharing its memory.
    ///
    /// In bit-reversed order the slice is a power of two of rows, and starts at a multiple of its height. It is then
    /// every `k`th row for some `k`, again in bit-reversed order. For values on a domain, that is a smaller coset.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Layout, RowOrder, Rows};
    ///
    /// let matrix = Device::auto().pipeline(|pipeline| {
    ///     let column = Rows::row_major(Field::Goldilocks, &[0u64, 1, 2, 3], 4, 1);
    ///     let column = pipeline.upload(column, Layout::default())?;
    ///     pipeline.rearrange(column, Layout::default().order(RowOrder::BitReversed))
    /// })?;
    /// assert_eq!(matrix.slice(2..4)?.to_vec(Layout::default())?, [1u64, 3].map(u64::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a column-major matrix, or a range that is empty, outside the matrix or
    /// against that rule.
    pub fn slice(&self, rows: Range<usize>) -> Result<Self> {
        let height = self.height();
        let len = rows.len();
        require!(self.layout().major == Major::Row, "only a row-major matrix can be sliced; rearrange it first");
        require!(len > 0 && rows.end <= height, "the range {rows:?} is empty, or not within a matrix of {height} rows");
        require!(
            self.layout().order == RowOrder::Natural || (len.is_power_of_two() && rows.start.is_multiple_of(len)),
            "a slice in bit-reversed order is a power of two of rows that starts at a multiple of that, not {rows:?}"
        );
        let byte = |row: usize| self.bytes.start + row * self.shape.runs().1;
        let shape = MatrixShape { height: len, ..self.shape };
        Ok(Self { bytes: byte(rows.start)..byte(rows.end), shape, ..self.clone() })
    }

    /// The stored elements of a row-major matrix, cut into rows of `width`, sharing its memory. No element moves.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Layout, Rows};
    ///
    /// let rows = Rows::row_major(Field::BabyBear, &[0u32; 32], 8, 4);
    /// let matrix = Device::auto().pipeline(|pipeline| pipeline.upload(rows, Layout::default()))?;
    /// assert_eq!(matrix.reshape(16)?.height(), 2);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for a column-major matrix, or if the elements do not make whole rows. In
    /// bit-reversed order they must make a power of two of rows.
    pub fn reshape(&self, width: usize) -> Result<Self> {
        let count = self.height() * self.width();
        require!(self.layout().major == Major::Row, "only a row-major matrix can be reshaped; rearrange it first");
        require!(count.is_multiple_of(width), "{count} elements do not make whole rows of {width}");
        let shape = MatrixShape { height: count / width, width, ..self.shape };
        check_order(&shape)?;
        Ok(Self { shape, ..self.clone() })
    }

    pub(crate) fn shape(&self) -> MatrixShape {
        self.shape
    }

    pub(super) fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    fn view(&self) -> View<'_> {
        self.buffer.view().slice(self.bytes.clone())
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MatrixShape { field, height, width, layout } = &self.shape;
        let mut matrix = f.debug_struct("Matrix");
        matrix.field("field", field).field("height", height).field("width", width).field("layout", layout).finish()
    }
}

/// Refuses bit-reversed order for a height that has none.
pub(super) fn check_order(&MatrixShape { height, layout, .. }: &MatrixShape) -> Result<()> {
    require!(
        layout.order == RowOrder::Natural || height.is_power_of_two(),
        "bit-reversed order needs a power of two of rows, not {height}"
    );
    Ok(())
}

impl Pipeline<'_> {
    /// A matrix over all of `memory`, which this pipeline has filled.
    pub(crate) fn matrix(&self, memory: Memory, shape: MatrixShape) -> Matrix {
        let bytes = 0..memory.view().len();
        Matrix { buffer: Buffer::new(self.device(), memory), bytes, shape, origin: self.origin().clone() }
    }

    /// The bytes of `matrix`, if this pipeline may use them.
    pub(crate) fn view<'a>(&self, matrix: &'a Matrix) -> Result<View<'a>> {
        if !matrix.origin.is(self.origin()) {
            matrix.origin.check_finished()?;
        }
        Ok(matrix.view())
    }

    /// Queues an operation that turns `matrix` into one of this shape, and may overwrite it if nothing shares it.
    pub(crate) fn consume(
        &mut self,
        matrix: Matrix,
        shape: MatrixShape,
        work: impl FnOnce(&mut dyn Backend, Operand) -> Result<Memory>,
    ) -> Result<Matrix> {
        self.view(&matrix)?;
        let Matrix { buffer, bytes, .. } = matrix;
        let memory = self.step(|backend| match buffer.into_memory() {
            Ok(memory) if bytes.len() == memory.view().len() && backend.may_overwrite(&memory) => {
                work(backend, Operand::Owned(memory))
            }
            Ok(memory) => work(backend, Operand::Shared(memory.view().slice(bytes))),
            Err(buffer) => work(backend, Operand::Shared(buffer.view().slice(bytes))),
        })?;
        Ok(self.matrix(memory, shape))
    }
}
