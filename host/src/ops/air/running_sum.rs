//! The columns of a lookup argument (LogUp): fractions in each row, and their running sum.

use std::fmt;
use std::sync::Arc;

use super::graph::{Expr, Graph};
use super::program::Compiled;
use crate::backend::{CellSource, MatrixShape, Memory, Summation};
use crate::types::error::{require, require_support};
use crate::{Domain, Encoding, Error, Layout, Matrix, Pending, Pipeline, Result};

/// Sums of fractions, compiled for [`Pipeline::running_sum`]. Clones share the memory.
#[derive(Clone)]
pub struct Fractions {
    program: Arc<Compiled>,
    /// See [`Summation::columns`].
    columns: Arc<[u32]>,
}

/// What [`Pipeline::running_sum`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunningSum {
    /// The sum of every fraction in every row: one extension element.
    pub total: Vec<u64>,
    /// The first fraction that divides by zero, if any does. It was counted as 0.
    pub zero_denominator: Option<ZeroDenominator>,
}

/// A fraction whose denominator is 0 while its numerator is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZeroDenominator {
    /// The row, in natural order.
    pub row: usize,
    /// The index of its sum in the list given to [`Graph::compile_fractions`].
    pub sum: usize,
    /// Its index in that sum.
    pub fraction: usize,
}

impl ZeroDenominator {
    /// Reads a kernel's report: the row in the high half, and the fraction's number among all in the low.
    fn decode(fault: u64, height: usize, columns: &[u32]) -> Result<Self> {
        let row = (fault >> 32) as usize;
        let index = fault as u32 as usize;
        let Some(&own) = columns.get(index).filter(|_| row < height) else {
            return Err(Error::Mismatch("a running sum reports a fraction that it does not have".into()));
        };
        let first = columns.partition_point(|&column| column < own);
        Ok(Self { row, sum: own as usize - 1, fraction: index - first })
    }
}

impl Graph {
    /// Compiles sums of fractions, each given as its numerator and its denominator. [`Pipeline::running_sum`] has an
    /// example.
    ///
    /// # Errors
    ///
    /// As for [`Self::compile`]. There must be a sum, each must have a fraction, and the graph must have no constraint.
    /// No fraction may use a selector, since those are not defined on the trace's own rows.
    pub fn compile_fractions(mut self, sums: &[Vec<[Expr; 2]>]) -> Result<Fractions> {
        require!(self.constraints.is_empty(), "a graph of fractions cannot also have constraints");
        require!(!sums.is_empty() && !sums.iter().any(Vec::is_empty), "there must be a sum, and a fraction in each");
        sums.iter().flatten().flatten().for_each(|&value| self.assert_zero(value));
        self.check()?;
        let program = Arc::new(Compiled::new(&self, true));
        require_support!(
            program.code.sources.iter().all(|(source, _)| *source != CellSource::Selectors),
            "a fraction cannot use a selector; give it a column of zeros and ones"
        );
        let columns = sums.iter().zip(1..).flat_map(|(sum, column)| std::iter::repeat_n(column, sum.len())).collect();
        Ok(Fractions { program, columns })
    }
}

impl fmt::Debug for Fractions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fractions")
            .field("extension", &self.program.code.extension)
            .field("count", &self.columns.len())
            .finish()
    }
}

impl<'p> Pipeline<'p> {
    /// Evaluates sums of fractions on each row of a trace, and adds them up from row to row.
    ///
    /// The first of `matrices` sets the number of rows, a power of two. A shorter one repeats. They may have any
    /// layout. The result is row-major, in natural order and in Montgomery form. Its first extension column holds the
    /// sum of all fractions in the rows before, and each further one holds one of the sums. A fraction whose numerator is
    /// 0 counts as 0, whatever its denominator.
    ///
    /// ```
    /// use hashgrove::air::{Graph, Row};
    /// use hashgrove::{Device, Extension, Field, Layout, Rows};
    ///
    /// // Each row has 12 / x.
    /// let mut graph = Graph::new(Extension::Goldilocks2);
    /// let fraction = [graph.constant(12), graph.cell(0, 0, Row::Current)];
    /// let fractions = graph.compile_fractions(&[vec![fraction]])?;
    /// let (columns, sum) = Device::auto().pipeline(|pipeline| {
    ///     let trace = pipeline.upload(Rows::row_major(Field::Goldilocks, &[3u64, 2], 2, 1), Layout::default())?;
    ///     let (columns, sum) = pipeline.running_sum(&fractions, &[&trace], &[])?;
    ///     Ok((columns, pipeline.wait(sum)?))
    /// })?;
    /// assert_eq!(columns.to_vec(Layout::default())?, [0u64, 0, 4, 0, 4, 0, 6, 0].map(u64::to_le_bytes).concat());
    /// assert_eq!((sum.total, sum.zero_denominator), (vec![10, 0], None));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the matrices are not as described, or lack a column or a parameter that the
    /// fractions name. See also [when errors appear](Pipeline#when-errors-appear).
    pub fn running_sum(
        &mut self,
        fractions: &Fractions,
        matrices: &[&Matrix],
        parameters: &[u64],
    ) -> Result<(Matrix, Pending<'p, RunningSum>)> {
        let Fractions { program, columns } = fractions.clone();
        let height = matrices.first().map_or(0, |it| it.height());
        let _span = tracing::info_span!("running sum", height).entered();
        require!(height.is_power_of_two(), "a running sum needs a matrix with a power of two of rows, not {height}");
        let field = program.code.extension.field();
        let degree = program.code.extension.degree();
        let ones: Vec<_> = (0..program.constraint_count * degree).map(|i| u64::from(i % degree == 0)).collect();
        let run = self.run(&program, [Domain::plonky3(field, height.ilog2())?; 2], matrices, parameters, &ones)?;
        let job = Summation { run, columns: &columns };
        let [matrix, summary] = self.step(|backend| backend.running_sum(&job))?;

        let layout = Layout::default().encoding(Encoding::Montgomery);
        let matrix = self.matrix(matrix, MatrixShape { field, height, width: job.width() * degree, layout });
        let is_dry_run = self.is_dry_run();
        let summary = self.pending(summary, Memory::view, move |_, bytes| {
            let fault: u64 = bytemuck::pod_read_unaligned(&bytes[..8]);
            let has_fault = fault != Summation::NO_FAULT && !is_dry_run;
            let zero_denominator = has_fault.then(|| ZeroDenominator::decode(fault, height, &columns)).transpose()?;
            Ok(RunningSum { total: field.numbers(&bytes[8..], Encoding::Montgomery), zero_denominator })
        });
        Ok((matrix, summary))
    }
}
