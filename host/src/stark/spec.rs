//! What a prover fixes about its commitments: its domains, and the rules of its trees.

use super::{Row, reverse_bits};
use crate::{Digest, Domain, Encoding, Extension, Field, Hash, Matrix, Result, RowOrder, Rows, Tree};

/// What every commitment of one proof shares.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The field of the challenges.
    pub extension: Extension,
    /// The largest subgroup, with the prover's root of unity.
    pub roots: Domain,
    /// The shift of every LDE's domain, or in a lifted proof that of a domain as large as `roots`.
    pub shift: u64,
    /// Whether short matrices are lifted to the tallest, as in Miden's STARK. A column `f` that is `r` times shorter then
    /// stands for `f(x^r)`. So its domain has the `r`th power of the tall shift, and it is opened at the `r`th power of
    /// each point. A lifted proof is over [`Extension::Goldilocks2`].
    pub is_lifted: bool,
    /// An LDE has `2^log_blowup` cosets.
    pub log_blowup: u32,
    /// How traces are stored on the device. With the prover's own encoding, neither side converts a word.
    pub encoding: Encoding,
}

impl Spec {
    /// The field of the traces.
    pub fn field(&self) -> Field {
        self.extension.field()
    }

    /// The subgroup of `2^log_size` points.
    pub fn subgroup(&self, log_size: u32) -> Result<Domain> {
        let step = 1 << self.roots.log_size().saturating_sub(log_size);
        Domain::new(self.field(), log_size, self.field().power(self.roots.generator(), step))
    }

    /// The domain of the LDE of polynomials with `2^log_len` coefficients.
    pub fn lde_domain(&self, log_len: u32) -> Result<Domain> {
        self.first_cosets(log_len, self.log_blowup)
    }

    /// The domain of the first `2^log_cosets` cosets of such an LDE.
    pub fn first_cosets(&self, log_len: u32, log_cosets: u32) -> Result<Domain> {
        let squarings =
            if self.is_lifted { self.roots.log_size().saturating_sub(log_len + self.log_blowup) } else { 0 };
        self.subgroup(log_len + log_cosets)?.shifted(self.field().power(self.shift, 1 << squarings))
    }

    /// The coset at this place of such an LDE. It may lie past the end, since each LDE is a prefix of the larger ones.
    pub fn coset(&self, log_len: u32, place: usize) -> Result<Domain> {
        let bits = (place + 1).next_power_of_two().ilog2();
        let generator = self.subgroup(log_len + bits)?.generator();
        let offset = self.field().power(generator, reverse_bits(place, bits) as u64);
        self.first_cosets(log_len, 0)?.shifted(offset)
    }
}

/// How the rows of a commitment become a binary Merkle tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeRules {
    /// The hash of rows and nodes.
    pub hash: Hash,
    /// The order of the leaves. In bit-reversed order, a shorter matrix joins the tree at the level of its height.
    pub leaves: RowOrder,
    /// The commitment is the level of `2^cap_height` nodes, or the leaves if there are fewer.
    pub cap_height: u32,
    /// The encoding of the words that a byte hash is given.
    pub words: Encoding,
    /// The columns in a partition, if a row is hashed as by [`Rows::partitioned`].
    pub partition: Option<usize>,
    /// The random elements that are hashed after the row of each matrix. Only leaves in bit-reversed order take any.
    pub salt_len: usize,
    /// See [`Self::lifted`].
    pub(super) is_lifted: bool,
}

impl TreeRules {
    /// Rules that hash each row whole, as canonical words, and commit to the root.
    pub fn new(hash: Hash, leaves: RowOrder) -> Self {
        Self { hash, leaves, cap_height: 0, words: Encoding::Canonical, partition: None, salt_len: 0, is_lifted: false }
    }

    /// The rules of [`Pipeline::commit_lifted`](crate::Pipeline::commit_lifted), whose leaves are in natural order.
    pub fn lifted(hash: Hash) -> Self {
        Self { is_lifted: true, ..Self::new(hash, RowOrder::Natural) }
    }

    /// The order that a matrix is hashed in without a copy, and so that of FRI's layers.
    pub(super) fn stored_order(&self) -> RowOrder {
        if self.is_lifted { RowOrder::BitReversed } else { self.leaves }
    }

    /// Whether the hash takes Montgomery words unconverted. The matrices must then be stored so.
    pub(super) fn takes_montgomery_words(&self) -> bool {
        self.hash.field().is_none() && self.words == Encoding::Montgomery
    }

    /// The rows of `matrix`, as input to the hash.
    pub(super) fn rows_of<'a>(&self, matrix: &'a Matrix) -> Rows<'a> {
        let mut rows = matrix.rows();
        if self.takes_montgomery_words() {
            // A byte hash takes canonical words as they lie.
            rows = rows.encoding(Encoding::Canonical);
        }
        self.partition.into_iter().fold(rows, Rows::partitioned)
    }

    /// The digest of these rows side by side, computed on the calling thread.
    pub(super) fn hash_rows<'a>(&self, rows: impl IntoIterator<Item = Row<'a>>) -> Result<Digest> {
        if self.is_lifted {
            return self.lifted_leaf(&Vec::from_iter(rows));
        }
        let mut message = Vec::new();
        let mut element_len = 1;
        for row in rows {
            let start = message.len();
            message.extend_from_slice(row.words);
            element_len = row.field.element_len();
            if !self.takes_montgomery_words() {
                row.field.make_canonical(&mut message[start..], row.encoding);
            }
        }
        let Some(columns) = self.partition else { return self.hash.hash(&message) };
        let mut digests = Vec::new();
        for partition in message.chunks(columns * element_len) {
            digests.extend_from_slice(self.hash.hash(partition)?.as_bytes());
        }
        self.hash.hash(&digests)
    }

    fn lifted_leaf(&self, rows: &[Row]) -> Result<Digest> {
        let aligned_width =
            self.hash.aligned_width(rows.iter().map(|row| row.words.len() / row.field.element_len()))?;
        let routines = self.hash.instance().lifted();
        let mut state = vec![0; routines.state_bytes];
        (routines.start)(aligned_width, &mut state);
        for row in rows {
            (routines.absorb_row)(self.hash.params(), row.words, row.encoding.id(), &mut state);
        }
        Ok(Digest::written_by(self.hash.digest_len(), |leaf| (routines.leaf)(&state, leaf)))
    }

    /// Every level of the tree over a power of two of `nodes`, from those up, computed on the calling thread.
    pub(super) fn levels_from(&self, mut nodes: Vec<Digest>) -> Result<Vec<Vec<Digest>>> {
        let mut levels = Vec::new();
        while !nodes.is_empty() {
            let parents =
                nodes.chunks_exact(2).map(|pair| self.hash.merge(&pair[0], &pair[1])).collect::<Result<_>>()?;
            levels.push(std::mem::replace(&mut nodes, parents));
        }
        Ok(levels)
    }

    /// The cap of a whole tree. The root is on the host already.
    pub(super) fn cap_of(&self, tree: &Tree) -> Result<Vec<Digest>> {
        if self.cap_height == 0 { Ok(vec![tree.root()]) } else { tree.cap(self.cap_height) }
    }

    /// The leaf of the point at this place of a bit-reversed domain of `2^log_size` points. It is its own inverse.
    pub(super) fn leaf_of(&self, place: usize, log_size: u32) -> usize {
        index_in(self.leaves, place, log_size)
    }
}

/// Where `order` has the point at this place of a bit-reversed domain of `2^log_size` points.
pub(super) fn index_in(order: RowOrder, place: usize, log_size: u32) -> usize {
    match order {
        RowOrder::BitReversed => place,
        RowOrder::Natural => reverse_bits(place, log_size),
    }
}
