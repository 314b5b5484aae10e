//! Checking the inputs of a program, and describing its run to a back end.

use hashgrove_kernels::field;
use hashgrove_kernels::with_extension;

use super::program::Compiled;
use crate::backend::Run;
use crate::types::error::require;
use crate::{Domain, Matrix, Pipeline, Result};

impl Pipeline<'_> {
    /// The domains and the weights have passed their checks.
    pub(super) fn run<'a>(
        &self,
        program: &'a Compiled,
        [trace_domain, on]: [Domain; 2],
        matrices: &[&'a Matrix],
        parameters: &[u64],
        weights: &[u64],
    ) -> Result<Run<'a>> {
        check_matrices(program, on, matrices)?;
        if let Some(last) = program.last_parameter {
            let count = parameters.len();
            require!(last < count, "the constraints use parameter {last}, but there are only {count} parameters");
        }
        parameters.iter().try_for_each(|&parameter| on.field().check_element("a parameter", parameter))?;

        let (weights, scalars) = with_extension!(program.code.extension.id(), |E| {
            let scalars = program.uniforms.scalars::<<E as field::Extension>::Base>(parameters);
            (program.fold_weights::<E>(weights), bytemuck::pod_collect_to_vec(&scalars))
        });
        let matrices = matrices.iter().map(|matrix| Ok((self.view(matrix)?, matrix.shape()))).collect::<Result<_>>()?;
        Ok(Run { code: &program.code, trace_domain, on, matrices, scalars, weights })
    }
}

fn check_matrices(program: &Compiled, on: Domain, matrices: &[&Matrix]) -> Result<()> {
    let field = on.field();
    let size = on.size();
    let count = matrices.len();
    for (index, matrix) in matrices.iter().enumerate() {
        let height = matrix.height();
        require!(
            matrix.field() == field,
            "the constraints are over {field}, but matrix {index} is in {}",
            matrix.field()
        );
        require!(
            size.is_multiple_of(height),
            "matrix {index} has {height} rows, which is neither the {size} points of the run nor a period of them"
        );
    }
    for (&index, &column) in &program.last_columns {
        require!(index < count, "the constraints read matrix {index}, but there are only {count} matrices");
        let width = matrices[index].width();
        require!(
            column < width,
            "the constraints read column {column} of matrix {index}, which has only {width} columns"
        );
    }
    Ok(())
}
