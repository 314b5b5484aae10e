//! The commitment scheme of a config, as a whole prover sees it.

use hashgrove::stark::Attempt;
use hashgrove::{Digest, Hash, Result};
use p3_commit::{ExtensionMmcs, Pcs};
use p3_dft::TwoAdicSubgroupDft;
use p3_field::ExtensionField;
use p3_fri::{FriParameters, TwoAdicFriPcs};

use super::opening::{self, Evaluated};
use super::stock::{BinaryMmcs, FriChallenger};
use super::{PcsRules, probe};
use crate::challenger::DeviceGrind;
use crate::{Element, GpuChallenger};

/// A `TwoAdicFriPcs` over binary trees.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot prove with `{Self}`",
    note = "it takes a `TwoAdicFriPcs` over BabyBear, KoalaBear or Goldilocks: not `HidingFriPcs`, nor Mersenne31's `CirclePcs`"
)]
pub trait FriPcs<EF: ExtensionField<p3_commit::Val<Self::Domain>>, C>: Pcs<EF, C> {
    /// Finds out what this scheme computes, and checks that against `fri` and `hash`.
    fn rules<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<PcsRules>;

    fn cap(nodes: &[Digest]) -> Self::Commitment;

    fn is_same_cap(a: &Self::Commitment, b: &Self::Commitment) -> bool;

    /// See [`opening::prove`].
    fn prove_opening(
        attempt: &mut Attempt,
        rules: &PcsRules,
        evaluated: Evaluated<EF>,
        challenger: &mut GpuChallenger<C>,
    ) -> Result<Self::Proof>;
}

impl<F, EF, Dft, InputMmcs, FriMmcs, C> FriPcs<EF, C>
    for TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>
where
    F: Element,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: FriChallenger<F, FriMmcs> + DeviceGrind<F>,
{
    fn rules<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<PcsRules> {
        probe::rules(self, fri, hash)
    }

    fn cap(nodes: &[Digest]) -> Self::Commitment {
        InputMmcs::cap(nodes)
    }

    fn is_same_cap(a: &Self::Commitment, b: &Self::Commitment) -> bool {
        InputMmcs::is_same_cap(a, b)
    }

    fn prove_opening(
        attempt: &mut Attempt,
        rules: &PcsRules,
        evaluated: Evaluated<EF>,
        challenger: &mut GpuChallenger<C>,
    ) -> Result<Self::Proof> {
        opening::prove::<F, EF, InputMmcs, FriMmcs, _>(attempt, rules, evaluated, challenger, GpuChallenger::absorb)
    }
}
