//! What constraints read.

use hashgrove::air::{Expr, Graph, Row};

/// An element of the base field. A list of these stands for the element that has them as its coefficients.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Leaf {
    Cell { matrix: usize, column: usize, row: Row },
    Parameter(usize),
}

/// The element in `degree` adjacent columns.
pub fn cells(matrix: usize, first: usize, row: Row, degree: usize) -> Vec<Leaf> {
    (first..first + degree).map(|column| Leaf::Cell { matrix, column, row }).collect()
}

pub fn parameters(first: usize, degree: usize) -> Vec<Leaf> {
    (first..first + degree).map(Leaf::Parameter).collect()
}

pub fn expression(graph: &mut Graph, element: &[Leaf]) -> Expr {
    let coefficients = Vec::from_iter(element.iter().map(|leaf| match *leaf {
        Leaf::Cell { matrix, column, row } => graph.cell(matrix, column, row),
        Leaf::Parameter(index) => graph.parameter(index),
    }));
    if let [base] = coefficients[..] { base } else { graph.extension(&coefficients) }
}
