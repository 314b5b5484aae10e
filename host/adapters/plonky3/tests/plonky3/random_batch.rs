//! Seeded tables with every kind of lookup, whose lookups balance.

use std::borrow::Cow;

use p3_air::{Air, BaseAir, ExtensionBuilder, WindowAccess};
use p3_field::{Field, PrimeCharacteristicRing, PrimeField64};
use p3_lookup::{Count, InteractionBuilder};
use p3_matrix::dense::RowMajorMatrix;

use crate::random_air::RandomAir;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Each row's cells are another row's next cells.
    Local,
    /// Several tuples on one bus, which Plonky3 packs into columns if the degree allows.
    Packed,
    /// The same for a preprocessed column, with a public value.
    Preprocessed,
    /// Sends or receives two constants on a bus between tables, in the rows that its flags choose.
    Flagged(i32),
    /// Multiplicities that are selectors. Plonky3 makes a proof of that, but its verifier rejects it.
    Selected,
}

/// A [`RandomAir`], with two more columns that flag its first and second rows.
#[derive(Clone, Debug)]
pub struct LookupAir {
    pub inner: RandomAir,
    pub lookups: Vec<Kind>,
    pub log_height: usize,
}

impl LookupAir {
    pub fn new(log_height: usize, lookups: &[Kind]) -> Self {
        let preprocessed =
            lookups.contains(&Kind::Preprocessed).then_some((1 << log_height, crate::random_air::NextRow::All));
        Self {
            inner: RandomAir { derived: 2, preprocessed, ..RandomAir::default() },
            lookups: lookups.into(),
            log_height,
        }
    }

    pub fn trace<F: PrimeField64>(&self) -> (RowMajorMatrix<F>, Vec<F>) {
        let (trace, public_values) = self.inner.trace::<F>(self.log_height, 0);
        let rows =
            trace.row_slices().enumerate().flat_map(|(i, row)| [row, &[i == 0, i == 1].map(F::from_bool)].concat());
        (RowMajorMatrix::new(rows.collect(), trace.width + 2), public_values)
    }
}

macro_rules! as_inner {
    ($($method:ident -> $type:ty),*) => {$(
        fn $method(&self) -> $type {
            BaseAir::<F>::$method(&self.inner)
        }
    )*};
}

impl<F: Field> BaseAir<F> for LookupAir {
    fn width(&self) -> usize {
        BaseAir::<F>::width(&self.inner) + 2
    }

    as_inner!(num_public_values -> usize, preprocessed_width -> usize, num_periodic_columns -> usize);
    as_inner!(main_next_row_columns -> Vec<usize>, preprocessed_next_row_columns -> Vec<usize>);
    as_inner!(preprocessed_trace -> Option<RowMajorMatrix<F>>, periodic_columns -> Cow<'_, [Vec<F>]>);
}

impl<AB: InteractionBuilder<F: Field> + ExtensionBuilder> Air<AB> for LookupAir {
    fn eval(&self, builder: &mut AB) {
        self.inner.eval(builder);
        let expressions = |row: &[AB::Var]| row.iter().map(|&cell| cell.into()).collect::<Vec<AB::Expr>>();
        let rows = [builder.main().current_slice(), builder.main().next_slice()].map(expressions);
        let signs = [1, -1];
        let number = AB::Expr::from_u8;
        for &kind in &self.lookups {
            match kind {
                Kind::Local => {
                    builder.push_local_interaction([0, 1].map(|i| (rows[i][..2].to_vec(), Count::from(signs[i]))))
                }
                Kind::Packed => (0..6).for_each(|i| {
                    let cell = rows[i % 2][0].clone();
                    builder.push_interaction(
                        "packed",
                        [cell.clone(), cell.double(), number(i as u8 / 2)],
                        signs[i % 2],
                    );
                }),
                Kind::Preprocessed => {
                    let fixed =
                        [builder.preprocessed().current_slice(), builder.preprocessed().next_slice()].map(expressions);
                    let public: AB::Expr = builder.public_values()[1].into();
                    builder.push_local_interaction(
                        [0, 1].map(|i| (vec![fixed[i][1].clone(), public.clone()], Count::from(signs[i]))),
                    );
                }
                Kind::Flagged(count) => {
                    let flag = |i: u8| rows[0][rows[0].len() - 2 + usize::from(i)].clone();
                    builder.push_exclusive_interaction(
                        "between",
                        [0, 1].map(|i| (flag(i), Count::from(count), vec![number(i + 5)])),
                    );
                }
                Kind::Selected => {
                    let counts = [
                        builder.is_first_row() + builder.is_last_row().double(),
                        (builder.is_transition() - number(1)) * number(3),
                    ];
                    builder.push_local_interaction(counts.map(|count| (vec![number(9)], Count::bounded(count, 3))));
                }
            }
        }
    }
}
