//! The stock types that the device stands in for. No other crate can name these traits.

use hashgrove::{Digest, Hash, Pipeline, Result};
use p3_challenger::{CanObserve, FieldChallenger, GrindingChallenger};
use p3_commit::{ExtensionMmcs, Mmcs, OpenedValues, Pcs};
use p3_dft::TwoAdicSubgroupDft;
use p3_field::{ExtensionField, TwoAdicField};
use p3_fri::{BatchMultiOpening, FriParameters, FriProof, TwoAdicFriPcs};
use p3_merkle_tree::{MerkleCap, MerkleTreeMmcs, PrunedMerklePaths};

use super::{Request, Scheme};
use crate::element::{stock_digest, stock_words};
use crate::grinder::{Grinder, Searchable};
use crate::{Element, Word};

/// A binary `MerkleTreeMmcs`.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot build the trees of `{Self}`",
    note = "it takes a `MerkleTreeMmcs` of arity 2: not a hiding one, nor one of arity 4"
)]
pub trait BinaryMmcs<F: Element>: Mmcs<F, MultiProof: Sync, Error: Sync> {
    const DIGEST_LEN: usize;

    fn cap(nodes: &[Digest]) -> Self::Commitment;
    fn cap_len(cap: &Self::Commitment) -> usize;
    fn is_same_cap(a: &Self::Commitment, b: &Self::Commitment) -> bool;
    /// `nodes` is digests, back to back.
    fn paths(nodes: &[u8]) -> Self::MultiProof;
}

impl<F: Element, W: Word, P, PW, H, C, const N: usize> BinaryMmcs<F> for MerkleTreeMmcs<P, PW, H, C, 2, N>
where
    Self: Mmcs<F, Commitment = MerkleCap<F, [W; N]>, MultiProof = PrunedMerklePaths<W, N>, Error: Sync>,
{
    const DIGEST_LEN: usize = size_of::<[W; N]>();

    fn cap(nodes: &[Digest]) -> Self::Commitment {
        MerkleCap::new(nodes.iter().map(stock_digest).collect())
    }

    fn cap_len(cap: &Self::Commitment) -> usize {
        cap.roots().len()
    }

    fn is_same_cap(a: &Self::Commitment, b: &Self::Commitment) -> bool {
        a == b
    }

    fn paths(nodes: &[u8]) -> Self::MultiProof {
        PrunedMerklePaths { sibling_hashes: nodes.chunks_exact(Self::DIGEST_LEN).map(stock_words).collect() }
    }
}

/// What the transcripts of an opening ask of a challenger, whose FRI trees are those of `FriMmcs`.
pub trait Transcribes<F: Element, FriMmcs: Mmcs<F>>:
    FieldChallenger<F> + GrindingChallenger<Witness = F> + CanObserve<FriMmcs::Commitment>
{
}

impl<F: Element, FriMmcs: Mmcs<F>, C> Transcribes<F, FriMmcs> for C where
    C: FieldChallenger<F> + GrindingChallenger<Witness = F> + CanObserve<FriMmcs::Commitment>
{
}

/// The proof of an opening.
pub type OpeningProof<F, EF, InputMmcs, FriMmcs> =
    FriProof<EF, ExtensionMmcs<F, EF, FriMmcs>, F, Vec<BatchMultiOpening<F, InputMmcs>>>;

/// A `TwoAdicFriPcs` over binary trees.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot prove with `{Self}`",
    note = "it takes a `TwoAdicFriPcs` over BabyBear, KoalaBear or Goldilocks: not `HidingFriPcs`, nor Mersenne31's `CirclePcs`"
)]
pub trait FriPcs<EF: ExtensionField<p3_commit::Val<Self::Domain>>, C>: Pcs<EF, C> {
    /// Finds out what this scheme computes, and checks that against `fri` and `hash`.
    fn scheme<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<Scheme>;

    fn cap(nodes: &[Digest]) -> Self::Commitment;

    fn is_same_cap(a: &Self::Commitment, b: &Self::Commitment) -> bool;

    /// See [`super::open::open`].
    fn open_on_device(
        pipeline: &mut Pipeline,
        scheme: &Scheme,
        requests: &[Request<EF>],
        challenger: &mut Grinder<C>,
    ) -> Result<(OpenedValues<EF>, Self::Proof)>;
}

impl<F, EF, Dft, InputMmcs, FriMmcs, C> FriPcs<EF, C>
    for TwoAdicFriPcs<F, Dft, InputMmcs, ExtensionMmcs<F, EF, FriMmcs>>
where
    F: Element + TwoAdicField,
    EF: ExtensionField<F>,
    Dft: TwoAdicSubgroupDft<F>,
    InputMmcs: BinaryMmcs<F>,
    FriMmcs: BinaryMmcs<F>,
    C: Transcribes<F, FriMmcs> + Searchable<F>,
{
    fn scheme<M>(&self, fri: &FriParameters<M>, hash: Hash) -> Result<Scheme> {
        super::probe::scheme(self, fri, hash)
    }

    fn cap(nodes: &[Digest]) -> Self::Commitment {
        InputMmcs::cap(nodes)
    }

    fn is_same_cap(a: &Self::Commitment, b: &Self::Commitment) -> bool {
        InputMmcs::is_same_cap(a, b)
    }

    fn open_on_device(
        pipeline: &mut Pipeline,
        scheme: &Scheme,
        requests: &[Request<EF>],
        challenger: &mut Grinder<C>,
    ) -> Result<(OpenedValues<EF>, Self::Proof)> {
        super::open::open::<F, EF, InputMmcs, FriMmcs, _>(pipeline, scheme, requests, challenger, Grinder::absorb)
    }
}
