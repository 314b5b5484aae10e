//! The commitment to the constraint composition polynomial.

use std::fmt;

use winter_air::PartitionOptions;
use winter_air::proof::Queries;
use winter_prover::math::FieldElement;
use winter_prover::{CompositionPoly, CompositionPolyTrace, ConstraintCommitment, StarkDomain};

use super::lde::Lde;
use super::opening::Committed;
use crate::{GpuHasher, GpuTree};

/// Replaces `DefaultConstraintCommitment`.
pub struct GpuConstraints<E: FieldElement, H>(Committed<Lde<E, H>>);

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> GpuConstraints<E, H> {
    /// Splits the composition polynomial into columns, extends them and commits to them. This is the
    /// body of `Prover::build_constraint_commitment`.
    ///
    /// ```
    /// use hashgrove_winterfell::GpuConstraints;
    /// use winter_prover::crypto::hashers::Rp64_256;
    /// use winter_prover::math::{StarkField, fft, fields::f64::BaseElement as F};
    /// use winter_prover::{CompositionPolyTrace, StarkDomain};
    ///
    /// let domain = StarkDomain::from_twiddles(fft::get_twiddles(8), 4, F::GENERATOR);
    /// let evaluations = CompositionPolyTrace::new((0..16).map(F::new).collect());
    /// let (commitment, poly) = GpuConstraints::<F, Rp64_256>::new(evaluations, 2, &domain, Default::default());
    /// assert_eq!(poly.num_columns(), 2);
    /// ```
    ///
    /// # Panics
    ///
    /// Where `DefaultConstraintCommitment::new` does, and if the commitment fails on the CPU too, for lack of memory.
    pub fn new(
        evaluations: CompositionPolyTrace<E>,
        columns: usize,
        domain: &StarkDomain<E::BaseField>,
        partitions: PartitionOptions,
    ) -> (Self, CompositionPoly<E>) {
        let poly = CompositionPoly::new(evaluations, domain, columns);
        (Self(Committed::new(Lde::new(poly.data(), domain, partitions))), poly)
    }
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> ConstraintCommitment<E> for GpuConstraints<E, H> {
    type HashFn = H;
    type VC = GpuTree<H>;

    fn commitment(&self) -> H::Digest {
        self.0.root()
    }

    fn query(self, positions: &[usize]) -> Queries {
        self.0.query(positions)
    }
}

impl<E: FieldElement, H: GpuHasher<BaseField = E::BaseField>> fmt::Debug for GpuConstraints<E, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuConstraints").field("root", &self.0.root()).finish_non_exhaustive()
    }
}
