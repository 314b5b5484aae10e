//! Opening commitments to polynomials: values at a point, their reduction to one column, FRI folding, and the answers
//! to queries. This file has the checks and conversions that they share.

mod at_point;
mod fold;
mod gather;
mod reduce;

use std::fmt::Display;

pub use gather::Gathered;
use hashgrove_kernels::field::{self, Field};
pub use reduce::Opening;

use crate::types::error::require;
use crate::types::extension::element;
use crate::{Domain, Encoding, Extension, Major, Matrix, Pipeline, Result, RowOrder};

impl Pipeline<'_> {
    /// `matrix`, row-major and in `order`, if it has a row for each point of `on`. `what` names it.
    fn values_on(&mut self, what: impl Display, matrix: &Matrix, on: Domain, order: RowOrder) -> Result<Matrix> {
        let field = matrix.field();
        let height = matrix.height();
        require!(field == on.field(), "{what} is over {field}, but the domain is in {}", on.field());
        require!(height == on.size(), "{what} has {height} rows, but the domain has {} points", on.size());
        self.rearrange(matrix.clone(), matrix.layout().major(Major::Row).order(order))
    }
}

fn check_extends(extension: Extension, on: Domain) -> Result<()> {
    require!(extension.field() == on.field(), "{extension} does not extend {}, the field of the domain", on.field());
    Ok(())
}

/// The inverse of the domain's shift. It moves the domain to the subgroup that the back ends work on.
fn unshift<F: Field>(on: Domain) -> F {
    F::new(on.shift()).inverse()
}

/// `point` over the domain's shift. The formulas divide by its distance from each point of `on`, so it must be none.
fn point_outside<E: field::Extension>(on: Domain, point: &[u64]) -> Result<E> {
    let unshifted = element::<E>(point) * unshift::<E::Base>(on);
    require!(
        unshifted.pow(on.size() as u64) != E::ONE,
        "the point {point:?} is one of the {} points of the domain; choose one outside it",
        on.size()
    );
    Ok(unshifted)
}

/// Kernels read every word as Montgomery, so a canonical 1 reads as 1/R. This gives that factor.
fn unit<F: Field>(encoding: Encoding) -> F {
    if encoding == Encoding::Montgomery { F::ONE } else { F::from_raw(1) }
}

/// [`crate::Field::recoding`], as an element.
pub(super) fn recode<F: Field>(from: Encoding, to: Encoding) -> F {
    F::new(crate::Field::of(F::ID).recoding(from, to))
}
