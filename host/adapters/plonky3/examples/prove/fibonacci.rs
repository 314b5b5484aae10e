//! The statement: the Fibonacci sequence reaches a given value. Each row holds two consecutive terms.

use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
use p3_field::Field;
use p3_matrix::dense::RowMajorMatrix;

pub struct FibonacciAir;

impl FibonacciAir {
    /// The trace, and the public value: its last term.
    pub fn trace<F: Field>(log_rows: usize) -> (RowMajorMatrix<F>, F) {
        let rows = std::iter::successors(Some([F::ZERO, F::ONE]), |&[left, right]| Some([right, left + right]));
        let cells: Vec<_> = rows.take(1 << log_rows).flatten().collect();
        let result = cells[cells.len() - 1];
        (RowMajorMatrix::new(cells, 2), result)
    }
}

impl<F> BaseAir<F> for FibonacciAir {
    fn width(&self) -> usize {
        2
    }

    fn num_public_values(&self) -> usize {
        1
    }
}

impl<AB: AirBuilder> Air<AB> for FibonacciAir {
    fn eval(&self, builder: &mut AB) {
        let main = builder.main();
        let result = builder.public_values()[0];
        let row = main.current_slice();
        let next = main.next_slice();
        builder.when_first_row().assert_zero(row[0]);
        builder.when_first_row().assert_one(row[1]);
        builder.when_transition().assert_eq(next[0], row[1]);
        builder.when_transition().assert_eq(next[1], row[0] + row[1]);
        builder.when_last_row().assert_eq(row[1], result);
    }
}
