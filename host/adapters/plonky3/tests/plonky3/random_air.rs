//! A seeded AIR with any of the features of `p3-uni-stark`, and a trace that satisfies it.
//!
//! The first columns are free. Each of the others is a sum of products of those, of fixed columns and of public values.

use std::borrow::Cow;

use p3_air::{Air, AirBuilder, BaseAir, ExtensionBuilder, WindowAccess};
use p3_field::{BasedVectorSpace, Field, PrimeCharacteristicRing, PrimeField64};
use p3_matrix::dense::RowMajorMatrix;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NextRow {
    Undeclared,
    DeclaredButUnused,
    /// Only column 0 is declared and used.
    OneColumn,
    All,
}

#[derive(Clone, Debug)]
pub struct RandomAir {
    pub seed: u64,
    pub free: usize,
    pub derived: usize,
    pub degree: usize,
    pub degree_hint: Option<usize>,
    pub next_row: NextRow,
    /// The height of two preprocessed columns, and how their next row is used.
    pub preprocessed: Option<(usize, NextRow)>,
    pub periods: Vec<usize>,
    /// The number of terms in each derived column.
    pub terms: usize,
}

impl Default for RandomAir {
    fn default() -> Self {
        Self {
            seed: 1,
            free: 2,
            derived: 6,
            degree: 3,
            degree_hint: None,
            next_row: NextRow::All,
            preprocessed: None,
            periods: Vec::new(),
            terms: 3,
        }
    }
}

impl NextRow {
    fn used(self, width: usize) -> usize {
        match self {
            Self::Undeclared | Self::DeclaredButUnused => 0,
            Self::OneColumn => 1,
            Self::All => width,
        }
    }

    fn declared(self, width: usize) -> Vec<usize> {
        (0..if self == Self::DeclaredButUnused { width } else { self.used(width) }).collect()
    }
}

impl RandomAir {
    fn numbers<F: Field>(&self, salt: u64, count: usize) -> Vec<F> {
        let mut rng = SmallRng::seed_from_u64(self.seed ^ salt);
        (0..count).map(|_| F::from_u64(if rng.random_ratio(1, 8) { u64::MAX } else { rng.random() })).collect()
    }

    /// The derived columns. The arguments are the current and the next row, and the values of no row.
    fn derive<R: PrimeCharacteristicRing>(&self, main: [Vec<R>; 2], fixed: [Vec<R>; 2], others: Vec<R>) -> Vec<R> {
        let fixed_next = self.preprocessed.map_or(0, |(_, next_row)| next_row.used(2));
        let cells =
            [&main[0][..self.free], &main[1][..self.next_row.used(self.free)], &fixed[0], &fixed[1][..fixed_next]]
                .concat();
        let all = [&cells[..], &others].concat();
        let mut rng = SmallRng::seed_from_u64(self.seed);
        let mut term = |i: usize| {
            let (leaves, count) =
                if i == 0 { (&cells, self.degree) } else { (&all, rng.random_range(0..=self.degree)) };
            let product: R = (0..count).map(|_| leaves.choose(&mut rng).unwrap().clone()).product();
            if rng.random() { -product } else { product * R::from_u64(rng.random()) }
        };
        (0..self.derived).map(|_| (0..self.terms).map(&mut term).sum()).collect()
    }

    /// A trace and its public values, which depend on `salt`.
    pub fn trace<F: PrimeField64>(&self, log_height: usize, salt: u64) -> (RowMajorMatrix<F>, Vec<F>) {
        let height = 1 << log_height;
        let periodic = BaseAir::<F>::periodic_columns(self);
        let free = self.numbers::<F>(salt + 9, self.free << log_height);
        let fixed = self.preprocessed_trace();
        let fixed = fixed.map_or(Vec::new(), |matrix| matrix.values);
        let public = vec![free[0], free[free.len() - 1]];
        let row = |i: usize| {
            let window = |values: &[F]| {
                [i, (i + 1) % height].map(|i| values[i * values.len() / height..][..values.len() / height].to_vec())
            };
            let others = periodic.iter().map(|column| column[i % column.len()]).chain(public.clone()).collect();
            [window(&free)[0].clone(), self.derive(window(&free), window(&fixed), others)].concat()
        };
        (RowMajorMatrix::new((0..height).flat_map(row).collect(), self.free + self.derived), public)
    }
}

impl<F: Field> BaseAir<F> for RandomAir {
    fn width(&self) -> usize {
        self.free + self.derived
    }

    fn num_public_values(&self) -> usize {
        2
    }

    fn max_constraint_degree(&self) -> Option<usize> {
        self.degree_hint
    }

    fn main_next_row_columns(&self) -> Vec<usize> {
        self.next_row.declared(self.free)
    }

    fn preprocessed_width(&self) -> usize {
        self.preprocessed.map_or(0, |_| 2)
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<F>> {
        self.preprocessed.map(|(height, _)| RowMajorMatrix::new(self.numbers(1, 2 * height), 2))
    }

    fn preprocessed_next_row_columns(&self) -> Vec<usize> {
        self.preprocessed.map_or(Vec::new(), |(_, next_row)| next_row.declared(2))
    }

    fn num_periodic_columns(&self) -> usize {
        self.periods.len()
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<F>]> {
        self.periods.iter().map(|&period| self.numbers(2 + period as u64, period)).collect()
    }
}

impl<AB: ExtensionBuilder<F: Field>> Air<AB> for RandomAir {
    fn eval(&self, builder: &mut AB) {
        let expressions = |row: &[AB::Var]| row.iter().map(|&cell| cell.into()).collect::<Vec<AB::Expr>>();
        let main = [builder.main().current_slice(), builder.main().next_slice()].map(expressions);
        let fixed = match self.preprocessed {
            Some(_) => [builder.preprocessed().current_slice(), builder.preprocessed().next_slice()].map(expressions),
            None => Default::default(),
        };
        let public: Vec<AB::Expr> = builder.public_values().iter().map(|&value| value.into()).collect();
        let others = builder.periodic_values().iter().map(|&value| value.into()).chain(public.clone()).collect();

        builder.when_first_row().assert_eq(main[0][0].clone(), public[0].clone());
        for (i, value) in self.derive(main.clone(), fixed, others).into_iter().enumerate() {
            let difference = main[0][self.free + i].clone() - value;
            match (i as u64 + self.seed % 5) % 5 {
                0 => builder.when_transition().assert_zero(difference),
                1 => {
                    let [a, b] =
                        [3, 40].map(|first| AB::EF::from_basis_coefficients_fn(|j| AB::F::from_usize(first + j * i)));
                    builder.assert_zero_ext((AB::ExprEF::from(difference) * a + b) * a - a * b);
                }
                2 => builder.assert_zeros([difference.clone(), difference]),
                3 => builder.assert_zeros([AB::Expr::ZERO, difference]),
                _ => builder.assert_zero(difference),
            }
        }
        builder.when_last_row().assert_eq(main[0][self.free - 1].clone(), public[1].clone());
    }
}
