//! The first row of a trace that breaks a constraint.

use hashgrove::{Error, Result};
use rayon::prelude::*;

use super::Config;
use super::p3::air::{BaseAir, RowWindow};
use super::p3::field::{BasedVectorSpace, PackedValue, PrimeCharacteristicRing};
use super::p3::matrix::Matrix;
use super::p3::matrix::dense::{RowMajorMatrix, RowMajorMatrixView};
use super::p3::uni_stark::{PackedVal, ProverConstraintFolder, Val};

/// Gives [`Error::FalseTrace`] for that row. `evaluate` runs the AIR, which `name` stands for, on a folder.
pub fn check<SC: Config>(
    air: &impl BaseAir<Val<SC>>,
    name: &str,
    trace: &RowMajorMatrix<Val<SC>>,
    public_values: &[Val<SC>],
    evaluate: impl Fn(ProverConstraintFolder<SC>) -> ProverConstraintFolder<SC> + Sync,
) -> Result<()> {
    let _span = tracing::info_span!("check every row").entered();
    let height = trace.height();
    let lanes = PackedVal::<SC>::WIDTH;
    let preprocessed = air.preprocessed_trace().filter(|matrix| matrix.width > 0);
    let periodic = air.periodic_columns();

    let check_lanes = |first: usize| {
        let packed = |value: &dyn Fn(usize) -> Val<SC>| PackedVal::<SC>::from_fn(|lane| value((first + lane) % height));
        let main = trace.vertically_packed_row_pair(first, 1);
        let fixed = preprocessed.as_ref().map_or(Vec::new(), |matrix| matrix.vertically_packed_row_pair(first, 1));
        let (local_fixed, next_fixed) = fixed.split_at(fixed.len() / 2);
        let periodic: Vec<_> = periodic.iter().map(|column| packed(&|row| column[row % column.len()])).collect();
        let folder = evaluate(ProverConstraintFolder {
            main: RowMajorMatrixView::new(&main, trace.width),
            preprocessed: RowMajorMatrixView::new(&fixed, local_fixed.len()),
            preprocessed_window: RowWindow::from_two_rows(local_fixed, next_fixed),
            periodic_values: &periodic,
            public_values,
            is_first_row: packed(&|row| Val::<SC>::from_bool(row == 0)),
            is_last_row: packed(&|row| Val::<SC>::from_bool(row == height - 1)),
            is_transition: packed(&|row| Val::<SC>::from_bool(row < height - 1)),
            base_alpha_powers: &[],
            ext_alpha_powers: &[],
            base_constraints: Vec::new(),
            ext_constraints: Vec::new(),
            constraint_index: 0,
            constraint_count: 0,
        });
        (0..lanes).find_map(|lane| Some((first + lane, broken_constraint(&folder, lane)?)))
    };
    match (0..height).into_par_iter().step_by(lanes).find_map_first(check_lanes) {
        Some((row, constraint)) => {
            Err(Error::FalseTrace { row, reason: format!("{constraint} of {name} is not zero") })
        }
        None => Ok(()),
    }
}

/// The name of the first constraint that is not zero in this lane. Each kind is counted from 0.
fn broken_constraint<SC: Config>(folder: &ProverConstraintFolder<SC>, lane: usize) -> Option<String> {
    let is_broken = |value: &PackedVal<SC>| value.as_slice()[lane] != Val::<SC>::ZERO;
    if let Some(index) = folder.base_constraints.iter().position(is_broken) {
        return Some(format!("constraint {index}"));
    }
    let coefficients =
        folder.ext_constraints.iter().map(BasedVectorSpace::<PackedVal<SC>>::as_basis_coefficients_slice);
    let index = coefficients.into_iter().position(|values| values.iter().any(is_broken))?;
    Some(format!("extension constraint {index}"))
}
