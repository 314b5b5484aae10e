//! Number-theoretic transforms. The kernels' `ntt` module explains the algorithm.

mod plan;
mod twiddles;

use hashgrove_kernels::abi::{HornerArgs, MiddleArgs, PassArgs, ScaleArgs, Span};
use hashgrove_kernels::registry::Module;

use self::plan::{MIN_STAGES, Plan, Window};
use self::twiddles::{Butterflies, Powers};
use super::runtime::launch::LaunchConfig;
use super::{Job, module_for};
use crate::backend::{BandedLde, Copies, Extended, MatrixShape, Memory, Operand, Transform, Transforms};
use crate::{Domain, Field, Result, RowOrder};

/// One thread of `middle` works through all cosets, so past this many the card would lack threads.
const MAX_FUSED_BLOWUP: usize = 64;

fn module(field: Field) -> &'static Module {
    module_for("ntt", field)
}

fn invert(field: Field, number: u64) -> u64 {
    field.power(number, field.modulus() - 2)
}

/// The polynomials `factor * p(shift * x)`, to be evaluated at the powers of `root`.
#[derive(Clone, Copy)]
struct Substitution {
    root: u64,
    shift: u64,
    factor: u64,
}

impl Transforms for Job<'_> {
    fn evaluate(&mut self, job: &Transform, coefficients: Operand) -> Result<Memory> {
        let root = job.domain.generator();
        self.transform(job, Substitution { root, shift: job.domain.shift(), factor: job.recoding() }, coefficients)
    }

    fn interpolate(&mut self, job: &Transform, values: Operand) -> Result<Memory> {
        let MatrixShape { field, height, .. } = job.input;
        let root = invert(field, job.domain.generator());
        let factor = field.multiply(job.recoding(), invert(field, height as u64));
        let memory = self.transform(job, Substitution { root, shift: 1, factor }, values)?;
        if job.domain.shift() != 1 {
            let ratio = invert(field, job.domain.shift());
            let log_len = job.input.height.ilog2();
            self.scale(job, &memory, Powers { field, first: 1, ratio, log_len, order: RowOrder::BitReversed })?;
        }
        Ok(memory)
    }

    fn extend_in_bands(&mut self, job: &BandedLde) -> Result<Option<Extended>> {
        self.extend_bands(job).map(Some)
    }

    fn extend(&mut self, job: &Transform, from: Domain, values: Operand) -> Result<Memory> {
        let MatrixShape { field, height, width, .. } = job.input;
        let log_height = job.input.height.ilog2();
        let cosets = job.domain.size() / height;
        if log_height < MIN_STAGES || cosets > MAX_FUSED_BLOWUP {
            return self.extend_in_steps(job, from, values);
        }
        let plan = Plan::new(field, log_height, self.gpu.choices().shared_bytes);
        let mut inverse = plan.mirrored_windows();
        let forward = plan.windows();
        let last = inverse.pop().expect("a plan has a window");
        let memory = self.allocate(job.output().len_bytes()?)?;
        let mut source = self.span(values.view())?;
        let shift = field.multiply(job.domain.shift(), invert(field, from.shift()));
        let onward =
            Butterflies { field, root: job.domain.generator(), log_size: job.domain.log_size(), log_height, shift };
        let back = Butterflies { root: invert(field, from.generator()), log_size: log_height, shift: 1, ..onward };
        let first = field.multiply(job.recoding(), invert(field, height as u64));
        let log_len = last.first_stage;
        let mut middle = MiddleArgs {
            from: source,
            to: self.span(memory.view())?,
            inverse: self.factors(back, last)?,
            forward: self.factors(onward, forward[0])?,
            scales: self.powers(Powers { field, first, ratio: shift, log_len, order: RowOrder::Natural })?,
            width: width as u64,
            log_groups: last.first_stage.into(),
            cosets: cosets as u64,
            skips_stage: last.skips_stage.into(),
            settles: inverse.is_empty().into(),
        };
        if !inverse.is_empty() && matches!(values, Operand::Shared(_)) {
            middle.from = self.scratch(values.view().len())?;
        }
        for window in inverse {
            self.pass(&plan, job, back, window, PassArgs { from: source, to: middle.from, ..PassArgs::default() })?;
            source = middle.from;
        }
        let (name, config) = plan.middle(last, width << last.first_stage);
        // SAFETY: the two matrices are apart and have the job's sizes, each table has an entry for each node or
        // group of its window, and the plan gives the launch for its own kernel.
        unsafe { self.launch_named(module(field), &name, &middle, config) }?;
        self.later_passes(&plan, job, onward, &forward[1..], middle.to)?;
        Ok(memory)
    }
}

impl Job<'_> {
    fn transform(&mut self, job: &Transform, substitution: Substitution, input: Operand) -> Result<Memory> {
        let field = job.input.field;
        let log_height = job.input.height.ilog2();
        if log_height < MIN_STAGES {
            return self.transform_directly(job, substitution, input);
        }
        let Substitution { root, shift, factor } = substitution;
        let from = self.span(input.view())?;
        let is_as_large = job.domain.size() == job.input.height;
        let memory = match input {
            Operand::Owned(memory) if is_as_large => memory,
            _ => self.allocate(job.output().len_bytes()?)?,
        };
        let plan = Plan::new(field, log_height, self.gpu.choices().shared_bytes);
        let windows = plan.windows();
        let to = self.span(memory.view())?;
        let mut first =
            PassArgs { from, to, repeats_input: 1, settles: (windows.len() == 1).into(), ..PassArgs::default() };
        if (shift, factor) != (1, 1) {
            let log_len = log_height - windows[0].stages;
            first.scales =
                self.powers(Powers { field, first: factor, ratio: shift, log_len, order: RowOrder::Natural })?;
        }
        let all = Butterflies { field, root, log_size: job.domain.log_size(), log_height, shift };
        self.pass(&plan, job, all, windows[0], first)?;
        self.later_passes(&plan, job, all, &windows[1..], to)?;
        Ok(memory)
    }

    /// Runs the windows after the first over the result, in place.
    fn later_passes(
        &mut self,
        plan: &Plan,
        job: &Transform,
        all: Butterflies,
        windows: &[Window],
        matrix: Span,
    ) -> Result<()> {
        windows.iter().try_for_each(|window| {
            let settles = (windows.last() == Some(window)).into();
            self.pass(plan, job, all, *window, PassArgs { from: matrix, to: matrix, settles, ..PassArgs::default() })
        })
    }

    /// Runs one window over all of `pass.to`, which is one or more matrices of the size of the job's input.
    fn pass(&mut self, plan: &Plan, job: &Transform, all: Butterflies, window: Window, pass: PassArgs) -> Result<()> {
        let MatrixShape { field, height, width, .. } = job.input;
        let lanes = (pass.to.len_bytes as usize / field.element_len()) >> window.stages;
        let stride = (width * height) >> (window.first_stage + window.stages);
        let skips_stage = window.skips_stage.into();
        let factors = self.factors(all, window)?;
        let pass =
            PassArgs { factors, lanes: lanes as u64, stride: stride as u64, width: width as u64, skips_stage, ..pass };
        let (name, config) = plan.pass(window, lanes);
        // SAFETY: the lanes and the stride cover `to` exactly, and `from` is as large or repeated. The tables have an
        // entry for each node and each row of a stride, and the plan gives the launch for its own kernel.
        unsafe { self.launch_named(module(field), &name, &pass, config) }
    }

    fn transform_directly(&mut self, job: &Transform, substitution: Substitution, input: Operand) -> Result<Memory> {
        let MatrixShape { field, width, .. } = job.input;
        let Substitution { root, shift, factor } = substitution;
        let memory = self.allocate(job.output().len_bytes()?)?;
        let log_len = job.domain.log_size();
        let points = self.powers(Powers { field, first: shift, ratio: root, log_len, order: RowOrder::BitReversed })?;
        let from = self.span(input.view())?;
        let to = self.span(memory.view())?;
        let config = LaunchConfig::of((width << log_len) as u64);
        // SAFETY: both matrices have whole rows of this width, and there is a point for each row of the result.
        unsafe { self.launch(module(field), &HornerArgs { from, to, points, width: width as u64 }, config) }?;
        if factor != 1 {
            self.scale(job, &memory, Powers { field, first: factor, ratio: 1, log_len, order: RowOrder::Natural })?;
        }
        Ok(memory)
    }

    /// Multiplies each row of the job's result by its entry of `scales`.
    fn scale(&mut self, job: &Transform, result: &Memory, scales: Powers) -> Result<()> {
        let matrix = self.span(result.view())?;
        let scales = self.powers(scales)?;
        let width = job.input.width as u64;
        let config = LaunchConfig::of(width << job.domain.log_size());
        // SAFETY: the table has an entry for each row.
        unsafe { self.launch(module(job.input.field), &ScaleArgs { matrix, scales, width }, config) }
    }
}
