//! Small AIRs that have every kind of column, for the prover of any `MultiAir`.

use std::borrow::Cow;

use p3_air::{AirBuilder, BaseAir, ExtensionBuilder, WindowAccess};
use p3_field::PrimeCharacteristicRing;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;

use super::release::miden_core::Felt;
use super::release::miden_core::field::QuadFelt;
use super::release::miden_crypto::stark::air::{LiftedAir, LiftedAirBuilder, MultiAir, ProverStatement};

const PUBLIC_VALUE: u32 = 5;
const PERIOD: [u32; 2] = [3, 11];

/// Column 0 starts at the public value. Each step raises it to `degree`, and adds the fixed columns. Every further column
/// counts up from the one before. The auxiliary column is a running product of column 0 plus the challenge.
#[derive(Clone, Copy)]
pub struct Chain {
    pub log_height: usize,
    pub width: usize,
    pub degree: u64,
    pub has_fixed_columns: bool,
}

#[derive(Clone)]
pub struct Chains(pub Vec<Chain>);

impl Chain {
    /// Every small number is stored unreduced.
    fn trace(&self) -> RowMajorMatrix<Felt> {
        let unreduced = |value: Felt| {
            Felt::new_unchecked(value.as_canonical_u64().checked_add(Felt::ORDER).unwrap_or(value.as_canonical_u64()))
        };
        let mut values = Vec::new();
        let mut first = Felt::from_u32(PUBLIC_VALUE);
        for row in 0..1 << self.log_height {
            values.extend((0..self.width).map(|column| unreduced(first + Felt::from_usize(column))));
            let fixed = Felt::from_usize(row * row) + Felt::from_u32(PERIOD[row % 2]);
            first = first.exp_u64(self.degree) + if self.has_fixed_columns { fixed } else { Felt::ONE };
        }
        RowMajorMatrix::new(values, self.width)
    }
}

impl Chains {
    /// `spoil` may change the traces.
    pub fn statement(&self, spoil: impl FnOnce(&mut [RowMajorMatrix<Felt>])) -> ProverStatement<Felt, QuadFelt, Self> {
        let mut traces = Vec::from_iter(self.0.iter().map(Chain::trace));
        spoil(&mut traces);
        ProverStatement::new(super::statement(self.clone(), vec![Felt::from_u32(PUBLIC_VALUE)]), traces).unwrap()
    }

    pub fn heights(&self) -> Vec<usize> {
        self.0.iter().map(|chain| 1 << chain.log_height).collect()
    }
}

impl BaseAir<Felt> for Chain {
    fn width(&self) -> usize {
        self.width
    }

    fn num_public_values(&self) -> usize {
        1
    }

    fn preprocessed_width(&self) -> usize {
        self.has_fixed_columns.into()
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<Felt>> {
        let squares = (0..1 << self.log_height).map(|row: usize| Felt::from_usize(row * row));
        self.has_fixed_columns.then(|| RowMajorMatrix::new_col(squares.collect()))
    }

    fn num_periodic_columns(&self) -> usize {
        self.has_fixed_columns.into()
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<Felt>]> {
        Vec::from_iter(self.has_fixed_columns.then(|| PERIOD.map(Felt::from_u32).into())).into()
    }
}

impl LiftedAir<Felt, QuadFelt> for Chain {
    fn num_randomness(&self) -> usize {
        1
    }

    fn aux_width(&self) -> usize {
        1
    }

    fn num_aux_values(&self) -> usize {
        1
    }

    fn build_aux_trace(
        &self,
        main: &RowMajorMatrix<Felt>,
        _: &[Felt],
        _: &[Felt],
        challenges: &[QuadFelt],
    ) -> (RowMajorMatrix<QuadFelt>, Vec<QuadFelt>) {
        let mut products = vec![QuadFelt::ONE];
        for row in main.row_slices().take(main.height() - 1) {
            products.push(products[products.len() - 1] * (challenges[0] + row[0]));
        }
        let last = products[products.len() - 1];
        (RowMajorMatrix::new_col(products), vec![last])
    }

    fn eval<AB: LiftedAirBuilder<F = Felt>>(&self, builder: &mut AB) {
        let main = builder.main();
        let row = main.current_slice();
        let first: AB::Expr = row[0].into();
        let added = match self.has_fixed_columns {
            true => builder.preprocessed().current_slice()[0] + builder.periodic_values()[0].into(),
            false => AB::Expr::ONE,
        };
        let public_value = builder.public_values()[0];
        builder.when_first_row().assert_eq(row[0], public_value);
        builder.when_transition().assert_eq(main.next_slice()[0], first.exp_u64(self.degree) + added);

        let aux = builder.permutation();
        let product: AB::ExprEF = aux.current_slice()[0].into();
        let challenge: AB::ExprEF = builder.permutation_randomness()[0].into();
        let last = builder.permutation_values()[0].clone();
        builder.when_transition().assert_eq_ext(aux.next_slice()[0], product.clone() * (challenge + first));
        builder.when_last_row().assert_eq_ext(product, last);
        for pair in row.windows(2) {
            builder.assert_eq(pair[1], pair[0] + Felt::ONE);
        }
    }
}

impl MultiAir<Felt, QuadFelt> for Chains {
    type Air = Chain;

    fn airs(&self) -> &[Chain] {
        &self.0
    }
}
