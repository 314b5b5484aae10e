//! The configs and AIRs that a prover takes.

use super::Element;
use super::challenger::DeviceGrind;
use super::p3::air::Air;
#[cfg(debug_assertions)]
use super::p3::air::DebugConstraintBuilder;
use super::p3::air::symbolic::SymbolicAirBuilder;
use super::p3::batch_stark::folder::{ProverConstraintFolderWithLookups, VerifierConstraintFolderWithLookups};
use super::p3::commit::PolynomialSpace;
use super::p3::field::{ExtensionField, Field};
use super::p3::lookup::InteractionSymbolicBuilder;
use super::p3::uni_stark::{QuotientAir, StarkGenericConfig, Val, VerifierConstraintFolder};
use super::pcs::FriPcs;

/// A config that the provers take.
///
/// - Its `Pcs` is a `TwoAdicFriPcs` or a `HidingFriPcs`, and its field is an [`Element`].
/// - Its trees are `MerkleTreeMmcs` or `MerkleTreeHidingMmcs`, of arity 2.
/// - Its challenger is a `DuplexChallenger`, a `SerializingChallenger32` or `64` over a `HashChallenger`, or a
///   [`CustomChallenger`](super::super::CustomChallenger).
pub trait Config:
    StarkGenericConfig<
        Pcs: FriPcs<Self::Challenge, Self::Challenger, Domain: PolynomialSpace<Val: Element>>,
        Challenger: DeviceGrind<Val<Self>>,
    > + Sync
{
}

impl<SC> Config for SC where
    SC: StarkGenericConfig<
            Pcs: FriPcs<Self::Challenge, Self::Challenger, Domain: PolynomialSpace<Val: Element>>,
            Challenger: DeviceGrind<Val<Self>>,
        > + Sync
{
}

/// What the stock provers ask of an AIR only in a build with debug assertions.
#[cfg(debug_assertions)]
pub trait DebugAir<F: Field, EF: ExtensionField<F>>: for<'a> Air<DebugConstraintBuilder<'a, F, EF>> {}
#[cfg(debug_assertions)]
impl<F: Field, EF: ExtensionField<F>, A: for<'a> Air<DebugConstraintBuilder<'a, F, EF>>> DebugAir<F, EF> for A {}

/// What the stock provers ask of an AIR only in a build with debug assertions.
#[cfg(not(debug_assertions))]
pub trait DebugAir<F: Field, EF: ExtensionField<F>> {}
#[cfg(not(debug_assertions))]
impl<F: Field, EF: ExtensionField<F>, A> DebugAir<F, EF> for A {}

/// An AIR that [`Prover`](super::Prover) takes. Any that is generic over its `AirBuilder` is one.
pub trait ProverAir<SC: StarkGenericConfig>:
    QuotientAir<SC>
    + Air<SymbolicAirBuilder<Val<SC>, SC::Challenge>>
    + for<'a> Air<VerifierConstraintFolder<'a, SC>>
    + DebugAir<Val<SC>, Val<SC>>
{
}

impl<SC: StarkGenericConfig, A> ProverAir<SC> for A where
    A: QuotientAir<SC>
        + Air<SymbolicAirBuilder<Val<SC>, SC::Challenge>>
        + for<'a> Air<VerifierConstraintFolder<'a, SC>>
        + DebugAir<Val<SC>, Val<SC>>
{
}

/// An AIR that [`BatchProver`](super::BatchProver) takes. Any that `prove_batch` and `verify_batch` take is one.
pub trait BatchAir<SC: StarkGenericConfig>:
    Air<InteractionSymbolicBuilder<Val<SC>, SC::Challenge>>
    + for<'a> Air<ProverConstraintFolderWithLookups<'a, SC>>
    + for<'a> Air<VerifierConstraintFolderWithLookups<'a, SC>>
    + DebugAir<Val<SC>, SC::Challenge>
    + Clone
{
}

impl<SC: StarkGenericConfig, A> BatchAir<SC> for A where
    A: Air<InteractionSymbolicBuilder<Val<SC>, SC::Challenge>>
        + for<'a> Air<ProverConstraintFolderWithLookups<'a, SC>>
        + for<'a> Air<VerifierConstraintFolderWithLookups<'a, SC>>
        + DebugAir<Val<SC>, SC::Challenge>
        + Clone
{
}
