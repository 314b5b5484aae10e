//! The one type of value that an AIR is evaluated over. It computes with what is known, and records the rest.
//!
//! No operation is inlined. Miden's AIRs are thousands of operations in one function, and with inlined ones that function
//! takes LLVM minutes to optimise.

use std::cell::RefCell;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use hashgrove::air::{Expr, Graph};
use p3_field::{Algebra, BasedVectorSpace, PrimeCharacteristicRing};

use super::convert::EXTENSION;
use super::{Felt, QuadFelt};

thread_local! {
    /// An operator is given nothing but its operands, so it finds the graph here.
    static GRAPH: RefCell<Graph> = RefCell::new(Graph::new(EXTENSION));
}

/// A value of the base field or of the extension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symbol {
    Known(QuadFelt),
    /// An expression in the thread's graph.
    Recorded(Expr),
}

/// Runs `work` on a new graph, and gives that graph beside its result.
pub fn record<T>(work: impl FnOnce() -> T) -> (Graph, T) {
    GRAPH.set(Graph::new(EXTENSION));
    let result = work();
    (GRAPH.replace(Graph::new(EXTENSION)), result)
}

impl Symbol {
    /// The expression that `make` adds to the thread's graph.
    pub fn new(make: impl FnOnce(&mut Graph) -> Expr) -> Self {
        Self::Recorded(GRAPH.with_borrow_mut(make))
    }

    /// The element of the extension whose two coefficients `make` gives.
    pub fn pair(make: impl Fn(&mut Graph, usize) -> Expr) -> Self {
        Self::new(|graph| {
            let coefficients = [0, 1].map(|index| make(graph, index));
            graph.extension(&coefficients)
        })
    }

    /// The value as an expression of `graph`, which recorded it.
    pub fn expression(self, graph: &mut Graph) -> Expr {
        let value = match self {
            Self::Known(value) => value,
            Self::Recorded(expression) => return expression,
        };
        let coefficients: &[Felt] = value.as_basis_coefficients_slice();
        let [low, high] = [0, 1].map(|index| graph.constant(coefficients[index].as_canonical_u64()));
        if coefficients[1] == Felt::ZERO { low } else { graph.extension(&[low, high]) }
    }

    fn recorded(self, other: Self, operation: fn(&mut Graph, Expr, Expr) -> Expr) -> Self {
        Self::new(|graph| {
            let [left, right] = [self, other].map(|operand| operand.expression(graph));
            operation(graph, left, right)
        })
    }

    #[inline(never)]
    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(left), Self::Known(right)) => Self::Known(left + right),
            (zero, term) | (term, zero) if zero == Self::ZERO => term,
            _ => self.recorded(other, Graph::add),
        }
    }

    #[inline(never)]
    fn minus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(left), Self::Known(right)) => Self::Known(left - right),
            _ if other == Self::ZERO => self,
            _ => self.recorded(other, Graph::sub),
        }
    }

    #[inline(never)]
    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(left), Self::Known(right)) => Self::Known(left * right),
            _ if self == Self::ZERO || other == Self::ZERO => Self::ZERO,
            (one, factor) | (factor, one) if one == Self::ONE => factor,
            _ => self.recorded(other, Graph::mul),
        }
    }
}

impl From<Felt> for Symbol {
    fn from(value: Felt) -> Self {
        Self::Known(value.into())
    }
}

impl From<QuadFelt> for Symbol {
    fn from(value: QuadFelt) -> Self {
        Self::Known(value)
    }
}

macro_rules! operator {
    ($operator:ident::$method:ident, $assigning:ident::$assign:ident, $function:ident) => {
        impl<T: Into<Symbol>> $operator<T> for Symbol {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.$function(other.into())
            }
        }

        impl<T: Into<Symbol>> $assigning<T> for Symbol {
            fn $assign(&mut self, other: T) {
                *self = self.$function(other.into());
            }
        }
    };
}
operator!(Add::add, AddAssign::add_assign, plus);
operator!(Sub::sub, SubAssign::sub_assign, minus);
operator!(Mul::mul, MulAssign::mul_assign, times);

impl Neg for Symbol {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Sum for Symbol {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Self::plus)
    }
}

impl Product for Symbol {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::ONE, Self::times)
    }
}

impl Default for Symbol {
    fn default() -> Self {
        Self::ZERO
    }
}

impl PrimeCharacteristicRing for Symbol {
    type PrimeSubfield = <Felt as PrimeCharacteristicRing>::PrimeSubfield;

    const ZERO: Self = Self::Known(QuadFelt::ZERO);
    const ONE: Self = Self::Known(QuadFelt::ONE);
    const TWO: Self = Self::Known(QuadFelt::TWO);
    const NEG_ONE: Self = Self::Known(QuadFelt::NEG_ONE);

    fn from_prime_subfield(value: Self::PrimeSubfield) -> Self {
        Felt::from_prime_subfield(value).into()
    }
}

impl Algebra<Felt> for Symbol {}

impl Algebra<QuadFelt> for Symbol {}
