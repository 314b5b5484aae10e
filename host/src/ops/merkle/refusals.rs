//! What each scheme refuses, because its root would be wrong or would stand for more than one list.

use super::Scheme;
use super::geometry::Position;
use super::scheme::{BITTORRENT_BLOCK, Kind};
use crate::types::error::require;
use crate::{Digest, Error, Hash, Result};

/// How many values SSZ packs into a chunk: from one of 32 bytes, down to single bytes and bits.
const VALUES_PER_CHUNK: [u64; 7] = [1, 2, 4, 8, 16, 32, 256];
const CHUNK_BITS: u64 = 256;
/// The bytes that `plonky3-keccak` absorbs at once.
const KECCAK_RATE: usize = 136;
/// Nobody can search for a node that ends in this many zero bytes.
const UNREACHABLE_ZEROS: usize = 16;

impl Scheme {
    /// Whether a root binds the digests of its leaves. It does not under a Poseidon2 hash whose parent is a truncated
    /// permutation of its children alone: anyone can invert that, and find other leaves. Only their data binds them there.
    pub fn binds_leaves(&self) -> bool {
        let name = self.hash().name();
        !name.starts_with("poseidon2") || name == Hash::POSEIDON2_GOLDILOCKS_12.name()
    }

    /// Whether the tree is built from data alone, and its proofs are checked only against data.
    pub(super) fn needs_data(&self) -> bool {
        self.is_sealed() && !self.binds_leaves()
    }

    pub(crate) fn check_takes_messages(&self) -> Result<()> {
        require!(
            self.piece_length().is_none(),
            "with a piece length the leaves are ready hashes of pieces; leave it out"
        );
        require!(self.takes_messages(), "the {self} scheme hashes no messages; give it ready chunks of 32 bytes");
        Ok(())
    }

    pub(super) fn check_takes_leaves(&self) -> Result<()> {
        require!(
            !self.needs_data(),
            "a sealed tree of {} takes no ready leaves: its parents can be inverted, so other leaves with the same root \
             are easy to find; give the rows themselves, or use the plain scheme",
            self.hash()
        );
        require!(
            self.kind != Kind::BittorrentV2 || self.piece_length().is_some(),
            "the root of ready {self} leaves depends on how much of the file each covers; give the torrent's piece \
             length (--piece-length), or {BITTORRENT_BLOCK} for the hashes of single blocks"
        );
        self.check_list_has_limit()
    }

    /// Refuses message `index`, of `len` bytes, if two nodes could pass for it. Sorted pairs do not fix a leaf's depth.
    pub(super) fn check_unlike_parent(&self, index: u64, len: usize) -> Result<()> {
        if self.kind != Kind::SortedPairs {
            return Ok(());
        }
        let pair = 2 * self.digest_len();
        // With no padding, two nodes also pass with zeros added up to a whole block, or with their last zeros left off.
        let like_parent = if self.hash().has_padding() { pair..=pair } else { pair - UNREACHABLE_ZEROS..=KECCAK_RATE };
        require!(
            !like_parent.contains(&len),
            "message {index} has {len} bytes, so under {self} two digests from inside the tree could pass for it; use \
             the openzeppelin scheme, or for a contract that already exists, give the messages' hashes as ready leaves"
        );
        Ok(())
    }

    /// Whether two real siblings may be equal. Bitcoin pairs an odd node with itself, so it allows no other such pair.
    pub(super) fn allows_equal_siblings(&self) -> bool {
        self.kind != Kind::Bitcoin
    }

    /// Refuses a list in which the node at this position, `right`, equals its sibling.
    pub(super) fn check_siblings(&self, left: &[u8], right: &[u8], (level, index): Position) -> Result<()> {
        require!(
            self.allows_equal_siblings() || left != right,
            "from leaf {} on, the list repeats the {} before; Bitcoin refuses such a block as mutated, because a list \
             that repeats its tail has the root of a shorter one (CVE-2012-2459)",
            index << level,
            if level == 0 { "one".into() } else { (1u64 << level).to_string() }
        );
        Ok(())
    }

    pub(super) fn check_limit(&self, leaf_count: u64) -> Result<()> {
        let limit = self.limit().unwrap_or(u64::MAX);
        require!(leaf_count <= limit, "{leaf_count} chunks are more than the limit of {limit}; raise the limit");
        Ok(())
    }

    pub(super) fn check_list_has_limit(&self) -> Result<()> {
        require!(
            self.length().is_none() || self.limit().is_some(),
            "an SSZ list always has a limit; give it (--limit), in chunks of 32 bytes and not in values"
        );
        Ok(())
    }

    /// Refuses an SSZ length unless that many values fill exactly these chunks, with zeros after the last value.
    pub(super) fn check_length(&self, chunk_count: u64, last_chunk: Option<Digest>) -> Result<()> {
        let Some(length) = self.length() else { return Ok(()) };
        self.check_list_has_limit()?;
        // The packing with the fewest values in a chunk leaves the fewest bits that must be zero.
        let packing = VALUES_PER_CHUNK.into_iter().find(|&values| length.div_ceil(values) == chunk_count);
        let Some(values) = packing else {
            return Err(Error::Invalid(format!(
                "a length of {length} does not fill {chunk_count} chunks, at 1, 2, 4, 8, 16, 32 or 256 values a chunk; \
                 give the number of values, and for a value of over 32 bytes give its root as the chunk"
            )));
        };
        let Some(chunk) = last_chunk else { return Ok(()) };
        let used_bits = ((length - 1) % values + 1) * (CHUNK_BITS / values);
        require!(
            (used_bits..CHUNK_BITS).all(|bit| chunk.as_bytes()[bit as usize / 8] >> (bit % 8) & 1 == 0),
            "with a length of {length}, the last chunk must be zeros after its first {used_bits} bits; check the \
             length, and clear a bit list's end marker"
        );
        Ok(())
    }

    pub(super) fn check_binds_indices(&self) -> Result<()> {
        require!(
            self.binds_indices(),
            "the {self} scheme sorts its pairs, so no proof can show an index; leave the indices (--index) out, and put \
             the index in the row if it matters"
        );
        Ok(())
    }

    /// Refuses `what`, which needs the leaves to stay where they were given, under a scheme that sorts them.
    pub(super) fn check_keeps_order(&self, what: &str) -> Result<()> {
        require!(
            self.kind != Kind::OpenZeppelin,
            "the {self} scheme sorts all its leaves, so it has no {what}; use sorted-pairs"
        );
        Ok(())
    }

    /// Refuses `what`, which only provers use, under a scheme whose root binds more than its nodes do.
    pub(super) fn check_unsealed(&self, what: &str) -> Result<()> {
        require!(!self.is_sealed(), "the {self} scheme has no {what}, which are for provers; use plain or plonky3");
        Ok(())
    }

    /// Refuses to name a hash with other round constants in a stored `what`.
    pub(super) fn check_standard_hash(&self, what: &str) -> Result<()> {
        let hash = self.hash();
        require!(
            hash.params() == hash.standard_params(),
            "a {what} with other round constants cannot be saved, as the file would name the standard {hash}"
        );
        Ok(())
    }

    /// The number of leaf digests in `len` bytes.
    pub(super) fn count_leaves(&self, len: usize) -> Result<usize> {
        let size = self.digest_len();
        let count = len / size;
        require!(
            len.is_multiple_of(size),
            "the leaves end inside a digest: {count} {} digests of {size} bytes, and {} bytes more",
            self.hash(),
            len % size
        );
        Ok(count)
    }
}
