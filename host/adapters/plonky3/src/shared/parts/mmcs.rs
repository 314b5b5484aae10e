//! The mixed-matrix commitment scheme.

use hashgrove::stark::finish;
use hashgrove::{Device, Error, Hash, Result, Tree};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::convert::element::stock_digest;
use super::p3::commit::{BatchOpening, BatchOpeningRef, Mmcs};
use super::p3::matrix::dense::RowMajorMatrix;
use super::p3::matrix::{Dimensions, Matrix};
use super::p3::merkle_tree::{MerkleCap, MerkleTree, MerkleTreeMmcs, PrunedMerklePaths};
use super::tree::{GpuTree, build};
use super::{Element, Word};

/// Heights and widths for the check against the stock scheme: rows that are joined, that end inside a
/// word and a block, that span blocks of the widest sponge, and that enter above the leaves.
const PROBE: [(usize, usize); 4] = [(4, 37), (2, 1), (4, 4), (1, 16)];

/// An `Mmcs` that commits and opens on a device, around the binary `MerkleTreeMmcs` that it replaces.
/// The stock one sets the cap height and does the verifying.
///
/// ```
/// use hashgrove_plonky3::GpuMmcs;
/// use hashgrove_plonky3::hashgrove::{Device, Hash};
/// use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16};
/// use p3_commit::Mmcs;
/// use p3_merkle_tree::MerkleTreeMmcs;
/// use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
///
/// let sponge = PaddingFreeSponge::<_, 16, 8, 8>::new(default_babybear_poseidon2_16());
/// let compress = TruncatedPermutation::<_, 2, 8, 16>::new(default_babybear_poseidon2_16());
/// let stock = MerkleTreeMmcs::<BabyBear, BabyBear, _, _, 2, 8>::new(sponge, compress, 0);
/// let mmcs = GpuMmcs::new(&Device::auto(), stock.clone(), Hash::POSEIDON2_BABYBEAR_16)?;
///
/// let column: Vec<_> = (0..100).map(BabyBear::new).collect();
/// assert_eq!(mmcs.commit_vec(column.clone()).0, stock.commit_vec(column).0);
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpuMmcs<Stock> {
    stock: Stock,
    device: Device,
    hash: Hash,
    cap_height: usize,
}

impl<P, PW, H, C, const N: usize> GpuMmcs<MerkleTreeMmcs<P, PW, H, C, 2, N>> {
    /// Wraps `stock`, to commit on `device` with `hash`. It first commits to a few small matrices both ways.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `hash` gives the root that `stock` does.
    pub fn new<F: Element, W: Word>(
        device: &Device,
        stock: MerkleTreeMmcs<P, PW, H, C, 2, N>,
        hash: impl Into<Hash>,
    ) -> Result<Self>
    where
        MerkleTreeMmcs<P, PW, H, C, 2, N>:
            Mmcs<F, ProverData<RowMajorMatrix<F>> = MerkleTree<F, W, RowMajorMatrix<F>, 2, N>>,
    {
        let hash = hash.into();
        let ours = hash.digest_len();
        let theirs = size_of::<[W; N]>();
        if ours != theirs {
            return Err(Error::Invalid(format!("{hash} has digests of {ours} bytes, but the stock Mmcs has {theirs}")));
        }
        let mut elements = F::GENERATOR.powers();
        let probe =
            PROBE.map(|(height, width)| RowMajorMatrix::new((&mut elements).take(height * width).collect(), width));
        let root = device.with_fallback(|device| build(device, &hash, &probe))?.root();
        if stock.commit(probe.to_vec()).1.root() != stock_digest::<W, N>(&root) {
            return Err(Error::Invalid(format!(
                "{hash} and the stock Mmcs give different roots; choose the hash that has its sponge and \
                 compression, and pass other round constants through Hash::with_round_constants"
            )));
        }
        Ok(Self { cap_height: stock.cap_height(), stock, device: device.clone(), hash })
    }
}

impl<Stock> GpuMmcs<Stock> {
    /// As `Mmcs::commit`, but heights that do not fit one tree are an error and not a panic.
    ///
    /// ```
    /// # use hashgrove_plonky3::{GpuMmcs, hashgrove::{Device, Hash}};
    /// # use {p3_baby_bear::BabyBear, p3_blake3::Blake3, p3_matrix::dense::RowMajorMatrix, p3_symmetric::*};
    /// # let compress = CompressionFunctionFromHasher::<_, 2, 32>::new(Blake3);
    /// # let stock = p3_merkle_tree::MerkleTreeMmcs::<BabyBear, u8, _, _, 2, 32>::new(SerializingHasher::new(Blake3), compress, 0);
    /// # let mmcs = GpuMmcs::new(&Device::auto(), stock, Hash::BLAKE3)?;
    /// let column = |height| RowMajorMatrix::new_col(vec![BabyBear::new(1); height]);
    /// assert!(mmcs.try_commit(vec![column(8), column(4)]).is_ok());
    /// assert!(mmcs.try_commit(vec![column(8), column(3)]).is_err());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for such heights, [`Error::NoLeaves`] if there is no row, and [`Error::Cancelled`].
    pub fn try_commit<F: Element, W: Word, M: Matrix<F>, const N: usize>(
        &self,
        matrices: Vec<M>,
    ) -> Result<(Stock::Commitment, GpuTree<M>)>
    where
        Stock: Mmcs<F, Commitment = MerkleCap<F, [W; N]>>,
    {
        let tree = self.device.with_fallback(|device| build(device, &self.hash, &matrices))?;
        Ok(self.cap_and_data(tree, matrices))
    }

    fn cap_and_data<F: Element, W: Word, M: Matrix<F>, const N: usize>(
        &self,
        tree: Tree,
        matrices: Vec<M>,
    ) -> (MerkleCap<F, [W; N]>, GpuTree<M>) {
        let data = GpuTree::new(&self.device, tree, matrices, self.cap_height);
        (MerkleCap::new(data.cap()), data)
    }
}

impl<F: Element, W: Word, Stock, const N: usize> Mmcs<F> for GpuMmcs<Stock>
where
    Stock: Mmcs<F, Commitment = MerkleCap<F, [W; N]>, Proof = Vec<[W; N]>, MultiProof = PrunedMerklePaths<W, N>>,
    [W; N]: Serialize + DeserializeOwned,
{
    type ProverData<M> = GpuTree<M>;
    type Commitment = Stock::Commitment;
    type Proof = Stock::Proof;
    type MultiProof = Stock::MultiProof;
    type Error = Stock::Error;

    fn commit<M: Matrix<F>>(&self, matrices: Vec<M>) -> (Self::Commitment, GpuTree<M>) {
        let tree = finish(&self.device, |device| build(device, &self.hash, &matrices));
        self.cap_and_data(tree.unwrap_or_else(|error| panic!("cannot commit: {error}")), matrices)
    }

    fn get_matrices<'a, M: Matrix<F>>(&self, tree: &'a GpuTree<M>) -> Vec<&'a M> {
        tree.matrices().iter().collect()
    }

    fn open_batch<M: Matrix<F>>(&self, index: usize, tree: &GpuTree<M>) -> BatchOpening<F, Self> {
        BatchOpening::new(tree.rows_at(index), tree.siblings(&[index]))
    }

    fn open_multi_batch<M: Matrix<F>>(
        &self,
        indices: &[usize],
        tree: &GpuTree<M>,
    ) -> (Vec<Vec<Vec<F>>>, Self::MultiProof) {
        let rows = indices.iter().map(|&index| tree.rows_at(index)).collect();
        (rows, PrunedMerklePaths { sibling_hashes: tree.siblings(indices) })
    }

    fn verify_batch(
        &self,
        cap: &Self::Commitment,
        dimensions: &[Dimensions],
        index: usize,
        opening: BatchOpeningRef<'_, F, Self>,
    ) -> Result<(), Self::Error> {
        let opening = BatchOpeningRef::new(opening.opened_values, opening.opening_proof);
        self.stock.verify_batch(cap, dimensions, index, opening)
    }

    fn verify_multi_batch<R: AsRef<[F]> + PartialEq>(
        &self,
        cap: &Self::Commitment,
        dimensions: &[Dimensions],
        indices: &[usize],
        rows: &[Vec<R>],
        proof: &Self::MultiProof,
    ) -> Result<(), Self::Error> {
        self.stock.verify_multi_batch(cap, dimensions, indices, rows, proof)
    }
}
