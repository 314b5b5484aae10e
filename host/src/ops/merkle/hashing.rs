//! How each scheme hashes: a message to a leaf, two nodes to a parent, and the top node to the root.

use std::iter;
use std::sync::LazyLock;

use super::Scheme;
use super::scheme::{BITTORRENT_BLOCK, Kind};
use crate::backend::{Backend, Memory, MessageView, Odd, Output};
use crate::ops::hash::route::hash_into;
use crate::types::error::require;
use crate::{Digest, Error, Hash, Result};

/// No tree has more levels than this above its leaves.
const MAX_DEPTH: usize = u64::BITS as usize;
const CHUNK_LEN: usize = 32;

/// The SHA-256 roots over 1, 2, 4, ... chunks of zeros, back to back. A layer of pieces starts part of the way up.
static ZERO_SUBTREES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let roots = iter::successors(Some(chunk_of(0)), |root| Hash::SHA256.merge(root, root).ok());
    roots.take(2 * MAX_DEPTH).flat_map(|root| root.as_bytes().to_vec()).collect()
});

impl Scheme {
    /// The leaf for `message`. An SSZ chunk is its own leaf.
    ///
    /// ```
    /// use hashgrove::{Hash, Scheme};
    ///
    /// assert_eq!(Scheme::RFC6962.leaf(b"entry")?, Hash::SHA256.hash(b"\0entry")?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if an SSZ chunk does not have 32 bytes, or the scheme refuses the message. Otherwise as
    /// [`Hash::hash`].
    pub fn leaf(&self, message: &[u8]) -> Result<Digest> {
        if self.kind != Kind::Ssz {
            self.check_takes_messages()?;
            self.check_unlike_parent(0, message.len())?;
            let leaf = self.node_hash().hash(message)?;
            return if self.hashes_leaves_twice() { self.hash().hash(leaf.as_bytes()) } else { Ok(leaf) };
        }
        require!(message.len() == CHUNK_LEN, "an ssz chunk has {CHUNK_LEN} bytes, not {}", message.len());
        Ok(Digest::copy_of(message))
    }

    /// Converts a digest to or from the byte order in which it is displayed. Only Bitcoin's is reversed.
    ///
    /// ```
    /// let shown = hashgrove::Scheme::BITCOIN.display_order("0102".parse()?);
    /// assert_eq!(shown.to_string(), "0201");
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    #[must_use]
    pub fn display_order(&self, digest: Digest) -> Digest {
        Digest::written_by(digest.as_bytes().len(), |bytes| {
            bytes.copy_from_slice(digest.as_bytes());
            if self.kind == Kind::Bitcoin {
                bytes.reverse();
            }
        })
    }

    /// The hash whose `hash` makes leaves and whose `merge` makes parents.
    pub(crate) fn node_hash(&self) -> &Hash {
        match self.kind {
            Kind::Rfc6962 => &Hash::SHA256_RFC6962,
            Kind::Bitcoin => &Hash::SHA256_TWICE,
            _ => self.hash(),
        }
    }

    /// The rule for odd nodes from `level` up.
    pub(crate) fn odd(&self, level: u32) -> Odd<'_> {
        match self.kind {
            Kind::Sealed | Kind::Plain | Kind::Rfc6962 | Kind::SortedPairs | Kind::OpenZeppelin => Odd::Promote,
            Kind::Bitcoin => Odd::Duplicate,
            Kind::Plonky3 => Odd::Pad(&[0; MAX_DEPTH * Digest::MAX_LEN]),
            Kind::Ssz | Kind::BittorrentV2 => {
                let below = self.piece_length().map_or(0, |bytes| bytes.ilog2() - BITTORRENT_BLOCK.ilog2());
                Odd::Pad(&ZERO_SUBTREES[(below + level) as usize * CHUNK_LEN..])
            }
        }
    }

    /// Hashes messages to leaves. Each leaf is of one message from every part, joined.
    pub(super) fn hash_leaves(&self, backend: &mut dyn Backend, parts: &[MessageView]) -> Result<Memory> {
        let size = self.digest_len();
        let count = parts[0].count;
        let mut hash = |parts: &[MessageView]| {
            let mut digests = backend.allocate(count.saturating_mul(size))?;
            hash_into(backend, self.node_hash().instance(), parts, Output::packed(&mut digests, size)).map(|()| digests)
        };
        let digests = hash(parts)?;
        if self.hashes_leaves_twice() {
            hash(&[MessageView::strided(digests.view(), count, size, size)])
        } else {
            Ok(digests)
        }
    }

    /// OpenZeppelin's second hash keeps a message of 64 bytes from passing for a parent.
    fn hashes_leaves_twice(&self) -> bool {
        self.kind == Kind::OpenZeppelin
    }

    pub(super) fn merge(&self, left: &Digest, right: &Digest) -> Result<Digest> {
        if self.sorts_pairs() && right < left {
            return self.node_hash().merge(right, left);
        }
        self.node_hash().merge(left, right)
    }

    /// What an odd `node` at `level` is paired with, unless it moves up alone.
    pub(super) fn odd_sibling(&self, node: Digest, level: u32) -> Option<Digest> {
        match self.odd(level) {
            Odd::Promote => None,
            Odd::Duplicate => Some(node),
            Odd::Pad(pads) => Some(Digest::copy_of(&pads[..self.digest_len()])),
        }
    }

    pub(super) fn odd_parent(&self, node: Digest, level: u32) -> Result<Digest> {
        self.odd_sibling(node, level).map_or(Ok(node), |sibling| self.merge(&node, &sibling))
    }

    /// The root, given the highest node: sealed, with SSZ's length mixed in, or else the node itself.
    pub(super) fn root_over(&self, node: Digest, leaf_count: u64, width: u64) -> Result<Digest> {
        if !self.is_sealed() {
            return self.length().map_or(Ok(node), |length| self.merge(&node, &chunk_of(length)));
        }
        // A limb of 16 bits is an element of every field. For a byte hash, the limbs are the number's own bytes.
        let limb_len = self.element_len().max(2);
        let mut message = node.as_bytes().to_vec();
        for limb in [leaf_count, width].map(u64::to_le_bytes).as_flattened().chunks(2) {
            message.extend(limb);
            message.resize(message.len() + limb_len - limb.len(), 0);
        }
        self.hash().hash(&message)
    }

    /// The top node of an empty tree, if the scheme defines one.
    pub(super) fn empty_node(&self) -> Result<Digest> {
        match self.kind {
            Kind::Rfc6962 => self.hash().hash(&[]),
            Kind::Ssz => Ok(chunk_of(0)),
            _ => Err(Error::NoLeaves),
        }
    }

    /// The width of a message of `len` bytes.
    pub(super) fn width_of(&self, len: usize) -> u64 {
        (len / self.element_len()) as u64
    }

    fn element_len(&self) -> usize {
        self.hash().field().map_or(1, |field| field.element_len())
    }

    /// What a width counts.
    pub(super) fn width_unit(&self) -> &'static str {
        if self.hash().field().is_some() { "elements" } else { "bytes" }
    }
}

/// A number as an SSZ chunk.
fn chunk_of(number: u64) -> Digest {
    Digest::written_by(CHUNK_LEN, |chunk| chunk[..8].copy_from_slice(&number.to_le_bytes()))
}
