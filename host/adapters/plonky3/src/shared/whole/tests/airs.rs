//! Small tables with periodic and preprocessed columns, and a lookup between two of them.

use std::borrow::Cow;

use super::p3::air::{Air, AirBuilder, BaseAir, WindowAccess};
use super::p3::field::{Field, PrimeCharacteristicRing};
use super::p3::lookup::InteractionBuilder;
use super::p3::matrix::dense::RowMajorMatrix;

const STEPS: [u8; 4] = [3, 1, 4, 1];
/// The last column counts up to this, and starts again.
const KEYS: usize = 32;

/// Column 0 starts at the public value, and grows by a periodic column. Column 1 is its power, plus the next preprocessed cell.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub log_height: usize,
    pub degree: u64,
    pub has_preprocessed: bool,
}

impl Steps {
    pub fn trace<F: Field>(&self) -> (RowMajorMatrix<F>, Vec<F>) {
        let height = 1 << self.log_height;
        let mut position = F::from_u8(7);
        let mut cells = Vec::new();
        for row in 0..height {
            let next_fixed = F::from_usize((row + 1) % height * usize::from(self.has_preprocessed));
            cells.extend([position, position.exp_u64(self.degree) + next_fixed, F::from_usize(row % KEYS)]);
            position += F::from_u8(STEPS[row % STEPS.len()]);
        }
        (RowMajorMatrix::new(cells, 3), vec![F::from_u8(7)])
    }
}

impl<F: Field> BaseAir<F> for Steps {
    fn width(&self) -> usize {
        3
    }

    fn num_public_values(&self) -> usize {
        1
    }

    fn preprocessed_width(&self) -> usize {
        self.has_preprocessed.into()
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<F>> {
        self.has_preprocessed.then(|| RowMajorMatrix::new_col((0..1 << self.log_height).map(F::from_usize).collect()))
    }

    fn num_periodic_columns(&self) -> usize {
        1
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<F>]> {
        vec![STEPS.map(F::from_u8).into()].into()
    }
}

impl<AB: AirBuilder<F: Field>> Air<AB> for Steps {
    fn eval(&self, builder: &mut AB) {
        let main = builder.main();
        let position: AB::Expr = main.current_slice()[0].into();
        let start = builder.public_values()[0];
        let step: AB::Expr = builder.periodic_values()[0].into();
        let fixed = if self.has_preprocessed { builder.preprocessed().next_slice()[0].into() } else { AB::Expr::ZERO };
        builder.when_first_row().assert_eq(position.clone(), start);
        builder.when_transition().assert_eq(main.next_slice()[0], position.clone() + step);
        builder.assert_eq(main.current_slice()[1], position.exp_u64(self.degree) + fixed);
    }
}

/// The same, which sends its last column over a bus this many times.
#[derive(Clone, Copy, Debug)]
pub struct Sender(pub Steps, pub i32);

pub const BATCH: [Sender; 3] = [
    Sender(Steps { log_height: 5, degree: 2, has_preprocessed: true }, -2),
    Sender(Steps { log_height: 5, degree: 4, has_preprocessed: true }, 0),
    Sender(Steps { log_height: 6, degree: 3, has_preprocessed: false }, 1),
];

impl<F: Field> BaseAir<F> for Sender {
    fn width(&self) -> usize {
        3
    }

    fn num_public_values(&self) -> usize {
        1
    }

    fn preprocessed_width(&self) -> usize {
        self.0.has_preprocessed.into()
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<F>> {
        self.0.preprocessed_trace()
    }

    fn num_periodic_columns(&self) -> usize {
        1
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<F>]> {
        self.0.periodic_columns()
    }
}

impl<AB: InteractionBuilder<F: Field>> Air<AB> for Sender {
    fn eval(&self, builder: &mut AB) {
        self.0.eval(builder);
        if self.1 != 0 {
            let key: AB::Expr = builder.main().current_slice()[2].into();
            builder.push_interaction("bus", [key], self.1);
        }
    }
}
