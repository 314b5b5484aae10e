//! Evaluating a graph's expressions one by one, on the host.

use hashgrove_kernels::field::Field;
use hashgrove_kernels::with_field;

use super::graph::Node;
use super::{Graph, Row, Selector};
use crate::Result;
use crate::backend::CellSource;

impl Graph {
    /// The constraints' values on one row, for comparing a graph with the AIR that it was made from. Each is the
    /// coefficients of an element of the extension.
    ///
    /// `cell` and `parameter` take what [`Self::cell`] and [`Self::parameter`] do, and their results are reduced. The row is
    /// neither the first nor the last, so the selectors of those are 0, and that of a transition is taken as 1.
    ///
    /// ```
    /// use hashgrove::Extension;
    /// use hashgrove::air::{Graph, Row};
    ///
    /// let mut graph = Graph::new(Extension::Goldilocks2);
    /// let cell = graph.cell(0, 3, Row::Next);
    /// let square = graph.mul(cell, cell);
    /// graph.assert_zero(square);
    /// assert_eq!(graph.evaluate(&|_matrix, column, _row| column as u64, &|_index| 0)?, [9, 0]);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::compile`].
    pub fn evaluate(
        &self,
        cell: &dyn Fn(usize, usize, Row) -> u64,
        parameter: &dyn Fn(usize) -> u64,
    ) -> Result<Vec<u64>> {
        self.check()?;
        let field = self.extension.field();
        let cell = |source, column| match source {
            CellSource::Matrix { index, is_next: false } => cell(index, column, Row::Current) % field.modulus(),
            CellSource::Matrix { index, is_next: true } => cell(index, column, Row::Next) % field.modulus(),
            CellSource::Selectors => u64::from(column == Selector::Transition as usize),
        };
        let parameter = |index| parameter(index) % field.modulus();
        Ok(with_field!(field.id(), |F| self.constraints_among(&values::<F>(&self.nodes, &cell, &parameter))))
    }

    fn constraints_among<F: Field>(&self, values: &[F]) -> Vec<u64> {
        let mut numbers = Vec::new();
        for coefficients in &self.constraints {
            numbers.extend(coefficients.iter().map(|&node| values[node as usize].canonical()));
            numbers.resize(numbers.len().next_multiple_of(self.extension.degree()), 0);
        }
        numbers
    }
}

/// The value of each node. `cell` and `parameter` give canonical numbers.
pub fn values<F: Field>(
    nodes: &[Node],
    cell: &dyn Fn(CellSource, usize) -> u64,
    parameter: &dyn Fn(usize) -> u64,
) -> Vec<F> {
    let mut values: Vec<F> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let value = |index: u32| values[index as usize];
        values.push(match *node {
            Node::Cell(source, column) => F::new(cell(source, column)),
            Node::Parameter(index) => F::new(parameter(index)),
            Node::Constant(number) => F::new(number),
            Node::Add([a, b]) => value(a) + value(b),
            Node::Sub([a, b]) => value(a) - value(b),
            Node::Mul([a, b]) => value(a) * value(b),
        });
    }
    values
}
