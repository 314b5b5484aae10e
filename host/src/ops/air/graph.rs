//! Building the expressions of constraints. An extension value is held as its coefficients, so the compiler sees
//! only the base field.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use hashgrove_kernels::field::{self, Field as _};
use hashgrove_kernels::with_extension;

use super::program::{Compiled, Program};
use crate::backend::CellSource;
use crate::types::extension::monomial;
use crate::{Error, Extension, Result};

/// Constraints under construction. Equal expressions are stored once.
///
/// Expressions in the base field and in the extension mix freely. No method fails: the first bad argument becomes
/// the error of [`compile`](Self::compile).
///
/// ```
/// use hashgrove::Extension;
/// use hashgrove::air::{Graph, Row, Selector};
///
/// // Column 0 of matrix 0 is squared from each row to the next.
/// let mut graph = Graph::new(Extension::BabyBear4);
/// let (now, next) = (graph.cell(0, 0, Row::Current), graph.cell(0, 0, Row::Next));
/// let (square, is_not_last) = (graph.mul(now, now), graph.selector(Selector::Transition));
/// let difference = graph.sub(next, square);
/// let constraint = graph.mul(is_not_last, difference);
/// graph.assert_zero(constraint);
/// assert_eq!(graph.compile()?.constraint_count(), 1);
/// # Ok::<(), hashgrove::Error>(())
/// ```
pub struct Graph {
    /// Tells this graph's expressions from those of others.
    id: u32,
    pub(super) extension: Extension,
    /// Operands come before the nodes that use them.
    pub(super) nodes: Vec<Node>,
    known: HashMap<Node, u32>,
    /// The nodes of the coefficients of each extension value.
    polynomials: Vec<Vec<u32>>,
    known_polynomials: HashMap<Vec<u32>, u32>,
    /// The coefficients of each constraint. One in the base field has only the first.
    pub(super) constraints: Vec<Vec<u32>>,
    /// What was wrong with the first bad argument.
    refusal: Option<String>,
}

/// An expression of one [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    graph: u32,
    /// An index into the graph's polynomials if this is set, and otherwise into its nodes.
    is_extension: bool,
    index: u32,
}

/// Which row of the trace a cell is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Row {
    /// The row that the constraint is about.
    Current,
    /// The row after it. The first row follows the last.
    Next,
}

/// A polynomial that limits a constraint to some of the trace's `n` rows, where row `i` is the point `g^i`. These are
/// Plonky3's, which are not scaled to be 1 there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Selector {
    /// `(x^n - 1) / (x - 1)`, which is zero on all rows but the first.
    FirstRow,
    /// `(x^n - 1) / (x - 1/g)`, which is zero on all rows but the last.
    LastRow,
    /// `x - 1/g`, which is zero only on the last row.
    Transition,
}

/// An expression in the base field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Cell(CellSource, usize),
    Parameter(usize),
    Constant(u64),
    Add([u32; 2]),
    Sub([u32; 2]),
    Mul([u32; 2]),
}

impl Node {
    pub fn operands(&self) -> &[u32] {
        if let Self::Add(operands) | Self::Sub(operands) | Self::Mul(operands) = self { operands } else { &[] }
    }

    pub fn with_operands(mut self, change: impl Fn(u32) -> u32) -> Self {
        if let Self::Add(operands) | Self::Sub(operands) | Self::Mul(operands) = &mut self {
            *operands = operands.map(change);
        }
        self
    }
}

/// Every graph starts with this node.
const ZERO: u32 = 0;

fn new_id() -> u32 {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

impl Graph {
    /// A graph with no constraints, for weights in `extension` and cells in its base field.
    pub fn new(extension: Extension) -> Self {
        let mut graph = Self {
            id: new_id(),
            extension,
            nodes: Vec::new(),
            known: HashMap::new(),
            polynomials: Vec::new(),
            known_polynomials: HashMap::new(),
            constraints: Vec::new(),
            refusal: None,
        };
        graph.node(Node::Constant(0));
        graph
    }

    /// A new graph with no constraints, and this graph's constraints as expressions of it. So constraints that were traced once
    /// can be the start of many programs.
    pub fn fork(&self) -> (Self, Vec<Expr>) {
        let mut fork = Self {
            id: new_id(),
            extension: self.extension,
            nodes: self.nodes.clone(),
            known: self.known.clone(),
            polynomials: self.polynomials.clone(),
            known_polynomials: self.known_polynomials.clone(),
            constraints: Vec::new(),
            refusal: self.refusal.clone(),
        };
        let constraints = self.constraints.iter().map(|coefficients| fork.expression(coefficients.clone())).collect();
        (fork, constraints)
    }

    /// An element of the matrix that has this index in the list given to [`quotient`](crate::Pipeline::quotient).
    pub fn cell(&mut self, matrix: usize, column: usize, row: Row) -> Expr {
        self.leaf(Node::Cell(CellSource::Matrix { index: matrix, is_next: row == Row::Next }, column))
    }

    /// An element of the base field, which must be canonical.
    pub fn constant(&mut self, value: u64) -> Expr {
        if let Err(error) = self.extension.field().check_element("a constant of the constraints", value) {
            self.refuse(error.to_string());
        }
        self.leaf(Node::Constant(value))
    }

    /// An element of the base field that is given to [`quotient`](crate::Pipeline::quotient), such as a public value.
    pub fn parameter(&mut self, index: usize) -> Expr {
        self.leaf(Node::Parameter(index))
    }

    /// The value of `selector`.
    pub fn selector(&mut self, selector: Selector) -> Expr {
        self.leaf(Node::Cell(CellSource::Selectors, selector as usize))
    }

    /// The element of the extension with these coefficients, the constant term first. There must be as many as its
    /// degree, all in the base field. Constants make a constant, parameters a challenge, and cells a wider cell.
    pub fn extension(&mut self, coefficients: &[Expr]) -> Expr {
        let extension = self.extension;
        let count = coefficients.len();
        if count != extension.degree() {
            self.refuse(format!("an element of {extension} has {} coefficients, not {count}", extension.degree()));
        }
        if let Some(i) = coefficients.iter().position(|coefficient| coefficient.is_extension) {
            self.refuse(format!("coefficient {i} of an element of {extension} is not in the base field"));
        }
        let nodes = coefficients.iter().map(|&coefficient| self.coefficients(coefficient)[0]).collect();
        self.expression(if count == extension.degree() { nodes } else { vec![ZERO] })
    }

    /// `a + b`.
    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        self.coefficient_wise(Node::Add, a, b)
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        self.coefficient_wise(Node::Sub, a, b)
    }

    /// `-a`.
    pub fn neg(&mut self, a: Expr) -> Expr {
        let zero = self.constant(0);
        self.sub(zero, a)
    }

    /// `a * b`.
    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        let a = self.coefficients(a);
        let b = self.coefficients(b);
        if let (&[a], &[b]) = (&a[..], &b[..]) {
            return self.leaf(Node::Mul([a, b]));
        }
        let degree = self.extension.degree();
        let mut product = vec![ZERO; a.len() + b.len() - 1];
        for (i, &a) in a.iter().enumerate() {
            b.iter().enumerate().for_each(|(j, &b)| self.add_product(&mut product[i + j], a, b));
        }
        let remainder = with_extension!(self.extension.id(), |E| remainder::<E>());
        while let Some(top) = (product.len() > degree).then(|| product.pop()).flatten() {
            let low = product.len() - degree;
            for (sum, &factor) in product[low..].iter_mut().zip(&remainder) {
                let factor = self.node(Node::Constant(factor));
                self.add_product(sum, top, factor);
            }
        }
        self.expression(product)
    }

    /// Adds the constraint that `value` is zero on every row. Each call takes the next weight, even if `value` is a
    /// constant or was asserted before.
    pub fn assert_zero(&mut self, value: Expr) {
        let coefficients = self.coefficients(value);
        self.constraints.push(coefficients);
    }

    /// Compiles the constraints. This needs no device.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a method was given a constant that is not canonical, an expression of another graph, or
    /// the wrong coefficients.
    pub fn compile(self) -> Result<Program> {
        self.check()?;
        Ok(Program(Arc::new(Compiled::new(&self, false))))
    }

    pub(super) fn check(&self) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), |message| Err(Error::Invalid(message)))
    }

    fn refuse(&mut self, message: String) {
        self.refusal.get_or_insert(message);
    }

    fn node(&mut self, node: Node) -> u32 {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        })
    }

    fn leaf(&mut self, node: Node) -> Expr {
        Expr { graph: self.id, is_extension: false, index: self.node(node) }
    }

    fn coefficients(&mut self, value: Expr) -> Vec<u32> {
        if value.graph != self.id {
            self.refuse("an expression was used in another graph than the one that made it".into());
            return vec![ZERO];
        }
        if value.is_extension { self.polynomials[value.index as usize].clone() } else { vec![value.index] }
    }

    /// The inverse of [`Self::coefficients`].
    fn expression(&mut self, coefficients: Vec<u32>) -> Expr {
        if let [index] = coefficients[..] {
            return Expr { graph: self.id, is_extension: false, index };
        }
        let index = *self.known_polynomials.entry(coefficients).or_insert_with_key(|coefficients| {
            self.polynomials.push(coefficients.clone());
            self.polynomials.len() as u32 - 1
        });
        Expr { graph: self.id, is_extension: true, index }
    }

    fn coefficient_wise(&mut self, operation: fn([u32; 2]) -> Node, a: Expr, b: Expr) -> Expr {
        let a = self.coefficients(a);
        let b = self.coefficients(b);
        let operands = |i: usize| [&a, &b].map(|value| value.get(i).copied().unwrap_or(ZERO));
        let nodes = (0..a.len().max(b.len())).map(|i| self.node(operation(operands(i)))).collect();
        self.expression(nodes)
    }

    fn add_product(&mut self, sum: &mut u32, a: u32, b: u32) {
        if a != ZERO && b != ZERO {
            let product = self.node(Node::Mul([a, b]));
            *sum = if *sum == ZERO { product } else { self.node(Node::Add([*sum, product])) };
        }
    }
}

/// The coefficients of `X^degree`.
fn remainder<E: field::Extension>() -> Vec<u64> {
    let power = monomial::<E>(E::DEGREE - 1) * monomial::<E>(1);
    (0..E::DEGREE).map(|i| power.coefficient(i).canonical()).collect()
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut graph = f.debug_struct("Graph");
        graph.field("extension", &self.extension).field("constraints", &self.constraints.len()).finish_non_exhaustive()
    }
}
