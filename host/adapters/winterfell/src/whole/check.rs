//! Checks on the host that use the AIR's own code, and not our compiled copy of it.

use hashgrove::{Error, Result};
use rayon::prelude::*;
use winter_air::AuxRandElements;
use winter_air::proof::{QuotientOodFrame, TraceOodFrame};
use winter_prover::math::{FieldElement, polynom};
use winter_prover::matrix::ColMatrix;
use winter_prover::{Air, Assertion, EvaluationFrame};

use super::statement::check_size;
use crate::air::Drawn;
use crate::convert::any_random_elements;
use crate::convert::element::{Element, F};

/// The rows in one task of [`every_row`].
const TASK_ROWS: usize = 1 << 10;

/// An auxiliary segment, and the random elements that it was built with.
type Aux<B> = (ColMatrix<B>, AuxRandElements<B>);

/// Checks that the constraints over their divisors equal the composition polynomial at `z`, as the verifier will.
pub fn at_point<E: Element>(
    air: &impl Air<BaseField = F>,
    drawn: &Drawn<E>,
    trace: &TraceOodFrame<E>,
    quotient: &QuotientOodFrame<E>,
    z: E,
) -> Result<()> {
    let rows = air.trace_length() as u64;
    let at_z = |poly: &Vec<F>| polynom::eval(poly, z.exp_vartime((rows as u32 / poly.len() as u32).into()));
    let periodic: Vec<E> = air.get_periodic_column_polys().iter().map(at_z).collect();
    let main = trace.main_frame();
    let aux = trace.aux_frame();

    let mut main_values = vec![E::ZERO; drawn.transitions.num_main_constraints()];
    let mut aux_values = vec![E::ZERO; drawn.transitions.num_aux_constraints()];
    air.evaluate_transition(&main, &periodic, &mut main_values);
    let mut sum = E::ZERO;
    for group in drawn.assertions.main_constraints() {
        sum += group.evaluate_at(main.current(), z);
    }
    if let Some((aux, random)) = aux.as_ref().zip(drawn.random.as_ref()) {
        air.evaluate_aux_transition(&main, aux, &periodic, random, &mut aux_values);
        for group in drawn.assertions.aux_constraints() {
            sum += group.evaluate_at(aux.current(), z);
        }
    }
    sum += drawn.transitions.combine_evaluations::<E>(&main_values, &aux_values, z);

    // Column `i` of the composition has its coefficients from `i * rows` on.
    if sum == polynom::eval(quotient.current_row(), z.exp_vartime((rows as u32).into())) {
        return Ok(());
    }
    Err(Error::Mismatch("the constraints do not hold at the out-of-domain point".into()))
}

/// Gives [`Error::FalseTrace`] for the first row that breaks an assertion or a transition.
///
/// `build_aux` makes the auxiliary segment. Any random elements will do for this, so they are in the base field.
pub fn every_row<A: Air>(
    air: &A,
    main: &ColMatrix<A::BaseField>,
    build_aux: impl FnOnce(&AuxRandElements<A::BaseField>) -> Option<ColMatrix<A::BaseField>>,
) -> Result<()> {
    let _span = tracing::info_span!("check every row").entered();
    let info = air.trace_info();
    check_size(main.num_cols(), main.num_rows(), info.main_trace_width(), info.length())?;
    let mut failures = broken_assertions("main", main, &air.get_assertions());

    let mut aux = None;
    if let Some(random) = any_random_elements(air)?
        && let Some(columns) = build_aux(&random)
    {
        check_size(columns.num_cols(), columns.num_rows(), info.aux_segment_width(), info.length())?;
        failures.extend(broken_assertions("auxiliary", &columns, &air.get_aux_assertions(&random)));
        aux = Some((columns, random));
    }
    failures.extend(first_broken_transition(air, main, aux.as_ref()));
    failures.into_iter().min().map_or(Ok(()), |(row, reason)| Err(Error::FalseTrace { row, reason }))
}

/// The first row at which each assertion fails.
fn broken_assertions<B: FieldElement>(
    name: &str,
    segment: &ColMatrix<B>,
    all: &[Assertion<B>],
) -> Vec<(usize, String)> {
    let first_failure = |assertion: &Assertion<B>| {
        let column = assertion.column();
        let mut failure = None;
        assertion.apply(segment.num_rows(), |row, expected| {
            let found = segment.get(column, row);
            if found != expected && failure.is_none() {
                failure = Some((row, format!("{name} column {column} has {found}, where the AIR asserts {expected}")));
            }
        });
        failure
    };
    all.iter().filter_map(first_failure).collect()
}

fn first_broken_transition<A: Air>(
    air: &A,
    main: &ColMatrix<A::BaseField>,
    aux: Option<&Aux<A::BaseField>>,
) -> Option<(usize, String)> {
    let context = air.context();
    let end = air.trace_length() - context.num_transition_exemptions();
    let periodic_columns = air.get_periodic_column_values();
    let zero = A::BaseField::ZERO;
    let check_from = |first: usize| {
        let mut main_frame = EvaluationFrame::new(main.num_cols());
        let mut aux_frame = EvaluationFrame::new(aux.map_or(1, |(columns, _)| columns.num_cols()));
        let mut values = vec![zero; context.num_transition_constraints()];
        (first..end.min(first + TASK_ROWS)).find_map(|row| {
            let periodic: Vec<_> = periodic_columns.iter().map(|column| column[row % column.len()]).collect();
            values.fill(zero);
            let (main_values, aux_values) = values.split_at_mut(context.num_main_transition_constraints());
            read_frame(main, row, &mut main_frame);
            air.evaluate_transition(&main_frame, &periodic, main_values);
            if let Some((columns, random)) = aux {
                read_frame(columns, row, &mut aux_frame);
                air.evaluate_aux_transition(&main_frame, &aux_frame, &periodic, random, aux_values);
            }
            let index = values.iter().position(|&value| value != zero)?;
            Some((row, format!("transition constraint {index} is not zero on the way to the next row")))
        })
    };
    (0..end).into_par_iter().step_by(TASK_ROWS).find_map_first(check_from)
}

fn read_frame<B: FieldElement>(segment: &ColMatrix<B>, row: usize, frame: &mut EvaluationFrame<B>) {
    segment.read_row_into(row, frame.current_mut());
    segment.read_row_into((row + 1) % segment.num_rows(), frame.next_mut());
}
