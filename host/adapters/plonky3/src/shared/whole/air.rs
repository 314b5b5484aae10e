//! What a prover knows of one AIR, and the checks of a trace's size against it.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use hashgrove::air::{Program, ProgramCache};
use hashgrove::{Error, Result};

use super::Element;
use super::convert::constraints::{Symbolic, graph_of, on_deep_stack};
use super::convert::lookups::Lookups;
use super::p3::air::BaseAir;
use super::p3::air::symbolic::AirLayout;
use super::p3::field::ExtensionField;
use super::p3::lookup::Lookup;
use super::p3::matrix::Matrix as _;
use super::p3::matrix::dense::RowMajorMatrix;
use super::pcs::{PcsRules, probe, rows_to_hide};
use super::table::Table;
use super::trace::Trace;
use crate::require;

pub struct CompiledAir {
    /// Its preprocessed width is that of the matrix, as in the stock provers.
    pub layout: AirLayout,
    pub program: Program,
    pub lookups: Option<Lookups>,
    pub preprocessed_height: Option<usize>,
    /// Whether the trace is also opened at the next row, and the same for the preprocessed columns.
    pub opens_next_main_row: bool,
    pub opens_next_preprocessed_row: bool,
    /// The least height that the periodic columns allowed when it was compiled.
    first_period: usize,
    /// See [`Table::log_chunks`]. The key is how often each periodic column repeats, and its period.
    log_chunks: Mutex<HashMap<Vec<[usize; 2]>, u32>>,
}

impl CompiledAir {
    /// `symbolic` evaluates the AIR and its lookups, given their whole layout.
    pub fn new<F: Element, EF: ExtensionField<F>>(
        air: &impl BaseAir<F>,
        lookups: &[Lookup<F>],
        programs: &ProgramCache,
        symbolic: impl FnOnce(AirLayout) -> Symbolic<F, EF> + Send,
    ) -> Result<Self> {
        require!(air.width() > 0, "the AIR has no columns");
        require!(air.public_boundary_io().is_empty(), "Plonky3's provers do not take an AIR with public_boundary_io");
        let preprocessed = air.preprocessed_trace().filter(|matrix| matrix.width > 0);
        let declared = air.preprocessed_width();
        let found = preprocessed.as_ref().map_or(0, |matrix| matrix.width);
        let layout = AirLayout { preprocessed_width: found, ..AirLayout::from_air(air) };
        let periodic = periodic_table(&air.periodic_columns(), layout.num_periodic_columns)?;

        let count = lookups.len();
        let totals = usize::from(count > 0);
        let whole = AirLayout {
            permutation_width: count + totals,
            num_permutation_challenges: 2 * count,
            num_permutation_values: totals,
            ..layout
        };
        let extension = probe::extension::<F, EF>()?;
        // This refuses the lookups of another AIR, which `symbolic` would panic over.
        let lookups = (count > 0).then(|| Lookups::new(lookups, whole, extension)).transpose()?;
        let translate = || on_deep_stack(|| graph_of(symbolic(whole), whole, extension));
        let graph = match catch_unwind(AssertUnwindSafe(translate)) {
            Ok(graph) => graph?,
            Err(_) if declared != found => return Err(other_preprocessed_width(declared, found)),
            Err(panic) => resume_unwind(panic),
        };
        Ok(Self {
            layout,
            lookups,
            program: programs.compile(graph)?,
            preprocessed_height: preprocessed.map(|matrix| matrix.height()),
            opens_next_main_row: !air.main_next_row_columns().is_empty(),
            opens_next_preprocessed_row: !air.preprocessed_next_row_columns().is_empty(),
            first_period: periodic.map_or(1, |table| table.height()),
            log_chunks: Mutex::default(),
        })
    }

    /// Whether its preprocessed columns have the degree bits and the width that some prover data gives.
    pub fn has_preprocessed(&self, rules: &PcsRules, theirs: Option<[usize; 2]>) -> bool {
        let ours =
            self.preprocessed_height.map(|height| [height << rules.log_padding(), self.layout.preprocessed_width]);
        ours == theirs.map(|[degree_bits, width]| [1 << degree_bits, width])
    }

    /// A height that the AIR allows, and that is about the least.
    pub fn short_height(&self, rules: &PcsRules) -> usize {
        let least = self.first_period.max(2 * rules.fri.final_poly_len()).max(self.rows_to_hide(rules));
        self.preprocessed_height.unwrap_or(least.next_power_of_two())
    }

    /// A trace of zeros, with public values of zero, for a warm-up or a dry run.
    pub fn blank<F: Element>(&self, height: usize) -> (Trace<'static, F>, Vec<F>) {
        (Trace::blank(height, self.layout.main_width), self.blank_public_values())
    }

    pub fn blank_public_values<F: Element>(&self) -> Vec<F> {
        F::zero_vec(self.layout.num_public_values)
    }

    /// The table and the trace of a warm-up. They are as short as FRI allows, and every column is zeros.
    pub fn warm_up<F: Element>(&self, rules: &PcsRules) -> (Table<'_, F>, Trace<'static, F>) {
        let log_height = rules.fri.log_final_poly_len as u32 + 1;
        let (trace, public_values) = self.blank(1 << log_height);
        let count = self.layout.num_periodic_columns;
        let periodic = (count > 0).then(|| RowMajorMatrix::new_row(F::zero_vec(count)));
        (Table { air: self, log_height, log_chunks: 1, public_values, periodic, is_warm_up: true }, trace)
    }

    /// The table of one proof, unless the stock prover would refuse it or panic over it. `log_chunks` asks that prover.
    ///
    /// The periodic columns are read again, because some AIRs hold each claim in them.
    pub fn table<F: Element>(
        &self,
        air: &impl BaseAir<F>,
        rules: &PcsRules,
        trace: &Trace<F>,
        public_values: &[F],
        log_chunks: impl FnOnce() -> usize + Send,
    ) -> Result<Table<'_, F>> {
        let AirLayout { main_width, num_public_values, num_periodic_columns, .. } = self.layout;
        let source = trace.source();
        let field = source.field();
        let width = source.width();
        let height = source.height();
        let public_count = public_values.len();
        require!(field == F::FIELD, "the trace is over {field}, but the config is over {}", F::FIELD);
        require!(width == main_width, "the trace has {width} columns, but the AIR has {main_width}");
        require!(
            public_count == num_public_values,
            "there are {public_count} public values, but the AIR has {num_public_values}"
        );
        let columns = air.periodic_columns();
        let periodic = periodic_table(&columns, num_periodic_columns)?;
        self.check_height(rules, height, periodic.as_ref().map_or(1, |table| table.height()))?;

        let key: Vec<_> = columns.iter().map(|column| [height / column.len(), column.len()]).collect();
        let mut known = self.log_chunks.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = || on_deep_stack(log_chunks).map(|log| log as u32 + rules.log_padding());
        let log_chunks = known.get(&key).map_or_else(ask, |&log| Ok(log))?;
        known.insert(key, log_chunks);

        let log_height = height.ilog2();
        let too_tall = |error| Error::Invalid(format!("the trace of {height} rows cannot be extended: {error}"));
        rules
            .spec
            .subgroup(log_height + log_chunks.max(rules.log_padding() + rules.spec.log_blowup))
            .map_err(too_tall)?;
        Ok(Table {
            air: self,
            log_height,
            log_chunks,
            public_values: public_values.into(),
            periodic,
            is_warm_up: false,
        })
    }

    fn check_height(&self, rules: &PcsRules, height: usize, period: usize) -> Result<()> {
        let fixed = self.preprocessed_height.unwrap_or(height);
        let final_len = rules.fri.final_poly_len();
        let rows_to_hide = self.rows_to_hide(rules);
        require!(height.is_power_of_two(), "the trace has {height} rows, which is not a power of two");
        require!(height >= period, "the trace has {height} rows, fewer than a column's period of {period}");
        require!(height == fixed, "the trace has {height} rows, but the preprocessed columns have {fixed}");
        require!(
            height >= rows_to_hide,
            "the trace has {height} rows, but it takes {rows_to_hide} to hide what {} queries and its openings reveal; pad it",
            rules.fri.num_queries
        );
        require!(
            final_len == 1 || height > final_len >> rules.log_padding(),
            "the trace has {height} rows, but it must be taller than FRI's final polynomial, which has {final_len} coefficients"
        );
        Ok(())
    }

    /// The fewest rows that hide this table's openings, or 0 in a proof that does not hide.
    fn rows_to_hide(&self, rules: &PcsRules) -> usize {
        let opens_next_row = self.opens_next_main_row
            || self.lookups.is_some()
            || (self.preprocessed_height.is_some() && self.opens_next_preprocessed_row);
        let rows = rows_to_hide(&rules.fri, rules.spec.extension.degree(), 1 + usize::from(opens_next_row));
        if rules.random_columns > 0 { rows } else { 0 }
    }
}

/// The error for an AIR whose preprocessed matrix lacks columns that the stock prover would look for.
pub fn other_preprocessed_width(declared: usize, found: usize) -> Error {
    Error::Invalid(format!(
        "the AIR's preprocessed_width is {declared}, but its preprocessed trace has {found} columns"
    ))
}

/// The periodic columns, each repeated to the longest period.
fn periodic_table<F: Copy + Send + Sync>(columns: &[Vec<F>], declared: usize) -> Result<Option<RowMajorMatrix<F>>> {
    let count = columns.len();
    require!(count == declared, "the AIR's num_periodic_columns is {declared}, but it gives {count}");
    for (i, period) in columns.iter().map(Vec::len).enumerate() {
        require!(period.is_power_of_two(), "periodic column {i} has a period of {period}, which is not a power of two");
    }
    let row = |row: usize| columns.iter().map(move |column| column[row % column.len()]);
    Ok(columns.iter().map(Vec::len).max().map(|period| RowMajorMatrix::new((0..period).flat_map(row).collect(), count)))
}
