//! The statement: a row of cells, each of which becomes its cube plus its neighbour, reaches a given value.

use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
use p3_field::{Field, PrimeCharacteristicRing};
use p3_matrix::dense::RowMajorMatrix;

use harness::Shape;

const FIRST_CELL: usize = 2;

#[derive(Clone, Copy)]
pub struct CubicAir(pub Shape);

impl CubicAir {
    /// The trace, and the public value: the first cell of its last row.
    pub fn trace<F: Field>(&self) -> (RowMajorMatrix<F>, F) {
        let Shape { columns, log_rows } = self.0;
        let mut cells: Vec<_> = (FIRST_CELL..).map(F::from_usize).take(columns).collect();
        for above in 0..(columns << log_rows) - columns {
            let neighbour = above - above % columns + (above + 1) % columns;
            cells.push(cells[above].cube() + cells[neighbour]);
        }
        let result = cells[cells.len() - columns];
        (RowMajorMatrix::new(cells, columns), result)
    }
}

impl<F> BaseAir<F> for CubicAir {
    fn width(&self) -> usize {
        self.0.columns
    }

    fn num_public_values(&self) -> usize {
        1
    }
}

impl<AB: AirBuilder> Air<AB> for CubicAir {
    fn eval(&self, builder: &mut AB) {
        let main = builder.main();
        let result = builder.public_values()[0];
        let row = main.current_slice();
        let next = main.next_slice();
        for (column, &neighbour) in row[1..].iter().chain(&row[..1]).enumerate() {
            let cell: AB::Expr = row[column].into();
            builder.when_first_row().assert_eq(row[column], AB::F::from_usize(FIRST_CELL + column));
            builder.when_transition().assert_eq(next[column], cell.cube() + neighbour);
        }
        builder.when_last_row().assert_eq(row[0], result);
    }
}
