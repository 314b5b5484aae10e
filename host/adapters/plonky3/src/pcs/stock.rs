//! The stock types that the device stands in for. No other crate can name these traits.

use hashgrove::Digest;
use p3_challenger::{CanObserve, FieldChallenger, GrindingChallenger};
use p3_commit::{ExtensionMmcs, Mmcs};
use p3_fri::{BatchMultiOpening, FriProof};
use p3_merkle_tree::{MerkleCap, MerkleTreeMmcs, PrunedMerklePaths};

use crate::convert::element::{stock_digest, stock_words};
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
    fn paths<'a>(nodes: impl Iterator<Item = &'a [u8]>) -> Self::MultiProof;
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

    fn paths<'a>(nodes: impl Iterator<Item = &'a [u8]>) -> Self::MultiProof {
        PrunedMerklePaths { sibling_hashes: nodes.map(stock_words).collect() }
    }
}

/// What the transcripts of an opening ask of a challenger, whose FRI trees are those of `FriMmcs`.
pub trait FriChallenger<F: Element, FriMmcs: Mmcs<F>>:
    FieldChallenger<F> + GrindingChallenger<Witness = F> + CanObserve<FriMmcs::Commitment>
{
}

impl<F: Element, FriMmcs: Mmcs<F>, C> FriChallenger<F, FriMmcs> for C where
    C: FieldChallenger<F> + GrindingChallenger<Witness = F> + CanObserve<FriMmcs::Commitment>
{
}

/// The proof of an opening.
pub type OpeningProof<F, EF, InputMmcs, FriMmcs> =
    FriProof<EF, ExtensionMmcs<F, EF, FriMmcs>, F, Vec<BatchMultiOpening<F, InputMmcs>>>;
