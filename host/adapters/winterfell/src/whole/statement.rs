//! One proof, as hashgrove's runner sees it.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashgrove::stark::{self, Attempt, Spec};
use hashgrove::{Error, Result, Rows};
use winter_prover::math::ToElements;
use winter_prover::{Air, Proof, Serializable, Trace, TraceInfo};

use super::bounds::{BaseField, GpuProver};
use super::check;
use crate::air::LastTraced;
use crate::convert::element::download;
use crate::convert::hasher::AsHash;
use crate::process::Engine;

/// With a byte hash, the stock prover is done before a GPU's launches are if the LDE of the trace has fewer rows and cells
/// than these, and the grinding has fewer bits.
const LEAST_ROWS: usize = 1 << 10;
const LEAST_CELLS: usize = 1 << 15;
const LEAST_BITS: u32 = 17;

/// Where the trace is.
pub enum Witness<'a, T> {
    Host(&'a T),
    /// The only segment, perhaps on the device.
    Rows(Rows<'a>),
}

#[expect(missing_debug_implementations, reason = "only a trait that no other crate can name makes it public")]
pub struct Statement<'a, P: GpuProver> {
    pub(super) engine: &'a Engine,
    pub(super) last_traced: &'a LastTraced,
    pub(super) prover: &'a P,
    pub(super) air: P::Air,
    pub(super) public_inputs: Vec<P::BaseField>,
    pub(super) witness: Witness<'a, P::Trace>,
}

impl<'a, P: GpuProver> Statement<'a, P> {
    pub(super) fn of_trace(
        engine: &'a Engine,
        last_traced: &'a LastTraced,
        prover: &'a P,
        trace: &'a P::Trace,
    ) -> Self {
        Self::new(engine, last_traced, prover, Witness::Host(trace), trace.info().clone(), prover.get_pub_inputs(trace))
    }

    pub(super) fn new(
        engine: &'a Engine,
        last_traced: &'a LastTraced,
        prover: &'a P,
        witness: Witness<'a, P::Trace>,
        info: TraceInfo,
        inputs: <P::Air as Air>::PublicInputs,
    ) -> Self {
        let public_inputs = inputs.to_elements();
        let air = P::Air::new(info, inputs, prover.options().clone());
        Self { engine, last_traced, prover, air, public_inputs, witness }
    }
}

/// Refuses a segment whose size is not what the AIR declares.
pub fn check_size(width: usize, height: usize, declared_width: usize, declared_height: usize) -> Result<()> {
    if (width, height) == (declared_width, declared_height) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a segment has {width} columns of {height} rows, but the AIR has {declared_width} of {declared_height}"
    )))
}

impl<P: GpuProver> stark::Statement for Statement<'_, P> {
    type Proof = Proof;

    fn spec(&self) -> Result<Spec> {
        P::BaseField::spec(&self.air)
    }

    fn is_small(&self) -> bool {
        let rows = self.air.lde_domain_size();
        P::HashFn::HASH.field().is_none()
            && rows < LEAST_ROWS
            && rows * self.air.trace_info().width() < LEAST_CELLS
            && self.air.options().grinding_factor() < LEAST_BITS
    }

    /// The process-wide runner serves every type of prover, so the type is part of the shape.
    fn shape(&self) -> Vec<usize> {
        let info = self.air.trace_info();
        let context = self.air.context();
        let mut kind = DefaultHasher::new();
        (std::any::type_name::<P>(), self.air.options().to_bytes()).hash(&mut kind);
        vec![
            kind.finish() as usize,
            matches!(self.witness, Witness::Rows(_)).into(),
            info.length(),
            info.main_trace_width(),
            info.aux_segment_width(),
            context.num_transition_constraints(),
            context.num_assertions(),
            context.num_constraint_composition_columns(),
        ]
    }

    fn prove(&self, attempt: &mut Attempt) -> Result<Proof> {
        P::BaseField::prove(self, attempt)
    }

    fn check_trace(&self) -> Result<()> {
        match &self.witness {
            Witness::Host(trace) => check::every_row(&self.air, trace.main_segment(), |random| {
                Some(self.prover.build_aux_trace(trace, random))
            }),
            Witness::Rows(rows) => check::every_row(&self.air, &download(self.engine.runner.device(), rows)?, |_| None),
        }
    }
}
