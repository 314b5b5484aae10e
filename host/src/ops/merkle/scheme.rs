//! The schemes: their names and their options. `hashing` has what they compute, and `refusals` what they refuse.

use std::fmt;

use crate::types::error::require;
use crate::types::hash::same_name;
use crate::{Error, Hash, Result};

/// The bytes of a file under one leaf of BitTorrent v2.
pub(crate) const BITTORRENT_BLOCK: usize = 16 << 10;

/// The rules of a tree: how a message becomes a leaf, how two nodes become a parent, and what happens to the odd node
/// at the end of a level. Use [`Self::sealed`] unless another program must compute the same root. A
/// [`Hash`](struct@Hash) converts into its plain scheme, which is the tree of provers.
///
/// ```
/// use hashgrove::{Device, Messages, Scheme};
///
/// let scheme = Scheme::named("RFC-6962", None)?;
/// let tree = Device::auto().commit(scheme, Messages::fixed(b"abcde", 1))?;
/// assert!(tree.root().to_string().starts_with("fe14a5426fbd70c0"));
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    hash: Hash,
    pub(super) kind: Kind,
    limit: Option<u64>,
    length: Option<u64>,
    piece_length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Sealed,
    Plain,
    Plonky3,
    Rfc6962,
    Bitcoin,
    Ssz,
    BittorrentV2,
    SortedPairs,
    OpenZeppelin,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Sealed,
        Self::Plain,
        Self::Rfc6962,
        Self::Bitcoin,
        Self::Ssz,
        Self::BittorrentV2,
        Self::Plonky3,
        Self::SortedPairs,
        Self::OpenZeppelin,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Sealed => "sealed",
            Self::Plain => "plain",
            Self::Plonky3 => "plonky3",
            Self::Rfc6962 => "rfc6962",
            Self::Bitcoin => "bitcoin",
            Self::Ssz => "ssz",
            Self::BittorrentV2 => "bittorrent-v2",
            Self::SortedPairs => "sorted-pairs",
            Self::OpenZeppelin => "openzeppelin",
        }
    }
}

impl Scheme {
    /// Certificate Transparency's tree (RFC 6962 and 9162), which hashes leaves and parents with different prefixes.
    pub const RFC6962: Self = Self::new(Hash::SHA256, Kind::Rfc6962);
    /// The tree of a Bitcoin block: double SHA-256, and an odd node is paired with itself.
    pub const BITCOIN: Self = Self::new(Hash::SHA256, Kind::Bitcoin);
    /// SSZ's `merkleize`. Its leaves are chunks of 32 bytes, which are not hashed first.
    pub const SSZ: Self = Self::new(Hash::SHA256, Kind::Ssz);
    /// The `pieces root` of BitTorrent v2 (BEP 52), given a file in blocks of 16 KiB.
    pub const BITTORRENT_V2: Self = Self::new(Hash::SHA256, Kind::BittorrentV2);
    /// The trees of @openzeppelin/merkle-tree 1.0: `StandardMerkleTree` over ABI-encoded messages, and
    /// `SimpleMerkleTree` over ready leaves. The tree sorts its leaves, but an index still counts them as they were given.
    ///
    /// ```
    /// use hashgrove::{Device, Messages, Scheme, Verifier};
    ///
    /// let rows: Vec<u8> = (1..=5).flat_map(|amount| [[0; 31].as_slice(), &[amount]].concat()).collect();
    /// let tree = Device::auto().commit(Scheme::OPENZEPPELIN, Messages::fixed(&rows, 32))?;
    /// let verifier = Verifier::new(Scheme::OPENZEPPELIN, tree.root(), 5)?;
    /// let mut claim = verifier.claim();
    /// claim.push(Messages::fixed(&rows[32..64], 32))?;
    /// claim.verify(&tree.open(&[1])?)?;
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub const OPENZEPPELIN: Self = Self::new(Hash::KECCAK256, Kind::OpenZeppelin);

    const fn new(hash: Hash, kind: Kind) -> Self {
        Self { hash, kind, limit: None, length: None, piece_length: None }
    }

    /// The plain tree, and one more hash of its top node, its leaf count and the width of its messages. So the root
    /// alone identifies the list.
    ///
    /// Under a hash with no padding, the messages must all have one length. Under a Poseidon2 hash whose parents can be
    /// inverted, which is all but `poseidon2-goldilocks-12`, the tree takes no ready leaves.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Scheme};
    ///
    /// let tree = Device::auto().commit(Scheme::sealed(Hash::BLAKE3), Messages::fixed(b"abc", 1))?;
    /// assert!(tree.root().to_string().starts_with("9acd1f63466bfdc7"));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn sealed(hash: impl Into<Hash>) -> Self {
        Self::new(hash.into(), Kind::Sealed)
    }

    /// The simplest scheme: an odd node moves up unchanged, and a single leaf is its own root.
    ///
    /// Leaves and parents are hashed alike, so a root identifies a list only together with the list's length.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Scheme};
    ///
    /// assert_eq!(Device::auto().tree(Scheme::plain(Hash::SHA256), &[7u8; 32])?.root().as_bytes(), [7; 32]);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn plain(hash: impl Into<Hash>) -> Self {
        Self::new(hash.into(), Kind::Plain)
    }

    /// Plonky3's rule: at every level an odd node is paired with the digest of all zeros.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Scheme};
    ///
    /// let root = |leaves: &[u8]| Device::auto().tree(Scheme::plonky3(Hash::BLAKE3), leaves).map(|tree| tree.root());
    /// assert_eq!(root(&[7; 96])?, root(&[&[7; 96][..], &[0; 32]].concat())?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    pub fn plonky3(hash: impl Into<Hash>) -> Self {
        Self::new(hash.into(), Kind::Plonky3)
    }

    /// The plain scheme, with the smaller of two children hashed first. It is merkletreejs with `sortPairs`.
    /// It refuses a message as long as two digests, which could not be told from a parent.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Messages, Scheme};
    ///
    /// let tree = Device::auto().commit(Scheme::sorted_pairs(Hash::KECCAK256)?, Messages::fixed(b"abcde", 1))?;
    /// assert!(tree.root().to_string().starts_with("1dd0d2a6ae466d66"));
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a hash over a field.
    pub fn sorted_pairs(hash: impl Into<Hash>) -> Result<Self> {
        let hash = hash.into();
        require!(hash.field().is_none(), "the sorted-pairs scheme takes a byte hash, and {hash} hashes field elements");
        Ok(Self::new(hash, Kind::SortedPairs))
    }

    /// The scheme with this name, ignoring case, `-` and `_`.
    ///
    /// `sealed`, `plain` and `plonky3` take any hash, and BLAKE3 if given none. `sorted-pairs` takes any byte hash, and
    /// Keccak-256 if given none. `openzeppelin` takes only Keccak-256, and the others only SHA-256.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for an unknown name, or a hash that the scheme does not take.
    pub fn named(name: &str, hash: Option<Hash>) -> Result<Self> {
        let Some(kind) = Kind::ALL.into_iter().find(|kind| same_name(kind.name(), name)) else {
            let names = Kind::ALL.map(Kind::name).join(", ");
            return Err(Error::Invalid(format!("there is no scheme called {name:?}; choose from {names}")));
        };
        let (own, other_scheme) = match kind {
            Kind::Sealed | Kind::Plain | Kind::Plonky3 => return Ok(Self::new(hash.unwrap_or(Hash::BLAKE3), kind)),
            Kind::SortedPairs => return Self::sorted_pairs(hash.unwrap_or(Hash::KECCAK256)),
            Kind::OpenZeppelin => (Hash::KECCAK256, Kind::SortedPairs.name()),
            _ => (Hash::SHA256, Kind::Sealed.name()),
        };
        let scheme = Self::new(hash.unwrap_or_else(|| own.clone()), kind);
        require!(
            scheme.hash == own,
            "the {scheme} scheme is {own} by definition, not {}; leave the hash out, or use the {other_scheme} scheme",
            scheme.hash
        );
        Ok(scheme)
    }

    /// SSZ with a limit of `chunk_count` chunks. The tree is padded to that width, and refuses more chunks.
    ///
    /// ```
    /// use hashgrove::{Device, Scheme};
    ///
    /// // A List[uint64, 1024] of 8 values, which pack into 2 of 256 chunks.
    /// let scheme = Scheme::SSZ.with_limit(256)?.with_length(8)?;
    /// let tree = Device::auto().tree(scheme, &[7u64; 8])?;
    /// assert_eq!(tree.open(&[0])?.nodes().len(), 8);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the scheme is SSZ.
    pub fn with_limit(self, chunk_count: u64) -> Result<Self> {
        require!(self.kind == Kind::Ssz, "only the ssz scheme has a limit, not {self}");
        Ok(Self { limit: Some(chunk_count), ..self })
    }

    /// SSZ with `mix_in_length` applied to the root. A list's length counts its values, not its chunks.
    ///
    /// Building a tree then needs a [limit](Self::with_limit), and chunks that hold exactly that many values.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Scheme};
    ///
    /// let root = Device::auto().tree(Scheme::SSZ.with_limit(1)?.with_length(4)?, &[7u64; 4])?.root();
    /// assert_eq!(root, Hash::SHA256.hash(&[7u64, 7, 7, 7, 4, 0, 0, 0].map(u64::to_le_bytes).concat())?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the scheme is SSZ.
    pub fn with_length(self, length: u64) -> Result<Self> {
        require!(self.kind == Kind::Ssz, "only the ssz scheme mixes in a length, not {self}");
        Ok(Self { length: Some(length), ..self })
    }

    /// BitTorrent v2 over a torrent's piece layer: its ready leaves are the hashes of pieces of this many bytes. An odd
    /// one is paired with the hash of a piece of zero leaves, so the root is the file's. Ready hashes of
    /// single blocks have a piece length of 16 KiB.
    ///
    /// ```
    /// use hashgrove::{Device, Messages, Scheme};
    ///
    /// let device = Device::auto();
    /// let file = vec![7u8; 150_000];
    /// let whole = device.commit(Scheme::BITTORRENT_V2, Messages::blocks(&file, 16 << 10))?;
    /// let layer = device.tree(Scheme::BITTORRENT_V2.with_piece_length(64 << 10)?, &whole.level(2)?)?;
    /// assert_eq!(layer.root(), whole.root());
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the scheme is BitTorrent v2, and `bytes` is a power of two from 16 KiB up.
    pub fn with_piece_length(self, bytes: u64) -> Result<Self> {
        require!(self.kind == Kind::BittorrentV2, "only the bittorrent-v2 scheme has a piece length, not {self}");
        require!(
            bytes.is_power_of_two() && bytes >= BITTORRENT_BLOCK as u64,
            "a piece length is a power of two from {BITTORRENT_BLOCK} bytes up, not {bytes}"
        );
        Ok(Self { piece_length: Some(bytes), ..self })
    }

    /// The name, as the command and stored formats spell it.
    pub fn name(&self) -> &'static str {
        self.kind.name()
    }

    /// The hash.
    pub fn hash(&self) -> &Hash {
        &self.hash
    }

    /// What [`Self::with_limit`] set.
    pub fn limit(&self) -> Option<u64> {
        self.limit
    }

    /// What [`Self::with_length`] set.
    pub fn length(&self) -> Option<u64> {
        self.length
    }

    /// What [`Self::with_piece_length`] set.
    pub fn piece_length(&self) -> Option<u64> {
        self.piece_length
    }

    /// Whether the scheme hashes messages to make its leaves. SSZ takes only chunks, and a piece layer only hashes.
    pub fn takes_messages(&self) -> bool {
        self.kind != Kind::Ssz && self.piece_length.is_none()
    }

    /// Whether a proof shows where its leaves are. It does not if pairs are sorted: it shows only that the tree has them.
    pub fn binds_indices(&self) -> bool {
        !self.sorts_pairs()
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.kind == Kind::Sealed
    }

    pub(super) fn sorts_pairs(&self) -> bool {
        matches!(self.kind, Kind::SortedPairs | Kind::OpenZeppelin)
    }

    pub(super) fn digest_len(&self) -> usize {
        self.hash.digest_len()
    }

    /// The scheme for building a subtree: this one without the seal, the limit and the length, which apply only at the
    /// root.
    pub(super) fn of_subtrees(&self) -> Self {
        let kind = if self.is_sealed() { Kind::Plain } else { self.kind };
        Self { kind, limit: None, length: None, ..self.clone() }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl From<Hash> for Scheme {
    fn from(hash: Hash) -> Self {
        Self::plain(hash)
    }
}

impl From<&Hash> for Scheme {
    fn from(hash: &Hash) -> Self {
        Self::plain(hash)
    }
}

impl From<&Scheme> for Scheme {
    fn from(scheme: &Scheme) -> Self {
        scheme.clone()
    }
}
