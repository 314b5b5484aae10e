//! Moving a matrix to a device, into another layout, and back to the host.

use std::ops::Range;

use super::matrix::check_order;
use crate::backend::{Joined, MatrixShape, MessageLayout, MessageView, Operand, Output, Rearrangement, zeros};
use crate::types::error::require;
use crate::{Field, Layout, Major, Matrix, Pipeline, Result, Rows};

/// The shape of rows that are to be uploaded into `layout`, if they make a matrix.
pub(crate) fn shape_of(rows: &MessageView, layout: Layout) -> Result<MatrixShape> {
    let field = rows.field.expect("every constructor of `Rows` takes a field");
    let height = rows.count;
    let width = rows.len / field.element_len();

    require!(rows.partition.is_none(), "partitions are a way to hash rows; give them when you commit the matrix");
    rows.check_shape(|_| Ok(()))?;
    let major = if matches!(rows.shape, MessageLayout::Columns) { Major::Column } else { Major::Row };
    let shape = MatrixShape { field, height, width, layout: layout.major(major).encoding(rows.encoding) };
    check_shape(shape)
}

fn check_shape(shape: MatrixShape) -> Result<MatrixShape> {
    let MatrixShape { height, width, .. } = shape;
    require!(height > 0 && width > 0, "a matrix needs a row and a column, but this one is {height} by {width}");
    check_order(&shape).map(|()| shape)
}

impl Pipeline<'_> {
    /// Copies `rows`, from the host or from this device, to a new matrix in `layout`.
    ///
    /// The elements are transposed and converted as `layout` asks. The rows keep their positions: `layout.order`
    /// says which order they are in already. Rows on the host have been read when this returns. [`Matrix`] has an
    /// example.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the rows are empty, partitioned or do not fit their data, or are
    /// bit-reversed and not a power of two. [`NotCanonical`](crate::Error::NotCanonical), with the row, for a
    /// canonical word that is not below the modulus; words in other encodings are reduced. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn upload(&mut self, rows: Rows<'_>, layout: Layout) -> Result<Matrix> {
        let rows = self.admit(&rows.0);
        let from = shape_of(&rows, layout)?;
        let len = from.len_bytes()?;
        let job = Rearrangement::new(from, layout);

        let is_on_gpu = self.is_on_gpu();
        let memory = self.step(|backend| match rows.view() {
            Some(view) if view.is_on_gpu() == is_on_gpu => {
                backend.rearrange(&Rearrangement { stride: rows.stride, ..job }, Operand::Shared(view))
            }
            // The words cross the bus as they lie, since the device transposes and converts them faster.
            view => {
                let (count, run_len) = from.runs();
                let runs = view.map_or(rows.clone(), |view| MessageView::strided(view, count, run_len, rows.stride));
                let mut memory = backend.allocate(len)?;
                backend.write_messages(&Joined { encoding: runs.encoding, first: 0, parts: &[runs] }, &mut memory)?;
                backend.rearrange(&job, Operand::Owned(memory))
            }
        })?;
        Ok(self.matrix(memory, job.to))
    }

    /// A new matrix of zeros. Nothing crosses the bus.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Layout};
    ///
    /// let matrix = Device::auto().pipeline(|pipeline| pipeline.zeros(Field::BabyBear, 2, 3, Layout::default()))?;
    /// assert_eq!(matrix.to_vec(Layout::default())?, [0; 24]);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no row or no column, or for bit-reversed order if the height is
    /// not a power of two. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn zeros(&mut self, field: Field, height: usize, width: usize, layout: Layout) -> Result<Matrix> {
        let shape = check_shape(MatrixShape { field, height, width, layout })?;
        let memory = self.step(|backend| backend.zeros(shape.len_bytes()?))?;
        Ok(self.matrix(memory, shape))
    }

    /// The same matrix in `layout`: transposed, reordered and converted in one pass. If it has that layout
    /// already, this costs nothing. [`Matrix::slice`] has an example.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) for bit-reversed order if the height is not a power of two. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn rearrange(&mut self, matrix: Matrix, layout: Layout) -> Result<Matrix> {
        let job = Rearrangement::new(matrix.shape(), layout);
        check_order(&job.to)?;
        if matrix.layout() == layout {
            return self.view(&matrix).map(drop).map(|()| matrix);
        }
        self.consume(matrix, job.to, |backend, from| backend.rearrange(&job, from))
    }

    /// A new matrix of the chosen columns of some matrices, side by side.
    ///
    /// It is row-major, with the row order and encoding of the first. A matrix in any other layout is copied first.
    ///
    /// ```
    /// use hashgrove::{Device, Field, Layout, Rows};
    ///
    /// let swapped = Device::auto().pipeline(|pipeline| {
    ///     let matrix = pipeline.upload(Rows::row_major(Field::BabyBear, &[1u32, 2, 3, 4], 2, 2), Layout::default())?;
    ///     pipeline.join(&[(&matrix, 1..2), (&matrix, 0..1)])
    /// })?;
    /// assert_eq!(swapped.to_vec(Layout::default())?, [2u32, 1, 4, 3].map(u32::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no matrix, their fields or heights differ, or a range is empty or
    /// outside its matrix. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn join(&mut self, parts: &[(&Matrix, Range<usize>)]) -> Result<Matrix> {
        require!(!parts.is_empty(), "there is no matrix to join");
        let first = parts[0].0.shape();
        let mut width = 0;
        for (i, (matrix, columns)) in parts.iter().enumerate() {
            require!(
                (matrix.field(), matrix.height()) == (first.field, first.height),
                "matrix {i} has {} rows over {}, but the first has {} over {}",
                matrix.height(),
                matrix.field(),
                first.height,
                first.field
            );
            require!(
                !columns.is_empty() && columns.end <= matrix.width(),
                "the range {columns:?} is empty, or not within the {} columns of matrix {i}",
                matrix.width()
            );
            width += columns.len();
        }
        let shape = MatrixShape { width, layout: first.layout.major(Major::Row), ..first };
        let size = first.field.element_len();
        let mut memory = self.step(|backend| backend.allocate(shape.len_bytes()?))?;
        let mut start = 0;
        for (matrix, columns) in parts {
            let matrix = self.rearrange((*matrix).clone(), shape.layout)?;
            let view = self.view(&matrix)?;
            let len = columns.len() * size;
            let from = view.slice(columns.start * size..view.len());
            let to = Output { memory: &mut memory, start, stride: width * size };
            self.step(|backend| backend.scatter(from, len, matrix.width() * size, to))?;
            start += len;
        }
        Ok(self.matrix(memory, shape))
    }

    /// Waits for all that is queued, and copies `matrix` as it is stored to `out`.
    ///
    /// ```
    /// use hashgrove::{Device, Encoding, Field, Layout, Rows};
    ///
    /// let mut word = [0; 8];
    /// Device::auto().pipeline(|pipeline| {
    ///     let one = Rows::row_major(Field::Goldilocks, &[1u64], 1, 1);
    ///     let one = pipeline.upload(one, Layout::default().encoding(Encoding::Montgomery))?;
    ///     pipeline.download(&one, &mut word)
    /// })?;
    /// assert_eq!(u64::from_le_bytes(word), (1 << 32) - 1);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless `out` is exactly as long as the matrix, and any error of
    /// [`wait`](Self::wait).
    pub fn download(&mut self, matrix: &Matrix, out: &mut [u8]) -> Result<()> {
        let view = self.view(matrix)?;
        require!(out.len() == view.len(), "the matrix has {} bytes, but there is room for {}", view.len(), out.len());
        self.step(|backend| backend.read(view, out))
    }
}

impl Matrix {
    /// Copies the matrix to the host in `layout`. Inside the pipeline that made it, use [`Pipeline::download`].
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if that pipeline failed or is still running, and any error of
    /// [`Pipeline::rearrange`].
    pub fn to_vec(&self, layout: Layout) -> Result<Vec<u8>> {
        let device = self.buffer().device();
        device.pipeline_on(self.is_on_gpu().then(|| device.gpu()).flatten(), |pipeline| {
            let matrix = pipeline.rearrange(self.clone(), layout)?;
            let mut bytes = zeros(self.shape().len_bytes()?)?;
            pipeline.download(&matrix, &mut bytes).map(|()| bytes)
        })
    }
}
