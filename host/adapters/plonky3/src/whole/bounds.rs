//! The configs and AIRs that a prover takes.

use p3_air::symbolic::SymbolicAirBuilder;
use p3_air::{Air, DebugConstraintBuilder};
use p3_batch_stark::folder::{ProverConstraintFolderWithLookups, VerifierConstraintFolderWithLookups};
use p3_commit::PolynomialSpace;
use p3_lookup::InteractionSymbolicBuilder;
use p3_uni_stark::{QuotientAir, StarkGenericConfig, Val, VerifierConstraintFolder};

use crate::Element;
use crate::challenger::DeviceGrind;
use crate::pcs::FriPcs;

/// A config that [`Prover`](super::Prover) takes. Its `Pcs` is a `TwoAdicFriPcs` over `MerkleTreeMmcs` of arity 2, and its field is an
/// [`Element`]. Its challenger is a `DuplexChallenger`, or a `SerializingChallenger32` or `64` over a `HashChallenger`.
pub trait Config:
    StarkGenericConfig<
        Pcs: FriPcs<Self::Challenge, Self::Challenger, Domain: PolynomialSpace<Val: Element>>,
        Challenger: DeviceGrind<Val<Self>>,
    >
{
}

impl<SC> Config for SC where
    SC: StarkGenericConfig<
            Pcs: FriPcs<Self::Challenge, Self::Challenger, Domain: PolynomialSpace<Val: Element>>,
            Challenger: DeviceGrind<Val<Self>>,
        >
{
}

/// An AIR that [`Prover`](super::Prover) takes. Any that is generic over its `AirBuilder` is one.
pub trait ProverAir<SC: StarkGenericConfig>:
    QuotientAir<SC>
    + Air<SymbolicAirBuilder<Val<SC>, SC::Challenge>>
    + for<'a> Air<VerifierConstraintFolder<'a, SC>>
    + for<'a> Air<DebugConstraintBuilder<'a, Val<SC>>>
{
}

impl<SC: StarkGenericConfig, A> ProverAir<SC> for A where
    A: QuotientAir<SC>
        + Air<SymbolicAirBuilder<Val<SC>, SC::Challenge>>
        + for<'a> Air<VerifierConstraintFolder<'a, SC>>
        + for<'a> Air<DebugConstraintBuilder<'a, Val<SC>>>
{
}

/// An AIR that [`BatchProver`](super::BatchProver) takes. Any that is `Clone` and generic over its builder is one.
pub trait BatchAir<SC: StarkGenericConfig>:
    Air<InteractionSymbolicBuilder<Val<SC>, SC::Challenge>>
    + for<'a> Air<ProverConstraintFolderWithLookups<'a, SC>>
    + for<'a> Air<VerifierConstraintFolderWithLookups<'a, SC>>
    + for<'a> Air<DebugConstraintBuilder<'a, Val<SC>, SC::Challenge>>
    + Clone
{
}

impl<SC: StarkGenericConfig, A> BatchAir<SC> for A where
    A: Air<InteractionSymbolicBuilder<Val<SC>, SC::Challenge>>
        + for<'a> Air<ProverConstraintFolderWithLookups<'a, SC>>
        + for<'a> Air<VerifierConstraintFolderWithLookups<'a, SC>>
        + for<'a> Air<DebugConstraintBuilder<'a, Val<SC>, SC::Challenge>>
        + Clone
{
}
