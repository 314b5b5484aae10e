//! What a prover knows of one AIR, and the checks of a trace's size against it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use hashgrove::air::Program;
use hashgrove::{Error, Result};
use p3_air::BaseAir;
use p3_air::symbolic::AirLayout;
use p3_field::ExtensionField;
use p3_lookup::Lookup;
use p3_matrix::Matrix as _;
use p3_matrix::dense::RowMajorMatrix;

use super::table::Table;
use super::trace::Trace;
use crate::convert::constraints::{Symbolic, compile, on_deep_stack};
use crate::convert::lookups::Lookups;
use crate::pcs::PcsRules;
use crate::{Element, require};

pub struct CompiledAir<F> {
    pub layout: AirLayout,
    pub program: Program,
    pub lookups: Option<Lookups>,
    /// The periodic columns, each repeated to the longest period.
    pub periodic: Option<RowMajorMatrix<F>>,
    pub preprocessed_height: Option<usize>,
    /// Whether the trace is also opened at the next row, and the same for the preprocessed columns.
    pub opens_next_main_row: bool,
    pub opens_next_preprocessed_row: bool,
    /// See [`Table::log_chunks`]. Only with periodic columns does it depend on the height, which is the key.
    log_chunks: Mutex<HashMap<usize, u32>>,
}

impl<F: Element> CompiledAir<F> {
    /// `symbolic` evaluates the AIR and its lookups, given their whole layout.
    pub fn new<EF: ExtensionField<F>>(
        air: &impl BaseAir<F>,
        lookups: &[Lookup<F>],
        rules: &PcsRules,
        symbolic: impl FnOnce(AirLayout) -> Symbolic<F, EF> + Send,
    ) -> Result<Self> {
        require!(air.width() > 0, "the AIR has no columns");
        require!(air.public_boundary_io().is_empty(), "Plonky3's provers do not take an AIR with public_boundary_io");
        let layout = AirLayout::from_air(air);
        let preprocessed = air.preprocessed_trace();
        let declared = layout.preprocessed_width;
        let found = preprocessed.as_ref().map_or(0, |matrix| matrix.width);
        require!(
            declared == found,
            "the AIR's preprocessed_width is {declared}, but its preprocessed trace has {found} columns"
        );

        let count = lookups.len();
        let totals = usize::from(count > 0);
        let whole = AirLayout {
            permutation_width: count + totals,
            num_permutation_challenges: 2 * count,
            num_permutation_values: totals,
            ..layout
        };
        Ok(Self {
            layout,
            periodic: periodic_table(&air.periodic_columns(), layout.num_periodic_columns)?,
            lookups: (count > 0).then(|| Lookups::new(lookups, whole, rules.spec.extension)).transpose()?,
            program: on_deep_stack(|| compile(symbolic(whole), whole, rules.spec.extension))??,
            preprocessed_height: preprocessed.filter(|_| found > 0).map(|matrix| matrix.height()),
            opens_next_main_row: !air.main_next_row_columns().is_empty(),
            opens_next_preprocessed_row: !air.preprocessed_next_row_columns().is_empty(),
            log_chunks: Mutex::default(),
        })
    }

    fn period(&self) -> usize {
        self.periodic.as_ref().map_or(1, |table| table.height())
    }

    /// A height that the AIR allows, and that is about the least.
    pub fn short_height(&self, rules: &PcsRules) -> usize {
        self.preprocessed_height.unwrap_or(self.period().max(2 * rules.fri.final_poly_len()))
    }

    /// A trace of zeros, with public values of zero, for a warm-up or a dry run.
    pub fn blank(&self, height: usize) -> (Trace<'static, F>, Vec<F>) {
        (Trace::blank(height, self.layout.main_width), F::zero_vec(self.layout.num_public_values))
    }

    /// The table of one proof, unless the stock prover would refuse it or panic over it. `log_chunks` asks that prover.
    pub fn table<'a>(
        &'a self,
        rules: &PcsRules,
        trace: &Trace<F>,
        public_values: &'a [F],
        log_chunks: impl FnOnce() -> usize + Send,
    ) -> Result<Table<'a, F>> {
        let AirLayout { main_width, num_public_values, .. } = self.layout;
        let source = trace.source();
        let field = source.field();
        let width = source.width();
        let public_count = public_values.len();
        require!(field == F::FIELD, "the trace is over {field}, but the config is over {}", F::FIELD);
        require!(width == main_width, "the trace has {width} columns, but the AIR has {main_width}");
        require!(
            public_count == num_public_values,
            "there are {public_count} public values, but the AIR has {num_public_values}"
        );
        let height = source.height();
        let log_chunks = self.check_height(rules, height, log_chunks)?;
        Ok(Table { air: self, log_height: height.ilog2(), log_chunks, public_values })
    }

    /// Gives [`Table::log_chunks`] for a height that is allowed.
    fn check_height(&self, rules: &PcsRules, height: usize, log_chunks: impl FnOnce() -> usize + Send) -> Result<u32> {
        let period = self.period();
        let fixed = self.preprocessed_height.unwrap_or(height);
        let final_len = rules.fri.final_poly_len();
        require!(height.is_power_of_two(), "the trace has {height} rows, which is not a power of two");
        require!(height >= period, "the trace has {height} rows, fewer than a column's period of {period}");
        require!(height == fixed, "the trace has {height} rows, but the preprocessed columns have {fixed}");
        require!(
            final_len == 1 || height > final_len,
            "the trace has {height} rows, but it must be taller than FRI's final polynomial, which has {final_len} coefficients"
        );
        let key = if self.periodic.is_some() { height } else { 0 };
        let mut known = self.log_chunks.lock().unwrap_or_else(PoisonError::into_inner);
        let log_chunks =
            known.get(&key).map_or_else(|| on_deep_stack(log_chunks).map(|log| log as u32), |&log| Ok(log))?;
        known.insert(key, log_chunks);
        let too_tall = |error| Error::Invalid(format!("the trace of {height} rows cannot be extended: {error}"));
        rules.spec.subgroup(height.ilog2() + log_chunks.max(rules.spec.log_blowup)).map_err(too_tall)?;
        Ok(log_chunks)
    }
}

fn periodic_table<F: Copy + Send + Sync>(columns: &[Vec<F>], declared: usize) -> Result<Option<RowMajorMatrix<F>>> {
    let count = columns.len();
    require!(count == declared, "the AIR's num_periodic_columns is {declared}, but it gives {count}");
    for (i, period) in columns.iter().map(Vec::len).enumerate() {
        require!(period.is_power_of_two(), "periodic column {i} has a period of {period}, which is not a power of two");
    }
    let row = |row: usize| columns.iter().map(move |column| column[row % column.len()]);
    Ok(columns.iter().map(Vec::len).max().map(|period| RowMajorMatrix::new((0..period).flat_map(row).collect(), count)))
}
