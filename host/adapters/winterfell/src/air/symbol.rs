//! A field element that records what is done to it, so that an AIR's own code builds the graph of its constraints.
//!
//! An operation that needs a variable's value gives a dummy, and *taints* the graph with the reason. It does not panic,
//! since a program may be built to abort on that.

use std::cell::RefCell;
use std::fmt;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use std::panic::{AssertUnwindSafe, catch_unwind};

use hashgrove::Extension;
use hashgrove::air::{Expr, Graph};
use winter_prover::math::{ExtensionOf, FieldElement};
use winter_prover::{ByteReader, ByteWriter, Deserializable, DeserializationError, Serializable};
use winter_utils::{AsBytes, Randomizable};

use super::leaf::{Leaf, expression};
use crate::convert::element::{Element, F};

/// The longest slice of dummies. Winterfell's rows have at most 255 elements.
const DUMMIES: usize = 1 << 10;

thread_local! {
    /// The graph that this thread is building, and its first taint.
    static RECORDING: RefCell<(Graph, Option<&'static str>)> = RefCell::new((Graph::new(F::ON_DEVICE), None));
}

/// One type stands for both the base field and the extension. The leaves tell which a value is in.
#[derive(Clone, Copy)]
pub enum Symbol {
    Constant(F),
    Variable(Expr),
}

/// Runs `constraints`, and gives the graph of what it returns. The error is what it did that cannot be traced.
pub fn record(extension: Extension, constraints: impl FnOnce() -> Vec<Symbol>) -> Result<Graph, &'static str> {
    // A rayon thread that waits inside one AIR may start to trace another.
    let outer = RECORDING.replace((Graph::new(extension), None));
    let constraints = catch_unwind(AssertUnwindSafe(constraints));
    let (mut graph, taint) = RECORDING.replace(outer);
    taint.map_or(Ok(()), Err)?;
    for constraint in constraints.map_err(|_| "panics")? {
        let constraint = constraint.expression(&mut graph);
        graph.assert_zero(constraint);
    }
    Ok(graph)
}

fn taint<T>(reason: &'static str, dummy: T) -> T {
    RECORDING.with_borrow_mut(|(_, taint)| *taint = taint.or(Some(reason)));
    dummy
}

fn dummies<T>(reason: &'static str, all: &'static [T], count: usize) -> &'static [T] {
    taint(reason, &all[..count.min(all.len())])
}

impl Symbol {
    pub fn of(element: &[Leaf]) -> Self {
        Self::Variable(RECORDING.with_borrow_mut(|(graph, _)| expression(graph, element)))
    }

    fn recorded(operation: fn(&mut Graph, Expr, Expr) -> Expr, operands: [Self; 2]) -> Self {
        RECORDING.with_borrow_mut(|(graph, _)| {
            let [left, right] = operands.map(|operand| operand.expression(graph));
            Self::Variable(operation(graph, left, right))
        })
    }

    fn expression(self, graph: &mut Graph) -> Expr {
        match self {
            Self::Constant(constant) => graph.constant(constant.as_int()),
            Self::Variable(expression) => expression,
        }
    }

    /// The value of a constant. Asking for a variable's taints the graph.
    fn value(self, reason: &'static str) -> F {
        match self {
            Self::Constant(constant) => constant,
            Self::Variable(_) => taint(reason, F::ONE),
        }
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident, $assign:ident::$assign_method:ident, |$a:ident, $b:ident| $variable:expr;)*) => {$(
        impl $name for Symbol {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                match (self, other) {
                    (Self::Constant(a), Self::Constant(b)) => Self::Constant(a.$method(b)),
                    ($a, $b) => $variable,
                }
            }
        }

        impl $assign for Symbol {
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators! {
    Add::add, AddAssign::add_assign, |a, b| Self::recorded(Graph::add, [a, b]);
    Sub::sub, SubAssign::sub_assign, |a, b| Self::recorded(Graph::sub, [a, b]);
    Mul::mul, MulAssign::mul_assign, |a, b| Self::recorded(Graph::mul, [a, b]);
    Div::div, DivAssign::div_assign, |a, b| a.mul(b.inv());
}

impl Neg for Symbol {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl FieldElement for Symbol {
    type PositiveInteger = u64;
    type BaseField = F;

    const EXTENSION_DEGREE: usize = 1;
    const ELEMENT_BYTES: usize = F::ELEMENT_BYTES;
    const IS_CANONICAL: bool = false;
    const ZERO: Self = Self::Constant(F::ZERO);
    const ONE: Self = Self::Constant(F::ONE);

    /// The default compares the base with zero.
    fn exp_vartime(self, power: u64) -> Self {
        match power {
            0 => Self::ONE,
            1 => self,
            _ if power.is_multiple_of(2) => self.exp_vartime(power / 2).square(),
            _ => self.exp_vartime(power - 1) * self,
        }
    }

    fn inv(self) -> Self {
        Self::Constant(self.value("inverts or divides by a variable").inv())
    }

    fn conjugate(&self) -> Self {
        Self::Constant(self.value("calls `conjugate`"))
    }

    fn base_element(&self, i: usize) -> F {
        if i == 0 { self.value("calls `base_element`") } else { taint("calls `base_element`", F::ZERO) }
    }

    fn slice_as_base_elements(elements: &[Self]) -> &[F] {
        dummies("calls `slice_as_base_elements`", &[F::ONE; DUMMIES], elements.len())
    }

    fn slice_from_base_elements(elements: &[F]) -> &[Self] {
        dummies("calls `slice_from_base_elements`", &[Self::ONE; DUMMIES], elements.len())
    }

    fn elements_as_bytes(elements: &[Self]) -> &[u8] {
        dummies("reads an element's bytes", &[0; DUMMIES * Self::ELEMENT_BYTES], elements.len() * Self::ELEMENT_BYTES)
    }

    unsafe fn bytes_as_elements(bytes: &[u8]) -> Result<&[Self], DeserializationError> {
        Ok(dummies("calls `bytes_as_elements`", &[Self::ONE; DUMMIES], bytes.len() / Self::ELEMENT_BYTES))
    }
}

impl ExtensionOf<F> for Symbol {
    fn mul_base(self, other: F) -> Self {
        self * other.into()
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|symbol| symbol.value("compares a variable by `==` or `!=`"));
        a == b
    }
}

impl Eq for Symbol {}

impl Default for Symbol {
    fn default() -> Self {
        Self::ZERO
    }
}

macro_rules! conversions {
    ($($infallible:ty),*; $($fallible:ty),*) => {
        $(impl From<$infallible> for Symbol {
            fn from(value: $infallible) -> Self {
                Self::Constant(F::from(value))
            }
        })*
        $(impl<'a> TryFrom<$fallible> for Symbol {
            type Error = <F as TryFrom<$fallible>>::Error;

            fn try_from(value: $fallible) -> Result<Self, Self::Error> {
                F::try_from(value).map(Self::Constant)
            }
        })*
    };
}

conversions!(F, u8, u16, u32; u64, u128, &'a [u8]);

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.value("formats a variable"), f)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl AsBytes for Symbol {
    fn as_bytes(&self) -> &[u8] {
        Self::elements_as_bytes(std::slice::from_ref(self))
    }
}

impl Randomizable for Symbol {
    const VALUE_SIZE: usize = F::VALUE_SIZE;

    fn from_random_bytes(bytes: &[u8]) -> Option<Self> {
        F::from_random_bytes(bytes).map(Self::Constant)
    }
}

impl Serializable for Symbol {
    fn write_into<W: ByteWriter>(&self, target: &mut W) {
        self.value("reads an element's bytes").write_into(target);
    }
}

impl Deserializable for Symbol {
    fn read_from<R: ByteReader>(source: &mut R) -> Result<Self, DeserializationError> {
        F::read_from(source).map(Self::Constant)
    }
}
