//! Constraints as a list of operations.

use hashgrove::air::{Expr, Graph, Program, ProgramCache, Row, Selector};
use hashgrove::{Extension, Result};

use crate::convert::element::{Element, F};

/// The programs that a prover has compiled. An AIR may turn its public inputs into constants, so each of its proofs can
/// have a new tape.
pub type Programs = ProgramCache<(Extension, Tape)>;

/// An input of the constraints. One with a degree above 1 is that many adjacent columns or parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Cell { matrix: usize, column: usize, row: Row, degree: usize },
    Parameter { index: usize, degree: usize },
    Selector(Selector),
}

/// Operands are the indices of earlier operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Leaf(Leaf),
    Constant(F),
    Add([usize; 2]),
    Sub([usize; 2]),
    Mul([usize; 2]),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tape {
    pub operations: Vec<Operation>,
    /// The operation that gives each constraint.
    pub constraints: Vec<usize>,
}

impl Tape {
    /// Appends an operation, and gives its index.
    pub fn push(&mut self, operation: Operation) -> usize {
        self.operations.push(operation);
        self.operations.len() - 1
    }

    /// The value of each constraint.
    pub fn evaluate<E: Element>(&self, leaf_value: impl Fn(Leaf) -> E) -> Vec<E> {
        let mut values: Vec<E> = Vec::with_capacity(self.operations.len());
        for &operation in &self.operations {
            values.push(match operation {
                Operation::Leaf(leaf) => leaf_value(leaf),
                Operation::Constant(constant) => constant.into(),
                Operation::Add([a, b]) => values[a] + values[b],
                Operation::Sub([a, b]) => values[a] - values[b],
                Operation::Mul([a, b]) => values[a] * values[b],
            });
        }
        self.constraints.iter().map(|&index| values[index]).collect()
    }

    pub fn compile(&self, extension: Extension) -> Result<Program> {
        let mut graph = Graph::new(extension);
        let mut values = Vec::with_capacity(self.operations.len());
        for &operation in &self.operations {
            values.push(match operation {
                Operation::Leaf(Leaf::Cell { matrix, column, row, degree }) => {
                    element(&mut graph, degree, |graph, i| graph.cell(matrix, column + i, row))
                }
                Operation::Leaf(Leaf::Parameter { index, degree }) => {
                    element(&mut graph, degree, |graph, i| graph.parameter(index + i))
                }
                Operation::Leaf(Leaf::Selector(selector)) => graph.selector(selector),
                Operation::Constant(constant) => graph.constant(constant.as_int()),
                Operation::Add([a, b]) => graph.add(values[a], values[b]),
                Operation::Sub([a, b]) => graph.sub(values[a], values[b]),
                Operation::Mul([a, b]) => graph.mul(values[a], values[b]),
            });
        }
        self.constraints.iter().for_each(|&index| graph.assert_zero(values[index]));
        graph.compile()
    }
}

fn element(graph: &mut Graph, degree: usize, coefficient: impl Fn(&mut Graph, usize) -> Expr) -> Expr {
    let coefficients: Vec<_> = (0..degree).map(|i| coefficient(graph, i)).collect();
    if degree == 1 { coefficients[0] } else { graph.extension(&coefficients) }
}
