//! The polynomials of one matrix, held as their LDE or, to save memory, as their coefficients.

use super::{Attempt, MemoryPlan, Trace};
use crate::backend::Memory;
use crate::types::error::require;
use crate::{Domain, Encoding, Hash, Layout, Matrix, Result, RowOrder};

/// What defines the polynomials of one matrix of a commitment.
#[derive(Debug)]
pub enum Source<'a> {
    /// Their values on the subgroup of that height. An attempt that [hides](Attempt::hide) masks them.
    Trace(Trace<'a>),
    /// The same, for a trace that [`Attempt::values_on`] will be asked for. The fastest plan keeps it until
    /// [`Commitment::drop_traces`](super::Commitment::drop_traces).
    KeptTrace(Trace<'a>),
    /// Their values on any domain.
    Values(Trace<'a>, Domain),
    /// Their coefficients, the constant term first.
    Coefficients(Matrix),
    /// Their LDE, in bit-reversed order.
    Lde(Matrix),
}

/// The polynomials of one matrix of a commitment, one for each column.
#[derive(Clone, Debug)]
pub struct Polynomials {
    form: Form,
    /// They have `2^log_len` coefficients.
    log_len: u32,
    /// See [`Source::KeptTrace`].
    pub(super) trace: Option<Matrix>,
    /// In a salted tree, a row for each row of the LDE. Every plan keeps them.
    pub(super) salts: Option<Matrix>,
}

#[derive(Clone, Debug)]
enum Form {
    Lde(Matrix),
    Coefficients(Matrix),
}

impl Polynomials {
    /// The number of polynomials.
    pub fn width(&self) -> usize {
        self.matrix().width()
    }

    /// The base-2 logarithm of their number of coefficients.
    pub fn log_len(&self) -> u32 {
        self.log_len
    }

    fn new(form: Form, log_len: u32) -> Self {
        Self { form, log_len, trace: None, salts: None }
    }

    pub(super) fn encoding(&self) -> Encoding {
        self.matrix().layout().encoding
    }

    pub(super) fn lde(&self) -> Option<&Matrix> {
        if let Form::Lde(lde) = &self.form { Some(lde) } else { None }
    }

    fn matrix(&self) -> &Matrix {
        let (Form::Lde(matrix) | Form::Coefficients(matrix)) = &self.form;
        matrix
    }
}

impl Attempt<'_, '_> {
    /// The values of `polynomials` on a domain. Those of a masked trace may come with its random columns.
    pub fn values_on(&mut self, polynomials: &Polynomials, on: Domain, order: RowOrder) -> Result<Matrix> {
        if let Some(trace) = &polynomials.trace
            && on == self.spec.subgroup(trace.height().ilog2())?
        {
            return self.pipeline.rearrange(trace.clone(), trace.layout().order(order));
        }
        let log_len = polynomials.log_len;
        if on.log_size() < log_len {
            // In bit-reversed order, a domain begins with the smaller ones that have its shift.
            let larger = self.spec.subgroup(log_len)?.shifted(on.shift())?;
            let values = self.values_on(polynomials, larger, RowOrder::BitReversed)?.slice(0..on.size())?;
            let layout = values.layout().order(order);
            return self.pipeline.rearrange(values, layout);
        }
        let log_cosets = on.log_size() - log_len;
        match &polynomials.form {
            Form::Coefficients(coefficients) => self.pipeline.evaluate(coefficients.clone(), on, order),
            Form::Lde(lde) if on.size() <= lde.height() && on == self.spec.first_cosets(log_len, log_cosets)? => {
                self.pipeline.rearrange(lde.slice(0..on.size())?, lde.layout().order(order))
            }
            Form::Lde(lde) => {
                let first = self.spec.coset(log_len, 0)?;
                self.pipeline.lde(lde.slice(0..first.size())?, first, on, order)
            }
        }
    }

    /// The values on the coset at this place, which may lie past the end of the LDE. They are in bit-reversed order.
    pub(super) fn coset(&mut self, polynomials: &Polynomials, place: usize) -> Result<Matrix> {
        let log_len = polynomials.log_len;
        match polynomials.lde() {
            Some(lde) if place >> self.spec.log_blowup == 0 => lde.slice(place << log_len..(place + 1) << log_len),
            _ => self.values_on(polynomials, self.spec.coset(log_len, place)?, RowOrder::BitReversed),
        }
    }

    /// The polynomials of source number `part`, in the form that the plan keeps. With a `hash`, it may also give their leaves.
    pub(super) fn polynomials(
        &mut self,
        source: Source,
        part: usize,
        hash: Option<&Hash>,
    ) -> Result<(Polynomials, Option<Memory>)> {
        let is_fastest = self.plan == MemoryPlan::Fastest;
        let is_kept = is_fastest && matches!(source, Source::KeptTrace(_));
        let is_masked = self.random_columns() > 0 && matches!(source, Source::Trace(_) | Source::KeptTrace(_));
        let (trace, mut on) = match source {
            Source::Trace(trace) | Source::KeptTrace(trace) => {
                let subgroup = self.domain_of(&trace)?;
                (trace, subgroup)
            }
            Source::Values(trace, on) => (trace, on),
            Source::Coefficients(matrix) => return Ok((self.of_coefficients(matrix)?, None)),
            Source::Lde(matrix) => return Ok((self.of_lde(matrix)?, None)),
        };
        if is_fastest
            && !is_masked
            && let Some((lde, leaves)) = self.extend_in_bands(&trace, on, hash)?
        {
            return Ok((self.of_lde(lde)?, leaves));
        }

        let mut values = self.upload(trace)?;
        let trace = is_kept.then(|| values.clone());
        if is_masked {
            values = self.masked(values, part)?;
            on = self.spec.subgroup(on.log_size() + 1)?;
        }
        let log_len = on.log_size();
        let form = if is_fastest {
            let layout = self.stored_layout(&values).order(RowOrder::BitReversed);
            Form::Lde(self.pipeline.lde_into(values, on, self.spec.lde_domain(log_len)?, layout)?)
        } else {
            let coefficients = self.pipeline.interpolate(values, on, RowOrder::Natural)?;
            Form::Coefficients(self.encoded(coefficients)?)
        };
        Ok((Polynomials { trace, ..Polynomials::new(form, log_len) }, None))
    }

    fn of_coefficients(&mut self, coefficients: Matrix) -> Result<Polynomials> {
        let coefficients = self.encoded(coefficients)?;
        let log_len = coefficients.height().ilog2();
        let form = match self.plan {
            MemoryPlan::Fastest => Form::Lde(self.pipeline.evaluate(
                coefficients,
                self.spec.lde_domain(log_len)?,
                RowOrder::BitReversed,
            )?),
            _ => Form::Coefficients(coefficients),
        };
        Ok(Polynomials::new(form, log_len))
    }

    fn of_lde(&mut self, lde: Matrix) -> Result<Polynomials> {
        let height = lde.height();
        require!(height.is_power_of_two() && height >> self.spec.log_blowup > 0, "no LDE has {height} rows");
        let lde = self.encoded(lde)?;
        Ok(Polynomials::new(Form::Lde(lde), height.ilog2() - self.spec.log_blowup))
    }

    fn encoded(&mut self, matrix: Matrix) -> Result<Matrix> {
        let layout = self.stored_layout(&matrix);
        self.pipeline.rearrange(matrix, layout)
    }

    /// The layout of `matrix`, in Montgomery form if traces are stored so. Otherwise any encoding will do.
    fn stored_layout(&self, matrix: &Matrix) -> Layout {
        match self.spec.encoding {
            Encoding::Montgomery => matrix.layout().encoding(Encoding::Montgomery),
            _ => matrix.layout(),
        }
    }
}
