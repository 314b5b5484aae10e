//! The first row of a batch whose lookup does not balance.

use std::collections::HashMap;

use hashgrove::{Error, Result};

use super::Element;
use super::p3::air::{BaseAir, DebugConstraintBuilder};
use super::p3::lookup::{Kind, Lookup};
use super::p3::matrix::Matrix;
use super::p3::matrix::dense::RowMajorMatrix;
use super::point::pair;

/// Tuples balance within a local lookup, or across all lookups of one name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bus<'a> {
    Local { table: usize, lookup: usize },
    Global(&'a str),
}

/// The order of the fields makes the least of these the first in the batch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    table: usize,
    row: usize,
    lookup: usize,
}

/// For each tuple on each bus, the sum of its multiplicities and its first use.
#[derive(Default)]
pub struct Balance<'a, F> {
    tuples: HashMap<(Bus<'a>, Vec<F>), (F, Use)>,
}

impl<'a, F: Element> Balance<'a, F> {
    /// Counts the tuples of table number `table`. Tables are added in order.
    pub fn add(
        &mut self,
        table: usize,
        air: &impl BaseAir<F>,
        lookups: &'a [Lookup<F>],
        trace: &RowMajorMatrix<F>,
        public_values: &[F],
    ) {
        let height = trace.height();
        let preprocessed = air.preprocessed_trace().unwrap_or(RowMajorMatrix::new(Vec::new(), 0));
        for row in 0..height {
            let [main, fixed] = [trace, &preprocessed].map(|matrix| {
                let slice = |row: usize| &matrix.values[row * matrix.width..][..matrix.width];
                pair(slice(row), slice((row + 1) % height))
            });
            let [is_first, is_last, is_transition] = [row == 0, row == height - 1, row < height - 1].map(F::from_bool);
            let cells =
                DebugConstraintBuilder::new(row, main, fixed, public_values, is_first, is_last, is_transition, &[]);
            for (index, lookup) in lookups.iter().enumerate() {
                self.add_row(lookup, &cells, Use { table, row, lookup: index });
            }
        }
    }

    fn add_row(&mut self, lookup: &'a Lookup<F>, cells: &DebugConstraintBuilder<F>, place: Use) {
        let bus = match &lookup.kind {
            Kind::Local => Bus::Local { table: place.table, lookup: place.lookup },
            Kind::Global(name) => Bus::Global(name),
        };
        for (index, (tuple, multiplicity)) in lookup.elements.iter().zip(&lookup.multiplicities).enumerate() {
            let flag = lookup.flags.as_ref().map_or(F::ONE, |flags| flags[index].resolve(cells));
            let count = flag * multiplicity.resolve(cells);
            if count != F::ZERO {
                let tuple = tuple.iter().map(|element| element.resolve(cells)).collect();
                self.tuples.entry((bus, tuple)).or_insert((F::ZERO, place)).0 += count;
            }
        }
    }

    /// Gives [`Error::FalseTrace`] for the first use of a tuple whose multiplicities do not add up to zero.
    pub fn check(&self) -> Result<()> {
        let unbalanced = self.tuples.iter().filter(|(_, (sum, _))| *sum != F::ZERO);
        let Some(((bus, tuple), &(sum, place))) = unbalanced.min_by_key(|((_, tuple), (_, place))| (*place, tuple))
        else {
            return Ok(());
        };
        let Use { table, row, lookup } = place;
        let bus = if let Bus::Global(name) = bus { format!(", on the bus {name:?},") } else { String::new() };
        let sum = if -sum < sum { format!("-{}", -sum) } else { sum.to_string() };
        let reason = format!(
            "lookup {lookup} of table {table}{bus} has the tuple {tuple:?}, whose multiplicities add up to {sum}"
        );
        Err(Error::FalseTrace { row, reason })
    }
}
