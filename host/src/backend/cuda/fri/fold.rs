//! FRI folding: one launch up to arity 8, and another for each further factor of 8.

use hashgrove_kernels::abi::{FoldArgs, MAX_LOG_ARITY, Scalar, Span};
use hashgrove_kernels::field::{Extension, Field, Ring};
use hashgrove_kernels::word::Words;

use super::module;
use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::{Copies, Folding, Job, Memory, View};
use crate::{Result, RowOrder};

impl Job<'_> {
    pub(super) fn fold_in<E: Extension>(&mut self, job: &Folding) -> Result<Memory> {
        let Folding { roots, log_arity, beta, .. } = *job;
        if log_arity > MAX_LOG_ARITY {
            let partly = self.fold_in::<E>(&Folding { log_arity: MAX_LOG_ARITY, plus: None, ..*job })?;
            return self.fold_in::<E>(&Folding {
                roots: roots.folded::<E::Base>(MAX_LOG_ARITY),
                values: partly.view(),
                log_arity: log_arity - MAX_LOG_ARITY,
                beta: Scalar::of(beta.get::<E>().pow(1 << MAX_LOG_ARITY)),
                ..*job
            });
        }

        let inverses = roots.inverses::<E::Base>();
        let count = roots.size() >> log_arity;
        let memory = self.allocate(count * size_of::<E>())?;
        let (addend, factor) = match job.plus {
            Some((addend, factor)) => (self.aligned_for::<E>(addend)?, factor),
            None => Default::default(),
        };
        let twiddle = |eighths: u64| E::Base::new(inverses.generator).pow(eighths * roots.size() as u64 / 8).raw();
        let arguments = FoldArgs {
            values: self.aligned_for::<E>(job.values)?,
            roots: self.root_table::<E::Base>(inverses)?,
            is_bit_reversed: (roots.order == RowOrder::BitReversed).into(),
            log_arity: log_arity.into(),
            twiddles: [2, 1, 3].map(twiddle),
            scale: E::Base::ONE.halve().pow(log_arity.into()).raw(),
            beta,
            addend,
            factor,
            out: self.span(memory.view())?,
        };
        // SAFETY: the spans are aligned. There is a value for each root, and an addend and room for each result.
        unsafe { self.launch(module(job.extension), &arguments, LaunchConfig::of(count as u64)) }?;
        Ok(memory)
    }

    /// The elements, copied if they are not aligned. A slice that was reshaped may start at any base element.
    fn aligned_for<E: Extension>(&mut self, elements: View) -> Result<Span> {
        let span = self.span(elements)?;
        if span.address.is_multiple_of(E::Words::ALIGN as u64) {
            return Ok(span);
        }
        let copy = self.scratch(elements.len())?;
        self.copy_within(span, copy).map(|()| copy)
    }
}
