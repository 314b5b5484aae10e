//! One round of FRI.

use hashgrove_kernels::abi::Scalar;
use hashgrove_kernels::{field, with_extension};

use super::{check_extends, element, recode, unshift};
use crate::backend::{Folding, MatrixShape, Roots};
use crate::types::error::require;
use crate::{Domain, Extension, Matrix, Pipeline, Result};

impl Pipeline<'_> {
    /// One FRI round, of arity `k = 2^log_arity`, with the challenge `beta`.
    ///
    /// `values` is one column of `extension`: the values on `on` of `f(x) = f_0(x^k) + x f_1(x^k) + ...`, a sum of `k`
    /// terms. The result holds `f_0 + beta f_1 + beta^2 f_2 + ...` at the `k`th powers of those points. It is
    /// row-major, with the row order and encoding of `values`.
    ///
    /// `plus` is a matrix of the result's shape and an extension element. Their product is added in the same pass,
    /// which is how the reduced openings of shorter matrices join in.
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Extension, Field, Layout, Rows};
    ///
    /// // 3 + 2x is 5 at 1, and 1 at -1.
    /// let rows = Rows::row_major(Field::Goldilocks, &[5u64, 0, 1, 0], 2, 2);
    /// let folded = Device::auto().pipeline(|pipeline| {
    ///     let (values, on) = (pipeline.upload(rows, Layout::default())?, Domain::plonky3(Field::Goldilocks, 1)?);
    ///     pipeline.fold(&values, on, Extension::Goldilocks2, 1, &[10, 4], None)
    /// })?;
    /// assert_eq!(folded.to_vec(Layout::default())?, [23u64, 8].map(u64::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless the arity is from 2 to `on.size()`, the fields agree, each matrix is
    /// one column of `extension` with the right height, and each scalar is one canonical element. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn fold(
        &mut self,
        values: &Matrix,
        on: Domain,
        extension: Extension,
        log_arity: u32,
        beta: &[u64],
        plus: Option<(&Matrix, &[u64])>,
    ) -> Result<Matrix> {
        let field = on.field();
        let log_size = on.log_size();
        check_extends(extension, on)?;
        require!(
            (1..=log_size).contains(&log_arity),
            "2^{log_size} values cannot be folded by 2^{log_arity}: the arity is from 2 to their number"
        );
        extension.check_elements("beta", beta, 1)?;
        plus.map_or(Ok(()), |(_, factor)| extension.check_elements("the factor", factor, 1))?;

        let layout = values.layout();
        let degree = extension.degree();
        let mut column_on = |what, matrix: &Matrix, on| {
            let width = matrix.width();
            require!(width == degree, "{what} has {width} columns, but one column of {extension} is {degree}");
            self.values_on(what, matrix, on, layout.order)
        };
        let values = column_on("the matrix to fold", values, on)?;
        let powers = Domain::new(field, log_size - log_arity, field.power(on.generator(), 1 << log_arity))?;
        let addend =
            plus.map(|(addend, _)| column_on("the matrix to add after folding", addend, powers)).transpose()?;

        let (beta, factor) = with_extension!(extension.id(), |E| {
            type F = <E as field::Extension>::Base;
            let factor = plus.map(|(addend, factor)| {
                Scalar::of(element::<E>(factor) * recode::<F>(addend.layout().encoding, layout.encoding))
            });
            (Scalar::of(element::<E>(beta) * unshift::<F>(on)), factor)
        });
        let plus = addend.as_ref().map(|addend| self.view(addend)).transpose()?.zip(factor);
        let roots = Roots::of(on, layout.order);
        let job = Folding { extension, roots, values: self.view(&values)?, log_arity, beta, plus };
        let memory = self.step(|backend| backend.fold(&job))?;
        Ok(self.matrix(memory, MatrixShape { height: powers.size(), ..values.shape() }))
    }
}
