//! The stock trees that the device stands in for. No other crate can name these traits.

use hashgrove::Digest;
use hashgrove::stark::Answer;

use super::convert::element::{row_elements, stock_digest, stock_words};
use super::p3::challenger::{CanObserve, FieldChallenger, GrindingChallenger};
use super::p3::commit::{ExtensionMmcs, Mmcs};
use super::p3::fri::{BatchMultiOpening, FriProof};
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::merkle_tree::{MerkleCap, MerkleTreeHidingMmcs, MerkleTreeMmcs, PrunedMerklePaths};
use super::{Element, Word};

/// The commitment to a tree.
pub trait Cap: PartialEq + Send + Sync + 'static {
    const DIGEST_LEN: usize;

    fn of(nodes: &[Digest]) -> Self;
    fn height(&self) -> u32;
}

impl<F: Element, W: Word + 'static, const N: usize> Cap for MerkleCap<F, [W; N]> {
    const DIGEST_LEN: usize = size_of::<[W; N]>();

    fn of(nodes: &[Digest]) -> Self {
        Self::new(nodes.iter().map(stock_digest).collect())
    }

    fn height(&self) -> u32 {
        self.roots().len().ilog2()
    }
}

/// A binary Merkle tree, salted or plain.
#[diagnostic::on_unimplemented(
    message = "hashgrove cannot build the trees of `{Self}`",
    note = "it takes a `MerkleTreeMmcs` or a `MerkleTreeHidingMmcs` of arity 2; trees of arity 4 are not supported"
)]
pub trait BinaryMmcs<F: Element>:
    Mmcs<F, Commitment: Cap, ProverData<RowMajorMatrix<F>>: Sync, MultiProof: Send + Sync, Error: Sync> + Sync
{
    /// The salts after each row.
    const SALT_LEN: usize;

    fn proof(answer: &Answer) -> Self::MultiProof;
}

impl<F: Element, W: Word, P, PW, H, C, const N: usize> BinaryMmcs<F> for MerkleTreeMmcs<P, PW, H, C, 2, N>
where
    Self: Mmcs<F, Commitment: Cap, ProverData<RowMajorMatrix<F>>: Sync, MultiProof = PrunedMerklePaths<W, N>, Error: Sync>
        + Sync,
{
    const SALT_LEN: usize = 0;

    fn proof(answer: &Answer) -> Self::MultiProof {
        paths(answer)
    }
}

/// The salts by query and matrix, and the paths.
type SaltedPaths<F, W, const N: usize> = (Vec<Vec<Vec<F>>>, PrunedMerklePaths<W, N>);

impl<F: Element, W: Word, P, PW, H, C, R, const N: usize, const SALT_LEN: usize> BinaryMmcs<F>
    for MerkleTreeHidingMmcs<P, PW, H, C, R, 2, N, SALT_LEN>
where
    Self: Mmcs<F, Commitment: Cap, ProverData<RowMajorMatrix<F>>: Sync, MultiProof = SaltedPaths<F, W, N>, Error: Sync>
        + Sync,
{
    const SALT_LEN: usize = SALT_LEN;

    fn proof(answer: &Answer) -> Self::MultiProof {
        let salts_of = |query| match SALT_LEN {
            0 => answer.rows(query).map(|_| Vec::new()).collect(),
            _ => answer.salts(query).map(row_elements).collect(),
        };
        ((0..answer.leaves().len()).map(salts_of).collect(), paths(answer))
    }
}

fn paths<W: Word, const N: usize>(answer: &Answer) -> PrunedMerklePaths<W, N> {
    PrunedMerklePaths { sibling_hashes: answer.siblings().map(stock_words).collect() }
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
