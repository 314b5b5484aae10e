//! The number-theoretic transform (NTT), its inverse, and the low-degree extension (LDE).

use crate::backend::{Backend, Memory, Operand, Transform};
use crate::types::error::require;
use crate::{Domain, Layout, Major, Matrix, Pipeline, Result, RowOrder};

impl Pipeline<'_> {
    /// The forward NTT: the values on `on` of each column's polynomial, whose coefficient of `x^i` is in row `i`.
    ///
    /// The domain may be larger than the matrix is tall. The input may have any layout. The result is row-major, in
    /// `order` and in the input's encoding. It is fastest from row-major, natural input to bit-reversed order;
    /// anything else costs one more pass over memory on that side.
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Field, Layout, RowOrder, Rows};
    ///
    /// // 1 + 2x at 1 and -1.
    /// let values = Device::auto().pipeline(|pipeline| {
    ///     let line = pipeline.upload(Rows::row_major(Field::BabyBear, &[1u32, 2], 2, 1), Layout::default())?;
    ///     pipeline.evaluate(line, Domain::plonky3(Field::BabyBear, 1)?, RowOrder::Natural)
    /// })?;
    /// assert_eq!(values.to_vec(Layout::default())?, [3u32, 0x7800_0000].map(u32::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the fields differ, or the height is not a power of two or exceeds the
    /// domain. [`OutOfMemory`](crate::Error::OutOfMemory) if the result does not fit. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn evaluate(&mut self, coefficients: Matrix, on: Domain, order: RowOrder) -> Result<Matrix> {
        let _span = span("evaluate", &coefficients);
        let layout = coefficients.layout().order(order);
        self.transform(coefficients, on, layout, |backend, job, input| backend.evaluate(job, input))
    }

    /// The inverse NTT: the coefficients of the polynomials that have these values on `on`, a row for each point.
    /// Layouts are as for [`Self::evaluate`].
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Field, Layout, RowOrder, Rows};
    ///
    /// // The line through (1, 7) and (-1, 3) is 5 + 2x.
    /// let line = Device::auto().pipeline(|pipeline| {
    ///     let values = pipeline.upload(Rows::row_major(Field::Goldilocks, &[7u64, 3], 2, 1), Layout::default())?;
    ///     pipeline.interpolate(values, Domain::winterfell(1)?, RowOrder::Natural)
    /// })?;
    /// assert_eq!(line.to_vec(Layout::default())?, [5u64, 2].map(u64::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::evaluate`], and the height must equal the domain's size.
    pub fn interpolate(&mut self, values: Matrix, on: Domain, order: RowOrder) -> Result<Matrix> {
        let _span = span("interpolate", &values);
        check_has_values_on(&values, on)?;
        let layout = values.layout().order(order);
        self.transform(values, on, layout, |backend, job, input| backend.interpolate(job, input))
    }

    /// The low-degree extension: the values on `to` of the polynomials that have these values on `from`.
    ///
    /// `to` is at least as large as `from`. Up to a blowup of 64 this is faster than [`Self::interpolate`] and then
    /// [`Self::evaluate`], because the coefficients are never stored. Layouts are as for those.
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Field, Hash, Layout, RowOrder, Rows};
    ///
    /// let (field, trace) = (Field::KoalaBear, (0..256 * 10).collect::<Vec<u32>>());
    /// let (from, to) = (Domain::plonky3(field, 8)?, Domain::plonky3(field, 9)?.shifted(3)?);
    /// let tree = Device::auto().pipeline(|pipeline| {
    ///     let trace = pipeline.upload(Rows::row_major(field, &trace, 256, 10), Layout::default())?;
    ///     let extended = pipeline.lde(trace, from, to, RowOrder::BitReversed)?;
    ///     let tree = pipeline.commit(Hash::POSEIDON2_KOALABEAR_16, &[extended.rows()])?;
    ///     pipeline.wait(tree)
    /// })?;
    /// assert_eq!(tree.leaf_count(), 512);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::interpolate`] on `from` and [`Self::evaluate`] on `to`.
    pub fn lde(&mut self, values: Matrix, from: Domain, to: Domain, order: RowOrder) -> Result<Matrix> {
        let layout = values.layout().order(order);
        self.lde_into(values, from, to, layout)
    }

    /// The same, into the order and the encoding of `layout`. Another encoding costs nothing.
    pub(crate) fn lde_into(&mut self, values: Matrix, from: Domain, to: Domain, layout: Layout) -> Result<Matrix> {
        let _span = span("lde", &values);
        check_has_values_on(&values, from)?;
        self.transform(values, to, layout, |backend, job, input| backend.extend(job, from, input))
    }

    /// Runs a back end's transform, with the rearrangements that it needs before and after. The result is row-major, and
    /// otherwise in `layout`.
    fn transform(
        &mut self,
        matrix: Matrix,
        domain: Domain,
        layout: Layout,
        run: impl FnOnce(&mut dyn Backend, &Transform, Operand) -> Result<Memory>,
    ) -> Result<Matrix> {
        let height = matrix.height();
        let size = domain.size();
        check_field(&matrix, domain)?;
        require!(height.is_power_of_two(), "a transform needs a power of two of rows, not {height}; pad the matrix");
        require!(height <= size, "{height} coefficients need a domain of at least as many points, not {size}");
        let natural = Layout { major: Major::Row, order: RowOrder::Natural, ..matrix.layout() };
        let matrix = self.rearrange(matrix, natural)?;
        let job = Transform { input: matrix.shape(), domain, encoding: layout.encoding };
        let result = self.consume(matrix, job.output(), |backend, input| run(backend, &job, input))?;
        self.rearrange(result, layout.major(Major::Row))
    }
}

fn span(name: &'static str, matrix: &Matrix) -> tracing::span::EnteredSpan {
    tracing::info_span!("transform", name, height = matrix.height(), width = matrix.width()).entered()
}

fn check_field(matrix: &Matrix, domain: Domain) -> Result<()> {
    let ours = matrix.field();
    let theirs = domain.field();
    require!(ours == theirs, "the matrix is over {ours}, but the domain is over {theirs}");
    Ok(())
}

fn check_has_values_on(values: &Matrix, domain: Domain) -> Result<()> {
    let height = values.height();
    let size = domain.size();
    check_field(values, domain)?;
    require!(height == size, "the matrix has {height} rows, but the domain of its values has {size} points");
    Ok(())
}
