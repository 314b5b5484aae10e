//! Evaluating an AIR on two rows.

use p3_air::{AirBuilder, ExtensionBuilder, PermutationAirBuilder, RowWindow};

use super::air::LiftedAir;
use super::symbol::Symbol;
use super::{Felt, QuadFelt};

/// All that an AIR reads. Each matrix has its current row and then its next.
#[derive(Clone, Default)]
pub struct Frame {
    pub main: [Vec<Symbol>; 2],
    pub preprocessed: [Vec<Symbol>; 2],
    /// An element of the extension for each auxiliary column.
    pub aux: [Vec<Symbol>; 2],
    pub periodic: Vec<Symbol>,
    pub public_values: Vec<Symbol>,
    pub challenges: Vec<Symbol>,
    pub aux_values: Vec<Symbol>,
    pub is_first_row: Symbol,
    pub is_last_row: Symbol,
    pub is_transition: Symbol,
}

impl Frame {
    /// The value of each constraint, in the order that `air` asserts them.
    pub fn constraints(&self, air: &impl LiftedAir<Felt, QuadFelt>) -> Vec<Symbol> {
        let mut builder = Builder { frame: self, preprocessed: window(&self.preprocessed), constraints: Vec::new() };
        air.eval(&mut builder);
        builder.constraints
    }
}

/// These values, as symbols.
pub fn known<T: Copy + Into<Symbol>>(values: &[T]) -> Vec<Symbol> {
    values.iter().map(|&value| value.into()).collect()
}

fn window([current, next]: &[Vec<Symbol>; 2]) -> RowWindow<'_, Symbol> {
    RowWindow::from_two_rows(current, next)
}

struct Builder<'a> {
    frame: &'a Frame,
    preprocessed: RowWindow<'a, Symbol>,
    constraints: Vec<Symbol>,
}

impl Builder<'_> {
    #[inline(never)]
    fn push(&mut self, constraint: Symbol) {
        self.constraints.push(constraint);
    }
}

impl<'a> AirBuilder for Builder<'a> {
    type F = Felt;
    type Expr = Symbol;
    type Var = Symbol;
    type PreprocessedWindow = RowWindow<'a, Symbol>;
    type MainWindow = RowWindow<'a, Symbol>;
    type PublicVar = Symbol;
    type PeriodicVar = Symbol;

    fn main(&self) -> Self::MainWindow {
        window(&self.frame.main)
    }

    fn preprocessed(&self) -> &Self::PreprocessedWindow {
        &self.preprocessed
    }

    fn public_values(&self) -> &[Symbol] {
        &self.frame.public_values
    }

    fn periodic_values(&self) -> &[Symbol] {
        &self.frame.periodic
    }

    fn is_first_row(&self) -> Symbol {
        self.frame.is_first_row
    }

    fn is_last_row(&self) -> Symbol {
        self.frame.is_last_row
    }

    fn is_transition(&self) -> Symbol {
        self.frame.is_transition
    }

    fn assert_zero<I: Into<Symbol>>(&mut self, constraint: I) {
        self.push(constraint.into());
    }
}

impl ExtensionBuilder for Builder<'_> {
    type EF = QuadFelt;
    type ExprEF = Symbol;
    type VarEF = Symbol;

    fn assert_zero_ext<I: Into<Symbol>>(&mut self, constraint: I) {
        self.push(constraint.into());
    }
}

impl<'a> PermutationAirBuilder for Builder<'a> {
    type MP = RowWindow<'a, Symbol>;
    type RandomVar = Symbol;
    type PermutationVar = Symbol;

    fn permutation(&self) -> Self::MP {
        window(&self.frame.aux)
    }

    fn permutation_randomness(&self) -> &[Symbol] {
        &self.frame.challenges
    }

    fn permutation_values(&self) -> &[Symbol] {
        &self.frame.aux_values
    }
}
