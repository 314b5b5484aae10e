//! One AIR: its shape, its fixed columns, and its programs for the device.
//!
//! A program's matrices are the main trace, the preprocessed and the periodic columns if there are any, and then the
//! auxiliary trace. Its parameters are the public values, the challenges, and then the auxiliary values.

use std::sync::OnceLock;

use hashgrove::air::{Fractions, Graph, Program, Row, Selector};
use hashgrove::{Error, Result};
use p3_air::symbolic::AirLayout;
use p3_field::PrimeCharacteristicRing;
use p3_matrix::dense::RowMajorMatrix;

use super::air::LiftedAir;
use super::convert::EXTENSION;
use super::frame::Frame;
use super::release::miden_crypto::stark::log_quotient_degree;
use super::symbol::{Symbol, record};
use super::{Felt, QuadFelt};

const ROWS: [Row; 2] = [Row::Current, Row::Next];

/// Who builds a table's auxiliary columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuxBuilder {
    /// The AIR's own `build_aux_trace`, on the host.
    Stock,
    /// The device. The columns are all those of Miden's LogUp.
    LogUp,
}

pub struct Table {
    pub layout: AirLayout,
    /// The quotient is evaluated on `2^log_degree` cosets.
    pub log_degree: u32,
    pub preprocessed: Option<RowMajorMatrix<Felt>>,
    /// One period of the periodic columns.
    pub periodic: Option<RowMajorMatrix<Felt>>,
    aux_builder: AuxBuilder,
    programs: OnceLock<Programs>,
}

pub struct Programs {
    pub constraints: Program,
    pub log_up: Option<LogUp>,
}

/// Miden's LogUp has a fraction for each row and column. Column 0 holds the running sum of all fractions, less their mean
/// for each row before. Every other column holds its own fraction, and the mean is the table's auxiliary value.
pub struct LogUp {
    pub fractions: Fractions,
    /// Over the running sum of `fractions`, this sums each row's fractions less the mean, which is its parameter.
    pub centred: Fractions,
}

impl Table {
    pub fn new(air: &impl LiftedAir<Felt, QuadFelt>, aux_builder: AuxBuilder) -> Self {
        Self {
            layout: air.air_layout(),
            log_degree: log_quotient_degree(air).into(),
            preprocessed: air.preprocessed_trace(),
            periodic: air.periodic_columns_matrix(),
            aux_builder,
            programs: OnceLock::new(),
        }
    }

    pub fn has_layout(&self, other: AirLayout) -> bool {
        let counts = |layout: AirLayout| {
            let widths = [layout.main_width, layout.preprocessed_width, layout.permutation_width];
            let values = [layout.num_public_values, layout.num_permutation_challenges, layout.num_permutation_values];
            (widths, values, layout.num_periodic_columns)
        };
        counts(self.layout) == counts(other)
    }

    /// The programs of `air`, which this table was made from. They are compiled on first use, since the stock prover needs
    /// none.
    pub fn programs(&self, air: &impl LiftedAir<Felt, QuadFelt>) -> Result<&Programs> {
        if let Some(programs) = self.programs.get() {
            return Ok(programs);
        }
        let (mut graph, constraints) = record(|| self.with_aux_cells(self.frame()).constraints(air));
        for constraint in constraints {
            let constraint = constraint.expression(&mut graph);
            graph.assert_zero(constraint);
        }
        let constraints = graph.compile()?;
        let log_up = (self.aux_builder == AuxBuilder::LogUp).then(|| self.log_up(air)).transpose()?;
        Ok(self.programs.get_or_init(|| Programs { constraints, log_up }))
    }

    /// The cells and parameters of a program, but with zeros for the auxiliary cells and values.
    fn frame(&self) -> Frame {
        let layout = &self.layout;
        let cells = |matrix, width, row| -> Vec<_> {
            (0..width).map(|column| Symbol::new(|graph| graph.cell(matrix, column, row))).collect()
        };
        let selector = |selector| Symbol::new(|graph| graph.selector(selector));
        Frame {
            main: ROWS.map(|row| cells(0, layout.main_width, row)),
            preprocessed: ROWS.map(|row| cells(1, layout.preprocessed_width, row)),
            aux: ROWS.map(|_| vec![Symbol::ZERO; layout.permutation_width]),
            periodic: cells(1 + usize::from(self.preprocessed.is_some()), layout.num_periodic_columns, Row::Current),
            public_values: (0..layout.num_public_values).map(|i| Symbol::new(|graph| graph.parameter(i))).collect(),
            challenges: extension_parameters(layout.num_public_values, layout.num_permutation_challenges),
            aux_values: vec![Symbol::ZERO; layout.num_permutation_values],
            is_first_row: selector(Selector::FirstRow),
            is_last_row: selector(Selector::LastRow),
            is_transition: selector(Selector::Transition),
        }
    }

    fn with_aux_cells(&self, frame: Frame) -> Frame {
        let layout = &self.layout;
        let matrix = 1 + usize::from(self.preprocessed.is_some()) + usize::from(self.periodic.is_some());
        let cell = |column, row| Symbol::pair(|graph, index| graph.cell(matrix, 2 * column + index, row));
        let first_value = layout.num_public_values + 2 * layout.num_permutation_challenges;
        Frame {
            aux: ROWS.map(|row| (0..layout.permutation_width).map(|column| cell(column, row)).collect()),
            aux_values: extension_parameters(first_value, layout.num_permutation_values),
            ..frame
        }
    }

    /// Miden keeps its fractions private. But the last constraint on each column is `denominator * cell - numerator`, so
    /// evaluating it with that cell at 0 and at 1 gives both. For column 0, the cell is that of the next row.
    fn log_up(&self, air: &impl LiftedAir<Felt, QuadFelt>) -> Result<LogUp> {
        let width = self.layout.permutation_width;
        let (mut graph, fractions) = record(|| {
            let zeros = self.frame();
            let at_zero = zeros.constraints(air);
            let fraction = |column: usize| {
                let mut frame = zeros.clone();
                frame.aux[usize::from(column == 0)][column] = Symbol::ONE;
                let (&zero, one) = at_zero.iter().zip(frame.constraints(air)).rfind(|(zero, one)| *zero != one)?;
                Some([-zero, one - zero])
            };
            (0..width).map(fraction).collect::<Option<Vec<_>>>()
        });
        let fractions = fractions.ok_or_else(|| Error::Unsupported("an auxiliary column has no constraint".into()))?;
        let sums: Vec<_> =
            fractions.iter().map(|fraction| vec![fraction.map(|it| it.expression(&mut graph))]).collect();
        Ok(LogUp { fractions: graph.compile_fractions(&sums)?, centred: centred_sum(width)? })
    }
}

/// `count` elements of the extension, whose coefficients are the parameters from `first` on.
fn extension_parameters(first: usize, count: usize) -> Vec<Symbol> {
    (0..count).map(|i| Symbol::pair(|graph, index| graph.parameter(first + 2 * i + index))).collect()
}

/// See [`LogUp::centred`]. A running sum has its fractions in the columns after its first.
fn centred_sum(width: usize) -> Result<Fractions> {
    let mut graph = Graph::new(EXTENSION);
    let coefficients = [0, 1].map(|index| {
        let mean = graph.parameter(index);
        (1..=width).fold(graph.neg(mean), |sum, column| {
            let cell = graph.cell(0, 2 * column + index, Row::Current);
            graph.add(sum, cell)
        })
    });
    let fraction = [graph.extension(&coefficients), graph.constant(1)];
    graph.compile_fractions(&[vec![fraction]])
}
