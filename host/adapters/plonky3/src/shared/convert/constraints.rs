//! Translating an AIR's symbolic constraints into a graph.

use std::collections::HashMap;
use std::thread;

use hashgrove::air::{Expr, Graph, Row, Selector};
use hashgrove::{Extension, Result};

use super::element::numbers;
use super::p3::air::symbolic::{
    AirLayout, BaseEntry, BaseLeaf, ConstraintLayout, ExtEntry, ExtLeaf, SymbolicExpr, SymbolicExpression,
    SymbolicExpressionExt,
};
use super::p3::field::{ExtensionField, PrimeField64};

/// Plonky3 drops an expression by recursion, a few frames for each term of a sum. Untouched stack costs nothing.
pub const STACK_BYTES: usize = 1 << 30;

/// Runs `work`, which evaluates an AIR symbolically, on a stack that is deep enough.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The constraints in the base field and in the extension, and their places in the order that they were asserted.
pub type Symbolic<F, EF> = (Vec<SymbolicExpression<F>>, Vec<SymbolicExpressionExt<F, EF>>, ConstraintLayout);

/// The graph of these constraints. See [`Translator`] for its inputs.
pub fn graph_of<F: PrimeField64, EF: ExtensionField<F>>(
    (base, lifted, order): Symbolic<F, EF>,
    layout: AirLayout,
    extension: Extension,
) -> Graph {
    let mut translator = Translator::new(layout, extension);
    let mut constraints = Vec::new();
    for (index, constraint) in order.base_indices.into_iter().zip(&base) {
        constraints.push((index, translator.base(constraint)));
    }
    for (index, constraint) in order.ext_indices.into_iter().zip(&lifted) {
        constraints.push((index, translator.translate(constraint, Translator::extension_leaf)));
    }
    constraints.sort_by_key(|&(index, _)| index);
    constraints.into_iter().for_each(|(_, value)| translator.graph.assert_zero(value));
    translator.graph
}

/// Builds a graph from Plonky3's expressions, which must stay where they are until it is done.
///
/// The graph's matrices are the trace, and then those of the preprocessed, the periodic and the lookups' columns that
/// exist. Its parameters are the public values, the lookups' challenges and their total.
pub struct Translator {
    pub graph: Graph,
    /// By address. Plonky3 shares subexpressions, and as a tree Poseidon2's constraints would have 10^28 nodes.
    known: HashMap<usize, Expr>,
    layout: AirLayout,
    degree: usize,
    /// If set, the selectors are the three columns of this matrix.
    pub selector_matrix: Option<usize>,
    pub has_read_selectors: bool,
    pub has_read_periodic: bool,
    /// Whether a variable lies beyond the layout.
    pub has_read_too_far: bool,
}

impl Translator {
    pub fn new(layout: AirLayout, extension: Extension) -> Self {
        Self {
            graph: Graph::new(extension),
            known: HashMap::new(),
            layout,
            degree: extension.degree(),
            selector_matrix: None,
            has_read_selectors: false,
            has_read_periodic: false,
            has_read_too_far: false,
        }
    }

    /// The index of the first matrix after the trace and the preprocessed columns.
    pub fn next_matrix(&self) -> usize {
        1 + usize::from(self.layout.preprocessed_width > 0)
    }

    pub fn base<F: PrimeField64>(&mut self, expression: &SymbolicExpression<F>) -> Expr {
        self.translate(expression, Self::base_leaf)
    }

    /// An extension element among the parameters that follow the public values.
    pub fn challenge(&mut self, index: usize) -> Expr {
        let first = self.layout.num_public_values + index * self.degree;
        self.lift(|graph, i| graph.parameter(first + i))
    }

    fn lift(&mut self, coefficient: impl Fn(&mut Graph, usize) -> Expr) -> Expr {
        let coefficients: Vec<_> = (0..self.degree).map(|i| coefficient(&mut self.graph, i)).collect();
        self.graph.extension(&coefficients)
    }

    fn selector(&mut self, selector: Selector, column: usize) -> Expr {
        self.has_read_selectors = true;
        match self.selector_matrix {
            Some(matrix) => self.graph.cell(matrix, column, Row::Current),
            None => self.graph.selector(selector),
        }
    }

    fn translate<Leaf>(&mut self, root: &SymbolicExpr<Leaf>, leaf: fn(&mut Self, &Leaf) -> Expr) -> Expr {
        let key = |node: &SymbolicExpr<Leaf>| std::ptr::from_ref(node).addr();
        let mut stack = vec![root];
        while let Some(&node) = stack.last() {
            let operands: &[&SymbolicExpr<Leaf>] = match node {
                SymbolicExpr::Leaf(_) => &[],
                SymbolicExpr::Neg { x, .. } => &[x],
                SymbolicExpr::Add { x, y, .. } | SymbolicExpr::Sub { x, y, .. } | SymbolicExpr::Mul { x, y, .. } => {
                    &[x, y]
                }
            };
            if let Some(unknown) = operands.iter().find(|operand| !self.known.contains_key(&key(operand))) {
                stack.push(unknown);
                continue;
            }
            let operand = |i: usize| self.known[&key(operands[i])];
            let value = match node {
                SymbolicExpr::Leaf(value) => leaf(self, value),
                SymbolicExpr::Neg { .. } => self.graph.neg(operand(0)),
                SymbolicExpr::Add { .. } => self.graph.add(operand(0), operand(1)),
                SymbolicExpr::Sub { .. } => self.graph.sub(operand(0), operand(1)),
                SymbolicExpr::Mul { .. } => self.graph.mul(operand(0), operand(1)),
            };
            self.known.insert(key(node), value);
            stack.pop();
        }
        self.known[&key(root)]
    }

    fn base_leaf<F: PrimeField64>(&mut self, leaf: &BaseLeaf<F>) -> Expr {
        match leaf {
            BaseLeaf::Constant(constant) => self.graph.constant(constant.as_canonical_u64()),
            BaseLeaf::IsFirstRow => self.selector(Selector::FirstRow, 0),
            BaseLeaf::IsLastRow => self.selector(Selector::LastRow, 1),
            BaseLeaf::IsTransition => self.selector(Selector::Transition, 2),
            BaseLeaf::Variable(variable) => self.variable(variable.entry, variable.index),
        }
    }

    fn variable(&mut self, entry: BaseEntry, index: usize) -> Expr {
        let (value, count) = match entry {
            BaseEntry::Main { offset } => (self.graph.cell(0, index, row(offset)), self.layout.main_width),
            BaseEntry::Preprocessed { offset } => {
                (self.graph.cell(1, index, row(offset)), self.layout.preprocessed_width)
            }
            BaseEntry::Periodic => {
                (self.graph.cell(self.next_matrix(), index, Row::Current), self.layout.num_periodic_columns)
            }
            BaseEntry::Public => (self.graph.parameter(index), self.layout.num_public_values),
        };
        self.has_read_periodic |= entry == BaseEntry::Periodic;
        self.has_read_too_far |= index >= count;
        value
    }

    fn extension_leaf<F: PrimeField64, EF: ExtensionField<F>>(&mut self, leaf: &ExtLeaf<F, EF>) -> Expr {
        match leaf {
            ExtLeaf::Base(expression) => self.base(expression),
            ExtLeaf::ExtConstant(constant) => {
                let coefficients = numbers(&[*constant]);
                self.lift(|graph, i| graph.constant(coefficients[i]))
            }
            ExtLeaf::ExtVariable(variable) => match variable.entry {
                ExtEntry::Challenge => self.challenge(variable.index),
                ExtEntry::PermutationValue => self.challenge(self.layout.num_permutation_challenges + variable.index),
                ExtEntry::Permutation { offset } => {
                    let matrix = self.next_matrix() + usize::from(self.layout.num_periodic_columns > 0);
                    self.lift(|graph, i| graph.cell(matrix, variable.index * EF::DIMENSION + i, row(offset)))
                }
            },
        }
    }
}

fn row(offset: usize) -> Row {
    if offset == 0 { Row::Current } else { Row::Next }
}
