//! The commitment scheme of a config, as a whole prover sees it.

use hashgrove::stark::Attempt;
use hashgrove::{Hash, Result};
use rand::CryptoRng;
use rand::distr::{Distribution, StandardUniform};

use super::challenger::DeviceGrind;
use super::opening::{self, Evaluated};
use super::p3::commit::{ExtensionMmcs, Pcs};
use super::p3::dft::TwoAdicSubgroupDft;
use super::p3::field::{ExtensionField, TwoAdicField};
use super::p3::fri::{FriParameters, HidingFriPcs, TwoAdicFriPcs};
use super::stock::{BinaryMmcs, Cap, FriChallenger};
use super::{Element, GpuChallenger, PcsRules, p3, probe};

/// A `TwoAdicFriPcs` or a `HidingFriPcs` over binary trees.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot prove with `{Self}`",
    note = "it takes a `TwoAdicFriPcs` or a `HidingFriPcs` over BabyBear, KoalaBear or Goldilocks, with trees of arity 2",
    note = "WHIR, trees of arity 4 and Mersenne31's `CirclePcs` are not supported"
)]
pub trait FriPcs<EF: ExtensionField<p3::commit::Val<Self::Domain>>, C>:
    Pcs<EF, C, Domain: Send + Sync, Commitment: Cap, ProverData: Sync, Proof: Send, ProverError: Send> + Sync
{
    /// Finds out what this scheme computes, and checks that against `fri` and `hash`.
    fn rules<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<PcsRules>;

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
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: FriChallenger<F, FriMmcs> + DeviceGrind<F>,
{
    fn rules<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<PcsRules> {
        probe::rules(self, fri, hash)
    }

    fn prove_opening(
        attempt: &mut Attempt,
        rules: &PcsRules,
        evaluated: Evaluated<EF>,
        challenger: &mut GpuChallenger<C>,
    ) -> Result<Self::Proof> {
        opening::prove::<F, EF, InputMmcs, FriMmcs, _>(attempt, rules, evaluated, challenger, GpuChallenger::absorber())
    }
}

impl<F, EF, Dft, InputMmcs, FriMmcs, R, C> FriPcs<EF, C>
    for HidingFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>, R>
where
    F: Element,
    EF: ExtensionField<F> + TwoAdicField,
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    R: CryptoRng + Send + Sync,
    C: FriChallenger<F, FriMmcs> + DeviceGrind<F>,
    StandardUniform: Distribution<F>,
{
    fn rules<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<PcsRules> {
        probe::rules(self, fri, hash)
    }

    fn prove_opening(
        attempt: &mut Attempt,
        rules: &PcsRules,
        evaluated: Evaluated<EF>,
        challenger: &mut GpuChallenger<C>,
    ) -> Result<Self::Proof> {
        let random_values = evaluated.random_values();
        let proof = opening::prove::<F, EF, InputMmcs, FriMmcs, _>(
            attempt,
            rules,
            evaluated,
            challenger,
            GpuChallenger::absorber(),
        )?;
        Ok((random_values, proof))
    }
}
