//! Reducing claims about many polynomials to one column, whose low degree FRI then proves.

use hashgrove_kernels::abi::Scalar;
use hashgrove_kernels::{field, with_extension};

use super::{check_extends, element, point_outside, recode, unit, unshift};
use crate::backend::{Columns, Fraction, MatrixShape, Reduction, Roots};
use crate::types::error::require;
use crate::types::extension::weighted_sum;
use crate::{Domain, Encoding, Extension, Matrix, Pipeline, Result};

/// A matrix, and the values that its columns' polynomials are claimed to have at some points. It is the input of
/// [`Pipeline::reduce_openings`], which has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Opening<'a> {
    matrix: &'a Matrix,
    weights: &'a [u64],
    claims: Vec<Claim<'a>>,
}

#[derive(Clone, Debug)]
struct Claim<'a> {
    point: &'a [u64],
    values: &'a [u64],
    factor: &'a [u64],
}

impl<'a> Opening<'a> {
    /// An opening at no point yet. `weights` has an extension element for each column of `matrix`.
    pub fn new(matrix: &'a Matrix, weights: &'a [u64]) -> Self {
        Self { matrix, weights, claims: Vec::new() }
    }

    /// Adds the claim that the columns have `values` at `point`, an extension element each. At this point every weight
    /// is multiplied by the extension element `factor`.
    pub fn at(mut self, point: &'a [u64], values: &'a [u64], factor: &'a [u64]) -> Self {
        self.claims.push(Claim { point, values, factor });
        self
    }

    fn check(&self, index: usize, extension: Extension) -> Result<()> {
        let check =
            |what, numbers, count| extension.check_elements(&format!("{what} of opening {index}"), numbers, count);
        require!(!self.claims.is_empty(), "opening {index} has no point; give it one with `at`");
        check("the weights", self.weights, self.matrix.width())?;
        self.claims.iter().try_for_each(|claim| {
            check("a point", claim.point, 1)?;
            check("the values", claim.values, self.matrix.width())?;
            check("a factor", claim.factor, 1)
        })
    }
}

impl Pipeline<'_> {
    /// The DEEP composition of `openings`, whose matrices hold values on `on`. Its value at the point `x` is the sum,
    /// over the openings, their points `z` and their columns `c`, of
    ///
    /// ```text
    /// factor * weights[c] * (matrix[x][c] - values[c]) / (x - z)
    /// ```
    ///
    /// The result is one column of `extension`. It is row-major, with the row order and encoding of the first matrix.
    /// The matrices may have any layout, but one that is column-major or in another row order is copied.
    ///
    /// ```
    /// use hashgrove::{Device, Domain, Extension, Field, Layout, Opening, Rows};
    ///
    /// // 3 + 2x is 5 at 1, 1 at -1, and 23 at 10. So the quotient is 2, and its weight is 1 + 4X.
    /// let (rows, on) = (Rows::row_major(Field::Goldilocks, &[5u64, 1], 2, 1), Domain::plonky3(Field::Goldilocks, 1)?);
    /// let reduced = Device::auto().pipeline(|pipeline| {
    ///     let matrix = pipeline.upload(rows, Layout::default())?;
    ///     let opening = Opening::new(&matrix, &[1, 4]).at(&[10, 0], &[23, 0], &[1, 0]);
    ///     pipeline.reduce_openings(&[opening], on, Extension::Goldilocks2)
    /// })?;
    /// assert_eq!(reduced.to_vec(Layout::default())?, [2u64, 8, 2, 8].map(u64::to_le_bytes).concat());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if there is no opening or one has no point, the fields differ, a matrix does
    /// not have a row for each point of `on`, a list has the wrong length or is not canonical, or a point lies on
    /// `on`. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn reduce_openings(&mut self, openings: &[Opening], on: Domain, extension: Extension) -> Result<Matrix> {
        require!(!openings.is_empty(), "there is no opening to reduce");
        check_extends(extension, on)?;
        let order = openings[0].matrix.layout().order;
        let mut inputs = Vec::new();
        for (i, opening) in openings.iter().enumerate() {
            opening.check(i, extension)?;
            inputs.push(self.values_on(format_args!("the matrix of opening {i}"), opening.matrix, on, order)?);
        }

        let shape = MatrixShape { width: extension.degree(), ..inputs[0].shape() };
        let mut job = Reduction { extension, roots: Roots::of(on, order), matrices: Vec::new(), fractions: Vec::new() };
        for (opening, input) in openings.iter().zip(&inputs) {
            let columns = Columns { rows: self.view(input)?, width: input.width() };
            with_extension!(extension.id(), |E| add::<E>(&mut job, opening, columns, on, shape.layout.encoding))?;
        }
        job.fractions.iter_mut().for_each(|fraction| fraction.factors.resize(openings.len(), Scalar::default()));
        let memory = self.step(|backend| backend.reduce_openings(&job))?;
        Ok(self.matrix(memory, shape))
    }
}

/// Adds an opening to a job whose result is in `encoding`. Claims at one point share a fraction.
fn add<'a, E: field::Extension>(
    job: &mut Reduction<'a>,
    opening: &Opening,
    columns: Columns<'a>,
    on: Domain,
    encoding: Encoding,
) -> Result<()> {
    let index = job.matrices.len();
    let weights = opening.weights.chunks(E::DEGREE).map(element).collect::<Vec<E>>();
    let increase = |sum: &mut Scalar, term: E| *sum = Scalar::of(sum.get::<E>() + term);
    for claim in &opening.claims {
        let point = point_outside::<E>(on, claim.point)?;
        let fractions = &mut job.fractions;
        let at = fractions.iter().position(|fraction| fraction.point.get::<E>() == point).unwrap_or(fractions.len());
        if at == fractions.len() {
            fractions.push(Fraction { factors: Vec::new(), offset: Scalar::default(), point: Scalar::of(point) });
        }
        // Each denominator is divided by the shift, so each numerator is too.
        let factor = element::<E>(claim.factor) * unshift::<E::Base>(on);
        let Fraction { factors, offset, .. } = &mut fractions[at];
        factors.resize(index + 1, Scalar::default());
        increase(&mut factors[index], factor * recode::<E::Base>(opening.matrix.layout().encoding, encoding));
        increase(offset, weighted_sum(&weights, claim.values) * factor * unit::<E::Base>(encoding));
    }
    job.matrices.push((columns, weights.into_iter().map(Scalar::of).collect()));
    Ok(())
}
