//! The two stock commitment schemes, as far as they differ. No other crate can name this trait.

use hashgrove::Error;
use rand::CryptoRng;
use rand::distr::{Distribution, StandardUniform};

use super::Element;
use super::p3::commit::{ExtensionMmcs, OpenedValues, UnivariateStarkPcs};
use super::p3::dft::TwoAdicSubgroupDft;
use super::p3::field::coset::TwoAdicMultiplicativeCoset;
use super::p3::field::{ExtensionField, TwoAdicField};
use super::p3::fri::verifier::FriError;
use super::p3::fri::{FriProverError, HidingFriPcs, HidingFriProverError, TwoAdicFriPcs};
use super::recorder::Recorder;
use super::stock::{BinaryMmcs, OpeningProof};

/// The values of the random columns, which only a hiding scheme has, and the proof of all values.
pub type Parts<F, EF, InputMmcs, FriMmcs> = (OpenedValues<EF>, OpeningProof<F, EF, InputMmcs, FriMmcs>);

/// A scheme with FRI over these trees.
pub trait Scheme<F: Element, EF: ExtensionField<F>, InputMmcs: BinaryMmcs<F>, FriMmcs: BinaryMmcs<F>>:
    UnivariateStarkPcs<
        EF,
        Recorder<F>,
        Domain = TwoAdicMultiplicativeCoset<F>,
        Commitment = InputMmcs::Commitment,
        Error = FriError<FriMmcs::Error, InputMmcs::Error>,
    >
{
    fn join(parts: Parts<F, EF, InputMmcs, FriMmcs>) -> Self::Proof;

    fn split(proof: Self::Proof) -> Parts<F, EF, InputMmcs, FriMmcs>;

    /// Why the scheme refused a probe that suits the FRI parameters that were given.
    fn refusal(error: Self::ProverError) -> Error;
}

impl<F, EF, Dft, InputMmcs, FriMmcs> Scheme<F, EF, InputMmcs, FriMmcs>
    for TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>
where
    F: Element,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
{
    fn join((_, proof): Parts<F, EF, InputMmcs, FriMmcs>) -> Self::Proof {
        proof
    }

    fn split(proof: Self::Proof) -> Parts<F, EF, InputMmcs, FriMmcs> {
        (Vec::new(), proof)
    }

    fn refusal(error: FriProverError) -> Error {
        other_parameters(error)
    }
}

impl<F, EF, Dft, InputMmcs, FriMmcs, R> Scheme<F, EF, InputMmcs, FriMmcs>
    for HidingFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>, R>
where
    F: Element,
    EF: ExtensionField<F> + TwoAdicField,
    Dft: TwoAdicSubgroupDft<F> + Sync,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    R: CryptoRng + Send + Sync,
    StandardUniform: Distribution<F>,
{
    fn join(parts: Parts<F, EF, InputMmcs, FriMmcs>) -> Self::Proof {
        parts
    }

    fn split(proof: Self::Proof) -> Parts<F, EF, InputMmcs, FriMmcs> {
        proof
    }

    fn refusal(error: HidingFriProverError) -> Error {
        match error {
            HidingFriProverError::InsufficientRandomCodewords { required, got } => Error::Invalid(format!(
                "the config has {got} random codewords, but it takes {required}, the degree of its challenges, to hide the openings"
            )),
            error => other_parameters(error),
        }
    }
}

fn other_parameters(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the config has other FRI parameters than those given: {error}"))
}
