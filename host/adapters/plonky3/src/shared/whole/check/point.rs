//! Whether a table's constraints hold at the out-of-domain point, as the verifier will ask.

use hashgrove::stark::Spec;

use super::p3::air::{BaseAir, RowWindow};
use super::p3::commit::{PeriodicColumns, PolynomialSpace};
use super::p3::field::coset::TwoAdicMultiplicativeCoset;
use super::p3::field::{ExtensionField, PrimeCharacteristicRing};
use super::p3::matrix::dense::RowMajorMatrixView;
use super::p3::matrix::stack::{VerticalPair, ViewPair};
use super::p3::uni_stark::{OpenedValues, Val, VerifierConstraintFolder};
use super::table::Table;
use super::{Config, Element};

/// What a failed check says.
pub const FAULT: &str = "the constraints do not hold at the out-of-domain point";

/// The challenges that the check depends on.
#[derive(Clone, Copy)]
pub struct Point<EF> {
    /// Its powers weigh the constraints.
    pub alpha: EF,
    pub zeta: EF,
}

/// Whether the constraints over the vanishing polynomial equal the quotient. `fold` evaluates them, and gives the
/// folder's sum.
pub fn holds<SC: Config>(
    air: &impl BaseAir<Val<SC>>,
    table: &Table<Val<SC>>,
    spec: &Spec,
    opened: &OpenedValues<SC::Challenge>,
    Point { alpha, zeta }: Point<SC::Challenge>,
    fold: impl FnOnce(VerifierConstraintFolder<SC>) -> SC::Challenge,
) -> bool {
    let subgroup = TwoAdicMultiplicativeCoset::new(Val::<SC>::ONE, table.log_height as usize)
        .expect("the height passed its check");
    let periodic = air.periodic_columns();
    let Ok(periodic) = PeriodicColumns::new(&periodic, subgroup.size()) else { return false };
    let selectors = subgroup.selectors_at_point(zeta);

    // A next row that is not opened counts as zeros.
    let zeros = SC::Challenge::zero_vec(table.air.layout.main_width.max(table.air.layout.preprocessed_width));
    let main = &opened.trace_local[..];
    let next_main = opened.trace_next.as_deref().unwrap_or(&zeros[..main.len()]);
    let fixed = opened.preprocessed.as_ref().map_or(&[][..], |values| &values.local);
    let next_fixed =
        opened.preprocessed.as_ref().and_then(|values| values.next.as_deref()).unwrap_or(&zeros[..fixed.len()]);
    let sum = fold(VerifierConstraintFolder {
        main: pair(main, next_main),
        preprocessed: pair(fixed, next_fixed),
        preprocessed_window: RowWindow::from_two_rows(fixed, next_fixed),
        periodic_values: &subgroup.evaluate_periodic_columns_at(periodic, zeta),
        public_values: &table.public_values,
        is_first_row: selectors.is_first_row,
        is_last_row: selectors.is_last_row,
        is_transition: selectors.is_transition,
        alpha,
        accumulator: SC::Challenge::ZERO,
    });
    sum * selectors.inv_vanishing == quotient_at(table, spec, &opened.quotient_chunks, zeta)
}

/// Two rows, as Plonky3's builders take them.
pub fn pair<'a, T: Clone + Send + Sync>(local: &'a [T], next: &'a [T]) -> ViewPair<'a, T> {
    VerticalPair::new(RowMajorMatrixView::new_row(local), RowMajorMatrixView::new_row(next))
}

/// The extension columns whose coefficients' columns have these values.
pub fn extension_columns<F: Element, EF: ExtensionField<F>>(values: &[EF]) -> Vec<EF> {
    values.chunks(EF::DIMENSION).filter_map(EF::from_ext_basis_coefficients).collect()
}

/// On the coset of a chunk, `x^n` is constant and the quotient equals that chunk. So the quotient is the chunks'
/// interpolation in `x^n`.
fn quotient_at<F: Element, EF: ExtensionField<F>>(table: &Table<F>, spec: &Spec, chunks: &[Vec<EF>], zeta: EF) -> EF {
    let log_height = table.log_height as usize;
    let at = zeta.exp_power_of_2(log_height);
    let nodes: Vec<F> = table.chunk_shifts(spec).iter().map(|shift| shift.exp_power_of_2(log_height)).collect();
    let term = |(&node, value): (&F, EF)| {
        let others = nodes.iter().filter(|&&other| other != node);
        let numerator: EF = others.clone().map(|&other| at - other).product();
        let denominator: F = others.map(|&other| node - other).product();
        value * numerator * denominator.inverse()
    };
    nodes.iter().zip(extension_columns(&chunks.concat())).map(term).sum()
}
