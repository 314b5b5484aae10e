//! Public polynomials, whose values on a coset of the trace's domain repeat.

use hashgrove::Result;
use hashgrove::air::Row;
use hashgrove::stark::{Attempt, Input, Trace};

use super::leaf::{Leaf, cells};
use crate::convert::element::{Element, F, columns_of};

/// The matrices that a program reads after the trace's segments.
pub struct PeriodicColumns {
    segment_count: usize,
    /// Each has a period, and the coefficients of polynomials in `x^(n / period)`. Those of one matrix have one length.
    matrices: Vec<(usize, Vec<Vec<F>>)>,
}

impl PeriodicColumns {
    pub fn after(segment_count: usize) -> Self {
        Self { segment_count, matrices: Vec::new() }
    }

    /// Puts a polynomial in the matrix that suits it.
    pub fn add<E: Element>(&mut self, period: usize, coefficients: &[E]) -> Vec<Leaf> {
        let mut shapes = self.matrices.iter().map(|(period, columns)| (*period, columns[0].len()));
        let index = shapes.position(|shape| shape == (period, coefficients.len())).unwrap_or(self.matrices.len());
        if index == self.matrices.len() {
            self.matrices.push((period, Vec::new()));
        }
        let (_, columns) = &mut self.matrices[index];
        let element = cells(self.segment_count + index, columns.len(), Row::Current, E::EXTENSION_DEGREE);
        columns.extend((0..element.len()).map(|i| coefficients.iter().map(|term| term.base_element(i)).collect()));
        element
    }

    pub fn upload(&self, attempt: &mut Attempt) -> Result<Vec<Input<'static>>> {
        let upload = |(period, columns): &(usize, Vec<Vec<F>>)| {
            let coefficients = attempt.upload(Trace::Columns(columns_of(columns.iter().map(Vec::as_slice))?))?;
            Ok(Input::Periodic { coefficients, log_period: period.ilog2() })
        };
        self.matrices.iter().map(upload).collect()
    }
}
