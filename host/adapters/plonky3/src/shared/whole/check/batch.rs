//! The checks of a whole batch.

use std::borrow::Cow;

use hashgrove::stark::Spec;
use hashgrove::{Error, Result};

use super::lookups::Balance;
use super::p3::batch_stark::BatchOpenedValues;
use super::p3::batch_stark::folder::{ProverConstraintFolderWithLookups, VerifierConstraintFolderWithLookups};
use super::p3::field::{Field, PrimeCharacteristicRing};
use super::p3::lookup::{LogUpGadget, Lookup, LookupProtocol};
use super::p3::matrix::dense::{RowMajorMatrix, RowMajorMatrixView};
use super::p3::uni_stark::Val;
use super::point::{self, Point, extension_columns, pair};
use super::table::Table;
use super::{BatchAir, Config, rows};

/// What the lookups of each table add to its constraints' inputs.
pub struct LookupValues<EF> {
    pub challenges: Vec<Vec<EF>>,
    /// The sum of all fractions, for a table that has lookups.
    pub totals: Vec<Option<EF>>,
}

impl<EF: Field> LookupValues<EF> {
    /// The challenges of one table, and then its total.
    pub fn of_table(&self, index: usize) -> Vec<EF> {
        [&self.challenges[index], self.totals[index].as_slice()].concat()
    }

    pub fn present_totals(&self) -> Vec<EF> {
        self.totals.iter().flatten().copied().collect()
    }
}

/// The AIRs of a batch, in a form that another thread can check.
pub struct BatchCheck<'a, SC: Config, A> {
    pub airs: &'a [A],
    pub tables: &'a [Table<'a, Val<SC>>],
    pub lookups: Vec<&'a [Lookup<Val<SC>>]>,
    pub spec: Spec,
}

impl<SC: Config, A: BatchAir<SC>> BatchCheck<'_, SC, A> {
    /// Checks that the lookups balance, and that every table's constraints hold at the out-of-domain point.
    pub fn at_point(
        &self,
        opened: &BatchOpenedValues<SC::Challenge>,
        lookup_values: &LookupValues<SC::Challenge>,
        point: Point<SC::Challenge>,
    ) -> Result<()> {
        if lookup_values.present_totals().into_iter().sum::<SC::Challenge>() != SC::Challenge::ZERO {
            return Err(Error::Mismatch("the totals of the lookups do not cancel".into()));
        }
        for (index, (table, opened)) in self.tables.iter().zip(&opened.instances).enumerate() {
            let air = &self.airs[index];
            let local = extension_columns::<Val<SC>, _>(&opened.permutation_local);
            let next = extension_columns::<Val<SC>, _>(&opened.permutation_next);
            let holds = point::holds::<SC>(air, table, &self.spec, &opened.base_opened_values, point, |inner| {
                let mut folder = VerifierConstraintFolderWithLookups {
                    inner,
                    permutation: pair(&local, &next),
                    permutation_challenges: &lookup_values.challenges[index],
                    permutation_values: lookup_values.totals[index].as_slice(),
                };
                LogUpGadget::new().eval_air_and_lookups(air, &mut folder, self.lookups[index]);
                folder.inner.accumulator
            });
            if !holds {
                return Err(failure(index, table));
            }
        }
        Ok(())
    }

    /// Checks the constraints of every row, and then that the lookups balance.
    pub fn every_row(&self, traces: &[Cow<RowMajorMatrix<Val<SC>>>]) -> Result<()> {
        let mut balance = Balance::default();
        for (index, (air, trace)) in self.airs.iter().zip(traces).enumerate() {
            let public_values = &self.tables[index].public_values;
            rows::check::<SC>(air, &format!("table {index}"), trace, public_values, |inner| {
                let permutation = RowMajorMatrixView::new(&[], 0);
                let mut folder = ProverConstraintFolderWithLookups {
                    inner,
                    permutation,
                    permutation_challenges: &[],
                    permutation_values: &[],
                };
                air.eval(&mut folder);
                folder.inner
            })?;
            balance.add(index, air, self.lookups[index], trace, public_values);
        }
        balance.check()
    }
}

fn failure<F>(index: usize, table: &Table<F>) -> Error {
    if table.air.lookups.as_ref().is_some_and(|lookups| lookups.reads_selectors) {
        return Error::Invalid(format!(
            "a lookup of table {index} reads a row selector, which Plonky3's prover takes as 0 or 1 and its verifier does \
             not, so the proof would be rejected; use a preprocessed column in its place"
        ));
    }
    Error::Mismatch(format!("in table {index}, {}", point::FAULT))
}
