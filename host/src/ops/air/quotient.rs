//! The quotient of a program's constraints by the vanishing polynomial of the trace.

use super::Program;
use crate::backend::MatrixShape;
use crate::types::error::require;
use crate::{Domain, Encoding, Layout, Matrix, Pipeline, Result, RowOrder};

impl Pipeline<'_> {
    /// Evaluates `sum(weights[j] * constraint[j]) / (x^n - 1)` at every point `x` of `on`, for a trace of `n` rows on
    /// the subgroup `trace_domain`. The manual's page on constraints has an example.
    ///
    /// - `on` is a coset of `k * n` points that misses `trace_domain`, and whose generator to the power `k` is that of
    ///   `trace_domain`. So the next row of point `i` is point `i + k`.
    /// - Each of `matrices` holds its columns' values on `on`, in any layout. One with fewer rows is periodic: point
    ///   `i` reads row `i % height`, counted in natural order.
    /// - `parameters` are elements of the base field.
    /// - `weights` has an element of the extension for each constraint, in the order that they were asserted.
    ///
    /// The result has a row for each point and a column for each coefficient. It is row-major, in bit-reversed order
    /// and in Montgomery form. So each `n` adjacent rows are the values on one coset of `trace_domain`.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the arguments are not as described, or lack a matrix, a column or a
    /// parameter that the program names. [`OutOfMemory`](crate::Error::OutOfMemory) if memory runs out.
    pub fn quotient(
        &mut self,
        program: &Program,
        trace_domain: Domain,
        on: Domain,
        matrices: &[&Matrix],
        parameters: &[u64],
        weights: &[u64],
    ) -> Result<Matrix> {
        let _span = tracing::info_span!("quotient", points = on.size()).entered();
        let extension = program.extension();
        let field = program.extension().field();
        check_domains(program, trace_domain, on)?;
        extension.check_elements("the weights", weights, program.constraint_count())?;
        let run = self.run(&program.0, [trace_domain, on], matrices, parameters, weights)?;
        let memory = self.step(|backend| backend.quotient(&run))?;
        let layout = Layout::default().order(RowOrder::BitReversed).encoding(Encoding::Montgomery);
        Ok(self.matrix(memory, MatrixShape { field, height: on.size(), width: extension.degree(), layout }))
    }
}

fn check_domains(program: &Program, trace: Domain, on: Domain) -> Result<()> {
    let field = program.extension().field();
    let n = trace.size();
    let size = on.size();
    for domain in [trace, on] {
        require!(domain.field() == field, "the constraints are over {field}, but a domain is in {}", domain.field());
    }
    require!(trace.shift() == 1, "the trace's domain must be a subgroup, but it is shifted by {}", trace.shift());
    require!(size >= n, "the quotient's domain has {size} points, fewer than the {n} of the trace's");
    let step = field.power(on.generator(), (size / n) as u64);
    require!(
        step == trace.generator(),
        "the generator of the quotient's domain to the power {} is {step}, but that of the trace's domain is {}",
        size / n,
        trace.generator()
    );
    require!(
        field.power(on.shift(), size as u64) != 1,
        "with the shift {}, the quotient's domain contains the trace's, where the divisor is zero",
        on.shift()
    );
    Ok(())
}
