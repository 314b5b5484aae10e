//! Finding the row that makes a trace false.

use hashgrove::{Error, Result};
use p3_field::{Field, PrimeCharacteristicRing};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use rayon::prelude::*;

use super::super::air::MultiAir;
use super::super::frame::{Frame, known};
use super::super::instance::Instance;
use super::super::release::{build_aux_trace, public_values};
use super::super::symbol::Symbol;
use super::super::{Felt, QuadFelt};

/// Builds the auxiliary columns as the stock prover does, and gives [`Error::FalseTrace`] for the first row that breaks a
/// constraint. The challenges do not depend on the traces, since nobody here is trying to cheat.
pub fn check_rows<MA: MultiAir<Felt, QuadFelt> + Sync>(
    instance: &Instance<MA>,
    traces: &[RowMajorMatrix<Felt>],
) -> Result<()> {
    let challenges = instance.sample_challenges(&mut instance.transcript(None)?);
    let mut all_aux_values = Vec::new();
    for (index, (table, main)) in instance.tables.iter().zip(traces).enumerate() {
        let challenges = &challenges[..table.layout.num_permutation_challenges];
        let preprocessed = table.preprocessed.as_ref();
        let (aux, aux_values) = build_aux_trace(instance.statement, index, main, preprocessed, challenges);
        let height = main.height();
        let broken_in = |row: usize| {
            let rows = [row, row + 1];
            let frame = Frame {
                main: rows.map(|row| row_of(Some(main), row)),
                preprocessed: rows.map(|row| row_of(preprocessed, row)),
                aux: rows.map(|row| row_of(Some(&aux), row)),
                periodic: row_of(table.periodic.as_ref(), row),
                public_values: known(public_values(instance.statement, index)),
                challenges: known(challenges),
                aux_values: known(&aux_values),
                is_first_row: Symbol::from_bool(row == 0),
                is_last_row: Symbol::from_bool(row + 1 == height),
                is_transition: Symbol::from_bool(row + 1 < height),
            };
            let constraints = frame.constraints(&instance.statement.airs()[index]);
            Some((row, constraints.into_iter().position(|value| value != Symbol::ZERO)?))
        };
        if let Some((row, constraint)) = (0..height).into_par_iter().by_exponential_blocks().find_map_first(broken_in) {
            return Err(Error::FalseTrace {
                row,
                reason: format!("constraint {constraint} of table {index} is not zero"),
            });
        }
        all_aux_values.push(aux_values);
    }

    let aux_values = Vec::from_iter(all_aux_values.iter().map(Vec::as_slice));
    failed_assertion(instance, &challenges, &aux_values)?.map_or(Ok(()), |assertion| {
        let reason = format!("assertion {assertion}, which is on all rows of all tables together, is not zero");
        Err(Error::FalseTrace { row: 0, reason })
    })
}

/// The first of the statement's assertions across tables that does not hold. In the VM, that is the balance of its buses.
pub fn failed_assertion<MA: MultiAir<Felt, QuadFelt>>(
    instance: &Instance<MA>,
    challenges: &[QuadFelt],
    aux_values: &[&[QuadFelt]],
) -> Result<Option<usize>> {
    let assertions = instance.statement.eval_external(challenges, aux_values, &instance.log_heights);
    let assertions = assertions.map_err(|error| Error::Invalid(format!("the statement is not valid: {error}")))?;
    Ok(assertions.iter().position(|assertion| !assertion.is_zero()))
}

/// A row of a matrix that repeats, if there is one.
fn row_of<T: Copy + Send + Sync + Into<Symbol>>(matrix: Option<&RowMajorMatrix<T>>, row: usize) -> Vec<Symbol> {
    matrix.map_or_else(Vec::new, |matrix| known(&matrix.values[row % matrix.height() * matrix.width..][..matrix.width]))
}
