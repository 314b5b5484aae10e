//! The values of polynomials at points of an extension.

use hashgrove_kernels::abi::Scalar;
use hashgrove_kernels::with_extension;

use super::{check_extends, point_outside};
use crate::backend::{Columns, Evaluation, Memory, Roots};
use crate::types::error::require;
use crate::{Domain, Extension, Matrix, Pending, Pipeline, Result};

impl<'p> Pipeline<'p> {
    /// Evaluates polynomials at `points`, which are elements of `extension`, back to back.
    ///
    /// Each column of each matrix holds the values on `on` of a polynomial of degree below `on.size()`. The result has
    /// a list for each matrix: an element for each column at the first point, then at the second, and so on.
    ///
    /// All the matrices share a few launches and one copy, and are read once for every two points. They may have any
    /// layout, but one that is column-major or in another row order than the first is copied.
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Extension, Field, Layout, Rows};
    ///
    /// // 3 + 2x is 5 at 1, and 1 at -1.
    /// let (rows, on) = (Rows::row_major(Field::Goldilocks, &[5u64, 1], 2, 1), Domain::plonky3(Field::Goldilocks, 1)?);
    /// let values = Device::auto().pipeline(|pipeline| {
    ///     let matrix = pipeline.upload(rows, Layout::default())?;
    ///     let values = pipeline.evaluate_at(&[&matrix], on, Extension::Goldilocks2, &[10, 4])?;
    ///     pipeline.wait(values)
    /// })?;
    /// assert_eq!(values, [[23, 8]]);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no matrix or no point, the fields differ, a matrix does not have
    /// a row for each point of `on`, or a point is not canonical or lies on `on`. See also
    /// [when errors appear](Pipeline#when-errors-appear).
    pub fn evaluate_at(
        &mut self,
        matrices: &[&Matrix],
        on: Domain,
        extension: Extension,
        points: &[u64],
    ) -> Result<Pending<'p, Vec<Vec<u64>>>> {
        let field = extension.field();
        let degree = extension.degree();
        require!(!matrices.is_empty(), "there is no matrix to evaluate");
        require!(!points.is_empty(), "there is no point to evaluate at");
        check_extends(extension, on)?;
        extension.check_elements("the points", points, points.len().div_ceil(degree))?;
        let scalar = |point| with_extension!(extension.id(), |E| point_outside::<E>(on, point).map(Scalar::of));
        let points = points.chunks(degree).map(scalar).collect::<Result<Vec<_>>>()?;

        let order = matrices[0].layout().order;
        let mut inputs = Vec::new();
        for (i, matrix) in matrices.iter().enumerate() {
            inputs.push(self.values_on(format_args!("matrix {i}"), matrix, on, order)?);
        }
        let columns = inputs.iter().map(|matrix| Ok(Columns { rows: self.view(matrix)?, width: matrix.width() }));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let job = Evaluation { extension, roots: Roots::of(on, order), matrices: &columns, points: &points };
        let memory = self.step(|backend| backend.evaluate_at(&job))?;

        let element_len = degree * field.element_len();
        let parts: Vec<_> = inputs.iter().map(|input| (input.width() * element_len, input.layout().encoding)).collect();
        let len = points.len() * job.width() * element_len;
        Ok(self.pending(memory, Memory::view, move |_, bytes| {
            let mut rest = &bytes[..len];
            let mut values = vec![Vec::new(); parts.len()];
            for (i, &(part_len, encoding)) in parts.iter().enumerate().cycle() {
                let Some(part) = rest.split_off(..part_len) else { break };
                values[i].extend(field.numbers(part, encoding));
            }
            Ok(values)
        }))
    }
}
