//! The stock prover, for a proof that the GPU does not make whole.

use winter_air::{AuxRandElements, PartitionOptions};
use winter_prover::math::FieldElement;
use winter_prover::math::fields::{CubeExtension, QuadExtension};
use winter_prover::matrix::ColMatrix;
use winter_prover::{
    Air, CompositionPoly, CompositionPolyTrace, ConstraintCompositionCoefficients, FieldExtension, Proof, ProofOptions,
    Prover, ProverError, StarkDomain, TraceInfo, TracePolyTable,
};

use super::GpuProver;
use crate::{GpuCoin, GpuConstraints, GpuTraceLde, GpuTree};

/// Does not call `Prover::prove`, which the user may have overridden to call [`prove`](crate::prove).
pub fn prove_with_stock<P: Prover>(prover: &P, trace: P::Trace) -> Result<Proof, ProverError> {
    match prover.options().field_extension() {
        FieldExtension::None => prover.generate_proof::<P::BaseField>(trace),
        FieldExtension::Quadratic if QuadExtension::<P::BaseField>::is_supported() => {
            prover.generate_proof::<QuadExtension<P::BaseField>>(trace)
        }
        FieldExtension::Cubic if CubeExtension::<P::BaseField>::is_supported() => {
            prover.generate_proof::<CubeExtension<P::BaseField>>(trace)
        }
        extension => Err(ProverError::UnsupportedFieldExtension(extension.degree() as usize)),
    }
}

/// A user's prover with this crate's four types in place of its own.
pub struct HashingOnGpu<'p, P>(pub &'p P);

impl<P: GpuProver> Prover for HashingOnGpu<'_, P> {
    type BaseField = P::BaseField;
    type Air = P::Air;
    type Trace = P::Trace;
    type HashFn = P::HashFn;
    type VC = GpuTree<P::HashFn>;
    type RandomCoin = GpuCoin<P::HashFn, P::RandomCoin>;
    type TraceLde<E: FieldElement<BaseField = P::BaseField>> = GpuTraceLde<E, P::HashFn>;
    type ConstraintCommitment<E: FieldElement<BaseField = P::BaseField>> = GpuConstraints<E, P::HashFn>;
    type ConstraintEvaluator<'a, E: FieldElement<BaseField = P::BaseField>> = P::ConstraintEvaluator<'a, E>;

    fn get_pub_inputs(&self, trace: &P::Trace) -> <P::Air as Air>::PublicInputs {
        self.0.get_pub_inputs(trace)
    }

    fn options(&self) -> &ProofOptions {
        self.0.options()
    }

    fn new_trace_lde<E: FieldElement<BaseField = P::BaseField>>(
        &self,
        info: &TraceInfo,
        trace: &ColMatrix<P::BaseField>,
        domain: &StarkDomain<P::BaseField>,
        partitions: PartitionOptions,
    ) -> (Self::TraceLde<E>, TracePolyTable<E>) {
        GpuTraceLde::new(info, trace, domain, partitions)
    }

    fn build_constraint_commitment<E: FieldElement<BaseField = P::BaseField>>(
        &self,
        evaluations: CompositionPolyTrace<E>,
        columns: usize,
        domain: &StarkDomain<P::BaseField>,
        partitions: PartitionOptions,
    ) -> (Self::ConstraintCommitment<E>, CompositionPoly<E>) {
        GpuConstraints::new(evaluations, columns, domain, partitions)
    }

    fn new_evaluator<'a, E: FieldElement<BaseField = P::BaseField>>(
        &self,
        air: &'a P::Air,
        random: Option<AuxRandElements<E>>,
        coefficients: ConstraintCompositionCoefficients<E>,
    ) -> Self::ConstraintEvaluator<'a, E> {
        self.0.new_evaluator(air, random, coefficients)
    }

    fn build_aux_trace<E: FieldElement<BaseField = P::BaseField>>(
        &self,
        trace: &P::Trace,
        random: &AuxRandElements<E>,
    ) -> ColMatrix<E> {
        self.0.build_aux_trace(trace, random)
    }
}
